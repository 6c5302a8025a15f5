#pragma once

#include "sources/airtable/mirror_source.h"  // TRANSITIONAL
