#pragma once

#include "identity/federation/supabase.h"
