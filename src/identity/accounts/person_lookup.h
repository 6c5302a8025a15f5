#pragma once

#include "identity/accounts/accounts.h"
