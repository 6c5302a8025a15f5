#include "query/catalog/decimal.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {

// Each value is JSON text, which SQLite's own functions can read without fail.
std::string SqliteWriter::jsonValuesSql(const std::string& start, const Filter& within,
                                        const std::string& alias) {
  return fmt::format("main.json_each(postern_json_at({}, {}, {})) AS {}", start,
                     parameter(toJson(within.path)), int(within.spreads), alias);
}

std::string SqliteWriter::jsonComparison(const std::string& value, const Filter& filter) {
  const std::string type = fmt::format("json_type({})", value);
  if (filter.op == Filter::Op::Exists) return type + " <> 'null'";
  if (filter.op == Filter::Op::Size) {
    return fmt::format("({} = 'array'{})", type,
                       filter.values.empty() ? ""
                                             : fmt::format(" AND json_array_length({}) = {}", value,
                                                           parameter(filter.values[0])));
  }
  if (filter.op == Filter::Op::InAnyCase) return equalInAnyCase(value + " ->> '$'", filter.values);
  const std::string_view sign = filter.op == Filter::Op::In ? "=" : orderingSign(filter.op);
  Strings choices;
  for (const Value& wanted : filter.values) {
    const auto* text = std::get_if<std::string>(&wanted);
    if (text == nullptr) continue;
    const bool is_number = spellsJsonNumber(*text);
    // Programs write amounts as strings, which then have a number's order too.
    if (is_number)
      choices.push_back(fmt::format(
          "{} IN ('integer', 'real', 'text') AND postern_number({} ->> '$', {}) {} {}", type, value,
          int(filter.op != Filter::Op::In), sign, parameter(numberFromText(*text))));
    // Equality is tested on the JSON text, since SQLite would end a decoded string at a NUL.
    if (filter.op == Filter::Op::In) {
      choices.push_back(
          fmt::format("{} IN ({}{})", value, parameter(toJson(*text)),
                      *text == "true" || *text == "false" ? ", '" + *text + "'" : ""));
    } else if (!is_number) {
      choices.push_back(
          fmt::format("{} = 'text' AND {} ->> '$' {} {}", type, value, sign, parameter(*text)));
    }
  }
  // IN is used in place of OR, since SQLite limits how deeply ORs nest.
  return choices.empty() ? "0" : fmt::format("1 IN ({})", join(choices, ", "));
}

}  // namespace postern
