#pragma once

#include "audit/chain.h"
