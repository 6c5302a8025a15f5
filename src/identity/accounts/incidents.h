#pragma once

#include "identity/accounts/switches.h"
