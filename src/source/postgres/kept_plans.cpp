#include "source/postgres/kept_plans.h"

namespace postern {
namespace {

// It bounds whatever the checks do not see, such as 'now' in a function's query.
constexpr std::chrono::seconds kLongestKept{1};
// With more roles than this tells of, looking at them would cost more than planning does.
constexpr size_t kLongestRoles = 8 << 10;

// No row if any function could be IMMUTABLE and read the claims; those of PostgreSQL's own
// extensions do not. Otherwise what decides whether a role meets a policy, since the server keeps
// its plans when that changes.
constexpr const char* kGroundsOfPlans = R"(
SELECT ARRAY(SELECT (oid, rolsuper, rolbypassrls, rolinherit) FROM pg_catalog.pg_roles
    WHERE rolsuper OR rolbypassrls OR NOT rolinherit),
  ARRAY(SELECT xmin FROM pg_catalog.pg_auth_members),
  (SELECT datdba FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())
WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_proc p
  WHERE oid >= 16384 AND provolatile = 'i' AND prokind = 'f'
    AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend d
      WHERE classid = 'pg_catalog.pg_proc'::regclass AND objid = p.oid AND deptype = 'e'
        AND refobjid = ANY (ARRAY(SELECT oid FROM pg_catalog.pg_extension WHERE extname = ANY (
          '{btree_gin,btree_gist,citext,cube,earthdistance,fuzzystrmatch,hstore,intarray,isn,ltree,
            pg_trgm,pgcrypto,seg,uuid-ossp}'))))))";

}  // namespace

Status KeptPlans::offer(PgConnection& connection, bool is_known_direct, Deadline deadline) {
  if (!is_known_direct) {
    ASSIGN_OR_RETURN(const bool is_direct, connection.isDirect(deadline));
    if (!is_direct) return {};
  }
  const PgStatement ask{kGroundsOfPlans};
  const Result<PgResults> grounds = connection.run(std::span(&ask, 1), deadline);
  // A login that may not read those catalogs does without.
  if (!grounds) return connection.isIdle() ? Status() : fail(grounds.error());
  connection.nameStatements(grounds->front().size() == 1 &&
                            grounds->front().bytes() <= kLongestRoles);
  return {};
}

KeptPlans::KeptPlans(PgConnection& connection, bool sees_commits)
    : connection_(connection), can_keep_(sees_commits && connection.namesStatements()) {
  const Deadline now = std::chrono::steady_clock::now();
  auto trusted = std::exchange(connection.trusted_plans, std::nullopt);
  trust_.until = now + kLongestKept;
  if (!can_keep_ || !trusted || trusted->until <= now) return;
  is_fresh_ = false;
  trust_ = std::move(*trusted);
}

void KeptPlans::addOpening(std::vector<PgStatement>& steps) {
  if (!is_fresh_) return;
  steps.push_back({"DISCARD PLANS"});
  opening_step_ = steps.size();
  if (can_keep_) steps.push_back({kGroundsOfPlans});
}

void KeptPlans::addClosing(std::vector<PgStatement>& steps) {
  if (!can_keep_) return;
  closing_step_ = steps.size();
  steps.push_back({kGroundsOfPlans});
}

bool KeptPlans::areSound(const PgResults& results) {
  if (!can_keep_) return false;
  const std::vector<Strings> now = results[closing_step_].texts();
  if (now.empty()) {
    connection_.nameStatements(false);
    return false;
  }
  if (is_fresh_) {
    const std::vector<Strings> before = results[opening_step_].texts();
    if (before.empty()) return false;
    trust_.roles = before[0];
  }
  return now[0] == trust_.roles;
}

}  // namespace postern
