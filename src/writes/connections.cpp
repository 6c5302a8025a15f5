#include "writes/connections.h"

#include "base/crypto.h"

namespace postern {
namespace {

constexpr int64_t kActivitiesShown = 200;
constexpr size_t kLongestLoggedName = 200;
constexpr auto kModeNames =
    std::to_array<std::string_view>({"full", "propose_only", "read_only", "paused"});

Status changeSetting(Transaction& tables, const ConnectionKey& connection, std::string_view column,
                     Parameter value) {
  return tables.enqueue(
      fmt::format(
          "INSERT INTO ai_connection_settings (tenant, user_id, client_id, {0}) VALUES ($1, $2, "
          "$3, $4) ON CONFLICT (tenant, user_id, client_id) DO UPDATE SET {0} = $4",
          column),
      {connection.tenant, connection.user, connection.client, value});
}

}  // namespace

std::string_view modeName(ConnectionMode mode) { return kModeNames.at(size_t(mode)); }

std::optional<ConnectionMode> modeNamed(std::string_view name) {
  const auto found = std::ranges::find(kModeNames, name);
  if (found == kModeNames.end()) return {};
  return ConnectionMode(found - kModeNames.begin());
}

Result<std::map<std::string, ConnectionMode>> modesOf(Transaction& tables,
                                                      const ConnectionKey& person) {
  ASSIGN_OR_RETURN(
      const auto rows,
      tables.query(
          "SELECT client_id, mode FROM ai_connection_settings WHERE tenant = $1 AND user_id = $2",
          {person.tenant, person.user}));
  std::map<std::string, ConnectionMode> modes;
  for (const StateRow& row : rows)
    modes[row.text(0)] = modeNamed(row.text(1)).value_or(ConnectionMode::Paused);
  return modes;
}

Status setMode(Transaction& tables, const ConnectionKey& connection, ConnectionMode mode) {
  return changeSetting(tables, connection, "mode", modeName(mode));
}

Status markDisconnected(Transaction& tables, const ConnectionKey& connection, Time now) {
  RETURN_IF_ERROR(changeSetting(tables, connection, "disconnected", 1));
  return changeSetting(tables, connection, "disconnected_at", now);
}

Status markConnected(Transaction& tables, const ConnectionKey& connection) {
  return changeSetting(tables, connection, "disconnected", 0);
}

Activity activityOn(const WriteRecord& record, std::string action, Time now) {
  const WriteRequest request = record.decodedRequest().value_or(WriteRequest());
  std::string entity(utf8Prefix(request.entity, kLongestLoggedName));
  std::erase(entity, '\0');
  return {now,
          record.connection.client,
          std::move(action),
          std::move(entity),
          request.isCall() ? 0 : std::ssize(request.items),
          record.id};
}

Status logActivity(Transaction& tables, const ConnectionKey& connection, const Activity& activity) {
  return tables.enqueue(
      "INSERT INTO ai_activity_log VALUES ($1, $2, $3, $4, $5, $6, $7, $8, nullif($9, ''), "
      "nullif($10, ''))",
      {hex(randomBytes(12)), activity.time, connection.tenant, connection.user, connection.client,
       activity.action, activity.entity, activity.records, activity.change, activity.code});
}

Result<std::vector<Activity>> recentActivity(Transaction& tables, const ConnectionKey& person) {
  const auto activity_in = [](const StateRow& row) {
    return Activity{row.time(0),    row.text(1), row.text(2), row.text(3),
                    row.integer(4), row.text(5), row.text(6)};
  };
  return tables.queryAs(
      activity_in,
      "SELECT created_at, client_id, action, entity, records, change_id, code FROM "
      "ai_activity_log WHERE tenant = $1 AND user_id = $2 AND action <> 'settings' "
      "ORDER BY created_at DESC LIMIT $3",
      {person.tenant, person.user, kActivitiesShown});
}

}  // namespace postern
