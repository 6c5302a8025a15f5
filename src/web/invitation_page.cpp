// The page of an invitation. It shows a button that accepts it, and then the new key above the
// set-up steps.
#include "http/url.h"
#include "identity/accounts/one_time_links.h"
#include "operations/accounts/people.h"
#include "web/page_request.h"

namespace postern {
namespace {

Result<Response> showSetUp(const PageRequest& visit, const User& user, const std::string& key) {
  AuthContext& auth = visit.services.auth;
  const Request request{.method = "GET", .path = "/connect"};
  PageRequest onward{visit.services, request, visit.site, visit.publication};
  const bool has_key = visit.site.provider().takesAccessKeys();
  onward.layout["newcomer"] = {{"name", user.name}, {"key", has_key ? key : ""}};
  if (!has_key) return connectPage(onward);
  ASSIGN_OR_RETURN(const SignIn entry, signInWithKey(auth, key, visit.request.peer));
  ASSIGN_OR_RETURN(onward.session, auth.store.read([&](Transaction& reading) {
    return findSession(reading, entry.cookie, auth.clock.now());
  }));
  ASSIGN_OR_RETURN(Response page, connectPage(onward));
  page.add("Set-Cookie", visit.cookieHeader(entry.cookie));
  return page;
}

}  // namespace

Result<Response> invitationPage(PageRequest& visit) {
  if (visit.isPost()) RETURN_IF_ERROR(visit.readForm());
  AuthContext& auth = visit.services.auth;
  const std::string link = fieldValue(visit.query, "link");
  ASSIGN_OR_RETURN(const auto person, auth.store.read([&](Transaction& reading) {
    return findInvitation(reading, visit.site.settings, link, auth.clock.now());
  }));
  if (person && !visit.isPost())
    return visit.page(200, "invitation", {{"title", "Invitation"}, {"invited", person->user.name}});
  std::optional<IssuedSecret> key;
  if (person) {
    ASSIGN_OR_RETURN(key, acceptInvitation(auth.store, link, auth.clock.now()));
  }
  if (!key) {
    RETURN_IF_ERROR(visit.recordRefusal("invite-accept", nullptr, Code::AuthInvalid));
    return visit.message(410, "This invitation does not work",
                         "It was used or has expired. Ask whoever invited you for another.");
  }
  return showSetUp(visit, key->user, key->secret);
}

}  // namespace postern
