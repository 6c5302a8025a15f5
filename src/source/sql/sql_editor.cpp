#include "source/sql/sql_editor.h"

#include "catalog/wire_value.h"

namespace postern {

Failure constraintFailure() { return fail(Code::Constraint, "The database refused the change."); }

Status SqlEditor::attempt(const std::function<Result<bool>()>& work) {
  RETURN_IF_ERROR(control("SAVEPOINT attempt"));
  const Result<bool> keep = work();
  Status ended = keep && *keep ? Status() : control("ROLLBACK TO attempt");
  if (ended) ended = control("RELEASE attempt");
  if (!keep) return fail(keep.error());  // If that also ended the transaction, nothing more runs.
  return ended;
}

Result<const TableShape*> SqlEditor::shapeOf(const Entity& table) {
  if (!shapes_.contains(table.name)) {
    ASSIGN_OR_RETURN(TableShape shape, readShape(table));
    const auto is_there = [&](const std::string& name) { return contains(shape.columns, name); };
    if (!std::all_of(table.key.begin(), table.key.end(), is_there))
      return sourceChanged("the key of " + table.name + " is missing");
    shapes_[table.name] = std::move(shape);
  }
  return &shapes_.at(table.name);
}

Result<std::vector<RowImage>> SqlEditor::find(const Target& target, const Cells& cells,
                                              const Filter& filter,
                                              const std::vector<Filter>& tests, int64_t most) {
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(*target.table));
  ASSIGN_OR_RETURN(ValueRows rows,
                   run(writer()->statementFor(RowSearch{*target.table, cells, filter, most,
                                                        shape->columns, target.columns, tests})));
  std::vector<RowImage> images;
  for (std::vector<Value>& row : rows) {
    auto value = row.begin();
    RowImage& image = images.emplace_back(RowImage{.version = std::get<std::string>(*value++)});
    for (const std::string& name : shape->columns) image.cells[name] = std::move(*value++);
    for (const Column& column : target.columns) {
      std::string buffer;
      std::string json;
      appendCellJson(json, shownValue(*value++, column, buffer), *column.field);
      image.shown[column.field->name] = parseJson(json).value_or(Json(json));
    }
    for (; value != row.end(); ++value)
      image.passes.push_back(*value == Value(int64_t{1}) || *value == Value("1"));
  }
  return images;
}

Result<bool> SqlEditor::exists(const Entity& table, const Cells& cells, const Filter& filter) {
  ASSIGN_OR_RETURN(const ValueRows rows,
                   run(writer()->statementFor(RowSearch{table, cells, filter})));
  return !rows.empty();
}

Result<std::vector<Cells>> SqlEditor::write(RowWrite change) {
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(change.table));
  // To return a row is to read it, which policies may allow only once its neighbours are back.
  if (change.verb != RowWrite::Verb::Restore) change.columns = shape->columns;
  ASSIGN_OR_RETURN(ValueRows rows, run(writer()->statementFor(change)));
  std::vector<Cells> written(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < change.columns.size(); ++i)
      written[row][change.columns[i]] = std::move(rows[row][i]);
  }
  return written;
}

Result<std::vector<Cells>> SqlEditor::insert(const Entity& table, const Cells& values) {
  return write({RowWrite::Verb::Insert, table, values});
}

Result<std::vector<Cells>> SqlEditor::update(const Entity& table, const RowImage& row,
                                             const Cells& values) {
  return write({RowWrite::Verb::Update, table, values, cellsOf(row.cells, table.key), row.version});
}

Result<std::vector<Cells>> SqlEditor::remove(const Entity& table, const RowImage& row) {
  return write({RowWrite::Verb::Delete, table, {}, cellsOf(row.cells, table.key), row.version});
}

Status SqlEditor::restore(const Entity& table, const Cells& cells) {
  RETURN_IF_ERROR(write({RowWrite::Verb::Restore, table, cells}));
  return {};
}

}  // namespace postern
