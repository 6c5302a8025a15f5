#include "operations/import/loader.h"

#include <numeric>

namespace postern {
namespace {

constexpr size_t kBatchValues = 2000;
constexpr size_t kBatchBytes = 1 << 20;
constexpr int64_t kLinesAtOnce = 20'000;

// Returns the longest field name that appears in `words` as a whole word.
std::string fieldNamedIn(const std::string& words, const Entity& table) {
  const auto is_letter = [&](size_t at) {
    return at < words.size() && std::isalnum((unsigned char)words[at]) != 0;
  };
  std::string best;
  for (const Field& field : table.fields) {
    const std::string& name = field.name;
    for (size_t at = words.find(name); at != std::string::npos; at = words.find(name, at + 1)) {
      if (!is_letter(at - 1) && !is_letter(at + name.size()) && name.size() > best.size())
        best = name;
    }
  }
  return best;
}

bool refersToItself(const Entity& table) {
  return std::any_of(table.relations.begin(), table.relations.end(), [&](const Relation& relation) {
    return relation.origin == Relation::Origin::OwnKey && relation.target == table.name;
  });
}

}  // namespace

Loader::Loader(const ImportContext& context, Destination& destination,
               std::vector<LoadColumn> columns, Strings match, Place place)
    : context_(context),
      destination_(destination),
      database_(*destination.database),
      table_(*destination.table),
      syntax_(destination.loading->syntax()),
      name_(destination.loading->tableName(table_)),
      stage_(fmt::format("{}.postern_rows", syntax_.temporary_schema)),
      columns_(std::move(columns)),
      match_(std::move(match)),
      place_(std::move(place)) {
  for (const std::string& field : destination.tenant_fields) {
    tenant_columns_.push_back(indexOf(field).value_or(columns_.size()));
    if (!indexOf(field)) columns_.push_back({.field = table_.field(field), .is_for_new = true});
  }
  has_empty_.resize(columns_.size());
}

Status Loader::start() {
  RETURN_IF_ERROR(database_.useTimeZone(context_.config.settings.time_zone));
  Strings declared{fmt::format("line {} PRIMARY KEY", syntax_.line_type)};
  for (size_t i = 0; i < columns_.size(); ++i) {
    declared.push_back(
        fmt::format("c{} {}", i, destination_.facts.columns.at(columns_[i].field->name).type));
  }
  if (destination_.facts.may_divert) declared.emplace_back("is_old integer");
  RETURN_IF_ERROR(database_.run(fmt::format("CREATE TEMP TABLE {} ({}){}", stage_,
                                            join(declared, ", "), syntax_.staging_options)));
  return {};
}

Status Loader::add(int64_t line, std::vector<Value> values) {
  values.resize(columns_.size());
  for (const size_t column : tenant_columns_) {
    Value& value = values[column];
    if (std::holds_alternative<Null>(value)) value = destination_.tenant;
    if (destination_.is_confined && loadedText(value) != destination_.tenant) {
      return fail(Code::NotAllowed,
                  "{}: {} is not tenant {}. Load each tenant's rows by themselves, with --tenant.",
                  placeOf(line, {columns_[column].field->name}), inQuotes(loadedText(value)),
                  destination_.tenant);
    }
  }
  batch_.emplace_back(line);
  for (size_t i = 0; i < values.size(); ++i) {
    if (const Field& field = *columns_[i].field; field.isTemporal()) {
      ASSIGN_OR_RETURN(values[i], database_.stored(table_, field, values[i],
                                                   context_.config.settings.time_zone));
    }
    if (std::holds_alternative<Null>(values[i])) has_empty_[i] = true;
    if (const auto* text = std::get_if<std::string>(&values[i])) batch_bytes_ += text->size();
    batch_.push_back(std::move(values[i]));
  }
  ++rows_;
  last_line_ = line;
  return batch_.size() < kBatchValues && batch_bytes_ < kBatchBytes ? Status() : flush();
}

Status Loader::flush() {
  if (batch_.empty()) return {};
  std::vector<size_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  const Status done = database_.attempt([&] { return stage(all, batch_); });
  if (!done) return explainStaging(done.error());
  batch_.clear();
  batch_bytes_ = 0;
  return {};
}

Status Loader::stage(const std::vector<size_t>& columns,
                     const OwnerTransaction::Parameters& values) {
  std::string sql = "INSERT INTO " + stage_ + " (line";
  for (const size_t column : columns) sql += fmt::format(", c{}", column);
  sql += ") VALUES (";
  for (size_t i = 0; i < values.size(); ++i) {
    if (i > 0) sql += i % (columns.size() + 1) == 0 ? "), (" : ",";
    sql += syntax_.numbers_parameters ? fmt::format("${}", i + 1) : "?";
  }
  RETURN_IF_ERROR(database_.run(sql + ")", values));
  return {};
}

// Finds the value of the batch that does not fit its column's type, by trying each alone.
Failure Loader::explainStaging(const Error& error) {
  const size_t width = columns_.size() + 1;
  for (size_t at = 0; at < batch_.size() && error.code == Code::Constraint; ++at) {
    if (at % width == 0) continue;
    const size_t column = at % width - 1;
    const Value& line = batch_[at - column - 1];
    const Status fits = database_.attempt(
        [&] {
          return stage({column}, {line, batch_[at]});
        },
        false);
    if (fits || fits.error().message != error.message) continue;
    return fail(error.code, "{}: {}",
                placeOf(std::get<int64_t>(line), {columns_[column].field->name}), error.message);
  }
  return fail(error);
}

Result<LoadTally> Loader::finish() {
  RETURN_IF_ERROR(flush());
  context_.progress("Checking", 0);
  RETURN_IF_ERROR(database_.finishStaging(stage_));
  RETURN_IF_ERROR(checkRepeats());
  ASSIGN_OR_RETURN(const Strings indexes, indexTable());
  RETURN_IF_ERROR(checkNoneIsForeign());
  RETURN_IF_ERROR(checkParents());
  ASSIGN_OR_RETURN(const int64_t owned, countOwned());
  LoadTally tally;
  RETURN_IF_ERROR(destination_.facts.may_divert ? writeAndCount(tally) : writeAll(tally));
  // Deferred triggers run now, so that the next check covers what they do.
  RETURN_IF_ERROR(database_.checkDeferred());
  RETURN_IF_ERROR(checkAllAreOwned(owned + tally.added));
  RETURN_IF_ERROR(advanceSequences());
  for (const std::string& index : indexes) RETURN_IF_ERROR(database_.run("DROP INDEX " + index));
  tally.unchanged = std::max<int64_t>(rows_ - tally.added - tally.updated, 0);
  return tally;
}

// Creates the temporary indexes that the database needs, and returns their names. Without them it
// would read the whole table to match each row, or to find an earlier row's parent.
Result<Strings> Loader::indexTable() {
  Strings indexes;
  if (!syntax_.needs_indexes) return indexes;
  std::vector<Strings> sought{match_};
  for (const Relation& relation : table_.relations) {
    if (relation.origin == Relation::Origin::OwnKey && relation.target == table_.name)
      sought.push_back(relation.local);
  }
  const auto leads_index = [&](const std::string& field) {
    return destination_.facts.columns.at(field).leads_index;
  };
  for (Strings& fields : sought) {
    if (fields.empty() || std::any_of(fields.begin(), fields.end(), leads_index)) continue;
    for (std::string& field : fields) field = quoteIdentifier(field);
    indexes.push_back(fmt::format("main.postern_loading_{}", indexes.size()));
    RETURN_IF_ERROR(database_.run(fmt::format("CREATE INDEX {} ON {} ({})", indexes.back(),
                                              quoteIdentifier(table_.name), join(fields, ", "))));
  }
  return indexes;
}

Status Loader::indexStage(const Strings& fields) {
  if (!syntax_.needs_indexes) return {};
  Strings names;
  names.reserve(fields.size());
  for (const std::string& field : fields)
    names.push_back(fmt::format("c{}", indexOf(field).value_or(0)));
  return database_.runScript(fmt::format("CREATE INDEX temp.postern_rows_{} ON postern_rows ({})",
                                         ++stage_indexes_, join(names, ", ")));
}

Result<int64_t> Loader::countOf(const std::string& rows) {
  ASSIGN_OR_RETURN(const auto count, database_.query("SELECT count(*) FROM " + rows));
  return parseInteger(count.at(0).at(0)).value_or(0);
}

// Writes the rows, and counts them by what the table holds before and after, since triggers make a
// statement's own count unreliable. Existing rows are marked first, because a rule runs a
// statement's query again once the new rows are there.
Status Loader::writeAndCount(LoadTally& tally) {
  const std::string unmatched = stage_ + " AS s WHERE NOT " + tableHas(matches());
  const std::string outdated = stage_ + " AS s WHERE " + tableHas(matches() + " AND " + differs());
  int64_t old_rows = 0;
  int64_t to_update = 0;
  int64_t stored = 0;
  if (match_.empty()) {
    ASSIGN_OR_RETURN(stored, countOf(name_));
  } else {
    ASSIGN_OR_RETURN(old_rows, database_.run(fmt::format("UPDATE {} AS s SET is_old = 1 WHERE {}",
                                                         stage_, tableHas(matches()))));
    ASSIGN_OR_RETURN(to_update, countOf(outdated));
  }
  RETURN_IF_ERROR(writeAll(tally));
  ASSIGN_OR_RETURN(const int64_t after, countOf(match_.empty() ? name_ : unmatched));
  const int64_t to_add = rows_ - old_rows;
  tally.added = std::clamp(match_.empty() ? after - stored : to_add - after, tally.added,
                           std::max(to_add, tally.added));
  if (tally.updated < to_update) {
    ASSIGN_OR_RETURN(const int64_t left, countOf(outdated + " AND s.is_old = 1"));
    tally.updated = std::max(tally.updated, to_update - left);
  }
  const int64_t skipped = to_add - tally.added + to_update - tally.updated;
  if (skipped <= 0) return {};
  context_.notice(fmt::format("The triggers or rules of {} passed over {}, or put {} elsewhere.",
                              table_.name, counted(skipped, "row"), skipped == 1 ? "it" : "them"));
  rows_ -= skipped;
  return {};
}

Status Loader::writeAll(LoadTally& tally) {
  // A row may name a later one as its parent, which only a single statement allows.
  const int64_t step = refersToItself(table_) ? last_line_ : kLinesAtOnce;
  for (int64_t first = 1; first <= last_line_; first += step) {
    context_.progress("Writing", double(first) / double(last_line_));
    const int64_t last = std::min(first + step - 1, last_line_);
    const Status done = database_.attempt([&] { return write(first, last, tally); });
    if (!done) return explainWriting(first, last, done.error());
  }
  return {};
}

// This uses UPDATE and INSERT. An upsert would need every required column, even for a row that
// exists.
Status Loader::write(int64_t first, int64_t last, LoadTally& tally) {
  Strings names;
  Strings values;
  Strings changes;
  for (size_t i = 0; i < columns_.size(); ++i) {
    names.push_back(quoteIdentifier(columns_[i].field->name));
    values.push_back(valueOf(i));
  }
  for (const size_t i : updatedColumns()) changes.push_back(names[i] + " = " + values[i]);
  const std::string range = fmt::format("s.line BETWEEN {} AND {}", first, last);
  const std::string& on_conflict = destination_.facts.on_conflict;
  const auto update = [&]() -> Status {
    if (match_.empty() || changes.empty()) return {};
    ASSIGN_OR_RETURN(const int64_t changed,
                     database_.run(fmt::format(
                         "UPDATE{} {} AS t SET {} FROM {} AS s WHERE {} AND {} AND {}", on_conflict,
                         name_, join(changes, ", "), stage_, range, matches(), differs())));
    tally.updated += changed;
    return {};
  };
  // Updates come first, to free unique values, unless they may point at the new rows.
  const bool adds_first = refersToItself(table_);
  if (!adds_first) RETURN_IF_ERROR(update());
  ASSIGN_OR_RETURN(
      const int64_t added,
      database_.run(fmt::format(
          "INSERT{} INTO {} ({}){} SELECT {} FROM {} AS s WHERE {} AND {} ORDER BY s.line",
          on_conflict, name_, join(names, ", "), syntax_.overrides_numbers, join(values, ", "),
          stage_, range, isNew())));
  tally.added += added;
  return adds_first ? update() : Status();
}

// Finds the row at fault by bisection: it is the last of the shortest run that fails in the same
// way.
Failure Loader::explainWriting(int64_t first, int64_t last, const Error& error) {
  if (error.code != Code::Constraint) return fail(error);
  const std::string field = fieldNamedIn(database_.failedConstraint(), table_);
  for (int64_t low = first; low < last;) {
    const int64_t middle = low + (last - low) / 2;
    LoadTally unused;
    const Status done = database_.attempt([&] { return write(first, middle, unused); }, false);
    if (!done && done.error().code != Code::Constraint) return fail(done.error());
    if (!done && done.error().message == error.message) {
      last = middle;
    } else {
      low = middle + 1;
    }
  }
  return fail(error.code, "{}: {}{}", placeOf(last, {field}), error.message,
              field.empty() || indexOf(field) ? "" : fmt::format(" No column fills {}.", field));
}

// Without this, the application's next row could be given a number that is now taken.
Status Loader::advanceSequences() {
  for (const LoadColumn& column : columns_) {
    const std::string& name = column.field->name;
    RETURN_IF_ERROR(database_.advanceSequence(destination_.facts.columns.at(name), staged(name),
                                              stage_ + " AS s"));
  }
  return {};
}

Result<std::string> Loader::wasGiven(const Strings& fields) {
  RETURN_IF_ERROR(indexStage(fields));
  return fmt::format("EXISTS (SELECT 1 FROM {} AS s WHERE {})", stage_, equalTo(fields));
}

std::optional<size_t> Loader::indexOf(const std::string& field) const {
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (columns_[i].field->name == field) return i;
  }
  return {};
}

