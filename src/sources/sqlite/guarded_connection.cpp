#include "sources/sqlite/guarded_connection.h"

#include <thread>

#include <sqlite3.h>

#include "sources/sqlite/functions.h"
#include "sources/sqlite/schema.h"

namespace postern {
namespace {

constexpr int kStepsBetweenClockChecks = 200;

bool hasPassed(void* deadline) {
  return std::chrono::steady_clock::now() >= *static_cast<Deadline*>(deadline);
}

bool namesWhatIsGone(std::string_view words) {
  return words.starts_with("no such table") || words.starts_with("no such column");
}

Failure unlikePublished(const std::string& what) {
  return sourceChanged(what + " is missing or has another type than was published");
}

}  // namespace

GuardedConnection::GuardedConnection(std::unique_ptr<SqliteConnection> connection)
    : connection_(std::move(connection)) {
  sqlite3* handle = connection_->handle();
  defineSqlFunctions(*connection_);
  sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
  limitValues(kLargestValue);
  sqlite3_progress_handler(
      handle, kStepsBetweenClockChecks, [](void* deadline) { return int(hasPassed(deadline)); },
      &deadline_);
  const auto wait_for_lock = [](void* deadline, int /*attempts*/) {
    const Deadline retry = std::chrono::steady_clock::now() + std::chrono::milliseconds(2);
    if (retry >= *static_cast<Deadline*>(deadline)) return 0;
    std::this_thread::sleep_until(retry);
    return 1;
  };
  sqlite3_busy_handler(handle, wait_for_lock, &deadline_);
}

void GuardedConnection::limitValues(int bytes) {
  sqlite3_limit(connection_->handle(), SQLITE_LIMIT_LENGTH, bytes);
}

Result<SqliteStatement> GuardedConnection::noticeSchemaChanges() {
  static const std::string sql = "PRAGMA schema_version";
  ASSIGN_OR_RETURN(auto version, connection_->prepare(sql));
  RETURN_IF_ERROR(version.step());
  if (std::exchange(schema_version_, copyOf(version.cell(0))) != copyOf(version.cell(0)))
    tables_.clear();
  return version;
}

Result<SqliteStatement> GuardedConnection::start(const SqlStatement& sql) {
  RETURN_IF_ERROR(checkAgainstSchema(sql.uses));
  auto statement = connection_->prepare(sql.text);
  if (!statement) {
    const std::string& why = statement.error().detail;
    // In a write, the missing name is in a trigger, and publishing again would not help.
    if (namesWhatIsGone(why) && sql.text.starts_with("SELECT")) return unlikePublished(why);
    if (why.find("stack overflow") != std::string::npos || why.find("too ") != std::string::npos) {
      return fail(Code::OverLimit,
                  "The request is too complex. Use fewer fields or a flatter filter.");
    }
    return statement;
  }
  for (size_t i = 0; i < sql.parameters.size(); ++i)
    statement->bind(int(i + 1), viewOf(sql.parameters[i]));
  return statement;
}

Result<const Entity*> GuardedConnection::liveEntity(const std::string& name) {
  auto known = tables_.find(name);
  if (known == tables_.end()) {
    auto entity = readSqliteEntity(*connection_, name);
    if (!entity)
      return namesWhatIsGone(entity.error().detail) ? unlikePublished(name) : fail(entity.error());
    known = tables_.emplace(name, std::move(*entity)).first;
  }
  const std::optional<Entity>& live = known->second;
  return live ? &*live : nullptr;
}

// A tenant's file, or a migrated one, may give a column another type, under which a rule would
// compare differently.
Status GuardedConnection::checkAgainstSchema(std::span<const SqlStatement::Use> uses) {
  const Entity* last = nullptr;
  const Entity* live = nullptr;
  for (const auto& [entity, published] : uses) {
    if (entity != std::exchange(last, entity)) {
      ASSIGN_OR_RETURN(live, liveEntity(entity->name));
      if (live == nullptr || live->is_view != entity->is_view) return unlikePublished(entity->name);
      // A view reads a "column" that has been dropped as a string.
      for (const std::string& word : live->quoted_strings) {
        if (!contains(entity->quoted_strings, word))
          return unlikePublished(fmt::format("column {} behind {}", word, entity->name));
      }
    }
    if (published == nullptr) continue;
    const Field* field = live->field(published->name);
    if (field == nullptr || !field->hasTypeOf(*published))
      return unlikePublished(entity->name + "." + published->name);
  }
  return {};
}

}  // namespace postern
