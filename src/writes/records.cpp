#include "writes/records.h"

#include "base/crypto.h"

namespace postern {
namespace {

constexpr std::chrono::days kActivityLength{30};

constexpr auto kRecordStatusNames =
    std::to_array<std::string_view>({"pending", "applied", "rejected", "withdrawn", "expired",
                                     "stale", "undone", "unconfirmed", "failed"});

// The application can write to ai_proposals. A status of its own making allows no decision.
RecordStatus recordStatusNamed(std::string_view name) {
  const auto found = std::ranges::find(kRecordStatusNames, name);
  return found == kRecordStatusNames.end() ? RecordStatus::Failed
                                           : RecordStatus(found - kRecordStatusNames.begin());
}

std::string tableOf(const WriteRecord& record) {
  return record.isDirect() ? "ai_direct_writes" : "ai_proposals";
}

WriteRecord recordFrom(const StateRow& row, Time now) {
  WriteRecord record{row.text(0),
                     {row.text(1), row.text(2), row.text(3)},
                     row.text(4),
                     row.text(5),
                     recordStatusNamed(row.text(6)),
                     row.time(7),
                     row.time(8),
                     row.timeIfSet(9),
                     row.text(10)};
  if (record.status == RecordStatus::Pending && record.expires_at <= now)
    record.status = RecordStatus::Expired;
  if (row.text(11) == hex(sha256(record.request)) && row.time(17) > now)
    record.details = {row.text(12), row.text(13), row.text(14),       row.text(15),
                      row.text(16), row.time(17), row.integer(18) > 0};
  return record;
}

}  // namespace

std::string_view recordStatusName(RecordStatus status) {
  return kRecordStatusNames.at(size_t(status));
}

WriteDetails WriteDetails::of(const Caller& caller, const Outcome& outcome, bool is_trial,
                              Time purge_at) {
  return {caller.user.value().name, caller.client_name,
          basisOf(outcome.effects), toJson(diffOf(outcome.effects, is_trial)),
          outcome.cannot_undo,      purge_at};
}

Result<WriteRequest> WriteRecord::decodedRequest() const {
  return WriteRequest::decode(parseJson(request).value_or(Json()));
}

std::string WriteRecord::hash() const {
  return hex(sha256(toJson(Strings{id, request, details ? details->diff : ""}))).substr(0, 32);
}

Result<std::vector<WriteRecord>> listRecords(Transaction& tables, const RecordQuery& query,
                                             Time now) {
  std::vector<Parameter> values{query.most, query.skip};
  std::string tests = "1 = 1";
  const auto narrow = [&](std::string_view test, Parameter value) {
    values.push_back(value);
    tests += " AND " + fmt::format(fmt::runtime(test), fmt::format("${}", values.size()));
  };
  narrow("r.tenant = {}", query.connection.tenant);
  if (!query.connection.user.empty()) narrow("r.user_id = {}", query.connection.user);
  if (!query.connection.client.empty()) narrow("r.client_id = {}", query.connection.client);
  if (!query.id.empty()) narrow("r.id = {}", query.id);
  if (!query.idempotency_key.empty()) narrow("d.idempotency_key = {}", query.idempotency_key);
  if (query.stage == RecordQuery::Stage::Waiting)
    narrow("r.status = 'pending' AND r.expires_at > {}", now);
  if (query.stage == RecordQuery::Stage::Past)
    narrow("(r.status <> 'pending' OR r.expires_at <= {})", now);
  return tables.queryAs(
      [&](const StateRow& row) { return recordFrom(row, now); },
      fmt::format("SELECT r.id, r.tenant, r.user_id, r.client_id, r.request, r.reason, "
                  "r.status, r.created_at, r.expires_at, "
                  "r.decided_at, r.decided_by, d.request_hash, d.user_name, d.client_name, "
                  "d.basis, d.diff, d.lasting, d.purge_at, "
                  "CASE WHEN d.effects <> '' THEN 1 ELSE 0 END "
                  "FROM (SELECT * FROM ai_proposals{}) r LEFT JOIN ai_change_details d ON d.id "
                  "= r.id WHERE {} "
                  "ORDER BY coalesce(r.decided_at, r.created_at) DESC, r.id LIMIT $1 OFFSET $2",
                  query.proposals_only ? "" : " UNION ALL SELECT * FROM ai_direct_writes", tests),
      values);
}

Status addRecord(Transaction& tables, const WriteRecord& record) {
  const ConnectionKey& connection = record.connection;
  return tables.enqueue(
      "INSERT INTO " + tableOf(record) + " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, NULL)",
      {record.id, connection.tenant, connection.user, connection.client, record.request,
       record.reason, recordStatusName(record.status), record.created_at, record.expires_at,
       record.decided_at});
}

Status saveDetails(Transaction& tables, const WriteRecord& record,
                   const std::string& idempotency_key, const std::vector<Effect>& effects) {
  const ConnectionKey& connection = record.connection;
  const WriteDetails& details = record.details.value();
  const std::string encoded = effects.empty() ? "" : encodeEffects(effects);
  if (std::ssize(encoded) + std::ssize(details.diff) > kMostKeptBytes) {
    const bool are_several = std::ranges::count(effects, false, &Effect::is_cascade) > 1;
    return fail(Code::OverLimit, "{} too large to keep for undo, at more than {} MiB. {}",
                effects.size() > 1 ? "Together these rows are" : "That row is",
                kMostKeptBytes >> 20,
                are_several ? "Change fewer at once." : "It has to be done in the application.");
  }
  return tables.enqueue(
      "INSERT INTO ai_change_details VALUES ($1, $2, $3, $4, nullif($5, ''), $6, $7, $8, $9, $10, "
      "$11, $12, $13) ON CONFLICT (id) "
      "DO UPDATE SET request_hash = $8, basis = $9, diff = $10, lasting = $11, effects = $12, "
      "purge_at = $13",
      {record.id, connection.tenant, connection.user, connection.client, idempotency_key,
       details.user_name, details.client_name, hex(sha256(record.request)), details.basis,
       details.diff, details.cannot_undo, encoded, details.purge_at});
}

Result<std::vector<Effect>> loadEffects(Transaction& tables, const std::string& id) {
  ASSIGN_OR_RETURN(const auto row,
                   tables.queryOne("SELECT effects FROM ai_change_details WHERE id = $1", {id}));
  const std::string text = row ? row->text(0) : "";
  return text.empty() ? std::vector<Effect>() : decodeEffects(text);
}

Status decideRecord(Transaction& tables, WriteRecord& record, RecordStatus status,
                    const std::string& by, Time now) {
  ASSIGN_OR_RETURN(
      const int64_t moved,
      tables.execute(
          "UPDATE " + tableOf(record) +
              " SET status = $3, decided_by = $4, decided_at = $5 WHERE id = $1 AND status = $2",
          {record.id, recordStatusName(record.status), recordStatusName(status), by, now}));
  if (moved != 1) return fail(Code::Conflict, "Someone else has just decided this.");
  record.status = status;
  record.decided_by = by;
  record.decided_at = now;
  return {};
}

Status resolveUnconfirmed(Transaction& tables, WriteRecord& record, RecordStatus status) {
  record.status = status;
  if (record.isDirect() && status == RecordStatus::Failed)
    RETURN_IF_ERROR(tables.enqueue(
        "UPDATE ai_change_details SET idempotency_key = NULL WHERE id = $1", {record.id}));
  return tables.enqueue(
      fmt::format("UPDATE {} SET status = $2{} WHERE id = $1 AND status = 'unconfirmed'",
                  tableOf(record),
                  status == RecordStatus::Pending ? ", decided_by = NULL, decided_at = NULL" : ""),
      {record.id, recordStatusName(status)});
}

// A call has no effects to undo, so its result takes their place.
Status saveResult(Transaction& tables, const std::string& id, const Json& result) {
  return tables.enqueue("UPDATE ai_change_details SET effects = $2 WHERE id = $1",
                        {id, toJson(result)});
}

Result<Json> loadResult(Transaction& tables, const std::string& id) {
  ASSIGN_OR_RETURN(const auto row,
                   tables.queryOne("SELECT effects FROM ai_change_details WHERE id = $1", {id}));
  return parseJson(row ? row->text(0) : "").value_or(Json());
}

Status tidyProposalTables(Transaction& tables, Time now) {
  // Locked rows are left for next time, so that two purges never wait for each other.
  const auto some = [&](std::string_view table, std::string_view test) {
    return fmt::format("id IN (SELECT id FROM {} WHERE {} LIMIT 200{}{})", table, test,
                       tables.forUpdate(), tables.forUpdate().empty() ? "" : " SKIP LOCKED");
  };
  const auto purge = [&](std::string_view table, std::string_view column, Time before) {
    return tables.enqueue(
        fmt::format("DELETE FROM {} WHERE {}", table, some(table, fmt::format("{} <= $1", column))),
        {before});
  };
  RETURN_IF_ERROR(
      tables.enqueue("UPDATE ai_proposals SET status = 'expired' WHERE " +
                         some("ai_proposals", "status = 'pending' AND expires_at <= $1"),
                     {now}));
  RETURN_IF_ERROR(purge("ai_change_details", "purge_at", now));
  RETURN_IF_ERROR(purge("ai_proposals", "expires_at", now - kHistoryLength));
  RETURN_IF_ERROR(purge("ai_direct_writes", "created_at", now - kHistoryLength));
  return purge("ai_activity_log", "action <> 'settings' AND created_at", now - kActivityLength);
}

}  // namespace postern
