#include "http/url.h"
#include "sources/sources.h"
#include "web/connect_page.h"
#include "web/render.h"
#include "writes/connections.h"

namespace postern {
namespace {

constexpr size_t kActivitiesOfOneClient = 15;

const std::map<ConnectionMode, std::string>& modeLabels() {
  static const std::map<ConnectionMode, std::string> labels{
      {ConnectionMode::Full, "Reads and changes"},
      {ConnectionMode::ProposeOnly, "Only proposes changes"},
      {ConnectionMode::ReadOnly, "Read-only"},
      {ConnectionMode::Paused, "Paused"}};
  return labels;
}

ConnectionKey connectionOf(const Caller& person, const std::string& client) {
  return {person.tenant.id, person.user.value().id, client};
}

LocalDay todayOf(const PageRequest& page) {
  return {page.publication->settings().time_zone, page.services.auth.clock.now()};
}

Status reconcile(Transaction& tables, const PageRequest& page, const Caller& person) {
  return reconcileSettings(page.services.changes.store, tables, connectionOf(person, ""),
                           todayOf(page));
}

Status changeSettings(Transaction& tables, const PageRequest& page, const Caller& person,
                      const std::function<Status(Transaction&)>& change) {
  RETURN_IF_ERROR(reconcile(tables, page, person));
  RETURN_IF_ERROR(change(tables));
  return reconcile(tables, page, person);
}

Result<Json> usageValues(Transaction& tables, const PageRequest& page, const Caller& person) {
  const Time now = page.services.auth.clock.now();
  ASSIGN_OR_RETURN(auto used, usageToday(tables, connectionOf(person, ""), todayOf(page)));
  ASSIGN_OR_RETURN(const int64_t waiting, proposalsWaiting(tables, connectionOf(person, ""), now));
  Json lines = Json::array();
  const auto add = [&](const std::string& what, int64_t count, int64_t most) {
    lines.push_back({{"what", what}, {"used", count}, {"most", most}});
  };
  for (const std::string& name : page.publication->viewFor(person).writable) {
    const int64_t ceiling = page.publication->surface().exposures.at(name).daily_ceiling;
    if (ceiling > 0) add("New records in " + name, used[createKind(name)], ceiling);
  }
  add("Proposals", used[std::string(kProposalsKind)], page.site.settings.limits.proposals_per_day);
  add("Proposals waiting", waiting, page.site.settings.limits.proposals_waiting);
  return Json{{"lines", std::move(lines)}};
}

std::string activityText(const Activity& activity) {
  static const Fields done{{"create", "Created"},
                           {"update", "Updated"},
                           {"delete", "Deleted"},
                           {"propose", "Proposed a change to"},
                           {"withdraw", "Withdrew a change to"},
                           {"approve", "Approved: a change to"},
                           {"reject", "Rejected: a change to"},
                           {"undo", "Undone: a change to"}};
  if (activity.records == 0) {
    static const Fields called{{"call", "Ran"},
                               {"propose", "Proposed to run"},
                               {"withdraw", "Withdrew a call of"},
                               {"approve", "Approved: a call of"},
                               {"reject", "Rejected: a call of"}};
    return fmt::format("{} {}",
                       activity.code.empty() ? fieldValue(called, activity.action) : "Tried to run",
                       activity.entity);
  }
  return fmt::format("{} {} in {}",
                     activity.code.empty() ? fieldValue(done, activity.action)
                     : activity.code == codeName(Code::OutcomeUnknown)
                         ? "Unconfirmed: " + activity.action
                         : "Refused: " + activity.action,
                     counted(activity.records, "record"), activity.entity);
}

Json activityValues(const std::vector<Activity>& activities, const std::string& client) {
  Json lines = Json::array();
  for (const Activity& one : activities) {
    if (one.client != client || lines.size() == kActivitiesOfOneClient) continue;
    lines.push_back({{"time", shownTime(one.time)},
                     {"change", one.change},
                     {"refusal", one.code},
                     {"what", activityText(one)}});
  }
  return lines.empty() ? Json() : Json{{"lines", std::move(lines)}};
}

Status ifDatabaseEnforces(const PageRequest& page, const Caller& person,
                          const std::function<Status(Transaction&)>& work) {
  if (!canEnforce(*page.publication)) return {};
  const auto change = [&](Transaction& tables) {
    return changeSettings(tables, page, person, work);
  };
  return page.services.changes.source.edit(*page.publication, person, [&](Editor& editor) {
    return ifProposalTablesExist(editor, change);
  });
}

}  // namespace

Status addConnectionSettings(const PageRequest& page, const Caller& person, Json& values) {
  if (!page.publication->isWritable()) return {};
  return page.services.changes.withProposalTables(
      *page.publication, person, [&](Editor& editor) -> Status {
        RETURN_IF_ERROR(reconcile(editor.proposalTables(), page, person));
        ASSIGN_OR_RETURN(auto modes, modesOf(editor.proposalTables(), connectionOf(person, "")));
        ASSIGN_OR_RETURN(const auto activities,
                         recentActivity(editor.proposalTables(), connectionOf(person, "")));
        ASSIGN_OR_RETURN(values["usage"], usageValues(editor.proposalTables(), page, person));
        for (Json& connection : values["connections"]) {
          const std::string client = textMember(connection, "client_id");
          const bool is_set = modes.contains(client);
          if (modes[client] != ConnectionMode::Full)
            connection["limited"] = modeLabels().at(modes[client]);
          connection["activity"] = activityValues(activities, client);
          for (const auto& [mode, label] : modeLabels()) {
            const bool is_moot = connection["writes"] == false && mode != ConnectionMode::Full &&
                                 mode != ConnectionMode::Paused;
            if (is_moot) continue;
            connection["settings"]["modes"].push_back(
                {{"mode", modeName(mode)},
                 {"chosen", is_set && modes[client] == mode},
                 {"label", connection["writes"] == false && mode == ConnectionMode::Full ? "Reads"
                                                                                         : label}});
          }
        }
        return {};
      });
}

Status changeMode(const PageRequest& page, const Caller& person, const Json& connections) {
  const std::string client = fieldValue(page.form, "configure");
  const auto chosen = modeNamed(fieldValue(page.form, "mode"));
  const auto connection = std::find_if(connections.begin(), connections.end(),
                                       [&](const Json& one) { return one["client_id"] == client; });
  if (!page.publication->isWritable() || connection == connections.end() || !chosen)
    return fail(Code::NotFound, "You have no such connection, or there is no such setting.");
  ConnectionMode mode = *chosen;
  // Supabase has no scope for writing, so only this keeps such a token from writing to its API.
  if (page.site.provider().isSupabase() && (*connection)["writes"] == false &&
      mode != ConnectionMode::Paused)
    mode = ConnectionMode::ReadOnly;
  AuditRecord record{.event = "settings", .method = std::string(modeName(mode))};
  record.setCaller(person);
  record.client = client;
  WriteContext& changes = page.services.changes;
  RETURN_IF_ERROR(
      changes.recorded(*page.publication, record, [&](AuditRecord& /*outcome*/) -> Result<Json> {
        RETURN_IF_ERROR(changes.withProposalTables(*page.publication, person, [&](Editor& editor) {
          return changeSettings(editor.proposalTables(), page, person, [&](Transaction& tables) {
            return setMode(tables, connectionOf(person, client), mode);
          });
        }));
        return Json();
      }));
  return {};
}

Status noteDisconnect(const PageRequest& page, const Caller& person, const std::string& client) {
  return ifDatabaseEnforces(page, person, [&](Transaction& tables) {
    return markDisconnected(tables, connectionOf(person, client), page.services.auth.clock.now());
  });
}

Status noteConsent(const PageRequest& page, const Caller& person, const std::string& client,
                   std::optional<bool> writes) {
  const ConnectionKey connection = connectionOf(person, client);
  return ifDatabaseEnforces(page, person, [&](Transaction& tables) -> Status {
    ASSIGN_OR_RETURN(auto modes, modesOf(tables, connection));
    if (writes == false) RETURN_IF_ERROR(setMode(tables, connection, ConnectionMode::ReadOnly));
    if (writes == true && modes[client] == ConnectionMode::ReadOnly)
      RETURN_IF_ERROR(setMode(tables, connection, ConnectionMode::Full));
    return markConnected(tables, connection);
  });
}

}  // namespace postern
