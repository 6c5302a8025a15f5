#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/redaction.h"
#include "base/text.h"

namespace postern {

/// Prints a line of the result on standard output, and fails if it cannot be written.
Status printResult(std::string_view line);

/// Prints a secret as the whole result, with a notice that it will not be shown again.
Status printSecret(std::string_view what, std::string_view secret);

/// Prints a line for the person on standard error.
void printNotice(std::string_view line);

/// Returns a JSON value as a cell of a table.
std::string cellText(const Json& value);

/// Prints objects as aligned columns or, with `as_json`, as one JSON object a line.
Status printListing(const std::vector<Json>& rows, const Strings& columns, bool as_json);

/// Asks a yes-or-no question on the terminal. Without a terminal it returns true.
bool confirm(std::string_view question);

}  // namespace postern
