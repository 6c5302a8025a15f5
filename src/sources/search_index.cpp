#include "sources/search_index.h"

namespace postern {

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

std::string postgresSearchVector(const std::string& title, const std::string& body) {
  return fmt::format(
      "(setweight(to_tsvector('english', coalesce({}, '')), 'A') || to_tsvector('english', "
      "coalesce({}, '')))",
      title, body);
}

}  // namespace postern
