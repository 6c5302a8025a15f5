#include "source/postgres/read_groups.h"

#include <thread>

#include <boost/asio/this_coro.hpp>

#include "source/postgres/identity.h"
#include "source/postgres/kept_plans.h"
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
  std::vector<PgStatement> steps(PgStatement lock, KeptPlans& plans) {
    const Plan& first = *members[0].plan;
    const std::string& role = first.catalog().role;
    const auto timeout =
        std::min(kLongestSharedStep, std::chrono::milliseconds(first.limits().query_ms));
    std::vector<PgStatement> all;
    all.reserve(9 + 5 * members.size());
    all.push_back({"BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"});
    plans.addOpening(all);
    all.push_back(roleStatement(role, timeout));
    all.push_back(std::move(lock));
    all.push_back({"SAVEPOINT caller"});
    for (Member& member : members) {
      const Plan& plan = *member.plan;
      all.push_back(claimsStatement(plan.caller(), role));
      member.query_step = all.size();
      all.emplace_back(queryStep(plan, *member.sql)).is_brief = true;
      if (plan.mayBePaused()) addPauseSteps(all, plan.caller(), timeout);
      all.push_back({"ROLLBACK TO caller"});
    }
    all.push_back(safeguardStatement(*members[0].sql));
    plans.addClosing(all);
    return all;
  }

  // Says whether it could.
  bool shareOut(PgResults& results, KeptPlans& plans) {
    const PgResult& safeguards = results[results.size() - 3];  // Then plans, and ROLLBACK.
    if (!checkSafeguards(*members[0].sql, safeguards) || !plans.areSound(results)) return false;
    plans.keep();
    for (const Member& member : members) {
      if (!member.plan->mayBePaused() || results[member.query_step + 2].size() == 0)
        *member.rows = std::move(results[member.query_step]);
    }
    return true;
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
  if (quick_.contains(statement) || !lockStatement(sql)) return;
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
  std::optional<PgStatement> lock = lockStatement(*first.sql);
  std::string holder = "groups of " + first.plan->caller().tenant.id;
  const PgPool::LeasePtr lease = co_await group->pool->lease(std::move(holder));
  if (!lock || !lease->connection) co_return;
  const Deadline due = std::chrono::steady_clock::now() + kLongestSharedStep;
  bool is_shared = false;
  if (lease->connection->namesStatements()) {
    KeptPlans plans(*lease->connection, true);
    std::vector<PgStatement> steps = group->steps(std::move(*lock), plans);
    Result<PgResults> results = co_await runAndRollBack(*lease->connection, std::move(steps), due);
    const bool is_bloated = results && hasLongRow(*results);
    is_shared = results && group->shareOut(*results, plans);
    if (is_bloated) lease->connection.reset();
  }
  const Deadline now = std::chrono::steady_clock::now();
  if (is_shared && now < due) co_return;
  const std::lock_guard guard(mutex_);
  const auto known = quick_.find(statementHash(*group->pool, *first.sql));
  if (known != quick_.end()) known->second = now + kUnsharedFor;
}

}  // namespace postern
