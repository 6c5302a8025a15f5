#pragma once

#include "operations/init/editor_schema.h"  // TRANSITIONAL
