#include "operations/import/column_map.h"

#include "operations/import/spellings.h"

namespace postern {
namespace {

// "Gift Date", "gift_date" and "GiftDate" are one name.
std::string looseName(std::string_view name) {
  std::string loose = foldCase(tidyText(name));
  for (size_t at = 0; (at = loose.find("\xC2\xA0", at)) != std::string::npos;) loose.erase(at, 2);
  std::erase_if(loose, [](char c) { return contains(std::string_view(" \t\n_-.:*?"), c); });
  return loose;
}

// Returns the places of the names that match exactly or, if none does, loosely.
std::vector<size_t> placesOf(const std::string& wanted, const Strings& names) {
  std::vector<size_t> exact;
  std::vector<size_t> loose;
  const std::string loosely = looseName(wanted);
  for (size_t i = 0; i < names.size(); ++i) {
    if (names[i] == wanted) exact.push_back(i);
    if (!loosely.empty() && looseName(names[i]) == loosely) loose.push_back(i);
  }
  return exact.empty() ? loose : exact;
}

}  // namespace

Result<ColumnMap> ColumnMap::make(const Destination& destination, const Strings& maps) {
  const Entity& table = *destination.table;
  ColumnMap map(destination);
  for (const std::string& words : maps) {
    const size_t sign = words.rfind('=');
    if (sign == std::string::npos || sign == 0)
      return fail(Code::BadRequest, "Write --map COLUMN=FIELD, and not {}.", inQuotes(words));
    const std::string name(trim(std::string_view(words).substr(sign + 1)));
    const Field* field = map.fieldFor(name);
    if (field == nullptr && !name.empty()) {
      return fail(Code::UnknownField, "{} has no field {} to fill. {}", table.name, inQuotes(name),
                  suggestion(name, table.fieldNames()));
    }
    map.explicit_maps_.push_back(
        {std::string(trim(std::string_view(words).substr(0, sign))), field});
  }
  return map;
}

const Field* ColumnMap::fieldFor(const std::string& heading) const {
  const Entity& table = *destination_->table;
  const std::vector<size_t> places = placesOf(heading, table.fieldNames());
  if (places.size() != 1) return nullptr;
  const Field& field = table.fields[places[0]];
  return destination_->facts.columns.at(field.name).is_computed ? nullptr : &field;
}

bool ColumnMap::knows(const std::string& heading) const {
  return fieldFor(heading) != nullptr ||
         std::any_of(explicit_maps_.begin(), explicit_maps_.end(), [&](const ExplicitMap& map) {
           return !placesOf(map.column, {heading}).empty();
         });
}

Result<std::vector<ColumnMap::Assignment>> ColumnMap::assignExplicitMaps(
    const Strings& header) const {
  std::vector<Assignment> assigned;
  for (const auto& [column, field] : explicit_maps_) {
    const std::vector<size_t> cells = placesOf(column, header);
    if (cells.empty()) {
      return fail(Code::InvalidArgument, "there is no column {} to map. {}", inQuotes(column),
                  suggestion(column, header));
    }
    for (const size_t cell : cells) assigned.push_back({cell, field});
  }
  return assigned;
}

Result<std::vector<ColumnMap::Assignment>> ColumnMap::assign(const Strings& header,
                                                             const ImportContext& context) const {
  const Entity& table = *destination_->table;
  ASSIGN_OR_RETURN(const std::vector<Assignment> mapped, assignExplicitMaps(header));
  std::vector<Assignment> assigned;
  Strings skipped;
  for (size_t cell = 0; cell < header.size(); ++cell) {
    const size_t before = assigned.size();
    const Field* named = fieldFor(header[cell]);
    for (const Assignment& map : mapped) {
      if (map.cell == cell) assigned.push_back(map);
      if (map.field == named) named = nullptr;
    }
    if (assigned.size() > before || header[cell].empty()) continue;
    if (named == nullptr) skipped.push_back(inQuotes(header[cell]));
    assigned.push_back({cell, named});
  }
  std::erase_if(assigned, [](const Assignment& one) { return one.field == nullptr; });

  std::map<const Field*, size_t> filled;
  for (const auto& [cell, field] : assigned) {
    const auto [other, is_new] = filled.emplace(field, cell);
    if (is_new) continue;
    return fail(Code::InvalidArgument,
                "columns {} ({}) and {} ({}) would both fill {}. Rename one, or choose with --map.",
                other->second + 1, inQuotes(header[other->second]), cell + 1,
                inQuotes(header[cell]), field->name);
  }
  if (assigned.empty()) {
    return fail(Code::InvalidArgument,
                "no column has the name of a field of {}. Pair them with --map COLUMN=FIELD.\n"
                "Columns: {}.\nFields: {}.",
                table.name, join(skipped, ", "), join(table.fieldNames(), ", "));
  }
  if (!skipped.empty()) {
    context.notice(
        fmt::format("Skipped {} that no field of {} takes: {}. To load one, give --map "
                    "COLUMN=FIELD.",
                    counted(int64_t(skipped.size()), "column"), table.name, join(skipped, ", ")));
  }
  return assigned;
}

Result<RowChoice> RowChoice::make(const Strings& conditions, const Strings& header) {
  RowChoice choice;
  for (const std::string& words : conditions) {
    const size_t sign = words.find('=');
    if (sign == std::string::npos)
      return fail(Code::BadRequest, "Write --only COLUMN=VALUE, and not {}.", inQuotes(words));
    const std::string column = words.substr(0, sign);
    const std::vector<size_t> cells = placesOf(column, header);
    if (cells.size() != 1) {
      return fail(Code::InvalidArgument, "--only needs exactly one column {}. {}", inQuotes(column),
                  cells.empty() ? suggestion(column, header) : "Rename the others.");
    }
    choice.wanted_[cells[0]].push_back(foldCase(tidyText(words.substr(sign + 1))));
  }
  return choice;
}

bool RowChoice::admits(const Strings& cells) const {
  return std::all_of(wanted_.begin(), wanted_.end(), [&](const auto& entry) {
    return entry.first < cells.size() && contains(entry.second, foldCase(cells[entry.first]));
  });
}

}  // namespace postern
