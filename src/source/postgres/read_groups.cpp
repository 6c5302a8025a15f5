#include "source/postgres/read_groups.h"

#include <thread>

#include <boost/asio/this_coro.hpp>

#include "base/concat.h"
#include "source/postgres/group_checks.h"
#include "source/postgres/identity.h"
#include "source/postgres/read_steps.h"
#include "source/postgres/row_security.h"

namespace postern {
namespace {

constexpr size_t kLargestGroup = 16;
constexpr std::chrono::milliseconds kQuickAlone{10};
constexpr std::chrono::milliseconds kLongestSharedStep{50};
// After a group that failed or was slow.
constexpr std::chrono::seconds kUnsharedFor{5};
constexpr size_t kMostQuickReads = 4096;

size_t statementHash(const PgPool& pool, const SqlStatement& sql) {
  return std::hash<std::string>()(sql.text) ^ std::hash<const PgPool*>()(&pool);
}

}  // namespace

// It points into a coroutine that waits for `resume`.
struct ReadGroups::Member {
  const Plan* plan;
  const SqlStatement* sql;
  std::optional<PgResult>* rows;
  Resume resume;
  size_t query_step = 0;

  bool isLike(const Member& other) const {
    return plan->publication() == other.plan->publication() &&
           plan->caller().tenant.id == other.plan->caller().tenant.id &&
           sql->text == other.sql->text;
  }
};

// One thread alone touches it.
struct ReadGroups::Group {
  Group(std::shared_ptr<PgPool> connections, boost::asio::any_io_executor executor)
      : pool(std::move(connections)), loop(std::move(executor)) {
    members.reserve(kLargestGroup);
  }

  const std::shared_ptr<PgPool> pool;
  const boost::asio::any_io_executor loop;
  const std::thread::id thread = std::this_thread::get_id();
  std::vector<Member> members;
  bool is_closed = false;

  // The lock is taken outside the savepoint, so the safeguards that are read at the end are those
  // under which every query ran.
  std::vector<PgStatement> steps(const Strings& tables, GroupChecks& checks) {
    const Plan& first = *members[0].plan;
    const std::string& role = first.catalog().role;
    const auto timeout =
        std::min(kLongestSharedStep, std::chrono::milliseconds(first.limits().query_ms));
    std::vector<PgStatement> all;
    all.reserve(10 + 5 * members.size());
    all.push_back({"BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"});
    checks.addOpening(all);
    all.push_back(roleStatement(role, timeout));
    all.push_back({concat("LOCK ", postern::join(tables, ", "), " IN ACCESS SHARE MODE")});
    all.push_back({"SAVEPOINT caller"});
    for (Member& member : members) {
      const Plan& plan = *member.plan;
      all.push_back(claimsStatement(plan.caller(), role));
      member.query_step = all.size();
      all.emplace_back(queryStep(plan, *member.sql)).is_brief = true;
      if (plan.mayBePaused()) addPauseSteps(all, plan.caller(), timeout);
      all.push_back({.text = "ROLLBACK TO caller", .is_unread = true});
    }
    checks.addClosing(all);
    return all;
  }

  void shareOut(PgResults& results) {
    for (const Member& member : members) {
      if (!member.plan->mayBePaused() || results[member.query_step + 2].size() == 0)
        *member.rows = std::move(results[member.query_step]);
    }
  }

  void dismiss() {
    for (const Member& member : std::exchange(members, {})) member.resume();
  }
};

Async<std::optional<PgResult>> ReadGroups::read(const std::shared_ptr<PgPool>& pool,
                                                const Plan& plan, const SqlStatement& sql) {
  std::optional<PgResult> rows;
  if (!mayShare(statementHash(*pool, sql))) co_return rows;
  const auto loop = co_await boost::asio::this_coro::executor;
  const std::function<void(Resume)> wait = [&](Resume resume) {
    join(pool, {&plan, &sql, &rows, std::move(resume)}, loop);
  };
  co_await suspend(wait);
  co_return rows;
}

bool ReadGroups::mayShare(size_t statement) {
  const std::lock_guard lock(mutex_);
  const auto found = quick_.find(statement);
  return found != quick_.end() && found->second <= std::chrono::steady_clock::now();
}

void ReadGroups::noteAlone(const PgPool& pool, const SqlStatement& sql, Deadline started) {
  if (std::chrono::steady_clock::now() - started >= kQuickAlone) return;
  const size_t statement = statementHash(pool, sql);
  const std::lock_guard lock(mutex_);
  if (quick_.contains(statement) || !plainTablesOf(sql)) return;
  if (quick_.size() == kMostQuickReads) quick_.clear();
  quick_.emplace(statement, started);
}

void ReadGroups::join(const std::shared_ptr<PgPool>& pool, Member member,
                      const boost::asio::any_io_executor& loop) {
  std::unique_lock lock(mutex_);
  const auto found = std::find_if(open_.begin(), open_.end(), [&](const auto& open) {
    const GroupPtr one = open.lock();
    return one && one->thread == std::this_thread::get_id() && one->pool == pool &&
           one->members[0].isLike(member);
  });
  const GroupPtr group = found != open_.end() ? found->lock() : std::make_shared<Group>(pool, loop);
  if (found == open_.end()) open_.push_back(group);
  lock.unlock();
  group->members.push_back(std::move(member));
  if (group->members.size() == kLargestGroup) return close(group);
  if (group->members.size() > 1) return;
  whenGathered(
      loop, [group] { return group->is_closed ? kLargestGroup : group->members.size(); },
      kLargestGroup, [this, group] { close(group); });
}

void ReadGroups::close(const GroupPtr& group) {
  if (std::exchange(group->is_closed, true)) return;
  {
    const std::lock_guard lock(mutex_);
    open_.remove_if([&](const auto& open) { return open.lock() == group; });
  }
  if (group->members.size() == 1) return group->dismiss();
  startAside(group->loop, run(group), [group] { group->dismiss(); });
}

Async<void> ReadGroups::run(GroupPtr group) {
  const Member& first = group->members[0];
  const std::optional<Strings> tables = plainTablesOf(*first.sql);
  std::string holder = "groups of " + first.plan->caller().tenant.id;
  const PgPool::LeasePtr lease = co_await group->pool->lease(std::move(holder));
  if (!tables || !lease->connection) co_return;
  const Deadline due = std::chrono::steady_clock::now() + kLongestSharedStep;
  using Verdict = GroupChecks::Verdict;
  Verdict verdict = Verdict::RunAgain;
  while (verdict == Verdict::RunAgain && lease->connection &&
         lease->connection->namesStatements()) {
    GroupChecks checks(*lease->connection, *first.plan->publication(), *first.sql, *tables);
    std::vector<PgStatement> steps = group->steps(*tables, checks);
    Result<PgResults> results = co_await runAndRollBack(*lease->connection, std::move(steps), due);
    verdict = results ? checks.judge(*results) : Verdict::Failed;
    if (results && hasLongRow(*results)) lease->connection.reset();
    if (verdict == Verdict::Passed) group->shareOut(*results);
  }
  const Deadline now = std::chrono::steady_clock::now();
  if (verdict == Verdict::Passed && now < due) co_return;
  const std::lock_guard guard(mutex_);
  const auto known = quick_.find(statementHash(*group->pool, *first.sql));
  if (known != quick_.end()) known->second = now + kUnsharedFor;
}

}  // namespace postern
