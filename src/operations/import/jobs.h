#pragma once

#include "operations/import/load_operations.h"
