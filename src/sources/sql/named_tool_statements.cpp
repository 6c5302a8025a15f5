#include "sources/sql/sql_writer.h"

namespace postern {

SqlStatement SqlWriter::probeStatement(const NamedQuery& named_query) {
  Strings cells;
  for (const NamedQuery::Probe& probe : named_query.probes) {
    const Table rows = table(*probe.view.entity);
    cells.push_back(fmt::format("CAST(EXISTS (SELECT 1 FROM {} WHERE {}) AS integer)", from(rows),
                                condition(rows, probe.view.filter)));
  }
  return finish("SELECT " + (cells.empty() ? "1" : join(cells, ", ")));
}

// A fenced view has an OFFSET, since no database moves a condition into such a subquery or merges
// it with its parent.
std::string SqlWriter::viewSql(const NamedQuery::View& view, Filling filling) {
  const Table rows = table(*view.entity);
  Strings cells;
  for (const Column& shown : view.columns) {
    cells.push_back(fmt::format(
        "{} AS {}",
        filling == Filling::StandIns ? standIn(*view.entity, shown)
        : shown.mask == Mask::None
            ? onlyIfShown(rows, shown, toolInput(column(rows, *shown.field), *shown.field))
            : cellSql(rows, shown),
        quoteIdentifier(shown.field->name)));
  }
  if (filling == Filling::StandIns) return fmt::format("(SELECT {})", join(cells, ", "));
  return fmt::format("(SELECT {} FROM {} WHERE {}{})", join(cells, ", "), from(rows),
                     condition(rows, view.filter),
                     view.is_fenced ? fmt::format(" LIMIT {} OFFSET 0", INT64_MAX) : "");
}

std::string SqlWriter::ownersSql(const NamedQuery& named_query, const NamedQuery::Part& part,
                                 Filling filling) {
  static const Field user_value{.type = Type::Text};
  std::string sql;
  // Each name has one parameter, so that GROUP BY can repeat it.
  std::map<std::string, std::string> marks;
  auto view = part.views.begin();
  for (const SqlPiece& piece : part.result->sql) {
    if (piece.kind == SqlPiece::Kind::Text) {
      sql += piece.text;
    } else if (piece.kind == SqlPiece::Kind::Entity) {
      sql += viewSql(*view++, filling);
    } else {
      const bool is_users = piece.kind == SqlPiece::Kind::UserValue;
      const std::string name = is_users ? "user." + piece.text : piece.text;
      if (!marks.contains(name))
        marks[name] = argumentSql(named_query.arguments.at(name),
                                  is_users ? user_value : named_query.tool->parameter(name)->field);
      sql += "(" + marks[name] + ")";
    }
  }
  return sql;
}

SqlStatement SqlWriter::statementFor(const NamedQuery& named_query, const NamedQuery::Part& part,
                                     Filling filling) {
  const ResultSet& result = *part.result;
  std::string rows;
  if (named_query.tool->kind == NamedTool::Kind::Search) {
    const Table documents = table(*part.views[0].entity);
    rows = searchSql(documents, named_query.tool->search, named_query.search_terms,
                     !part.views[0].filter.isConstant(true)) +
           " AND " + condition(documents, part.views[0].filter);
  } else {
    rows = ownersSql(named_query, part, filling);
  }
  Strings cells;
  for (const Field& field : result.fields)
    cells.push_back(declaredCell("g." + quoteIdentifier(field.name), field));
  std::vector<SortKey> keys;
  for (const std::string& term : result.order) {
    const bool descending = term.starts_with('-');
    const std::string name = term.substr(descending ? 1 : 0);
    // A column that is declared as text, or not declared, may have any type in the owner's SQL.
    const bool is_open =
        std::none_of(result.fields.begin(), result.fields.end(), [&](const Field& field) {
          return field.name == name && (field.isNumeric() || field.isTemporal());
        });
    keys.push_back({"g." + quoteIdentifier(name), descending, true, is_open, is_open});
    cells.push_back(orderCell(keys.back()));
  }
  const std::string rest = part.after.empty() ? "" : " WHERE " + keyset(keys, part.after);
  return finish(fmt::format("SELECT {} FROM ({}) AS g{}{}{}", join(cells, ", "), rows, rest,
                            orderClause(keys),
                            limitClause(filling == Filling::StandIns ? 0 : part.limit + 1)));
}

}  // namespace postern
