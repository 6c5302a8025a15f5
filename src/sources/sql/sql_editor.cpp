#include "sources/sql/sql_editor.h"

#include "query/catalog/wire_value.h"

namespace postern {
namespace {

constexpr int64_t kLargestSampledValue = 64 << 10;

int64_t integerIn(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return parseInteger(*text).value_or(0);
  const auto* integer = std::get_if<int64_t>(&value);
  return integer == nullptr ? 0 : *integer;
}

std::string oneIf(const std::string& test) {
  return fmt::format("CASE WHEN {} THEN 1 ELSE 0 END", test);
}

bool isShownWhole(const Target& target, const std::string& name) {
  return std::any_of(target.columns.begin(), target.columns.end(), [&](const Column& column) {
    return column.field->name == name && column.mask == Mask::None && !column.shown_if;
  });
}

// Returns how much longer a text gets in JSON, where most control characters take six bytes.
int64_t growthInJson(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return 0;
  return 5 * std::ranges::count_if(*text, [](unsigned char c) {
           return c < ' ' && c != '\n' && c != '\r' && c != '\t';
         });
}

// Gives names to the values of each row, from the one at `first` on.
std::vector<Cells> namedCells(std::vector<std::vector<Value>> rows, size_t first,
                              std::span<const std::string> names) {
  std::vector<Cells> named(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t i = 0; i < names.size(); ++i)
      named[row][names[i]] = std::move(rows[row][first + i]);
  }
  return named;
}

// `culprit` is the field that takes most of the row, if the caller may know of it.
Failure rowTooLarge(const Entity& table, const std::string& culprit) {
  return fail(Code::OverLimit,
              "That {} row is too large to change here{}. Whole rows are kept for undo, up to {} "
              "MiB a change. It has to be done in the application.",
              table.name, culprit.empty() ? "" : ", because of its " + culprit,
              kMostKeptBytes >> 20);
}

// An undo writes the opposite of its operation. That of a delete may also update a row, to take off
// a mark of deletion or to link rows that refer to each other.
bool coversVerb(const Permit& permit, RowWrite::Verb verb) {
  using Verb = RowWrite::Verb;
  switch (permit.operation()) {
    case WriteOperation::Create:
      return verb == (permit.isForUndo() ? Verb::Delete : Verb::Insert);
    case WriteOperation::Delete:
      return permit.isForUndo() ? verb == Verb::Restore || verb == Verb::Update
                                : verb == Verb::Delete;
    default:
      return verb == Verb::Update;
  }
}

}  // namespace

Status SqlEditor::attempt(const std::function<Result<bool>()>& work) {
  RETURN_IF_ERROR(control("SAVEPOINT attempt"));
  const Result<bool> keep = work();
  Status ended = keep && *keep ? Status() : control("ROLLBACK TO attempt");
  if (ended) ended = control("RELEASE attempt");
  if (!keep) return fail(keep.error());  // The work's own error says more than the rollback's.
  return ended;
}

Result<const Entity*> SqlEditor::tableNamed(const std::string& name) {
  if (!tables_.contains(name)) {
    ASSIGN_OR_RETURN(std::optional<Entity> table, readTable(name));
    if (table) {
      ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(*table));
      const auto is_readable = [&](const std::string& one) {
        return contains(shape->columns, one);
      };
      if (std::ranges::all_of(shape->key, is_readable)) table->key = shape->key;
    }
    tables_[name] = std::move(table);
  }
  const std::optional<Entity>& known = tables_.at(name);
  return known ? &*known : nullptr;
}

Result<const TableShape*> SqlEditor::shapeOf(const Entity& table) {
  if (!shapes_.contains(table.name)) {
    ASSIGN_OR_RETURN(TableShape shape, readShape(table));
    RETURN_IF_ERROR(addParentsOfBases(table, shape));
    shapes_[table.name] = std::move(shape);
  }
  const TableShape& shape = shapes_.at(table.name);
  const auto is_there = [&](const std::string& name) { return contains(shape.columns, name); };
  if (table.key != shape.row_id && !std::ranges::all_of(table.key, is_there))
    return sourceChanged("the key of " + table.name + " is missing");
  return &shape;
}

// A view has the foreign keys of its tables whose columns it shows under their own names.
Status SqlEditor::addParentsOfBases(const Entity& view, TableShape& shape) {
  const auto is_shown = [&](const std::string& name) { return contains(shape.columns, name); };
  for (const std::string& name : shape.bases) {
    ASSIGN_OR_RETURN(const Entity* base, tableNamed(name));
    if (base == nullptr) continue;
    const TableShape& own = shapes_.at(name);
    for (const ForeignKey& key : own.parents) {
      const bool is_inner = key.columns == own.key && contains(shape.bases, key.parent);
      if (!is_inner && std::ranges::all_of(key.columns, is_shown))
        shape.parents.push_back({view.name, key.columns, key.parent, key.parent_columns});
    }
  }
  return {};
}

