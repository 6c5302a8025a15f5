#include "auth/grants.h"
#include "auth/redirects.h"
#include "http/url.h"
#include "web/page_visit.h"
#include "web/render.h"

namespace postern {
namespace {

// Cursor hides a tool whose name and server's name together pass 60 characters.
constexpr size_t kLongestServerName = 11;

// The name under which a client files this server: safe in a shell and in JSON.
std::string serverName(const Site& site) {
  std::string name = snakeCase(site.settings.name).substr(0, kLongestServerName);
  if (name.ends_with('_')) name.pop_back();
  return name.empty() ? "postern" : name;
}

std::string shownTime(Time time) {
  const std::string text = formatTime(time);
  return fmt::format("{} {} UTC", text.substr(0, 10), text.substr(11, 5));
}

Json connectionValues(const Grant& grant, const Site& site) {
  return {{"id", grant.id},
          {"client", grant.client_name},
          {"host", redirectHost(grant.redirect_uri)},
          {"writes", contains(split(grant.scope, ' '), site.writeScope())},
          {"since", shownTime(grant.created_at)},
          {"outdated", !grant.fits(site)}};
}

}  // namespace

Result<Response> connectPage(const PageVisit& visit) {
  AuthContext& auth = visit.services.auth;
  const Site& site = visit.site;
  if (visit.isPost()) {
    RETURN_IF_ERROR(auth.store.write([&](Transaction& writing) {
      return disconnect(writing, visit.session->account, fieldValue(visit.form, "disconnect"), site,
                        auth.clock.now());
    }));
    return seeOther("/connect#connections");
  }

  Json connections = Json::array();
  if (visit.session) {
    ASSIGN_OR_RETURN(const auto grants, auth.store.read([&](Transaction& reading) {
      return listConnections(reading, visit.session->account, auth.clock.now());
    }));
    for (const Grant& grant : grants) connections.push_back(connectionValues(grant, site));
  }
  return visit.page(200, "connect",
                    {{"title", "Connect an assistant"},
                     {"url", site.audience()},
                     {"origin", site.origin},
                     {"server", serverName(site)},
                     {"loopback", parseUrl(site.origin).value().isLoopback()},
                     {"plain_http", site.origin.starts_with("http:")},
                     {"connections", connections}});
}

}  // namespace postern
