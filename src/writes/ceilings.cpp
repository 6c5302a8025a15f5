#include "writes/ceilings.h"

namespace postern {
namespace {

// Returns the day's new total. Its row stays locked until the transaction ends.
Result<int64_t> addUsage(Transaction& tables, const ConnectionKey& connection,
                         std::string_view kind, int64_t amount, const LocalDay& day) {
  ASSIGN_OR_RETURN(
      const auto row,
      tables.queryOne(
          "INSERT INTO ai_quota_usage VALUES ($1, $2, $3, $4, $5) ON CONFLICT (tenant, user_id, "
          "day, kind) DO UPDATE SET used = ai_quota_usage.used + $5 RETURNING used",
          {connection.tenant, connection.user, day.number, kind, amount}));
  return row.value().integer(0);
}

Status charge(Transaction& tables, const ConnectionKey& connection, std::string_view kind,
              std::string_view what, int64_t amount, int64_t ceiling, const LocalDay& day) {
  ASSIGN_OR_RETURN(const int64_t used, addUsage(tables, connection, kind, amount, day));
  if (ceiling == 0 || used <= ceiling) return {};
  return fail(Code::OverLimit,
              "Assistants may make {} {} a day for this person, with {} left. It resets at {}.",
              ceiling, what, std::max<int64_t>(ceiling - (used - amount), 0), formatTime(day.end));
}

}  // namespace

Status lockPerson(Transaction& tables, const ConnectionKey& connection, const LocalDay& day) {
  RETURN_IF_ERROR(addUsage(tables, connection, kProposalsKind, 0, day));
  return {};
}

Status pruneUsage(Transaction& tables, const ConnectionKey& connection, const LocalDay& day) {
  return tables.enqueue(
      "DELETE FROM ai_quota_usage WHERE tenant = $1 AND user_id = $2 AND day < $3",
      {connection.tenant, connection.user, day.number - 1});
}

Status chargeCreates(Transaction& tables, const ConnectionKey& connection, const WritePlan& plan,
                     const LocalDay& day) {
  if (plan.operation() != WriteOperation::Create) return {};
  const std::string& entity = plan.permit().table().name;
  return charge(tables, connection, createKind(entity), "new records in " + entity,
                std::ssize(plan.steps()), plan.permit().exposure().daily_ceiling, day);
}

Status refundCreates(Transaction& tables, const ConnectionKey& connection, const WritePlan& plan,
                     const LocalDay& day) {
  if (plan.operation() != WriteOperation::Create) return {};
  RETURN_IF_ERROR(addUsage(tables, connection, createKind(plan.permit().table().name),
                           -std::ssize(plan.steps()), day));
  return {};
}

Status chargeProposal(Transaction& tables, const ConnectionKey& connection, const Limits& limits,
                      const LocalDay& day) {
  RETURN_IF_ERROR(
      charge(tables, connection, kProposalsKind, "proposals", 1, limits.proposals_per_day, day));
  ASSIGN_OR_RETURN(const int64_t waiting, proposalsWaiting(tables, connection, day.now));
  if (waiting < limits.proposals_waiting) return {};
  return fail(Code::OverLimit,
              "The limit is {} waiting at once. Ask the person to decide some, or withdraw one.",
              counted(limits.proposals_waiting, "proposal"));
}

Result<std::map<std::string, int64_t>> usageToday(Transaction& tables,
                                                  const ConnectionKey& connection,
                                                  const LocalDay& day) {
  ASSIGN_OR_RETURN(
      const auto rows,
      tables.query(
          "SELECT kind, used FROM ai_quota_usage WHERE tenant = $1 AND user_id = $2 AND day = $3",
          {connection.tenant, connection.user, day.number}));
  std::map<std::string, int64_t> usage;
  for (const StateRow& row : rows) usage[row.text(0)] = row.integer(1);
  return usage;
}

Result<int64_t> proposalsWaiting(Transaction& tables, const ConnectionKey& connection, Time now) {
  ASSIGN_OR_RETURN(
      const auto row,
      tables.queryOne("SELECT count(*) FROM ai_proposals WHERE tenant = $1 AND user_id "
                      "= $2 AND status = 'pending' AND expires_at > $3",
                      {connection.tenant, connection.user, now}));
  return row.value().integer(0);
}

}  // namespace postern
