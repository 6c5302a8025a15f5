// Where an invitation leads: a button that uses it up, and then the key above the set-up steps.
#include "http/url.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/one_time_links.h"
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
  const auto find = [&](Transaction& reading) {
    return findInvitation(reading, visit.site.settings, fieldValue(visit.query, "link"),
                          auth.clock.now());
  };
  ASSIGN_OR_RETURN(auto person, auth.store.read(find));
  std::string key;
  if (person && visit.isPost()) {
    RETURN_IF_ERROR(auth.store.write([&](Transaction& writing) -> Status {
      ASSIGN_OR_RETURN(person, find(writing));
      if (!person) return {};
      const User& user = person->user;
      ASSIGN_OR_RETURN(key, rotateUserKey(writing, user));  // This ends the invitation.
      const AdminAct act{.now = auth.clock.now(), .auth = "page"};
      return act.audit(writing, {.event = "invite-accept", .tenant = user.tenant, .user = user.id});
    }));
  }
  if (!person) {
    RETURN_IF_ERROR(visit.recordRefusal("invite-accept", nullptr, Code::AuthInvalid));
    return visit.message(410, "This invitation does not work",
                         "It was used or has expired. Ask whoever invited you for another.");
  }
  if (visit.isPost()) return showSetUp(visit, person->user, key);
  return visit.page(200, "invitation", {{"title", "Invitation"}, {"invited", person->user.name}});
}

}  // namespace postern
