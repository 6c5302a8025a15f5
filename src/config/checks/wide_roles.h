#pragma once

#include "config/checks/checks.h"
