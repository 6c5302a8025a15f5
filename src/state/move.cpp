#include "base/text.h"
#include "state/backup.h"

namespace postern {
namespace {

constexpr int64_t kRowsAtOnce = 1000;

// An unused state has only the two rows that the migration inserts.
Status checkUnused(Transaction& target, const Strings& tables) {
  for (const std::string& table : tables) {
    ASSIGN_OR_RETURN(const auto rows, target.query("SELECT 1 FROM " + table + " LIMIT 2", {}));
    if (rows.size() <= (table == "revision" || table == "tenants" ? 1U : 0U)) continue;
    return fail(Code::Conflict,
                "That database already holds state, in {}.{}. Nothing was moved. Name another, or "
                "drop that schema if nothing uses it.",
                kStateSchema, table);
  }
  return {};
}

Result<int64_t> copyTable(Transaction& source, Transaction& target, const std::string& table) {
  int64_t copied = 0;
  for (int64_t after = INT64_MIN;;) {
    ASSIGN_OR_RETURN(const auto rows, source.query("SELECT rowid, * FROM " + table +
                                                       " WHERE rowid > $1 ORDER BY rowid LIMIT $2",
                                                   {after, kRowsAtOnce}));
    if (rows.empty()) return copied;
    for (const StateRow& row : rows) {
      Strings marks;
      std::vector<Parameter> values(row.values.size() - 1, std::nullopt);
      for (size_t i = 0; i < values.size(); ++i) {
        marks.push_back(fmt::format("${}", i + 1));
        values[i].cell = viewOf(row.values[i + 1]);
      }
      RETURN_IF_ERROR(target.enqueue(
          fmt::format("INSERT INTO {} VALUES ({})", table, join(marks, ", ")), values));
    }
    copied += std::ssize(rows);
    after = rows.back().integer(0);
  }
}

}  // namespace

Result<int64_t> moveState(Store& from, Store& to) {
  return from.write([&](Transaction& source) -> Result<int64_t> {
    // Tables are copied in the order of their creation, so each comes after those that it refers
    // to.
    ASSIGN_OR_RETURN(const Strings tables,
                     source.queryAs([](const StateRow& row) { return row.text(0); },
                                    "SELECT name FROM sqlite_schema WHERE type = 'table' AND "
                                    "name NOT LIKE 'sqlite%' ORDER BY rowid",
                                    {}));
    ASSIGN_OR_RETURN(const int64_t copied, to.write([&](Transaction& target) -> Result<int64_t> {
      RETURN_IF_ERROR(checkUnused(target, tables));
      int64_t total = 0;
      for (const std::string& table : tables) {
        RETURN_IF_ERROR(target.enqueue("DELETE FROM " + table, {}));
        ASSIGN_OR_RETURN(const int64_t rows, copyTable(source, target, table));
        total += rows;
      }
      return total;
    }));
    RETURN_IF_ERROR(source.execute("DELETE FROM revision", {}));
    return copied;
  });
}

}  // namespace postern
