#include "sources/postgres/table_shape.h"

#include "base/text.h"
#include "sources/postgres/schema.h"

namespace postern {
namespace {

// `subject` avoids to_regclass, which needs a right to the schema. `behind` adds the relations that
// a view reads, and `family` adds partitions and inheriting tables.
constexpr std::string_view kSubject = R"(
WITH RECURSIVE subject AS (SELECT c.oid AS id, relkind = 'v' AS is_view, relnamespace AS schema_id
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE nspname = $1 AND relname = $2),
  behind(id) AS (SELECT id FROM subject UNION SELECT refobjid FROM behind
    JOIN pg_catalog.pg_rewrite r ON ev_class = id AND ev_type = '1'
    JOIN pg_catalog.pg_depend ON classid = 'pg_catalog.pg_rewrite'::regclass AND objid = r.oid
      AND refclassid = 'pg_catalog.pg_class'::regclass),
  family(id) AS (SELECT id FROM subject UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id))";

// Rows that were there when a column was added have its attmissingval, even under DEFAULT now().
constexpr std::string_view kColumnsOfTable = R"(
SELECT attname, attgenerated <> '' OR (is_view AND pg_relation_is_updatable(id, false) & 8 > 0
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = id)
    AND NOT pg_column_is_updatable(id, attnum, true)),
  has_column_privilege(attrelid, attnum, 'SELECT') AND has_schema_privilege(schema_id, 'USAGE'),
  format_type(atttypid, atttypmod),
  coalesce(quote_literal(array_to_string(attmissingval, '')), pg_get_expr(adbin, adrelid), 'NULL'),
  attidentity <> '' OR atttypid = 'uuid'::regtype OR pg_get_expr(adbin, adrelid) LIKE 'nextval(%',
  (SELECT array_position(conkey, attnum) FROM pg_catalog.pg_constraint WHERE conrelid = id AND contype = 'p')
FROM subject JOIN pg_catalog.pg_attribute ON attrelid = id
LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attnum > 0 AND NOT attisdropped ORDER BY attnum)";

// A partition's key counts as its table's.
constexpr std::string_view kKeysOfTable = R"(
SELECT DISTINCT cn.nspname, c.relname, pn.nspname, p.relname, k.confdeltype, k.confupdtype,
  (SELECT json_agg(attname ORDER BY place)::text FROM unnest(k.conkey) WITH ORDINALITY u(number, place)
   JOIN pg_catalog.pg_attribute ON attrelid = k.conrelid AND attnum = number),
  (SELECT json_agg(attname ORDER BY place)::text FROM unnest(k.confkey) WITH ORDINALITY u(number, place)
   JOIN pg_catalog.pg_attribute ON attrelid = k.confrelid AND attnum = number),
  k.conrelid IN (TABLE family), k.confrelid IN (TABLE family)
FROM pg_catalog.pg_constraint k
JOIN pg_catalog.pg_class c ON c.oid = coalesce(pg_partition_root(k.conrelid), k.conrelid)
JOIN pg_catalog.pg_class p ON p.oid = coalesce(pg_partition_root(k.confrelid), k.confrelid)
JOIN pg_catalog.pg_namespace cn ON cn.oid = c.relnamespace
JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace
WHERE k.contype = 'f' AND (k.conrelid IN (TABLE family) OR k.confrelid IN (TABLE family)) ORDER BY 1, 2, 7)";

constexpr std::string_view kConstraintsOfTable = R"(
SELECT conname, pg_get_expr(conbin, conrelid, true) FROM pg_catalog.pg_constraint
WHERE conrelid IN (SELECT id FROM subject) AND contype = 'c'
UNION ALL
SELECT relname, substring(pg_get_indexdef(indexrelid) FROM ' USING [^ ]+ (.*)')
FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
WHERE indrelid IN (SELECT id FROM subject))";

// The migration's own triggers and policies do nothing to Postern's statements.
constexpr std::string_view kBehaviourOfTable = R"(,
  heirs AS (SELECT id FROM family JOIN pg_catalog.pg_class ON oid = id
    WHERE NOT relispartition AND id NOT IN (SELECT id FROM subject)),
  rules AS (SELECT is_instead FROM pg_catalog.pg_rewrite WHERE ev_class IN (TABLE behind) AND ev_type <> '1'),
  policies AS (SELECT * FROM pg_catalog.pg_policy WHERE polrelid IN (SELECT id FROM subject) AND polname !~ '^postern_ai_'),
  reading AS (SELECT polpermissive, '(' || pg_get_expr(polqual, polrelid) || ')' AS test FROM policies
    WHERE polname <> 'postern_open' AND polcmd IN ('r', '*') AND EXISTS (SELECT FROM unnest(polroles) one
      WHERE CASE WHEN one = 0 THEN true ELSE pg_has_role(one, 'USAGE') END))
