#pragma once

#include "base/text.h"

namespace postern {

/// Rewrites a person's query as `"word" OR "a phrase"`, which FTS5 and websearch_to_tsquery read
/// alike. No operator of either survives, and the commonest English words are dropped if others
/// remain.
Result<std::string> searchTerms(std::string_view query);

}  // namespace postern
