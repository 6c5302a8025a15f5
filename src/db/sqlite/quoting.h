#pragma once

#include <string>
#include <string_view>

namespace postern {

/// The same SQL with each "name" written as `name`. SQLite reads the first as a string if no column
/// has that name, and never the second.
std::string withStrictNames(std::string_view sql);

}  // namespace postern