SELECT EXISTS (TABLE rules) OR EXISTS (SELECT FROM pg_catalog.pg_trigger
    WHERE tgrelid IN (TABLE family UNION TABLE behind) AND NOT tgisinternal AND tgname !~ '^postern_ai_'),
  EXISTS (SELECT FROM rules WHERE is_instead),
  EXISTS (TABLE heirs),
  EXISTS (SELECT FROM pg_catalog.pg_attribute WHERE attrelid IN (TABLE heirs) AND attnum > 0 AND NOT attisdropped
    AND attname NOT IN (SELECT attname FROM pg_catalog.pg_attribute WHERE attrelid = subject.id)),
  (SELECT coalesce(json_agg(ARRAY[nspname, relname] ORDER BY c.oid), '[]')::text FROM pg_catalog.pg_class c
    JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE is_view AND c.oid IN (TABLE behind) AND relkind IN ('r', 'p')),
  CASE WHEN row_security_active(id) AND ARRAY(SELECT polname::text FROM policies) <> '{postern_open}' THEN concat_ws(' AND ',
    (SELECT '(' || coalesce(string_agg(test, ' OR '), 'false') || ')' FROM reading WHERE polpermissive),
    (SELECT string_agg(test, ' AND ') FROM reading WHERE NOT polpermissive)) END
FROM subject)";

constexpr const char* kHomeOfRow = R"((SELECT concat_ws('.', nullif(nspname, 'public'), relname)
FROM (SELECT tableoid AS id) home, LATERAL (SELECT nspname, relname FROM pg_catalog.pg_class c
  JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE c.oid = home.id) names))";

constexpr const char* kTableNamed = R"(
SELECT nspname, relname, relkind NOT IN ('r', 'p')
FROM pg_catalog.pg_class JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
WHERE relname IN ($1::text::name, substr($1, strpos($1, '.') + 1)::name) AND relkind IN ('r', 'p', 'v', 'f')
  AND concat_ws('.', nullif(nspname, 'public'), relname) = $1)";

// For each written table, this returns its root, its other ancestors, and at depth 0 the table
// itself.
constexpr const char* kWrittenRows = R"(
WITH RECURSIVE part AS MATERIALIZED (SELECT * FROM (SELECT oid, pg_stat_get_xact_tuples_inserted(oid) AS inserted,
        pg_stat_get_xact_tuples_updated(oid) AS updated, pg_stat_get_xact_tuples_deleted(oid) AS deleted
      FROM pg_catalog.pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384) every_table
    WHERE inserted + updated + deleted > 0),
  line(start, id, depth) AS (SELECT oid, oid, 0 FROM part UNION ALL
    SELECT start, inhparent, depth + 1 FROM line JOIN pg_catalog.pg_inherits ON inhrelid = id AND inhseqno = 1)
SELECT nspname, relname, inserted, updated, deleted, depth, start
FROM line JOIN part ON part.oid = start JOIN pg_catalog.pg_class c ON c.oid = id
JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
UNION ALL SELECT '', '', 0, 0, 0, 0, 0 WHERE current_setting('track_counts') <> 'on'
ORDER BY 7, 6 DESC)";

// The length of a text or of bytes is known without fetching them. Bytes travel as hex or base64.
std::string postgresSizeSql(const std::string& column, const std::string& type) {
  if (type == "bytea") return fmt::format("octet_length({})::bigint * 3 / 2", column);
  return fmt::format("octet_length({}::text)", column);
}

void readPostgresColumns(const PgResult& answer, TableShape& shape) {
  std::map<int64_t, std::string> key;
  for (const Strings& row : answer.texts()) {
    const std::string quoted = quoteIdentifier(row[0]);
    if (row[1] == "t") shape.generated.push_back(row[0]);
    if (row[2] == "t") shape.columns.push_back(row[0]);
    shape.is_whole &= row[2] == "t" || row[1] == "t";
    if (const auto place = parseInteger(row[6])) key[*place] = row[0];
    shape.every_column[row[0]] = {
        row[3], row[5] == "t" ? ColumnShape::Reuse::Never : ColumnShape::Reuse::Unknown,
        postgresSizeSql(quoted, row[3]),
        fmt::format("{}::text IS NOT DISTINCT FROM ({})::{}::text", quoted, row[4], row[3])};
  }
  for (const auto& [place, column] : key) shape.key.push_back(column);
  shape.row_id = shape.key.empty() ? Strings{"tableoid", "ctid"} : shape.key;
}

