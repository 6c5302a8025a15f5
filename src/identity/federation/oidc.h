#pragma once

#include "identity/federation/redirect_sign_in.h"
