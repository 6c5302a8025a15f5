#pragma once

#include "identity/sessions/sessions.h"
