#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// How much of a URL or an error the operator is shown.
namespace postern {

/// Returns the URL of a source or of the state as it may be shown, with "***" for any password that
/// is written in it. A ${NAME} stays.
std::string withoutPassword(std::string_view url);

/// Returns an error's message together with its detail, which only the operator may see.
std::string inFull(const Error& error);

}  // namespace postern
