#include "query/catalog/decimal.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

// BM25 counts words in the whole table, so its scores would reveal hidden rows. This counts a row's
// own matches by the marks that highlight() adds, and gives those in a long text less weight.
std::string scoreOfOwnMatches(const std::string& index, const SearchTarget& target) {
  const auto matches = [&](int place, const std::string& name) {
    return fmt::format("coalesce(length(highlight(f.{}, {}, '*', '')) - length(f.{}), 0)", index,
                       place, quoteIdentifier(name));
  };
  return fmt::format("(4 * {} + {}) / (1 + coalesce(length(f.{}), 0) / 4000.0)",
                     matches(0, target.title), matches(1, target.body),
                     quoteIdentifier(target.body));
}

}  // namespace

std::string SqliteWriter::standIn(const Entity& /*entity*/, const Column& /*shown*/) const {
  return "NULL";
}

std::string SqliteWriter::argumentSql(const Value& value, const Field& field) {
  const auto* text = std::get_if<std::string>(&value);
  return parameter(text != nullptr && field.isNumeric() ? numberFromText(*text) : value);
}

std::string SqliteWriter::declaredCell(const std::string& sql, const Field& field) const {
  if (field.type == Type::Boolean) return fmt::format("postern_flag({})", sql);
  return field.type == Type::Text ? fmt::format("CAST({} AS TEXT)", sql) : sql;
}

// Row ids can change, and the index then holds one row's words under another's id. The indexed
// texts must therefore equal the row's, so that a snippet never comes from a row that a rule
// denies.
std::string SqliteWriter::searchSql(const Table& table, const SearchTarget& target,
                                    const std::string& terms, bool hides_rows) {
  const auto cell = [&](const std::string& name) {
    return column(table, *table.entity->field(name));
  };
  const std::string index = quoteIdentifier(searchIndexName(table.entity->name));
  const std::string title = cell(target.title);
  const std::string body = cell(target.body);
  const std::string source = cell(target.source);
  const std::string score =
      hides_rows ? scoreOfOwnMatches(index, target) : fmt::format("-bm25(f.{}, 4.0, 1.0)", index);
  return fmt::format(
      "SELECT {0}.rowid AS id, {1} AS title, {2} AS source, snippet(f.{3}, 1, '**', '**', '…', 48) "
      "AS snippet, {9} AS score FROM main.{3} AS f CROSS JOIN {4} WHERE f.{3} MATCH {5} AND "
      "{0}.rowid = f.rowid AND f.{6} IS +{1} AND f.{7} IS +{8}",
      table.alias, title, source, index, from(table), parameter(terms),
      quoteIdentifier(target.title), quoteIdentifier(target.body), body, score);
}

std::string searchIndexName(const std::string& table) { return table + "_fts"; }

std::string sqliteSearchIndex(const SearchTarget& target) {
  const std::string index = searchIndexName(target.entity);
  const std::string title = quoteIdentifier(target.title);
  const std::string body = quoteIdentifier(target.body);
  const std::string add =
      fmt::format("INSERT INTO {0} (rowid, {1}, {2}) VALUES (new.rowid, new.{1}, new.{2});",
                  quoteIdentifier(index), title, body);
  const std::string drop =
      fmt::format("DELETE FROM {} WHERE rowid = old.rowid;", quoteIdentifier(index));
  std::string sql = fmt::format(
      "CREATE VIRTUAL TABLE {0} USING fts5({1}, {2}, tokenize = 'porter unicode61');\n"
      "INSERT INTO {0} (rowid, {1}, {2}) SELECT rowid, {1}, {2} FROM {3};\n",
      quoteIdentifier(index), title, body, quoteIdentifier(target.entity));
  for (const auto& [event, action] :
       {std::pair("insert", add), {"update", join({drop, add}, " ")}, {"delete", drop}}) {
    sql += fmt::format("CREATE TRIGGER {} AFTER {} ON {} BEGIN {} END;\n",
                       quoteIdentifier(index + "_" + event), event, quoteIdentifier(target.entity),
                       action);
  }
  return sql;
}

}  // namespace postern
