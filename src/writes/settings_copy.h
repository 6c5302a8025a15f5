#pragma once

#include "writes/connections.h"
