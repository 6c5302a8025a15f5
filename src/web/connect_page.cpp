#include "web/connect_page.h"

#include <set>

#include "base/log.h"
#include "http/url.h"
#include "identity/federation/outside_connections.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/grants.h"
#include "identity/oauth/redirects.h"
#include "web/render.h"

namespace postern {
namespace {

// Cursor hides a tool whose name and server's name, with a separator, pass 60 characters.
constexpr size_t kLongestQualifiedTool = 59;
constexpr const char* kEndedByChange = "Ended by a change: reconnect";

// Returns the name under which a client lists this server. It is safe in a shell and in JSON.
std::string serverName(const Publication& publication) {
  size_t longest_tool = 0;
  for (const std::string& tool : publication.surface().tools)
    longest_tool = std::max(longest_tool, tool.size());
  const size_t room = kLongestQualifiedTool - std::min(longest_tool, kLongestQualifiedTool);
  std::string name = snakeCase(publication.settings().name);
  if (name.size() > room) name.resize(std::min(name.rfind('_', room), room));
  return name.empty() ? "postern" : name;
}

Json connectionValues(const Grant& grant, const Site& site) {
  return {{"id", grant.id},
          {"client_id", grant.client},
          {"client", grant.client_name},
          {"host", redirectHost(grant.redirect_uri)},
          {"writes", site.hasWriteScope(grant.scope)},
          {"since", shownTime(grant.created_at)},
          {"ended", grant.fits(site) ? "" : kEndedByChange}};
}

std::string_view whyEnded(const OutsideConnection& connection, const Site& site) {
  const bool is_supabase = site.provider().isSupabase();
  if (connection.isActive(site)) return "";
  if (connection.disconnected) {
    return is_supabase ? "Ended here, but not yet at Supabase" : "Disconnected";
  }
  if (connection.epoch == 0) return is_supabase ? "Not approved: reconnect" : "Not approved yet";
  return is_supabase ? kEndedByChange : "Ended by a change";
}

Json connectionValues(const OutsideConnection& connection, const Site& site) {
  const std::string& redirect = connection.redirect_uri;
  return {{"id", connection.id},
          {"client_id", connection.client},
          {"client", connection.client_name},
          {"host", redirect.empty() ? "" : redirectHost(redirect)},
          {"writes", connection.writes && site.writable},
          {"since", shownTime(connection.created_at)},
          {"ended", whyEnded(connection, site)}};
}

Status addGrantValues(const PageRequest& page, const Session& session, Json& values) {
  AuthContext& auth = page.services.auth;
  ASSIGN_OR_RETURN(const auto grants, auth.store.read([&](Transaction& reading) {
    return listConnections(reading, session.account, auth.clock.now());
  }));
  for (const Grant& grant : grants) {
    values["connections"].push_back(connectionValues(grant, page.site));
  }
  return {};
}

Status addOutsideValues(const PageRequest& page, const Session& session, Json& values) {
  const Site& site = page.site;
  ASSIGN_OR_RETURN(auto connections, page.services.auth.store.read([&](Transaction& reading) {
    return listOutsideConnections(reading, session.account);
  }));
  std::stable_partition(connections.begin(), connections.end(),
                        [&](const OutsideConnection& one) { return one.isActive(site); });
  std::set<std::string> clients;
  Json blocked = Json::array();
  for (const OutsideConnection& one : connections) {
    // Supabase has one grant for each client, and consent there is what allows it again.
    if (!site.provider().isSupabase()) {
      (one.isActive(site) ? values["connections"] : blocked).push_back(connectionValues(one, site));
    } else if (!one.withdrawn && clients.insert(one.client).second) {
      values["connections"].push_back(connectionValues(one, site));
    }
  }
  if (blocked.empty()) return {};
  const Json tools = page.toolValues();
  values["blocked"] = {{"each", blocked},
                       {"epoch", site.epoch},
                       {"tools", tools},
                       {"tool_count", counted(std::ssize(tools), "tool")}};
  return {};
}

Status allowAgain(const PageRequest& page, const Session& session) {
  AuthContext& auth = page.services.auth;
  if (parseInteger(fieldValue(page.form, "epoch")) != page.site.epoch) {
    return fail(Code::BadRequest, "The tools on offer have changed. Reload the page to see them.");
  }
  const std::string id = fieldValue(page.form, "allow");
  ASSIGN_OR_RETURN(
      const auto connections,
      auth.store.write([&](Transaction& writing) -> Result<std::vector<OutsideConnection>> {
        RETURN_IF_ERROR(allowOutsideConnection(writing, session, id, page.site, auth.clock.now()));
        return listOutsideConnections(writing, session.account);
      }));
  for (const OutsideConnection& one : connections) {
    if (one.id == id) RETURN_IF_ERROR(noteConsent(page, session.caller, one.client, {}));
  }
  return {};
}

Status endOwnGrant(const PageRequest& page, const Session& session, const std::string& id) {
  AuthContext& auth = page.services.auth;
  ASSIGN_OR_RETURN(
      const auto ended, auth.store.write([&](Transaction& writing) -> Result<std::optional<Grant>> {
        ASSIGN_OR_RETURN(auto grant, findGrant(writing, id));
        RETURN_IF_ERROR(disconnect(writing, session.account, id, page.site, auth.clock.now()));
        return grant;
      }));
  if (!page.site.writable) return {};
  // The tokens have ended even if the source cannot be told.
  if (const Status noted = noteDisconnect(page, session.caller, ended.value().client); !noted)
    logFault("telling the database of a disconnect", noted.error());
  return {};
}

Status changeConnection(const PageRequest& page, const Session& session) {
  AuthContext& auth = page.services.auth;
  const Site& site = page.site;
  const std::string id = fieldValue(page.form, "disconnect");
  if (!site.provider().issuesTokens()) return endOwnGrant(page, session, id);
  if (!site.provider().isSupabase() && hasField(page.form, "allow")) {
    return allowAgain(page, session);
  }
  ASSIGN_OR_RETURN(const std::string client, auth.store.write([&](Transaction& writing) {
    return disconnectOutside(writing, session, id, site, auth.clock.now());
  }));
  RETURN_IF_ERROR(noteDisconnect(page, session.caller, client));
  if (!site.provider().isSupabase()) return {};
  // The connection has ended here even if Supabase fails. The list then shows what is left to do.
  Status withdrawn = withdrawSupabaseGrant(auth, client, session, site);
  if (withdrawn || withdrawn.error().code == Code::AuthMissing) return withdrawn;
  logFault("deleting a grant at Supabase", withdrawn.error());
  return {};
}

}  // namespace

Result<Response> connectPage(const PageRequest& page) {
  const Site& site = page.site;
  const bool configures = hasField(page.form, "configure");
  if (page.isPost() && !configures) {
    RETURN_IF_ERROR(changeConnection(page, page.session.value()));
    return seeOther("/connect#connections");
  }
  Json values{{"title", "Connect an assistant"},
              {"url", site.audience()},
              {"origin", site.origin},
              {"server", serverName(*page.publication)},
              {"loopback", parseUrl(site.origin).value().isLoopback()},
              {"plain_http", site.origin.starts_with("http:")},
              {"own_issuer", site.provider().kind == IdentityProvider::Kind::Issuer},
              {"keeps_tokens", site.settings.governance.keep_tokens_on_narrowing},
              {"connections", Json::array()}};
  if (page.session) {
    const auto add = site.provider().issuesTokens() ? addOutsideValues : addGrantValues;
    RETURN_IF_ERROR(add(page, *page.session, values));
    if (configures) {
      RETURN_IF_ERROR(changeMode(page, page.session->caller, values["connections"]));
      return seeOther("/connect#connections");
    }
    // Disconnecting must work while the source is down.
    if (const Status added = addConnectionSettings(page, page.session->caller, values); !added)
      logFault("reading connections' settings", added.error());
  }
  ASSIGN_OR_RETURN(values["recent_change"], recentChangeValues(page));
  return page.render(200, "connect", values);
}

}  // namespace postern
