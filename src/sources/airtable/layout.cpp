#include "sources/airtable/layout.h"

namespace postern {
namespace {

using From = ColumnLayout::From;

std::string labelOf(const BaseName& named) {
  return toJson(named.name) + (named.id.empty() ? "" : " (" + named.id + ")");
}

// Describes where a column comes from, for "postern diff".
std::string summaryOf(const ColumnLayout& column) {
  if (column.from == From::Constant) return "always " + toJson(column.constant);
  if (column.from == From::Created) return "when the record was made";
  Strings names;
  for (const BaseName& field : column.fields) names.push_back(labelOf(field));
  std::string text = join(names, " and ");
  if (!column.part.empty()) text += ", its " + column.part;
  if (!column.values.is_null()) text += ", as " + toJson(column.values);
  if (column.divide_by != 1) text += fmt::format(", divided by {}", column.divide_by);
  return text;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the library's macros.
void to_json(Json& json, Type type);  // Both are defined with the surface's stored form.
void from_json(const Json& json, Type& type);
NLOHMANN_JSON_SERIALIZE_ENUM(From, {{From::Stored, "fields"},
                                    {From::Record, "record"},
                                    {From::Created, "created"},
                                    {From::Linked, "linked"},
                                    {From::Pair, "pair"},
                                    {From::Constant, "constant"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(BaseName, name, id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ColumnLayout, name, type, scale, from, fields, part,
                                                links_to, values, divide_by, constant, is_in_rule,
                                                is_negated)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TableLayout, entity, table, each, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Layout, base, tables, jobs)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

const TableLayout* Layout::tableOf(std::string_view entity) const {
  const auto found = std::find_if(tables.begin(), tables.end(),
                                  [&](const TableLayout& one) { return one.entity == entity; });
  return found == tables.end() ? nullptr : &*found;
}

bool Layout::hasComputedFieldInRule() const {
  for (const TableLayout& table : tables) {
    for (const ColumnLayout& column : table.columns) {
      for (const BaseName& source : column.fields) {
        if (column.is_in_rule && source.field->isComputed()) return true;
      }
    }
  }
  return false;
}

Json encodeLayout(const Layout& layout) {
  Json stored = layout;
  for (size_t i = 0; i < layout.tables.size(); ++i) {
    const TableLayout& table = layout.tables[i];
    Json& entry = stored["tables"][i];
    entry["summary"] =
        labelOf(table.table) + (table.each.name.empty() ? "" : ", each of " + labelOf(table.each));
    for (size_t j = 0; j < table.columns.size(); ++j)
      entry["columns"][j]["summary"] = summaryOf(table.columns[j]);
  }
  return stored;
}

Result<Layout> decodeLayout(const Json& stored) {
  try {
    return stored.get<Layout>();
  } catch (const Json::exception& error) {
    return fail({Code::Unavailable, "The published mapping cannot be read.", error.what()});
  }
}

}  // namespace postern
