#include <algorithm>

#include "db/sqlite/connection.h"

namespace postern {
namespace {

// Returns the mark that ends the string, comment or quoted name at the start of `sql`, if any.
std::string_view closingMarkOf(std::string_view sql) {
  if (sql.starts_with("--")) return "\n";
  if (sql.starts_with("/*")) return "*/";
  if (sql[0] == '[') return "]";
  return sql[0] == '\'' || sql[0] == '`' ? sql.substr(0, 1) : "";
}

// Appends the name at the start of `sql` in backticks, and returns its length in `sql`.
size_t appendStrictName(std::string& strict, std::string_view sql) {
  strict += '`';
  for (size_t at = 1; at < sql.size(); ++at) {
    if (sql[at] == '"' && (++at == sql.size() || sql[at] != '"')) {
      strict += '`';
      return at;
    }
    strict.append(sql[at] == '`' ? 2 : 1, sql[at]);
  }
  return sql.size();
}

}  // namespace

std::string withStrictNames(std::string_view sql) {
  std::string strict;
  strict.reserve(sql.size());
  while (!sql.empty()) {
    if (sql[0] == '"') {
      if (strict.ends_with('`')) strict += ' ';  // Two names must not run into one.
      sql.remove_prefix(appendStrictName(strict, sql));
      if (sql.starts_with('`')) strict += ' ';
      continue;
    }
    size_t length = 1;
    if (const std::string_view mark = closingMarkOf(sql); !mark.empty())
      length = std::min(sql.find(mark, mark.size()), sql.size()) + mark.size();
    strict += sql.substr(0, length);
    sql.remove_prefix(std::min(length, sql.size()));
  }
  return strict;
}

}  // namespace postern
