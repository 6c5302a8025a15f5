#include <sqlite3.h>

#include "sources/sqlite/schema.h"

namespace postern {
namespace {

// length() of a blob reads only the row's header, but of a text it counts characters.
std::string sqliteSizeSql(const std::string& column) {
  return fmt::format(
      "CASE typeof({0}) WHEN 'text' THEN length(CAST({0} AS BLOB)) ELSE length({0}) END", column);
}

Status readSqliteColumns(SqliteConnection& connection, const std::string& name, TableShape& shape) {
  ASSIGN_OR_RETURN(const auto columns, askSchema(connection, R"(
      SELECT name, hidden, lower(type), coalesce(dflt_value, 'NULL'), pk,
        pk = 1 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1) WHERE origin = 'pk'),
        (SELECT sql LIKE '%autoincrement%' FROM sqlite_schema WHERE name = ?1 AND type = 'table'),
        (SELECT wr FROM pragma_table_list(?1))
      FROM pragma_table_xinfo(?1))",
                                                 name));
  std::map<int64_t, std::string> key;
  for (const Strings& column : columns) {
    using Reuse = ColumnShape::Reuse;
    const std::string quoted = quoteIdentifier(column[0]);
    shape.columns.push_back(column[0]);
    if (column[1] != "0") shape.generated.push_back(column[0]);
    if (column[4] != "0") key[parseInteger(column[4]).value_or(0)] = column[0];
    const Reuse reuse = column[5] != "1"   ? Reuse::Unknown
                        : column[6] == "1" ? Reuse::Never
                                           : Reuse::AfterHighest;
    shape.every_column[column[0]] = {column[2], reuse, sqliteSizeSql(quoted),
                                     fmt::format("{} IS ({})", quoted, column[3])};
  }
  for (const auto& [place, column] : key) shape.key.push_back(column);
  shape.row_id = shape.key;
  if (columns.empty() || columns[0][7] == "1") return {};  // It is WITHOUT ROWID.
  for (const std::string_view alias : {"oid", "_rowid_", "rowid"}) {
    const auto shadows = [&](const std::string& column) {
      return equalsIgnoringCase(column, alias);
    };
    if (std::ranges::none_of(shape.columns, shadows)) shape.row_id = {std::string(alias)};
  }
  return {};
}

// SQLite tells an authorizer of each table and view that a statement would read.
Strings namesReadBy(SqliteConnection& connection, const std::string& view) {
  Strings names;
  const auto note = [](void* list, int action, const char* table, const char* /*column*/,
                       const char* /*database*/, const char* /*within*/) {
    Strings& found = *static_cast<Strings*>(list);
    if (action == SQLITE_READ && !contains(found, table)) found.emplace_back(table);
    return SQLITE_OK;
  };
  sqlite3_set_authorizer(connection.handle(), note, &names);
  (void)connection.prepare("SELECT * FROM main." + quoteIdentifier(view));
  sqlite3_set_authorizer(connection.handle(), nullptr, nullptr);
  return names;
}

// A write to a view runs the view's own triggers, and then those of the tables that it reads.
Status readSqliteTriggers(SqliteConnection& connection, const Entity& table, TableShape& shape) {
  Strings names = table.is_view ? namesReadBy(connection, table.name) : Strings();
  if (!contains(names, table.name)) names.push_back(table.name);
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const auto parts, askSchema(connection, R"(
        SELECT type, sql LIKE '%conflict%', sql LIKE '%rollback%' FROM sqlite_schema
        WHERE tbl_name = ?1 COLLATE NOCASE AND type IN ('table', 'trigger'))",
                                                 name));
    for (const Strings& part : parts) {
      const bool is_trigger = part[0] == "trigger";
      if (!is_trigger && name != table.name) shape.bases.push_back(name);
      shape.has_triggers |= is_trigger;
      shape.resolves_conflicts |= !is_trigger && part[1] == "1";
      shape.may_end_transaction |= is_trigger && part[2] == "1";
    }
  }
  // A view's RETURNING gives what was sent, whatever its trigger did.
  shape.diverts = table.is_view;
  shape.returns = !table.is_view;
  return {};
}

}  // namespace

Result<TableShape> readSqliteShape(SqliteConnection& connection, const Entity& table) {
  const std::string& name = table.name;
  TableShape shape;
  RETURN_IF_ERROR(readSqliteColumns(connection, name, shape));
  RETURN_IF_ERROR(readSqliteTriggers(connection, table, shape));
  // A key may spell names in any case, and may leave out the parent's columns.
  ASSIGN_OR_RETURN(const auto links, askSchema(connection, R"(
      SELECT k.seq, c.name, k."from", p.name, t.name, k.on_delete, k.on_update
      FROM sqlite_schema c, pragma_foreign_key_list(c.name) k, sqlite_schema p, pragma_table_xinfo(p.name) t
      WHERE c.type = 'table' AND p.type = 'table' AND p.name = k."table" COLLATE NOCASE AND ?1 IN (c.name, p.name)
        AND iif(k."to" IS NULL, t.pk = k.seq + 1, t.name = k."to" COLLATE NOCASE)
      ORDER BY c.name, k.id, k.seq)",
                                               name));
  const auto action = [](const std::string& words) {
    using Action = ForeignKey::Action;
    return words == "CASCADE"         ? Action::Delete
           : words.starts_with("SET") ? Action::Reset
                                      : Action::None;
  };
  std::vector<ForeignKey> keys;
  for (const Strings& link : links) {
    if (link[0] == "0" || keys.empty())
      keys.push_back(
          {link[1], {}, link[3], {}, action(link[5]), action(link[6]) != ForeignKey::Action::None});
    keys.back().columns.push_back(link[2]);
    keys.back().parent_columns.push_back(link[4]);
  }
  for (const ForeignKey& key : keys) {
    if (key.child == name) shape.parents.push_back(key);
    if (key.parent == name) shape.dependents.push_back(key);
  }
  return shape;
}

}  // namespace postern
