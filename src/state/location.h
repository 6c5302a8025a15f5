#pragma once

#include "state/store.h"
