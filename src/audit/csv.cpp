#include <array>

#include "audit/chain.h"
#include "base/json.h"
#include "base/text.h"

namespace postern {
namespace {

const Strings& csvColumns() {
  static const Strings columns{"time", "event",  "method",      "tool",    "tenant",   "user",
                               "auth", "client", "host",        "scope",   "audience", "status",
                               "code", "rows",   "duration_ms", "surface", "count",    "change",
                               "by",   "reason", "node",        "sequence"};
  return columns;
}

bool startsFormula(std::string_view text) {
  // Some programs also take the full-width forms.
  constexpr std::array<std::string_view, 8> kSigns{"=",      "+",      "-",      "@",
                                                   "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  return std::ranges::any_of(kSigns, [&](std::string_view sign) { return text.starts_with(sign); });
}

// A spreadsheet that expects another separator ignores the quotes, and starts a cell after each
// comma or semicolon. So a formula sign is escaped in those places too.
std::string csvCell(std::string_view text) {
  std::string cell = "\"";
  bool may_start_cell = true;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (may_start_cell && startsFormula(text.substr(i))) cell += '\'';
    if (c == '"') cell += '"';
    cell += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    const bool is_blank = static_cast<unsigned char>(c) <= ' ' || c == '"';
    may_start_cell = c == ';' || c == ',' || (may_start_cell && is_blank);
  }
  return cell + '"';
}

}  // namespace

std::string auditCsvHeader() { return join(csvColumns(), ","); }

std::string auditCsvLine(const AuditEntry& entry) {
  const Json record = parseJson(entry.line()).value_or(Json());
  Strings cells;
  for (const std::string& column : csvColumns()) {
    const Json& value = member(record, column);
    cells.push_back(value.is_string()   ? csvCell(value.get_ref<const std::string&>())
                    : value.is_number() ? toJson(value)
                                        : "");
  }
  return join(cells, ",");
}

}  // namespace postern
