#include "source/sqlite/reader.h"

#include <thread>

#include <sqlite3.h>

#include "source/sqlite/functions.h"
#include "source/sqlite/schema.h"
#include "source/sqlite/sqlite_writer.h"

namespace postern {
namespace {

constexpr int kStepsBetweenClockChecks = 200;
constexpr int kLargestValue = 64 << 20;

bool hasPassed(void* deadline) {
  return std::chrono::steady_clock::now() >= *static_cast<Deadline*>(deadline);
}

Failure unlikePublished(const std::string& what) {
  return sourceChanged(what + " is missing or has another type than was published");
}

}  // namespace

class SqliteReader::StatementRows final : public Rows {
 public:
  struct Child {
    size_t first_link;
    size_t links;
    std::unique_ptr<StatementRows> rows;
  };

  explicit StatementRows(SqliteStatement statement) : statement_(std::move(statement)) {}

  void add(Child child) { children_.push_back(std::move(child)); }
  Result<bool> next() override { return statement_.step(); }
  Cell cell(size_t index) const override { return statement_.cell(int(index)); }

  Rows& related(size_t include) override {
    const Child& child = children_.at(include);
    child.rows->statement_.rewind();
    for (size_t i = 0; i < child.links; ++i)
      child.rows->statement_.bind(int(i + 1), cell(child.first_link + i));
    return *child.rows;
  }

 private:
  SqliteStatement statement_;
  std::vector<Child> children_;
};

Result<std::unique_ptr<SqliteReader>> SqliteReader::open(const Path& file) {
  ASSIGN_OR_RETURN(auto connection, SqliteConnection::open(file, SqliteConnection::Mode::ReadOnly));
  return std::make_unique<SqliteReader>(file, std::move(connection));
}

SqliteReader::SqliteReader(Path file, std::unique_ptr<SqliteConnection> connection)
    : file_(std::move(file)), connection_(std::move(connection)) {
  sqlite3* handle = connection_->handle();
  defineSqlFunctions(*connection_);
  sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, kLargestValue);
  sqlite3_progress_handler(
      handle, kStepsBetweenClockChecks, [](void* deadline) { return int(hasPassed(deadline)); },
      &deadline_);
  const auto wait_for_lock = [](void* deadline, int /*attempts*/) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    return int(!hasPassed(deadline));
  };
  sqlite3_busy_handler(handle, wait_for_lock, &deadline_);
}

Status SqliteReader::read(const Plan& plan, Deadline deadline, const RowReader& reader) {
  deadline_ = deadline;
  Status outcome = readInTransaction(plan, reader);
  deadline_ = Deadline::max();
  if (connection_->inTransaction()) (void)connection_->execute("ROLLBACK");  // See isReusable.
  return outcome;
}

Status SqliteReader::readInTransaction(const Plan& plan, const RowReader& reader) {
  RETURN_IF_ERROR(connection_->execute("BEGIN"));
  {
    ASSIGN_OR_RETURN(auto version, connection_->prepare("PRAGMA schema_version"));
    RETURN_IF_ERROR(version.step());
    if (std::exchange(schema_version_, copyOf(version.cell(0))) != copyOf(version.cell(0)))
      tables_.clear();
  }
  ASSIGN_OR_RETURN(const auto rows, start(SqliteWriter().statementFor(plan), plan.selection()));
  return reader(*rows);
}

Result<std::unique_ptr<SqliteReader::StatementRows>> SqliteReader::start(
    const SqlStatement& sql, const Selection* selection) {
  for (const auto& use : sql.uses) RETURN_IF_ERROR(checkAgainstSchema(use));
  auto statement = connection_->prepare(sql.text);
  if (!statement) {
    const std::string& why = statement.error().detail;
    if (why.starts_with("no such")) return unlikePublished(why);
    if (why.find("stack overflow") != std::string::npos || why.find("too ") != std::string::npos) {
      return fail(Code::OverLimit,
                  "The request is too complex. Use fewer fields or a flatter filter.");
    }
    return fail(statement.error());
  }
  for (size_t i = 0; i < sql.parameters.size(); ++i)
    statement->bind(int(i + 1), viewOf(sql.parameters[i]));
  auto rows = std::make_unique<StatementRows>(std::move(*statement));
  if (selection == nullptr) return rows;
  size_t next_link = selection->columns.size() + selection->order.size();
  for (const Selection& include : selection->includes) {
    ASSIGN_OR_RETURN(
        auto related,
        start(SqliteWriter().statementForInclude(*selection->entity, include), &include));
    rows->add({next_link, include.relation->local.size(), std::move(related)});
    next_link += include.relation->local.size();
  }
  return rows;
}

// A tenant's file, or a migrated one, may give a column another type, under which a rule would
// compare differently.
Status SqliteReader::checkAgainstSchema(const SqlStatement::Use& use) {
  const std::string& name = use.entity->name;
  auto known = tables_.find(name);
  if (known == tables_.end()) {
    auto entity = readSqliteEntity(*connection_, name);
    if (!entity)
      return entity.error().detail.starts_with("no such") ? unlikePublished(name)
                                                          : fail(entity.error());
    known = tables_.emplace(name, std::move(*entity)).first;
  }
  const std::optional<Entity>& live = known->second;
  if (!live || live->is_view != use.entity->is_view) return unlikePublished(name);
  if (use.field == nullptr) return {};
  const Field* field = live->field(use.field->name);
  if (field == nullptr || !field->hasTypeOf(*use.field)) {
    return unlikePublished(name + "." + use.field->name);
  }
  return {};
}

}  // namespace postern
