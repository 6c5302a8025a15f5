#pragma once

#include <string>
#include <string_view>

namespace postern {

/// Returns the SQL with each "name" written as `name`. SQLite reads the first form as a string if
/// no column has that name, but never the second.
std::string withStrictNames(std::string_view sql);

}  // namespace postern
