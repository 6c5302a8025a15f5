#pragma once

#include "config/diff/diff.h"
