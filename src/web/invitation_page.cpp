// The page of an invitation. It shows a button that accepts it, and then the new key above the
// set-up steps.
#include "http/url.h"
#include "identity/accounts/one_time_links.h"
#include "operations/accounts/accounts.h"
#include "web/page_request.h"

namespace postern {
namespace {

Result<Response> showSetUp(const PageRequest& page, const User& user, const std::string& key) {
  AuthContext& auth = page.services.auth;
  const Request request{.method = "GET", .path = "/connect"};
  PageRequest onward{page.services, request, page.site, page.publication};
  const bool has_key = page.site.provider().takesAccessKeys();
  onward.layout["newcomer"] = {{"name", user.name}, {"key", has_key ? key : ""}};
  if (!has_key) return connectPage(onward);
  ASSIGN_OR_RETURN(const SignIn entry, signInWithKey(auth, key, page.request.peer));
  ASSIGN_OR_RETURN(onward.session, auth.store.read([&](Transaction& reading) {
    return findSession(reading, entry.cookie, auth.clock.now());
  }));
  ASSIGN_OR_RETURN(Response response, connectPage(onward));
  response.add("Set-Cookie", page.cookieHeader(entry.cookie));
  return response;
}

}  // namespace

Result<Response> invitationPage(PageRequest& page) {
  if (page.isPost()) RETURN_IF_ERROR(page.readForm());
  AuthContext& auth = page.services.auth;
  const std::string link = fieldValue(page.query, "link");
  ASSIGN_OR_RETURN(const auto person, auth.store.read([&](Transaction& reading) {
    return findInvitation(reading, page.site.settings, link, auth.clock.now());
  }));
  if (person && !page.isPost())
    return page.render(200, "invitation",
                       {{"title", "Invitation"}, {"invited", person->user.name}});
  std::optional<IssuedSecret> key;
  if (person) {
    ASSIGN_OR_RETURN(key, acceptInvitation(auth.store, link, auth.clock.now()));
  }
  if (!key) {
    RETURN_IF_ERROR(page.recordRefusal("invite-accept", nullptr, Code::AuthInvalid));
    return page.message(410, "This invitation does not work",
                        "It was used or has expired. Ask whoever invited you for another.");
  }
  return showSetUp(page, key->user, key->secret);
}

}  // namespace postern
