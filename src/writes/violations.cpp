#include <cctype>

#include "writes/row_checks.h"

namespace postern {
namespace {

bool hasWord(const std::string& text, const std::string& word) {
  const std::string haystack = " " + lowerAscii(text) + " ";
  const std::string needle = lowerAscii(word);
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) || c == '_' || c > 0x7F; };
  for (size_t at = haystack.find(needle, 1); at != std::string::npos;
       at = haystack.find(needle, at + 1)) {
    if (!is_letter(haystack[at - 1]) && !is_letter(haystack[at + needle.size()])) return true;
  }
  return false;
}

}  // namespace

Strings columnsNamedIn(const Violation& violation, const TableShape& shape) {
  Strings named = shape.columns;
  std::erase_if(named,
                [&](const std::string& column) { return !hasWord(violation.words, column); });
  return named;
}

Error explainViolation(const Violation& violation, const Permit& permit, const TableShape& shape,
                       bool is_delete) {
  using Kind = Violation::Kind;
  const Entity& entity = *permit.target().shown;
  Strings named = columnsNamedIn(violation, shape);
  const bool names_hidden = std::erase_if(named, [&](const std::string& name) {
                              return entity.field(name) == nullptr;
                            }) > 0;
  const std::string fields = join(named, " and ");
  const auto refusal = [](std::string message) {
    return Error{Code::Constraint, std::move(message)};
  };
  switch (violation.kind) {
    case Kind::Taken:
      return refusal(fmt::format(
          "Another {} row already has the same {}. Look for it with a query, or use another value.",
          entity.name, named.empty() ? "values" : fields));
    case Kind::Missing:
      return refusal(
          named.empty()
              ? "A value that you cannot set is required. This has to be done in the application."
              : fields + " needs a value.");
    case Kind::Check:
      if (!named.empty() && !names_hidden && shape.is_whole)
        return refusal(fmt::format("{} requires {}.", entity.name, violation.words));
      return refusal(fmt::format("{} does not accept {}.", entity.name,
                                 named.empty() ? "those values" : "that " + fields));
    case Kind::Reference:
      return refusal(is_delete ? "Other records refer to it. Remove or change those first."
                               : "A key names a row that does not exist, or other records refer to "
                                 "a value that would change.");
    case Kind::BadValue:
      return refusal(
          "A value is too long, out of range or not of its field's type. describe gives the "
          "types.");
    case Kind::Generated:
      return refusal(fmt::format("The database sets {} itself. Leave it out.",
                                 named.empty() ? "one of those fields" : fields));
    case Kind::Raised:
      break;
  }
  for (const Check& check : permit.exposure().checks) {
    if (violation.words.starts_with(check.code) && hasWord(violation.words, check.code))
      return {Code::NotAllowed, check.message, "", check.code};
  }
  return refusal("The application's own rules refuse this change.");
}

}  // namespace postern
