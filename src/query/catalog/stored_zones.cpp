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

// Returns the table's column that a view's field shows, or else the field itself.
const Field& originOf(const Catalog& catalog, const Entity& entity, const Field& field) {
  const auto lineage = entity.inputs.fields.find(field.name);
  if (!entity.is_view || lineage == entity.inputs.fields.end() || !lineage->second.is_copy)
    return field;
  for (const ColumnName& column : lineage->second.columns) {
    const Entity* table = catalog.find(column.entity);
    if (table != nullptr && !table->is_view && table->field(column.field) != nullptr)
      return *table->field(column.field);
  }
  return field;
}

}  // namespace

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
      field.stored_zone = origin.holds_days
                              ? people
                              : stated.value_or(zoneOfDefault(origin, people).value_or(usual));
    }
  }
  for (auto& [name, entity] : catalog.entities) {
    for (Field& field : entity.fields) {
      field.default_zone.clear();
      field.holds_days = false;
    }
  }
}

Moment operandMoment(const Value& value, const Field& field) {
  const Moment moment = momentOf(viewOf(value)).value();
  if (field.type == Type::Date) return moment.asDate();
  return field.type == Type::DateTime ? moment : moment.withOffsetOf(field.stored_zone);
}

}  // namespace postern
