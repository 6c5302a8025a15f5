#include "query/catalog/stored_zones.h"

#include <array>

namespace postern {
namespace {

std::optional<TimeZone> zoneOfDefault(const Field& field, const TimeZone& people) {
  constexpr std::array kNamesOfUtc{"utc", "etc/utc", "gmt", "etc/gmt", "uct", "etc/uct", "zulu"};
  if (field.default_zone.empty()) return {};
  if (contains(kNamesOfUtc, lowerAscii(field.default_zone))) return TimeZone();
  return TimeZone::named(field.default_zone).value_or(people);
}

// Returns the field that decides the zone of this one. For a view's field, that is the field which
// computes its times, or else the table's column whose times it passes on.
const Field& originOf(const Catalog& catalog, const Entity& entity, const Field& field) {
  const auto lineage = entity.inputs.fields.find(field.name);
  if (!entity.is_view || field.is_as_written || lineage == entity.inputs.fields.end()) return field;
  const bool is_copy = lineage->second.is_copy;
  const Field* origin = &field;
  for (const ColumnName& column : lineage->second.columns) {
    const Entity* source = catalog.find(column.entity);
    const Field* input = source != nullptr ? source->field(column.field) : nullptr;
    if (input == nullptr) continue;
    if (source->is_view && !is_copy && input->is_as_written) return *input;
    if (!source->is_view && origin == &field &&
        (is_copy || input->type == Type::DateTime || !input->default_zone.empty() ||
         input->is_as_written))
      origin = input;
  }
  return *origin;
}

}  // namespace

bool isNamedForDays(const Field& field) {
  const Strings words = split(snakeCase(field.name), '_');
  const auto has = [&](const Strings& wanted) {
    return std::ranges::find_first_of(words, wanted) != words.end();
  };
  if (has({"at", "time", "created", "creation", "updated", "modified"})) return false;
  return has({"birth", "birthday", "birthdate", "born", "dob", "date", "day"}) ||
         snakeCase(field.name).ends_with("_on");
}

std::optional<TimeZone> commonStoredZone(const Catalog& catalog, const TimeZone& people) {
  std::optional<TimeZone> common;
  for (const auto& [name, entity] : catalog.entities) {
    for (const Field& field : entity.fields) {
      const auto zone = zoneOfDefault(field, people);
      if (zone && common && zone != common) return {};
      if (zone) common = zone;
    }
  }
  if (common) return common;
  // Frameworks that store UTC leave these tables: Rails, Ecto, Django, Prisma, Laravel and Alembic.
  for (const char* table : {"ar_internal_metadata", "schema_migrations", "django_migrations",
                            "_prisma_migrations", "failed_jobs", "alembic_version"}) {
    if (catalog.find(table) != nullptr) return TimeZone();
  }
  return {};
}

void assignStoredZones(Catalog& catalog, const std::optional<TimeZone>& stated,
                       const TimeZone& people) {
  const TimeZone usual = commonStoredZone(catalog, people).value_or(people);
  for (auto& [name, entity] : catalog.entities) {
    for (Field& field : entity.fields) {
      const bool may_hold_times =
          catalog.mayHoldTimes(field) || (field.isRange() && field.native.starts_with("ts"));
      if (!may_hold_times || field.type == Type::Date || field.keepsOffset()) continue;
      const Field& origin = originOf(catalog, entity, field);
      field.stored_zone = origin.is_as_written
                              ? people
                              : stated.value_or(zoneOfDefault(origin, people).value_or(usual));
    }
  }
  for (auto& [name, entity] : catalog.entities) {
    for (Field& field : entity.fields) {
      field.default_zone.clear();
      field.is_as_written = false;
    }
  }
}

Moment operandMoment(const Value& value, const Field& field) {
  const Moment moment = momentOf(viewOf(value)).value();
  if (field.type == Type::Date) return moment.asDate();
  return field.type == Type::DateTime ? moment : moment.withOffsetOf(field.stored_zone);
}

}  // namespace postern