std::string Loader::staged(const std::string& field) const {
  return fmt::format("s.c{}", indexOf(field).value_or(0));
}

std::string Loader::valueOf(size_t column) const {
  const Field& field = *columns_[column].field;
  const std::string& default_sql = destination_.facts.columns.at(field.name).default_sql;
  if (field.nullable || default_sql.empty() || !has_empty_[column]) return staged(field.name);
  return fmt::format("coalesce({}, ({}))", staged(field.name), default_sql);
}

std::string Loader::equalTo(const Strings& fields) const {
  Strings tests;
  tests.reserve(fields.size());
  for (const std::string& field : fields)
    tests.push_back(fmt::format("t.{} = {}", quoteIdentifier(field), staged(field)));
  return join(tests, " AND ");
}

std::string Loader::matches() const {
  return equalTo(match_) + " AND " + destination_.owns(table_, "t");
}

std::string Loader::tableHas(const std::string& condition) const {
  return fmt::format("EXISTS (SELECT 1 FROM {} AS t WHERE {})", name_, condition);
}

std::string Loader::isNew() const {
  if (match_.empty()) return "1 = 1";
  if (destination_.facts.may_divert) return "s.is_old IS NULL";
  return "NOT " + tableHas(matches());
}

std::vector<size_t> Loader::updatedColumns() const {
  std::vector<size_t> updated;
  for (size_t i = 0; i < columns_.size(); ++i) {
    if (!columns_[i].is_for_new && !contains(match_, columns_[i].field->name)) updated.push_back(i);
  }
  return updated;
}

std::string Loader::differs() const {
  Strings tests{"1 = 0"};
  for (const size_t i : updatedColumns()) {
    const std::string name = quoteIdentifier(columns_[i].field->name);
    tests.push_back(fmt::format(fmt::runtime(syntax_.differs), "t." + name, valueOf(i)));
  }
  return "(" + join(tests, " OR ") + ")";
}

std::string Loader::placeOf(int64_t line, const Strings& fields) const {
  Strings headings;
  for (const LoadColumn& column : columns_) {
    if (contains(fields, column.field->name) && !column.heading.empty())
      headings.push_back(inQuotes(column.heading));
  }
  return place_(line) + (headings.empty() ? "" : ", column " + join(headings, " and "));
}

}  // namespace postern
