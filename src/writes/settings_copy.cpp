#include <set>

#include "base/crypto.h"
#include "base/log.h"
#include "base/periodic.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "sources/sources.h"
#include "writes/connections.h"

namespace postern {
namespace {

struct ConnectionSetting {
  ConnectionMode mode = ConnectionMode::Full;
  int64_t disconnected = 0;
  int64_t disconnected_at = 0;

  bool operator==(const ConnectionSetting&) const = default;
};

using UserAndClient = std::pair<std::string, std::string>;
using ConnectionSettings = std::map<UserAndClient, ConnectionSetting>;

ConnectionSetting stricterOf(const ConnectionSetting& one, const ConnectionSetting& other) {
  return {std::max(one.mode, other.mode), std::max(one.disconnected, other.disconnected),
          std::max(one.disconnected_at, other.disconnected_at)};
}

// Returns the right settings of the connections on which the source and the state disagree. If
// `whose` names no user, it looks at the whole tenant.
Result<ConnectionSettings> settingsOutOfStep(Store& store, Transaction& tables,
                                             const ConnectionKey& whose) {
  const auto select = [&](Transaction& from, const std::string& sql) {
    if (whose.user.empty()) return from.query(sql, {whose.tenant});
    return from.query(sql + " AND user_id = $2", {whose.tenant, whose.user});
  };
  const auto setting_in = [](const StateRow& row) {
    return ConnectionSetting{modeNamed(row.text(2)).value_or(ConnectionMode::Paused),
                             row.integer(3), row.integer(4)};
  };
  ASSIGN_OR_RETURN(const auto rows,
                   select(tables,
                          "SELECT user_id, client_id, mode, disconnected, disconnected_at FROM "
                          "ai_connection_settings WHERE tenant = $1"));
  ASSIGN_OR_RETURN(const auto copies, store.read([&](Transaction& reading) {
    return select(reading,
                  "SELECT user_id, client, mode, disconnected, disconnected_at, stamp FROM "
                  "connection_settings WHERE tenant = $1");
  }));
  std::set<std::string> stamps;
  if (!copies.empty()) {
    ASSIGN_OR_RETURN(
        const auto lines,
        select(tables,
               "SELECT change_id FROM ai_activity_log WHERE action = 'settings' AND tenant = $1"));
    for (const StateRow& line : lines) stamps.insert(line.text(0));
  }
  ConnectionSettings live;
  for (const StateRow& row : rows) live[{row.text(0), row.text(1)}] = setting_in(row);
  ConnectionSettings due = live;
  std::erase_if(due, [](const auto& entry) { return entry.second == ConnectionSetting(); });
  for (const StateRow& copy : copies) {
    const UserAndClient name(copy.text(0), copy.text(1));
    if (!live.contains(name) || !stamps.contains(copy.text(5))) {
      due[name] = stricterOf(live[name], setting_in(copy));
    } else if (live[name] != setting_in(copy)) {
      due[name] = live[name];
    } else {
      due.erase(name);
    }
  }
  return due;
}

// The state commits first. If the source then fails to, it lacks the stamp, so the stricter setting
// holds.
Status storeSetting(Store& store, Transaction& tables, const ConnectionKey& connection,
                    const ConnectionSetting& setting, Time now) {
  const std::string stamp = hex(randomBytes(8));
  const std::string line =
      hex(sha256(toJson(Strings{connection.tenant, connection.user, connection.client})));
  RETURN_IF_ERROR(tables.enqueue(
      "INSERT INTO ai_connection_settings VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (tenant, "
      "user_id, client_id) DO UPDATE SET mode = $4, disconnected = $5, disconnected_at = $6",
      {connection.tenant, connection.user, connection.client, modeName(setting.mode),
       setting.disconnected, setting.disconnected_at}));
  RETURN_IF_ERROR(tables.enqueue(
      "INSERT INTO ai_activity_log VALUES ($1, $2, $3, $4, $5, 'settings', '', 0, $6, "
      "NULL) ON CONFLICT (id) DO UPDATE SET created_at = $2, change_id = $6",
      {line, now, connection.tenant, connection.user, connection.client, stamp}));
  return store.writeOne(
      "INSERT INTO connection_settings VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (tenant, "
      "user_id, client) DO UPDATE SET mode = $4, disconnected = $5, disconnected_at = $6, "
      "stamp = $7",
      {connection.tenant, connection.user, connection.client, modeName(setting.mode),
       setting.disconnected, setting.disconnected_at, stamp});
}

Status reconcileTenant(WriteContext& context, const Publication& publication,
                       const Tenant& tenant) {
  const LocalDay day(publication.settings().time_zone, context.clock.now());
  const auto reconcile = [&](Transaction& tables) -> Status {
    ASSIGN_OR_RETURN(const auto due, settingsOutOfStep(context.store, tables, {tenant.id}));
    for (const auto& [name, setting] : due)
      RETURN_IF_ERROR(reconcileSettings(context.store, tables, {tenant.id, name.first}, day));
    return {};
  };
  return context.source.edit(publication, {.tenant = tenant}, [&](Editor& editor) {
    return ifProposalTablesExist(editor, reconcile);
  });
}

}  // namespace

Status reconcileSettings(Store& store, Transaction& tables, const ConnectionKey& person,
                         const LocalDay& day) {
  ASSIGN_OR_RETURN(auto due, settingsOutOfStep(store, tables, person));
  if (due.empty()) return {};
  // Look again under the lock, since another transaction may have been between its two commits.
  RETURN_IF_ERROR(lockPerson(tables, person, day));
  ASSIGN_OR_RETURN(due, settingsOutOfStep(store, tables, person));
  for (const auto& [name, setting] : due)
    RETURN_IF_ERROR(
        storeSetting(store, tables, {person.tenant, name.first, name.second}, setting, day.now));
  return {};
}

std::jthread reconcileInBackground(WriteContext& context) {
  return std::jthread([&context](const std::stop_token& stop) {
    PublicationPtr live;
    const auto reconcile_all = [&](bool is_first) -> Status {
      ASSIGN_OR_RETURN(live, requirePublication(context.store, live));
      const bool can_be_bypassed =
          canEnforce(*live) && live->settings().auth.provider.issuesTokens();
      if (!live->isWritable() || !(is_first || can_be_bypassed)) return {};
      ASSIGN_OR_RETURN(const auto tenants, context.store.read(listTenants));
      for (const Tenant& tenant : tenants) {
        if (stop.stop_requested() || !tenant.enabled) continue;
        if (const Status done = reconcileTenant(context, *live, tenant); !done)
          logFault("checking connections' settings", done.error());
      }
      return {};
    };
    for (bool is_first = true; is_first || sleepUnlessStopped(stop, std::chrono::minutes(1));
         is_first = false) {
      if (const Status done = reconcile_all(is_first); !done)
        logFault("checking connections' settings", done.error());
    }
  });
}

}  // namespace postern
