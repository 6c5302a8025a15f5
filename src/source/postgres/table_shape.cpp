#include "source/postgres/table_shape.h"

#include "source/postgres/schema.h"

namespace postern {
namespace {

constexpr const char* kColumnsOfTable = R"(
SELECT attname, attgenerated <> '', has_column_privilege(attrelid, attnum, 'SELECT')
FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
ORDER BY attnum)";

// A partition's key counts as its table's.
constexpr const char* kKeysOfTable = R"(
SELECT DISTINCT cn.nspname, c.relname, pn.nspname, p.relname, k.confdeltype, k.confupdtype,
  (SELECT json_agg(attname ORDER BY place)::text FROM unnest(k.conkey) WITH ORDINALITY u(number, place)
   JOIN pg_catalog.pg_attribute ON attrelid = k.conrelid AND attnum = number),
  (SELECT json_agg(attname ORDER BY place)::text FROM unnest(k.confkey) WITH ORDINALITY u(number, place)
   JOIN pg_catalog.pg_attribute ON attrelid = k.confrelid AND attnum = number)
FROM pg_catalog.pg_constraint k
JOIN pg_catalog.pg_class c ON c.oid = coalesce(pg_partition_root(k.conrelid), k.conrelid)
JOIN pg_catalog.pg_class p ON p.oid = coalesce(pg_partition_root(k.confrelid), k.confrelid)
JOIN pg_catalog.pg_namespace cn ON cn.oid = c.relnamespace
JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace
WHERE k.contype = 'f' AND to_regclass($1) IN (c.oid, p.oid) ORDER BY 1, 2, 7)";

constexpr const char* kConstraintsOfTable = R"(
SELECT conname, pg_get_expr(conbin, conrelid, true) FROM pg_catalog.pg_constraint
WHERE conrelid = to_regclass($1) AND contype = 'c'
UNION ALL
SELECT relname, substring(pg_get_indexdef(indexrelid) FROM ' USING [^ ]+ (.*)')
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
WHERE indrelid = to_regclass($1))";

constexpr const char* kWrittenRows = R"(
SELECT n.nspname, whole.relname, sum(inserted), sum(updated), sum(deleted)
FROM (SELECT oid, pg_stat_get_xact_tuples_inserted(oid) AS inserted,
        pg_stat_get_xact_tuples_updated(oid) AS updated, pg_stat_get_xact_tuples_deleted(oid) AS deleted
      FROM pg_catalog.pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384) part
JOIN pg_catalog.pg_class whole ON whole.oid = coalesce(pg_partition_root(part.oid), part.oid)
JOIN pg_catalog.pg_namespace n ON n.oid = whole.relnamespace
WHERE inserted + updated + deleted > 0 GROUP BY 1, 2
UNION ALL SELECT '', '', 0, 0, 0 WHERE current_setting('track_counts') <> 'on')";

ForeignKey::Action keyAction(const std::string& letter) {
  using Action = ForeignKey::Action;
  return letter == "c"                    ? Action::Delete
         : letter == "n" || letter == "d" ? Action::Reset
                                          : Action::None;
}

}  // namespace

std::vector<PgStatement> shapeStatements(const Entity& table) {
  const std::string name = quoteIdentifier(table.schema) + "." + quoteIdentifier(table.table);
  return {{kColumnsOfTable, {name}}, {kKeysOfTable, {name}}, {kConstraintsOfTable, {name}}};
}

TableShape readTableShape(const Entity& table, const PgResults& answers,
                          ConstraintTexts& constraints) {
  TableShape shape;
  for (const Strings& row : answers[0].texts()) {
    if (row[1] == "t") shape.generated.push_back(row[0]);
    if (row[2] == "t") shape.columns.push_back(row[0]);
    shape.is_whole &= row[2] == "t" || row[1] == "t";
  }
  for (const Strings& row : answers[1].texts()) {
    const ForeignKey key{entityName(row[0], row[1]), Json::parse(row[6]).get<Strings>(),
                         entityName(row[2], row[3]), Json::parse(row[7]).get<Strings>(),
                         keyAction(row[4]),          keyAction(row[5]) != ForeignKey::Action::None};
    if (key.child == table.name) shape.parents.push_back(key);
    if (key.parent == table.name) shape.dependents.push_back(key);
  }
  for (const Strings& row : answers[2].texts()) constraints[row[0]] = row[1];
  return shape;
}

PgStatement tallyStatement() { return {kWrittenRows}; }

Result<RowTally> readTally(const PgResult& answer) {
  RowTally tally;
  for (const Strings& row : answer.texts()) {
    if (row[0].empty()) {
      return fail({Code::Unavailable, "The database is not set up for changes. Tell its owner.",
                   "turn track_counts on: without it, cascades cannot be checked"});
    }
    auto& counts = tally[entityName(row[0], row[1])];
    for (size_t i = 0; i < counts.size(); ++i) counts[i] = parseInteger(row[2 + i]).value_or(0);
  }
  return tally;
}

std::optional<Violation> violationIn(const PgFault& fault, const Entity& table,
                                     const ConstraintTexts& constraints) {
  using Kind = Violation::Kind;
  const auto known = constraints.find(fault.constraint);
  const std::string definition = known == constraints.end() ? "" : known->second;
  const std::string& state = fault.state;
  if (state == "23505" || state == "23P01") return Violation{Kind::Taken, definition};
  if (state == "23502")
    return Violation{Kind::Missing, fault.table == table.table ? fault.column : ""};
  if (state == "23514") return Violation{Kind::Check, definition};
  if (state == "23503" || state == "23001") return Violation{Kind::Reference};
  if (state == "428C9") return Violation{Kind::Generated, fault.words};
  if (state.starts_with("22")) return Violation{Kind::BadValue};
  if (state.starts_with("P0") || state.starts_with("PT") || state.starts_with("23"))
    return Violation{Kind::Raised, fault.words};
  return {};
}

}  // namespace postern
