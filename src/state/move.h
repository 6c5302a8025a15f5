#pragma once

#include "state/backup.h"