// Takes the size of the matching rows from `room`, and returns whether there are any. A value that
// the caller sees counts twice, because it is kept both as stored and as shown.
Result<bool> SqlEditor::takeRoom(const Target& target, RowSearch search, int64_t& room) {
  const TableShape& shape = shapes_.at(search.table.name);
  for (const std::string& name : shape.columns)
    search.extra.push_back(shape.every_column.at(name).size_sql);
  const auto rows = run(writer()->statementFor(search));
  // SQLite does not even measure a text above its limit.
  if (!rows && rows.error().code == Code::OverLimit && !rows.error().detail.empty())
    return rowTooLarge(search.table, "");
  RETURN_IF_ERROR(rows);
  for (const std::vector<Value>& sizes : *rows) {
    int64_t total = 0;
    std::pair<int64_t, std::string> largest;
    for (size_t i = 0; i < shape.columns.size(); ++i) {
      const bool is_shown = isShownWhole(target, shape.columns[i]);
      const int64_t size = integerIn(sizes.at(i + 1)) * (is_shown ? 2 : 1);
      total += size;
      if (size > largest.first) largest = {size, is_shown ? shape.columns[i] : ""};
    }
    room -= total;
    if (room >= 0) continue;
    if (total > kMostKeptBytes / 2) return rowTooLarge(search.table, largest.second);
    return fail(Code::OverLimit,
                "Together these {} rows are too large to keep for undo, at more than {} MiB. "
                "Change fewer at once.",
                search.table.name, kMostKeptBytes >> 20);
  }
  return !rows->empty();
}

Result<std::vector<RowImage>> SqlEditor::load(const Target& target, const Cells& cells,
                                              const Filter& filter,
                                              const std::vector<Filter>& tests, int64_t most,
                                              int64_t& room) {
  const Entity& table = *target.table;
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
  ASSIGN_OR_RETURN(const bool has_rows, takeRoom(target, {table, cells, filter, most}, room));
  if (!has_rows) return std::vector<RowImage>();
  RowSearch search{table, cells, filter, most, shape->columns, target.columns, tests};
  if (!shape->home_sql.empty()) search.extra.push_back(shape->home_sql);
  ASSIGN_OR_RETURN(ValueRows rows, run(writer()->statementFor(search)));
  std::vector<RowImage> images;
  for (std::vector<Value>& row : rows) {
    for (const Value& cell : row) room -= growthInJson(cell);
    if (room < 0) return rowTooLarge(table, "");
    auto value = row.begin();
    RowImage& image = images.emplace_back(RowImage{.version = std::get<std::string>(*value++)});
    for (const std::string& name : shape->columns) image.cells[name] = std::move(*value++);
    for (const Column& column : target.columns) {
      std::string buffer;
      std::string json;
      appendCellJson(json, shownValue(*value++, column, buffer), *column.field);
      image.shown[column.field->name] = parseJson(json).value_or(Json(json));
    }
    while (image.passes.size() < tests.size()) image.passes.push_back(integerIn(*value++) == 1);
    if (value != row.end() && *value != Value(table.name))
      image.home = std::get<std::string>(*value);
  }
  return images;
}

Result<bool> SqlEditor::exists(const Entity& table, const Cells& cells, const Filter& filter) {
  ASSIGN_OR_RETURN(const ValueRows rows,
                   run(writer()->statementFor(RowSearch{table, cells, filter})));
  return !rows.empty();
}

Result<std::vector<Cells>> SqlEditor::keysOf(const Entity& table, const Cells& cells,
                                             const Filter& filter, int64_t most) {
  RowSearch search{table, cells, filter, most, table.key};
  search.descends = true;
  return storedCellsOf(std::move(search));
}

Result<std::vector<Cells>> SqlEditor::storedCellsOf(RowSearch search) {
  search.has_version = false;
  ASSIGN_OR_RETURN(ValueRows rows, run(writer()->statementFor(search)));
  return namedCells(std::move(rows), 1, search.stored);
}

// Runs a search that the caller's rights or the schema may forbid. A lasting failure counts as no
// rows.
Result<SqlEditor::ValueRows> SqlEditor::runIfPossible(const RowSearch& search) {
  ValueRows rows;
  const Status tried = attempt([&]() -> Result<bool> {
    ASSIGN_OR_RETURN(rows, run(writer()->statementFor(search)));
    return true;
  });
  if (!tried && isTransient(tried.error())) return fail(tried.error());
  return rows;
}

