#pragma once

#include "operations/base44/definition.h"
