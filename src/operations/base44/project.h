#pragma once

#include "operations/base44/app.h"