Result<Cells> SqlEditor::sample(const Entity& table, const Cells& cells) {
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
  if (shape->columns.empty()) return Cells();
  const Filter any_row = Filter::constant(true);
  RowSearch search{table, cells, any_row};
  for (const std::string& name : shape->columns) {
    const std::string& size = shape->every_column.at(name).size_sql;
    search.extra.push_back(fmt::format("CASE WHEN {} <= {} THEN {} END", size, kLargestSampledValue,
                                       quoteIdentifier(name)));
    search.extra.push_back(size);
  }
  ASSIGN_OR_RETURN(ValueRows rows, runIfPossible(search));
  Cells found;
  for (size_t i = 0; !rows.empty() && i < shape->columns.size(); ++i) {
    Value& value = rows[0][1 + 2 * i];
    found[shape->columns[i]] = std::move(value == Value() ? rows[0][2 + 2 * i] : value);
  }
  return found;
}

Result<bool> SqlEditor::holdsDefault(const Entity& table, const Cells& cells,
                                     const std::string& column) {
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
  const Filter any_row = Filter::constant(true);
  RowSearch search{table, cells, any_row};
  search.extra = {oneIf(shape->every_column.at(column).default_test)};
  ASSIGN_OR_RETURN(const ValueRows rows, runIfPossible(search));
  return !rows.empty() && integerIn(rows[0].back()) == 1;
}

Result<bool> SqlEditor::wouldShow(const Entity& table, const Cells& row, const Filter& filter) {
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(table));
  // Its tables' policies cannot be tested on its columns.
  if (table.is_view && table.meetsRls()) return false;
  const Cells image = cellsOf(row, shape->columns);
  const Cells no_cells;
  const auto passes = [&](const Filter& rule, const std::string& test) -> Result<bool> {
    RowSearch search{table, no_cells, rule};
    search.extra = {oneIf(test)};
    search.image = &image;
    ASSIGN_OR_RETURN(const ValueRows rows, runIfPossible(search));
    return !rows.empty() && integerIn(rows[0].back()) == 1;
  };
  if (!filter.isConstant(true)) {
    ASSIGN_OR_RETURN(const bool is_admitted, passes(filter, "1 = 1"));
    if (!is_admitted) return false;
  }
  if (shape->policy_sql.empty()) return true;
  return passes(Filter::constant(true), shape->policy_sql);
}

Result<std::vector<Cells>> SqlEditor::write(const Permit& permit, RowWrite change) {
  if (!coversVerb(permit, change.verb))
    return fail(Code::NotAllowed, "The right to {} {} does not cover this write.",
                operationName(permit.operation()), permit.table().name);
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(change.table));
  for (const auto& [name, value] : change.values) {
    if (!shape->every_column.contains(name))
      return sourceChanged(fmt::format("{}.{} is missing", change.table.name, name));
  }
  change.columns = shape->columns;
  // Returning a row needs the right to read it, which a restored row may have only once its related
  // rows are back.
  change.returns = shape->returns && change.verb != RowWrite::Verb::Restore;
  change.overrides_conflicts = shape->resolves_conflicts;
  ASSIGN_OR_RETURN(ValueRows rows, run(writer()->statementFor(change)));
  return namedCells(std::move(rows), 0, change.columns);
}

Result<std::vector<Cells>> SqlEditor::insert(const Permit& permit, const Cells& values) {
  return write(permit, {RowWrite::Verb::Insert, permit.table(), values});
}

Result<std::vector<Cells>> SqlEditor::update(const Permit& permit, const RowImage& row,
                                             const Cells& values) {
  const Entity& table = permit.table();
  return write(permit,
               {RowWrite::Verb::Update, table, values, cellsOf(row.cells, table.key), row.version});
}

Result<std::vector<Cells>> SqlEditor::remove(const Permit& permit, const RowImage& row) {
  const Entity& table = permit.table();
  return write(permit,
               {RowWrite::Verb::Delete, table, {}, cellsOf(row.cells, table.key), row.version});
}

Status SqlEditor::restore(const Permit& permit, const RowImage& row) {
  const auto restore_in = [&](const Entity& table) -> Status {
    RETURN_IF_ERROR(write(permit, {RowWrite::Verb::Restore, table, row.cells}));
    return {};
  };
  ASSIGN_OR_RETURN(const Entity* home,
                   row.home.empty() ? Result<const Entity*>(nullptr) : tableNamed(row.home));
  if (home == nullptr) return restore_in(permit.table());
  ASSIGN_OR_RETURN(const TableShape* shape, shapeOf(permit.table()));
  Status restored = attempt([&]() -> Result<bool> {
    RETURN_IF_ERROR(restore_in(*home));
    return true;
  });
  // If the caller may not write the inheriting table, a trigger with more rights may route the row.
  if (restored || restored.error().code != Code::NotAllowed || !shape->diverts) return restored;
  return restore_in(permit.table());
}

}  // namespace postern
