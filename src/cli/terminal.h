#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/printable.h"
#include "base/text.h"

namespace postern {

/// A line of the result, on standard output. Fails if it cannot be written.
Status printResult(std::string_view line);

/// A secret as the whole result, with a notice that it will not be shown again.
Status printSecret(std::string_view what, std::string_view secret);

/// A line for the person, on standard error.
void printNotice(std::string_view line);

/// An error's message, with the detail that only the operator may see.
std::string inFull(const Error& error);

/// A JSON value as a cell of a table.
std::string cellText(const Json& value);

/// Objects as aligned columns, or with `as_json` one to a line.
Status printListing(const std::vector<Json>& rows, const Strings& columns, bool as_json);

/// Asks on the terminal. True where there is no terminal to ask on.
bool confirm(std::string_view question);

}  // namespace postern
