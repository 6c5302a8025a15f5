#include <cmath>

#include "query/catalog/instant.h"
#include "sources/airtable/mirror_draft.h"

namespace postern {
namespace {

using Items = std::vector<Json>;

// Collects the plain values in a cell. A formula's error, NaN or infinity gives none.
void collectItems(const Json& cell, const std::string& part, Items& items) {
  if (cell.is_array()) {
    for (const Json& item : cell) collectItems(item, part, items);
  } else if (cell.is_object() && !part.empty()) {
    collectItems(member(cell, part), "", items);
  } else if (cell.is_object()) {
    for (const char* key : {"name", "text", "value", "filename", "url"}) {
      if (cell.contains(key)) return collectItems(cell[key], "", items);
    }
  } else if (!cell.is_null() && cell != Json("") && cell != "\n") {  // Cleared rich text is "\n".
    items.push_back(cell);
  }
}

// Airtable leaves an unticked box out, like any empty cell.
Items itemsOf(const BaseName& source, const std::string& part, const Json& cells) {
  Items items;
  collectItems(member(cells, source.id), part, items);
  if (items.empty() && source.field->kind() == CellKind::Flag && !source.field->isLookup())
    items.emplace_back(false);
  return items;
}

// A formula that gives a date sends its midnight in UTC, which is no moment. A created or modified
// time is one even where Airtable shows only its date.
bool holdsMoments(const BaseField& field) {
  return field.kind() == CellKind::DateTime || field.type == "createdTime" ||
         field.type == "lastModifiedTime";
}

std::string textOf(const Json& item) {
  return item.is_string() ? item.get<std::string>() : toJson(item);
}

std::string listedText(const Items& items) {
  Strings texts;
  for (const Json& item : items) texts.push_back(textOf(item));
  return join(texts, ", ");
}

// An attachment's URL is left out. It expires within hours, and until then anyone can open it.
Value documentOf(const ColumnLayout& column, const Json& cells) {
  const BaseName& source = column.fields.at(0);
  const Json& cell = member(cells, source.id);
  if (source.field->kind() == CellKind::Unknown) return cell.is_null() ? Value() : toJson(cell);
  if (source.field->valueType() != "multipleAttachments")
    return toJson(itemsOf(source, column.part, cells));
  Json files = Json::array();
  for (const Json& file : cell) {
    files.push_back({{"filename", member(file, "filename")},
                     {"type", member(file, "type")},
                     {"size", member(file, "size")}});
  }
  return toJson(files);
}

// Replaces each option by its mapped value. An unmapped option stays as it is in a text column. In
// any other it becomes null, and the function returns false.
bool translateOptions(const ColumnLayout& column, Items& items) {
  const Json& values = column.values;
  if (items.empty()) {
    items.push_back(member(values, ""));
    return true;
  }
  bool are_known = true;
  Items translated;
  for (const Json& item : items) {
    const std::string option = values.contains(textOf(item)) ? textOf(item) : "*";
    const bool stays = !values.contains(option) && column.type == Type::Text;
    are_known &= stays || values.contains(option);
    const Json& value = stays ? item : member(values, option);
    if (!contains(translated, value)) translated.push_back(value);
  }
  items = std::move(translated);
  return are_known;
}

std::optional<Value> scalarOf(const ColumnLayout& column, const Json& item) {
  if (column.type == Type::Date || column.type == Type::DateTime) {
    if (!item.is_string()) return {};
    return textOf(item).substr(0, column.type == Type::Date ? 10 : std::string::npos);
  }
  if (!item.is_number()) return {};
  if (item.is_number_integer() && column.divide_by == 1) return storedValue(item);
  const double number = item.get<double>() / double(column.divide_by);
  if (column.type == Type::Integer && number != std::trunc(number)) return {};
  return number;
}

MirroredCell combined(const ColumnLayout& column, Items items) {
  // A boolean from several fields is true if any is true. Otherwise it is null if any is unknown.
  const bool has_unknown = std::erase(items, Json()) > 0;
  if (items.empty()) return {};
  if (column.type == Type::Boolean) {
    const bool holds = contains(items, true) || contains(items, 1);
    return {holds || !has_unknown ? Value(int64_t{holds}) : Value()};
  }
  if (!column.links_to.empty()) return {textOf(items[0]), items.size() == 1};
  if (column.type == Type::Any && items.size() == 1) return {storedValue(items[0])};
  if (column.type == Type::Text || column.type == Type::Any) return {listedText(items)};
  const auto value = items.size() == 1 ? scalarOf(column, items[0]) : std::nullopt;
  return {value.value_or(Value()), value.has_value()};
}

}  // namespace

Value storedValue(const Json& plain) {
  if (plain.is_boolean()) return int64_t{plain.get<bool>()};
  if (plain.is_number_integer()) return plain.get<int64_t>();
  if (plain.is_number()) return plain.get<double>();
  return plain.is_null() ? Value() : textOf(plain);
}

Value localDayOf(std::string_view time, const TimeZone& zone) {
  using namespace std::chrono;
  const auto instant = instantOf(time);
  if (!instant) return {};
  return formatTime(Time(days(zone.dayOf(floor<milliseconds>(*instant))))).substr(0, 10);
}

MirroredCell mirrorCell(const ColumnLayout& column, const Json& cells, const TimeZone& zone) {
  if (column.type == Type::Document) return {documentOf(column, cells)};
  Items items;
  Strings words;
  for (const BaseName& source : column.fields) {
    Items own = itemsOf(source, column.part, cells);
    if (column.type == Type::Date && holdsMoments(*source.field)) {
      for (Json& item : own) {
        const Value day = localDayOf(textOf(item), zone);
        if (const auto* text = std::get_if<std::string>(&day)) item = *text;
      }
    }
    items.insert(items.end(), own.begin(), own.end());
    if (!own.empty()) words.push_back(listedText(own));
  }
  if (column.values.is_null() && column.fields.size() > 1 && column.type == Type::Text)
    return {words.empty() ? Value() : join(words, " ")};
  const bool are_known = column.values.is_null() || translateOptions(column, items);
  MirroredCell cell = combined(column, std::move(items));
  cell.fits &= are_known;
  return cell;
}

}  // namespace postern
