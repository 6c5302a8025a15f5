#pragma once

#include "sources/postgres/migration/checks.h"  // TRANSITIONAL
