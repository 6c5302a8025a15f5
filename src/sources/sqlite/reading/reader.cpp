#include "sources/sqlite/reading/reader.h"

#include <algorithm>

#include "sources/proposal_tables.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

constexpr std::chrono::milliseconds kQuickTime{1};
constexpr int kLargestQuickValue = 32 << 10;
constexpr size_t kMostQuickStatements = 64;
constexpr size_t kMostIdleConnections = 48;
constexpr int64_t kReadsOfABusyConnection = 256;
constexpr int64_t kMostLargeCaches = 4;
constexpr const char* kLargeCache = "PRAGMA cache_size = -16000";  // In KiB.

// SQLite checks the deadline between steps, and one step of a view or an aggregate can take any
// time.
bool hasOnlyShortSteps(const Plan& plan, const SqlStatement& sql) {
  return plan.selection() != nullptr && plan.selection()->includes.empty() &&
         std::none_of(sql.uses.begin(), sql.uses.end(), [](const SqlStatement::Use& use) {
           return use.entity->is_view || use.entity->computes;
         });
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
    : file_(std::move(file)), connection_(std::move(connection)) {}

Status SqliteReader::read(const Plan& plan, Deadline deadline, const RowReader& reader) {
  const Deadline started = std::chrono::steady_clock::now();
  SqlStatement sql = plan.namedQuery() != nullptr
                         ? SqlStatement()
                         : SqliteWriter(plan.settings().time_zone).statementFor(plan);
  RETURN_IF_ERROR(run(plan, sql, deadline, reader));
  if (std::chrono::steady_clock::now() - started < kQuickTime && hasOnlyShortSteps(plan, sql)) {
    if (quick_statements_.size() == kMostQuickStatements) quick_statements_.clear();
    quick_statements_.insert(std::move(sql.text));
  }
  return {};
}

bool SqliteReader::tryQuickRead(const Plan& plan, const RowReader& reader) {
  if (plan.selection() == nullptr) return false;
  const SqlStatement sql = SqliteWriter(plan.settings().time_zone).statementFor(plan);
  if (!quick_statements_.contains(sql.text) || !hasOnlyShortSteps(plan, sql)) return false;
  const Deadline deadline = std::chrono::steady_clock::now() + kQuickTime;
  const Status outcome = run(plan, sql, deadline, [&](Rows& rows) {
    connection_.limitValues(kLargestQuickValue);
    return reader(rows);
  });
  if (!outcome || std::chrono::steady_clock::now() > deadline) quick_statements_.erase(sql.text);
  return outcome.has_value();
}

void SqliteReader::countRead() {
  static std::atomic<int64_t> large_caches = 0;
  if (++reads_ % kReadsOfABusyConnection != 0 || large_cache_) return;
  large_cache_.emplace(large_caches);
  if (large_caches > kMostLargeCaches || !connection_.plain().executeScript(kLargeCache))
    large_cache_.reset();
}

Status SqliteReader::run(const Plan& plan, const SqlStatement& sql, Deadline deadline,
                         const RowReader& reader) {
  connection_.setDeadline(deadline);
  countRead();
  Status outcome = readSnapshot(plan, sql, reader);
  connection_.limitValues(GuardedConnection::kLargestValue);
  connection_.setDeadline(Deadline::max());
  return outcome;
}

Status SqliteReader::readSnapshot(const Plan& plan, const SqlStatement& sql,
                                  const RowReader& reader) {
  ASSIGN_OR_RETURN(const SqliteStatement snapshot, connection_.noticeSchemaChanges());
  if (plan.mayBePaused()) RETURN_IF_ERROR(checkNotPaused(plan.caller()));
  const TimeZone& zone = plan.settings().time_zone;
  ASSIGN_OR_RETURN(const auto rows, plan.namedQuery() != nullptr
                                        ? start(*plan.namedQuery(), zone)
                                        : start(sql, plan.selection(), zone));
  connection_.limitValues(int(plan.largestValue()));
  return reader(*rows);
}

Result<std::unique_ptr<SqliteReader::StatementRows>> SqliteReader::start(
    const NamedQuery& named_query, const TimeZone& zone) {
  ASSIGN_OR_RETURN(auto rows, start(SqliteWriter(zone).probeStatement(named_query), nullptr, zone));
  for (const NamedQuery::Part& part : named_query.parts) {
    ASSIGN_OR_RETURN(auto related,
                     start(SqliteWriter(zone).statementFor(named_query, part), nullptr, zone));
    rows->add({0, 0, std::move(related)});
  }
  return rows;
}

Status SqliteReader::checkNotPaused(const Caller& caller) {
  static const std::string sql =
      fmt::format("SELECT 1 FROM ai_connection_settings{}", kPauseClause);
  ASSIGN_OR_RETURN(const Entity* format_table, connection_.liveEntity("ai_postern_format"));
  if (format_table == nullptr) return {};
  ASSIGN_OR_RETURN(
      auto pause,
      connection_.start({sql, {caller.tenant.id, caller.user.value().id, caller.assistant()}}));
  ASSIGN_OR_RETURN(const bool is_paused, pause.step());
  return is_paused ? connectionPaused() : Status();
}

Result<std::unique_ptr<SqliteReader::StatementRows>> SqliteReader::start(const SqlStatement& sql,
                                                                         const Selection* selection,
                                                                         const TimeZone& zone) {
  ASSIGN_OR_RETURN(SqliteStatement statement, connection_.start(sql));
  auto rows = std::make_unique<StatementRows>(std::move(statement));
  if (selection == nullptr) return rows;
  size_t next_link = selection->columns.size() + selection->order.size();
  for (const Selection& include : selection->includes) {
    ASSIGN_OR_RETURN(
        auto related,
        start(SqliteWriter(zone).statementForInclude(*selection->entity, include), &include, zone));
    rows->add({next_link, include.relation->local.size(), std::move(related)});
    next_link += include.relation->local.size();
  }
  return rows;
}

std::unique_ptr<SqliteReader> IdleReaders::take(const Path& file) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(idle_.begin(), idle_.end(), [&](const Idle& one) {
    return one.reader->file().native() == file.native();
  });
  if (found == idle_.end()) return nullptr;
  auto reader = std::move(found->reader);
  idle_.erase(found);
  return reader;
}

void IdleReaders::keep(std::unique_ptr<SqliteReader> reader) {
  std::list<Idle> closing;  // It is destroyed after the lock is released.
  const std::lock_guard lock(mutex_);
  if (!closer_.joinable())
    closer_ = std::jthread([this](const std::stop_token& stop) { closeWhenDue(stop); });
  idle_.push_front({std::move(reader), std::chrono::steady_clock::now() + kKeptFor});
  if (idle_.size() > kMostIdleConnections) closing.splice(closing.end(), idle_, --idle_.end());
  wake_.notify_one();
}

void IdleReaders::closeWhenDue(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !idle_.empty(); }) && !stop.stop_requested()) {
    const Deadline due = idle_.back().until;
    std::list<Idle> closing;
    if (due <= std::chrono::steady_clock::now())
      closing.splice(closing.end(), idle_, --idle_.end());
    lock.unlock();
    closing.clear();
    std::this_thread::sleep_until(due);
    lock.lock();
  }
}

}  // namespace postern
