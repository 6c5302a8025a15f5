// Every page takes these two forms, and then shows itself again.
#include "http/url.h"
#include "web/page_visit.h"
#include "web/render.h"

namespace postern {

Result<Response> signIn(const PageVisit& visit) {
  ASSIGN_OR_RETURN(
      const SignIn outcome,
      signInWithKey(visit.services.auth, fieldValue(visit.form, "access_key"), visit.request.peer));
  if (!outcome.cookie.empty()) {
    return seeOther(visit.address()).add("Set-Cookie", visit.cookieHeader(outcome.cookie));
  }
  const int64_t wait = outcome.retry_after.count();
  const std::string problem =
      wait == 0 ? "That key is not valid here. Check it, or ask for a new one."
                : fmt::format("Too many wrong keys. Try again in {}.", counted(wait, "second"));
  Response response =
      visit.page(wait == 0 ? 401 : 429, "sign_in", {{"title", "Sign in"}, {"problem", problem}});
  if (wait > 0) response.add("Retry-After", std::to_string(wait));
  return response;
}

Result<Response> signOut(const PageVisit& visit) {
  RETURN_IF_ERROR(visit.services.auth.store.write(
      [&](Transaction& writing) { return endSession(writing, visit.session->cookie); }));
  return seeOther(visit.address()).add("Set-Cookie", visit.cookieHeader(""));
}

}  // namespace postern
