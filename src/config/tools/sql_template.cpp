#include "config/tools/sql_template.h"

#include <boost/algorithm/string/replace.hpp>

namespace postern {
namespace {

constexpr size_t kLargestSql = 1 << 20;
constexpr int kDeepestInclusion = 8;

bool isNameLetter(char c) { return std::isalnum((unsigned char)c) != 0 || c == '_' || c < 0; }

std::optional<std::string> sqlLiteral(const Json& value, const Dialect& dialect) {
  if (value.is_boolean()) return value == true ? "(1 = 1)" : "(1 = 0)";
  if (value.is_number()) return value < 0 ? "(" + toJson(value) + ")" : toJson(value);
  if (value.is_string()) {
    std::string text = boost::replace_all_copy(value.get<std::string>(), "'", "''");
    if (contains(text, '\0')) return {};
    if (!dialect.has_backslash_escapes || !contains(text, '\\')) return "'" + text + "'";
    return "E'" + boost::replace_all_copy(text, "\\", "\\\\") + "'";
  }
  if (!value.is_array() || value.empty()) return {};
  Strings items;
  for (const Json& item : value) {
    const auto literal = item.is_array() ? std::nullopt : sqlLiteral(item, dialect);
    if (!literal) return {};
    items.push_back(*literal);
  }
  return join(items, ", ");
}

class TemplateReader {
 public:
  // `unit` is the word that marks the start of each statement.
  TemplateReader(const Dialect& dialect, const Json& constants, std::string unit)
      : dialect_(dialect), constants_(constants), unit_(std::move(unit)) {}

  // Returns the names of the statements, in the file's order.
  const Strings& order() const { return order_; }

  Status read(std::string_view text, const Path& file, int depth) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (!isUtf8(text) || contains(text, '\0'))
      return fail(Code::InvalidConfig, "{} is not UTF-8 text. Save it as UTF-8.", file.string());
    bytes_ += text.size() + 1;
    for (std::string_view rest = text; !rest.empty();) {
      const Result<size_t> taken = step(rest, file, depth);
      if (bytes_ > kLargestSql)
        return fail(Code::InvalidConfig, "There may be at most {} bytes of SQL.", kLargestSql);
      if (taken) {
        rest.remove_prefix(*taken);
        continue;
      }
      const auto line = std::count(text.begin(), text.end() - rest.size(), '\n') + 1;
      return fail(Code::InvalidConfig, "{}:{}: {}", file.string(), line, taken.error().message);
    }
    return {};
  }

  Result<SqlSections> finish(const Path& file) {
    if (open_ > 0) return fail(Code::InvalidConfig, "{}: a ( is never closed.", file.string());
    if (sections_.size() > 1) sections_.erase("");
    return std::move(sections_);
  }

