#include "base/text.h"
#include "db/postgres/statement.h"
#include "sources/postgres/postgres_writer.h"

namespace postern {

// Reads a JSON number, or a string that spells one, since programs write amounts of money so.
std::string PostgresWriter::jsonNumberSql(const std::string& value) {
  return fmt::format(
      "(SELECT CASE WHEN n ~ '^-?(0|[1-9][0-9]*)([.][0-9]+)?$' AND length(n) < 1000 THEN "
      "n::numeric END FROM (SELECT {} #>> '{{}}') AS j(n))",
      value);
}

std::string PostgresWriter::jsonValuesSql(const std::string& start, const Filter& within,
                                          const std::string& alias) {
  std::string path = "lax $";
  for (const std::string& key : within.path) path += "." + toJson(key);
  if (within.spreads) path += "[*]";
  return fmt::format("jsonb_path_query({}, {}) AS {}(value)", start,
                     typedParameter(path, "jsonpath"), alias);
}

std::string PostgresWriter::jsonComparison(const std::string& value, const Filter& filter) {
  const std::string type = fmt::format("jsonb_typeof({})", value);
  if (filter.op == Filter::Op::Exists) return type + " <> 'null'";
  if (filter.op == Filter::Op::Size) {
    if (filter.values.empty()) return type + " = 'array'";
    return fmt::format("CASE WHEN {} = 'array' THEN jsonb_array_length({}) = {} END", type, value,
                       parameter(filter.values[0]));
  }
  if (filter.op == Filter::Op::InAnyCase) return equalInAnyCase(value + " #>> '{}'", filter.values);
  Strings spellings;
  for (const Value& wanted : filter.values) {
    const std::string text = pgText(wanted);
    spellings.push_back(toJson(text));
    if (spellsJsonNumber(text) || text == "true" || text == "false") spellings.push_back(text);
  }
  if (filter.op == Filter::Op::In)
    return fmt::format("{} = ANY({})", value, typedParameter(pgArray(spellings), "jsonb", true));
  const std::string bound = pgText(filter.values[0]);
  if (spellsJsonNumber(bound))
    return concat(jsonNumberSql(value), " ", orderingSign(filter.op), " ",
                  typedParameter(bound, "numeric"));
  return fmt::format(R"(({} = 'string' AND ({} #>> '{{}}') COLLATE "C" {} {}))", type, value,
                     orderingSign(filter.op), typedParameter(bound, "text"));
}

}  // namespace postern
