#include "sources/sqlite/definition_text.h"

#include <cctype>
#include <utility>

namespace postern {
namespace {

bool isNameByte(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte > 0x7F;
}

int depthStep(const std::string& token) { return token == "(" ? 1 : token == ")" ? -1 : 0; }

// Returns the token at that place, or nothing if the place is past either end.
std::string_view tokenAt(const Strings& tokens, size_t place) {
  return place < tokens.size() ? std::string_view(tokens[place]) : "";
}

bool startsQuery(std::string_view token) {
  return token == "select" || token == "with" || token == "values";
}

// Returns whether an expression can use a column without spelling its name.
bool usesUnnamedColumns(const Strings& item) {
  for (size_t i = 0; i < item.size(); ++i) {
    const std::string_view before = tokenAt(item, i - 1);
    const bool is_star =
        item[i] == "*" && contains(Strings{"", ".", ",", "select", "distinct", "all"}, before);
    if (is_star || item[i] == "with" || (before == "in" && item[i] != "(") ||
        tokenSpells(item[i], "rowid") || tokenSpells(item[i], "oid") ||
        tokenSpells(item[i], "_rowid_"))
      return true;
  }
  return false;
}

}  // namespace

Strings tokensOf(std::string_view sql) {
  Strings tokens;
  const auto past = [&](std::string_view mark, size_t from) {
    const size_t found = sql.find(mark, from);
    return found == std::string_view::npos ? sql.size() : found + mark.size();
  };
  while (!sql.empty()) {
    size_t end = 1;
    if (sql.starts_with("--") || sql.starts_with("/*")) {
      end = past(sql[0] == '-' ? "\n" : "*/", 2);
    } else if (contains(std::string_view("\"'`["), sql[0])) {
      const char close = sql[0] == '[' ? ']' : sql[0];
      std::string& token = tokens.emplace_back("\"");
      for (; end < sql.size(); token += sql[end++]) {
        if (sql[end] != close) continue;
        if (++end == sql.size() || sql[end] != close) break;
      }
      token = lowerAscii(token);
    } else if (std::isspace(static_cast<unsigned char>(sql[0])) == 0) {
      while (isNameByte(sql[0]) && end < sql.size() && isNameByte(sql[end])) ++end;
      tokens.push_back(lowerAscii(sql.substr(0, end)));
    }
    sql.remove_prefix(end);
  }
  return tokens;
}

bool tokenSpells(std::string_view token, std::string_view name) {
  return equalsIgnoringCase(token.substr(token.starts_with('"') ? 1 : 0), name);
}

bool anyTokenSpells(const Strings& tokens, std::string_view name) {
  return std::any_of(tokens.begin(), tokens.end(),
                     [&](const std::string& token) { return tokenSpells(token, name); });
}

std::vector<std::pair<std::string, Strings>> generatedExpressions(const Strings& tokens) {
  std::vector<std::pair<std::string, Strings>> expressions;
  int depth = 0;
  size_t start = 0;  // Where the current column's definition starts.
  bool is_expression = false;
  for (size_t i = 0; i < tokens.size(); ++i) {
    depth += depthStep(tokens[i]);
    if (depth > 1 && is_expression) expressions.back().second.push_back(tokens[i]);
    if (depth != 1) continue;
    if (tokens[i] == "(" || tokens[i] == ",") start = i + 1;
    is_expression = tokens[i] == "as";
    if (is_expression) expressions.emplace_back(tokens[start], Strings());
  }
  return expressions;
}

std::optional<std::vector<Strings>> selectedExpressions(const Strings& tokens) {
  enum class Clause { Head, List, From, Window, Other } clause = Clause::Head;
  std::vector<Strings> items;
  Strings windows;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const std::string& token = tokens[i];
    depth += depthStep(token);
    if (startsQuery(token) &&
        (clause == Clause::From || (clause == Clause::Head && token != "select")))
      return {};
    const Clause before = clause;
    if (depth == 0 && token == "select") clause = Clause::List;
    if (depth == 0 && token == "from" && tokenAt(tokens, i - 1) != "distinct")
      clause = Clause::From;
    if (depth == 0 && token == "where") clause = Clause::Other;
    if (depth == 0 && token == "window" && tokenAt(tokens, i + 2) == "as" &&
        tokenAt(tokens, i + 3) == "(")
      clause = Clause::Window;
    if (clause == Clause::Window) windows.push_back(token);
    if (clause != Clause::List) continue;
    if (before != Clause::List || (depth == 0 && token == ",")) {
      items.emplace_back();
    } else {
      items.back().push_back(token);
    }
  }
  for (Strings& item : items) {
    if (contains(item, "over")) item.insert(item.end(), windows.begin(), windows.end());
    if (usesUnnamedColumns(item)) return {};
  }
  return items;
}

std::vector<std::pair<WrittenColumn, WrittenColumn>> equatedColumns(const Strings& tokens) {
  const auto name_at = [&](size_t place) {
    const std::string_view token = tokenAt(tokens, place);
    return std::string(token.substr(token.starts_with('"') ? 1 : 0));
  };
  std::vector<std::pair<WrittenColumn, WrittenColumn>> pairs;
  for (size_t i = 1; i < tokens.size(); ++i) {
    if (tokens[i] == "using") {
      for (size_t name = i + 2; name < tokens.size() && tokens[name - 1] != ")"; name += 2)
        pairs.push_back({{"", name_at(name)}, {"", name_at(name)}});
    } else if (tokens[i] == "is" || (tokens[i] == "=" && tokens[i - 1] != "=")) {
      const size_t next = i + (tokenAt(tokens, i + 1) == "=" ? 2 : 1);
      pairs.push_back({{tokenAt(tokens, i - 2) == "." ? name_at(i - 3) : "", name_at(i - 1)},
                       tokenAt(tokens, next + 1) == "."
                           ? WrittenColumn{name_at(next), name_at(next + 2)}
                           : WrittenColumn{"", name_at(next)}});
    }
  }
  return pairs;
}

bool mayQualify(const Strings& tokens, std::string_view qualifier, std::string_view table) {
  if (qualifier.empty() || equalsIgnoringCase(qualifier, table)) return true;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokenSpells(tokens[i], table) &&
        tokenSpells(tokenAt(tokens, i + (tokenAt(tokens, i + 1) == "as" ? 2 : 1)), qualifier))
      return true;
  }
  return false;
}

}  // namespace postern
