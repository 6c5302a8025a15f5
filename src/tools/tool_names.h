#pragma once

#include "tools/toolbox.h"
