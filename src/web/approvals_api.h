#pragma once

#include "web/pages.h"
