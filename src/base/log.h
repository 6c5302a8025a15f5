#pragma once

#include <string_view>

#include "base/result.h"

namespace postern {

/// Writes a warning to the operator's log, on standard error. Never pass credentials or record
/// data.
void logWarning(std::string_view message);

/// Logs a fault of the server's own, with its private detail.
void logFault(std::string_view doing, const Error& error);

}  // namespace postern
