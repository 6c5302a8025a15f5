#include "source/postgres/read_groups.h"

#include <thread>

#include <boost/asio/this_coro.hpp>

#include "base/concat.h"
#include "base/timer.h"
#include "source/postgres/group_checks.h"
#include "source/postgres/identity.h"
#include "source/postgres/read_steps.h"
#include "source/postgres/row_security.h"

namespace postern {
namespace {

constexpr size_t kLargestGroup = 16;
constexpr std::chrono::milliseconds kLongestLinger{1};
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
  Group(std::shared_ptr<PgPool> connections, boost::asio::any_io_executor executor, size_t key)
      : pool(std::move(connections)), loop(std::move(executor)), crowd(key) {
    members.reserve(kLargestGroup);
  }

  const std::shared_ptr<PgPool> pool;
  const boost::asio::any_io_executor loop;
  const size_t crowd;
  const std::thread::id thread = std::this_thread::get_id();
  std::vector<Member> members;
  bool is_closed = false;
  // While it lingers: the size that it waits for, and what ends the wait.
  size_t wanted = kLargestGroup;
  std::shared_ptr<void> timer;

  // Whether the read could have been one of its own.
  bool suits(const std::shared_ptr<PgPool>& connections, const Member& member) const {
    return thread == std::this_thread::get_id() && pool == connections && !members.empty() &&
           members[0].isLike(member);
  }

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
  const size_t statement = statementHash(*pool, sql);
  if (!mayShare(statement)) co_return rows;
  const auto loop = co_await boost::asio::this_coro::executor;
  const std::function<void(Resume)> wait = [&](Resume resume) {
    join(pool, statement, {&plan, &sql, &rows, std::move(resume)}, loop);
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

void ReadGroups::join(const std::shared_ptr<PgPool>& pool, size_t statement, Member member,
                      const boost::asio::any_io_executor& loop) {
  const size_t crowd = statement ^ std::hash<std::string>()(member.plan->caller().tenant.id) ^
                       std::hash<std::thread::id>()(std::this_thread::get_id());
  std::unique_lock lock(mutex_);
  if (crowds_.size() > kMostQuickReads) crowds_.clear();  // Their groups close all the same.
  auto& groups = crowds_[crowd].groups;
  GroupPtr group = groups.empty() ? nullptr : groups.back().lock();
  const bool is_new = !group || !group->suits(pool, member) || group->is_closed;
  if (is_new) {
    std::erase_if(groups, [](const auto& known) { return known.expired(); });
    groups.push_back(group = std::make_shared<Group>(pool, loop, crowd));
  }
  lock.unlock();
  group->members.push_back(std::move(member));
  if (group->members.size() >= group->wanted) return close(group);
  if (!is_new) return;
  whenGathered(
      loop, [group] { return group->is_closed ? kLargestGroup : group->members.size(); },
      kLargestGroup, [this, group] { closeOrLinger(group); });
}

void ReadGroups::closeOrLinger(const GroupPtr& group) {
  if (group->is_closed) return;
  {
    const std::lock_guard lock(mutex_);
    group->wanted = std::min(crowds_[group->crowd].size, kLargestGroup);
  }
  if (group->members.size() >= group->wanted) return close(group);
  group->timer = callAfter(group->loop, kLongestLinger, [this, group] { close(group); });
}

void ReadGroups::close(const GroupPtr& group) {
  if (std::exchange(group->is_closed, true)) return;
  group->timer.reset();
  {
    const std::lock_guard lock(mutex_);
    Crowd& crowd = crowds_[group->crowd];
    crowd.size = 0;
    for (const auto& known : crowd.groups) {
      const GroupPtr one = known.lock();
      if (one && one->thread == group->thread) crowd.size += one->members.size();
    }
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
