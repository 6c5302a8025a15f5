#pragma once

#include "tools/answer.h"