 private:
  // Reads one token, and returns its length.
  Result<size_t> step(std::string_view rest, const Path& file, int depth) {
    const char first = rest[0];
    if (rest.starts_with("--")) return lineComment(rest.substr(0, rest.find_first_of("\r\n")));
    if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) return fail(Code::InvalidConfig, "A /* is never closed.");
      addSpace();
      return end + 2;
    }
    if (std::isspace((unsigned char)first) != 0) {
      addSpace();
      return 1;
    }
    if (has_ended_) {
      return fail(Code::InvalidConfig, "Each {} is one {}, and ends at ;.", unit_,
                  unit_ == "result" ? "SELECT" : "statement");
    }
    if (rest.starts_with("{{")) return place(rest, file, depth);
    if (first == '\'' || first == '"') return quoted(rest);
    if (rest.starts_with("::")) return addText(rest.substr(0, 2));
    if (first == ':' && rest.size() > 1 && isNameLetter(rest[1]) && std::isdigit(rest[1]) == 0) {
      const size_t end =
          std::find_if_not(rest.begin() + 1, rest.end(), isNameLetter) - rest.begin();
      pieces().push_back({SqlPiece::Kind::Parameter, std::string(rest.substr(1, end - 1))});
      return end;
    }
    if (contains(dialect_.reserved_marks, first)) {
      return fail(
          Code::InvalidConfig,
          R"({} has no use here. Write a parameter as :name, a name as "name" and text as 'text'.)",
          first);
    }
    open_ += int(first == '(') - int(first == ')');
    if (open_ < 0) return fail(Code::InvalidConfig, "This ) closes nothing.");
    has_ended_ = first == ';';
    return has_ended_ ? 1 : addText(rest.substr(0, 1));
  }

  Result<size_t> lineComment(std::string_view comment) {
    const std::string mark = unit_ + ":";
    addSpace();
    const std::string_view words = trim(comment.substr(2));
    if (!lowerAscii(words).starts_with(mark)) return comment.size();
    section_ = trim(words.substr(mark.size()));
    if (open_ > 0) return fail(Code::InvalidConfig, "A ( above is never closed.");
    bytes_ += spellSql(sections_.at("")).size();
    if (!sections_.emplace(section_, sections_.at("")).second)
      return fail(Code::InvalidConfig, "Each {} needs a name of its own.", unit_);
    order_.push_back(section_);
    has_ended_ = false;
    return comment.size();
  }

  // A doubled quote reads as two strings side by side, which comes to the same.
  Result<size_t> quoted(std::string_view rest) {
    const size_t end = rest.find(rest[0], 1);
    if (end == std::string_view::npos)
      return fail(Code::InvalidConfig, "A {} is never closed.", rest[0]);
    // Whether a backslash escapes it depends on a prefix and on the server's settings.
    if (dialect_.has_backslash_escapes && rest.substr(0, end).ends_with('\\'))
      return fail(Code::InvalidConfig, "A backslash cannot stand before a quote. Use chr(92).");
    return addText(rest.substr(0, end + 1));
  }

  Result<size_t> place(std::string_view rest, const Path& file, int depth) {
    const size_t end = rest.find("}}");
    if (end == std::string_view::npos) return fail(Code::InvalidConfig, "A {{{{ is never closed.");
    const std::string name(trim(rest.substr(2, end - 2)));
    if (name.starts_with('>')) {
      if (depth == kDeepestInclusion) return fail(Code::InvalidConfig, "A file includes itself.");
      const Path other = file.parent_path() / trim(std::string_view(name).substr(1));
      ASSIGN_OR_RETURN(const std::string text, readFile(other, kLargestSql));
      addSpace();
      RETURN_IF_ERROR(read(text, other, depth + 1));
      addSpace();
    } else if (name.starts_with("constants.")) {
      const auto literal =
          sqlLiteral(member(constants_, name.substr(name.find('.') + 1)), dialect_);
      if (!literal)
        return fail(Code::InvalidConfig, "{} is no number, text, flag or list of them.", name);
      bytes_ += addText(" " + *literal + " ");
    } else if (name.starts_with("user.")) {
      pieces().push_back({SqlPiece::Kind::UserValue, name.substr(name.find('.') + 1)});
    } else {
      RETURN_IF_ERROR(addEntity(name));
    }
    return end + 2;
  }

  Status addEntity(std::string_view words) {
    constexpr std::string_view kWhere = " where ";
    const size_t where = lowerAscii(words).find(kWhere);
    SqlPiece piece{SqlPiece::Kind::Entity, std::string(trim(words.substr(0, where)))};
    if (where != std::string::npos) {
      const Strings sides = split(words.substr(where + kWhere.size()), '=');
      if (sides.size() != 2 || !trim(sides[1]).starts_with(':') || trim(sides[0]).empty())
        return fail(Code::InvalidConfig, "Write {{{{Entity where field = :parameter}}}}.");
      piece.field = trim(sides[0]);
      piece.parameter = trim(sides[1]).substr(1);
    }
    pieces().push_back(std::move(piece));
    return {};
  }

  std::vector<SqlPiece>& pieces() { return sections_.at(section_); }

  size_t addText(std::string_view text) {
    if (pieces().empty() || pieces().back().kind != SqlPiece::Kind::Text) pieces().emplace_back();
    pieces().back().text += text;
    return text.size();
  }

  // Layout and comments become one space, so that changing them does not change the surface.
  void addSpace() {
    if (!pieces().empty() && !pieces().back().text.ends_with(' ')) addText(" ");
  }

  const Dialect& dialect_;
  const Json& constants_;
  const std::string unit_;
  Strings order_;
  SqlSections sections_{{"", {}}};
  std::string section_;
  size_t bytes_ = 0;
  int open_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Result<SqlSections> parseSqlTemplate(std::string_view text, const Path& file,
                                     const Dialect& dialect, const Json& constants) {
  TemplateReader reader(dialect, constants, "result");
  RETURN_IF_ERROR(reader.read(std::string(text) + "\n", file, 0));
  return reader.finish(file);
}

Result<SqlSections> readSqlTemplate(const Path& file, const Dialect& dialect,
                                    const Json& constants) {
  ASSIGN_OR_RETURN(const std::string text, readFile(file, kLargestSql));
  return parseSqlTemplate(text, file, dialect, constants);
}

Result<std::vector<JobStep>> readJobSteps(const Path& file, const Dialect& dialect,
                                          const Json& constants) {
  ASSIGN_OR_RETURN(const std::string text, readFile(file, kLargestSql));
  TemplateReader reader(dialect, constants, "step");
  RETURN_IF_ERROR(reader.read(text + "\n", file, 0));
  ASSIGN_OR_RETURN(SqlSections sections, reader.finish(file));
  std::vector<JobStep> steps;
  for (const std::string& name : reader.order().empty() ? Strings{""} : reader.order())
    steps.push_back({name, std::move(sections.at(name))});
  return steps;
}

std::string spellSql(const std::vector<SqlPiece>& pieces) {
  std::string sql;
  for (const auto& [kind, text, field, parameter] : pieces) {
    if (kind == SqlPiece::Kind::Text) sql += text;
    if (kind == SqlPiece::Kind::Parameter) sql += ":" + text;
    if (kind == SqlPiece::Kind::UserValue) sql += "{{user." + text + "}}";
    if (kind != SqlPiece::Kind::Entity) continue;
    sql += fmt::format("{{{{{}{}}}}}", text,
                       field.empty() ? "" : fmt::format(" where {} = :{}", field, parameter));
  }
  return std::string(trim(sql));
}

}  // namespace postern
