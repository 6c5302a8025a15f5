// The part of SqlWriter that writes need. Their columns come from the live schema, since a row is
// kept and restored whole.
#include "source/sql/sql_writer.h"

namespace postern {
namespace {

Strings quotedColumns(std::span<const std::string> names, const std::string& prefix) {
  Strings columns;
  for (const std::string& name : names) columns.push_back(prefix + quoteIdentifier(name));
  return columns;
}

}  // namespace

Strings SqlWriter::equalities(const Table& table, const Cells& cells) {
  Strings tests;
  for (const auto& [name, value] : cells)
    tests.push_back(
        fmt::format("{}.{} = {}", table.alias, quoteIdentifier(name), parameter(value)));
  return tests;
}

SqlStatement SqlWriter::statementFor(const RowSearch& search) {
  const Table source = table(search.table);
  Strings cells = quotedColumns(search.stored, source.alias + ".");
  cells.insert(cells.begin(), cells.empty() ? "1" : versionSql(cells));
  for (const Column& shown : search.shown) cells.push_back(cellSql(source, shown));
  for (const Filter& test : search.tests)
    cells.push_back(fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", condition(source, test)));
  Strings tests = equalities(source, search.cells);
  tests.push_back(condition(source, search.filter));
  const std::string order =
      search.most == 1
          ? ""
          : " ORDER BY " + join(quotedColumns(search.table.key, source.alias + "."), ", ");
  return finish(fmt::format("SELECT {} FROM {} WHERE {}{}{}", join(cells, ", "), from(source),
                            join(tests, " AND "), order, limitClause(search.most)));
}

SqlStatement SqlWriter::statementFor(const RowWrite& write) {
  using Verb = RowWrite::Verb;
  const Table target = table(write.table);
  Strings names;
  Strings marks;
  for (const auto& [name, value] : write.values) {
    const Field* published = write.table.field(name);
    if (published != nullptr) column(target, *published);  // So that its type is checked.
    names.push_back(quoteIdentifier(name));
    marks.push_back(parameter(value));
  }
  const std::string returning =
      write.columns.empty() ? "" : " RETURNING " + join(quotedColumns(write.columns, ""), ", ");
  if (write.verb == Verb::Insert || write.verb == Verb::Restore) {
    const std::string values =
        names.empty()
            ? "DEFAULT VALUES"
            : fmt::format("({}){} VALUES ({})", join(names, ", "),
                          write.verb == Verb::Restore ? restoringClause() : "", join(marks, ", "));
    return finish(fmt::format("INSERT{} INTO {} {}{}", conflictClause(), tableName(write.table),
                              values, returning));
  }
  Strings tests = equalities(target, write.where);
  if (!write.version.empty())
    tests.push_back(versionSql(quotedColumns(write.columns, target.alias + ".")) + " = " +
                    parameter(write.version));
  for (size_t i = 0; i < names.size(); ++i) names[i] += " = " + marks[i];
  const std::string head =
      write.verb == Verb::Delete
          ? "DELETE FROM " + from(target)
          : fmt::format("UPDATE{} {} SET {}", conflictClause(), from(target), join(names, ", "));
  return finish(fmt::format("{} WHERE {}{}", head, join(tests, " AND "), returning));
}

}  // namespace postern
