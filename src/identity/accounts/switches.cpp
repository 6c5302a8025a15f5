#include "identity/accounts/switches.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/json.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/admins.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

// These are in the order of TargetKind.
constexpr std::array<std::string_view, 6> kTargetKindNames{"everything", "tool",   "client",
                                                           "user",       "tenant", "connection"};

// Returns a pair of client and host for each host of each known client, or only of the client `id`.
Result<std::set<std::pair<std::string, std::string>>> knownClients(Transaction& reading,
                                                                   const std::string& id) {
  std::set<std::pair<std::string, std::string>> known;
  const auto add = [&](const std::string& client, const std::string& redirect) {
    known.emplace(client, hostOfConnection(client, redirect));
  };
  ASSIGN_OR_RETURN(
      const auto used,
      reading.query("SELECT client, redirect_uri FROM grants WHERE $1 IN ('', client) UNION "
                    "SELECT client, redirect_uri FROM outside_connections WHERE $1 IN ('', client) "
                    "UNION SELECT id, '' FROM api_keys WHERE $1 IN ('', id)",
                    {id}));
  for (const StateRow& row : used) add(row.text(0), row.text(1));
  ASSIGN_OR_RETURN(const auto registered,
                   reading.query("SELECT id, metadata FROM clients WHERE $1 IN ('', id)", {id}));
  for (const StateRow& row : registered) {
    add(row.text(0), "");
    const Json metadata = parseJson(row.text(1)).value_or(Json());
    for (const Json& uri : member(metadata, "redirect_uris"))
      add(row.text(0), uri.get<std::string>());
  }
  if (!id.empty()) add(id, "");
  return known;
}

}  // namespace

Result<Switches> Switches::read(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows, reading.query("SELECT kind, target FROM switches", {}));
  Switches switches;
  for (const StateRow& row : rows) {
    const std::string kind = row.text(0);
    if (kind == "everything") switches.everything_ = true;
    if (kind == "tool") switches.tools_.insert(row.text(1));
    if (kind == "client") switches.clients_.insert(row.text(1));
    if (kind == "user") switches.accounts_.insert(row.text(1));
  }
  return switches;
}

Status Switches::checkPerson(const Caller& caller) const {
  if (!accounts_.empty() && accounts_.contains(accountOfCaller(caller)))
    return fail(Code::Disabled, "This account is suspended. An admin can turn it on again.");
  if (clients_.contains(caller.client) || clients_.contains(caller.host))
    return fail(Code::Disabled, "This client is turned off here. An admin can turn it on again.");
  return {};
}

Status Switches::checkAssistant(const Caller& caller, std::string_view tool) const {
  if (everything_) {
    return fail(Code::Disabled,
                "Access for assistants is turned off for now. Connecting again does not help.");
  }
  RETURN_IF_ERROR(checkPerson(caller));
  if (!tools_.contains(tool)) return {};
  return fail(Code::Disabled, "The tool {} is turned off for now. Tell the person.", tool);
}

Status checkSwitches(Transaction& reading, const Caller& caller) {
  ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
  return switches.checkAssistant(caller);
}

std::string_view nameOf(TargetKind kind) { return kTargetKindNames.at(size_t(kind)); }

std::optional<TargetKind> targetKindNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTargetKindNames, name);
  if (found == kTargetKindNames.end()) return std::nullopt;
  return TargetKind(found - kTargetKindNames.begin());
}

std::string IncidentTarget::words() const {
  return kind == TargetKind::Everything ? name : fmt::format("{} {}", nameOf(kind), name);
}

Result<IncidentTarget> IncidentTarget::ofClient(Transaction& reading,
                                                const std::string& id_or_host) {
  RETURN_IF_ERROR(checkLabel("A client", id_or_host));
  ASSIGN_OR_RETURN(const auto known, knownClients(reading, ""));
  ASSIGN_OR_RETURN(const auto off,
                   reading.queryOne("SELECT 1 FROM switches WHERE kind = 'client' AND target = $1",
                                    {id_or_host}));
  const bool is_known = std::ranges::any_of(
      known, [&](const auto& one) { return one.first == id_or_host || one.second == id_or_host; });
  if (!id_or_host.empty() && (is_known || off || id_or_host.starts_with("https://")))
    return IncidentTarget{TargetKind::Client, id_or_host, id_or_host};
  return fail(Code::NotFound,
              "No client, API key or host goes by {}. Give the \"client\" or \"host\" of a record "
              "in the trail.",
              inQuotes(id_or_host));
}

Result<Strings> hostsOfClient(Transaction& reading, const std::string& client) {
  Strings hosts;
  if (client.empty()) return hosts;
  ASSIGN_OR_RETURN(const auto known, knownClients(reading, client));
  for (const auto& [id, host] : known) hosts.push_back(host);
  return hosts;
}

Result<std::vector<SwitchRecord>> listSwitches(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows,
                   reading.query("SELECT kind, target, name, tenant, user_id, since, reason, "
                                 "turned_by, by_tenant_admin FROM switches ORDER BY since, name",
                                 {}));
  std::vector<SwitchRecord> switches;
  for (const StateRow& row : rows) {
    const auto kind = targetKindNamed(row.text(0));
    if (!kind) continue;
    switches.push_back({{*kind, row.text(1), row.text(2), row.text(3), row.text(4)},
                        row.time(5),
                        row.text(6),
                        row.text(7),
                        row.integer(8) != 0});
  }
  return switches;
}

}  // namespace postern
