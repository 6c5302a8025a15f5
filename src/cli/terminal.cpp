#include "cli/terminal.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <iostream>

#include <fmt/format.h>
#include <unistd.h>

namespace postern {

Status printResult(std::string_view line) {
  std::fwrite(line.data(), 1, line.size(), stdout);
  if (std::fputc('\n', stdout) != EOF && std::fflush(stdout) == 0) return {};
  return fail(Code::Unavailable, "Cannot write the output: {}.", std::strerror(errno));
}

Status printSecret(std::string_view what, std::string_view secret) {
  printNotice(fmt::format("Keep this {} safe. It cannot be shown again.", what));
  return printResult(secret);
}

void printNotice(std::string_view line) { std::cerr << line << '\n'; }

std::string cellText(const Json& value) {
  if (value.is_null() || (value.is_object() && value.empty())) return "-";
  return printable(value.is_string() ? value.get<std::string>() : toJson(value));
}

Status printListing(const std::vector<Json>& rows, const Strings& columns, bool as_json) {
  if (as_json) {
    for (const Json& row : rows) RETURN_IF_ERROR(printResult(toJson(row)));
    return {};
  }
  if (rows.empty()) {
    printNotice("There are none.");
    return {};
  }
  std::vector<Strings> lines{columns};
  for (const Json& row : rows) {
    Strings& cells = lines.emplace_back();
    for (const std::string& column : columns) cells.push_back(cellText(member(row, column)));
  }
  std::vector<size_t> widths(columns.size());
  for (const Strings& cells : lines) {
    for (size_t i = 0; i < cells.size(); ++i) widths[i] = std::max(widths[i], cells[i].size());
  }
  for (Strings& cells : lines) {
    for (size_t i = 0; i + 1 < cells.size(); ++i)
      cells[i] = fmt::format("{:<{}}", cells[i], widths[i]);
    RETURN_IF_ERROR(printResult(join(cells, "  ")));
  }
  return {};
}

bool confirm(std::string_view question) {
  if (isatty(STDIN_FILENO) == 0) return true;
  std::cerr << question << " [y/N] ";
  std::string answer;
  std::getline(std::cin, answer);
  return equalsIgnoringCase(trim(answer), "y") || equalsIgnoringCase(trim(answer), "yes");
}

}  // namespace postern