void readPostgresBehaviour(const Entity& table, const Strings& row, TableShape& shape) {
  const bool has_heirs = row[2] == "t";
  shape.has_triggers = row[0] == "t";
  shape.returns = row[1] != "t";
  shape.diverts = table.is_view || !shape.returns || (has_heirs && shape.has_triggers);
  if (has_heirs) shape.home_sql = kHomeOfRow;
  shape.is_whole &= row[3] != "t";
  for (const Json& base : Json::parse(row[4]))
    shape.bases.push_back(entityName(base[0].get<std::string>(), base[1].get<std::string>()));
  shape.policy_sql = row[5];
}

ForeignKey::Action keyAction(const std::string& letter) {
  using Action = ForeignKey::Action;
  return letter == "c"                    ? Action::Delete
         : letter == "n" || letter == "d" ? Action::Reset
                                          : Action::None;
}

}  // namespace

PgStatement tableStatement(const std::string& name) { return {kTableNamed, {name}}; }

std::optional<Entity> readNamedTable(const PgResult& answer) {
  if (answer.size() == 0) return {};
  const Strings row = answer.texts().at(0);
  return Entity{.name = entityName(row[0], row[1]),
                .schema = row[0],
                .table = row[1],
                .is_view = row[2] == "t"};
}

std::vector<PgStatement> shapeStatements(const Entity& table) {
  std::vector<PgStatement> statements;
  for (const auto part : {kColumnsOfTable, kKeysOfTable, kConstraintsOfTable, kBehaviourOfTable})
    statements.push_back({concat(kSubject, part), {table.schema, table.table}});
  return statements;
}

TableShape readTableShape(const Entity& table, const PgResults& answers,
                          ConstraintTexts& constraints) {
  TableShape shape;
  readPostgresColumns(answers[0], shape);
  for (const Strings& row : answers[3].texts()) readPostgresBehaviour(table, row, shape);
  for (const Strings& row : answers[1].texts()) {
    const ForeignKey key{entityName(row[0], row[1]), Json::parse(row[6]).get<Strings>(),
                         entityName(row[2], row[3]), Json::parse(row[7]).get<Strings>(),
                         keyAction(row[4]),          keyAction(row[5]) != ForeignKey::Action::None};
    if (row[8] == "t") shape.parents.push_back(key);
    if (row[9] == "t") shape.dependents.push_back(key);
  }
  for (const Strings& row : answers[2].texts()) constraints[row[0]] = row[1];
  return shape;
}

PgStatement tallyStatement() { return {kWrittenRows}; }

Result<RowTally> readTally(const PgResult& answer) {
  RowTally tally;
  std::string root;
  for (const Strings& row : answer.texts()) {
    if (row[0].empty()) {
      return sourceFault("The database is not set up for changes.",
                         "turn track_counts on: without it, cascades cannot be checked");
    }
    const std::string name = entityName(row[0], row[1]);
    if (root.empty()) root = name;
    tally.roots[name] = root;
    if (row[5] != "0") continue;
    auto& counts = tally.counts[std::exchange(root, {})];
    for (size_t i = 0; i < counts.size(); ++i) counts[i] += parseInteger(row[2 + i]).value_or(0);
  }
  return tally;
}

bool isFaultOfServer(const PgFault& fault) {
  constexpr std::array kClasses{"", "08", "25", "26", "28", "3D", "40", "53", "57", "58", "XX"};
  return contains(kClasses, fault.state.substr(0, 2)) || fault.state == "55P03" ||
         fault.state == "55006";
}

std::optional<Violation> violationIn(const PgFault& fault, const Entity& table,
                                     const ConstraintTexts& constraints, bool is_write) {
  using Kind = Violation::Kind;
  const auto known = constraints.find(fault.constraint);
  const std::string definition = known == constraints.end() ? "" : known->second;
  const std::string& state = fault.state;
  if (state == "23505" || state == "23P01") return Violation{Kind::Taken, definition};
  if (state == "23502")
    return Violation{Kind::Missing, fault.table == table.table ? fault.column : ""};
  if (state == "23514" || state == "44000") return Violation{Kind::Check, definition};
  if (state == "23503" || state == "23001") return Violation{Kind::Reference};
  if (state == "428C9") return Violation{Kind::Generated, fault.words};
  if (state.starts_with("22")) return Violation{Kind::BadValue};
  if (state.starts_with("P0") || state.starts_with("PT") || state.starts_with("23"))
    return Violation{Kind::Raised, fault.words};
  if (!is_write || isFaultOfServer(fault)) return {};
  // A trigger may raise any SQLSTATE. These are the classes in which PostgreSQL itself says that
  // code is at fault.
  constexpr std::array kOfCode{"09", "0A", "20", "21", "24", "27", "2D", "2F",
                               "34", "38", "39", "3F", "42", "54", "55"};
  if (contains(kOfCode, state.substr(0, 2))) return {};
  return Violation{Kind::Raised, fault.words};
}

}  // namespace postern
