// The part of SqlWriter that writes need. Their columns come from the live schema, since a row is
// kept and restored whole.
#include "sources/sql/sql_writer.h"

namespace postern {
namespace {

Strings quotedColumns(std::span<const std::string> names, const std::string& prefix) {
  Strings columns;
  for (const std::string& name : names) columns.push_back(prefix + quoteIdentifier(name));
  return columns;
}

std::string bareName(const Entity& table) {
  return quoteIdentifier(table.table.empty() ? table.name : table.table);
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
  Table source = table(search.table);
  if (search.image != nullptr && search.filter.isConstant(true))
    source.alias = bareName(search.table);
  std::string origin = from(source);
  if (search.image != nullptr) {
    // The first SELECT returns no row. It gives the values their columns' types and collations.
    Strings names;
    Strings marks;
    for (const auto& [name, value] : *search.image) {
      names.push_back(source.alias + "." + quoteIdentifier(name));
      marks.push_back(parameter(value));
    }
    origin = fmt::format("(SELECT {} FROM {} WHERE 1 = 0 UNION ALL SELECT {} LIMIT 1) AS {}",
                         join(names, ", "), origin, join(marks, ", "), source.alias);
  }
  const Strings stored = quotedColumns(search.stored, source.alias + ".");
  Strings cells{stored.empty() || !search.has_version ? "1" : versionSql(stored)};
  if (search.gives_stored) cells.insert(cells.end(), stored.begin(), stored.end());
  for (const Column& shown : search.shown) cells.push_back(cellSql(source, shown));
  for (const Filter& test : search.tests)
    cells.push_back(fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", condition(source, test)));
  cells.insert(cells.end(), search.extra.begin(), search.extra.end());
  Strings tests = equalities(source, search.cells);
  tests.push_back(condition(source, search.filter));
  if (!search.extra_test.empty()) tests.push_back(search.extra_test);
  Strings order = quotedColumns(search.table.key, source.alias + ".");
  if (search.most == 1 && !search.descends) order.clear();
  for (std::string& term : order) term += search.descends ? " DESC" : "";
  return finish(fmt::format("SELECT {} FROM {} WHERE {}{}{}{}", join(cells, ", "), origin,
                            join(tests, " AND "), order.empty() ? "" : " ORDER BY ",
                            join(order, ", "), limitClause(search.most)));
}

SqlStatement SqlWriter::statementFor(const RowWrite& write) {
  using Verb = RowWrite::Verb;
  Table target = table(write.table);
  target.alias = bareName(write.table);  // SQLite 3.40 knows no other alias for a view.
  // The clause also overrides the ON CONFLICT of triggers' own statements, so it is used only where
  // needed.
  const std::string_view on_conflict = write.overrides_conflicts ? conflictClause() : "";
  Strings names;
  Strings marks;
  for (const auto& [name, value] : write.values) {
    const Field* published = write.table.field(name);
    if (published != nullptr) column(target, *published);  // This has its type checked.
    names.push_back(quoteIdentifier(name));
    marks.push_back(parameter(value));
  }
  const std::string returning =
      write.returns ? " RETURNING " + join(quotedColumns(write.columns, ""), ", ") : "";
  if (write.verb == Verb::Insert || write.verb == Verb::Restore) {
    const std::string values =
        names.empty()
            ? "DEFAULT VALUES"
            : fmt::format("({}){} VALUES ({})", join(names, ", "),
                          write.verb == Verb::Restore ? restoringClause() : "", join(marks, ", "));
    return finish(fmt::format("INSERT{} INTO {} {}{}", on_conflict, tableName(write.table), values,
                              returning));
  }
  Strings tests = equalities(target, write.where);
  if (!write.version.empty())
    tests.push_back(versionSql(quotedColumns(write.columns, target.alias + ".")) + " = " +
                    parameter(write.version));
  for (size_t i = 0; i < names.size(); ++i) names[i] += " = " + marks[i];
  const std::string head =
      write.verb == Verb::Delete
          ? "DELETE FROM " + from(target)
          : fmt::format("UPDATE{} {} SET {}", on_conflict, from(target), join(names, ", "));
  return finish(fmt::format("{} WHERE {}{}", head, join(tests, " AND "), returning));
}

}  // namespace postern
