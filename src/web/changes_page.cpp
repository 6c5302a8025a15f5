#include "http/url.h"
#include "operations/publish/governance.h"
#include "web/page_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kMostRequestsShown = 20;

Json requestCard(const ChangeRequest& request, const Session& session) {
  Json lines = Json::array();
  for (const Difference& change : request.changes) {
    Json& line = lines.emplace_back(differenceAsJson(change));
    line["widens"] = !change.narrows;
  }
  std::stable_partition(lines.begin(), lines.end(),
                        [](const Json& line) { return line["widens"] == true; });
  const bool is_own = request.author_account == session.account;
  return {{"number", request.number},
          {"status", nameOf(request.status)},
          {"pending", request.isPending()},
          {"own", is_own},
          {"approvable", request.isPending() && !is_own},
          {"author", request.author},
          {"reason", request.reason},
          {"time", shownTime(request.made_at)},
          {"decider", request.decider},
          {"restores", request.restores == 0 ? Json() : Json(request.restores)},
          {"count", counted(std::ssize(lines), "change")},
          {"widenings", Impact{request.changes}.widenings()},
          {"lines", lines}};
}

Status decideOnPage(const PageRequest& page, const Caller& person) {
  const std::string decision = fieldValue(page.form, "decision");
  if (decision != "approve" && decision != "reject")
    return fail(Code::BadRequest, "Choose Approve or Reject.");
  AuthContext& auth = page.services.auth;
  // decideChange checks that they are an admin of every tenant.
  const Actor actor = Actor::ofPerson(person, {person.tenant.id}, auth.clock);
  return auth.store.write([&](Transaction& writing) {
    return decideChange(writing, actor, person, fieldValue(page.form, "request"),
                        decision == "approve");
  });
}

}  // namespace

Result<Response> changesPage(const PageRequest& page) {
  if (!page.session) return page.render(200, "sign_in", {{"title", "Sign in"}});
  const Session& session = *page.session;
  if (page.isPost()) {
    RETURN_IF_ERROR(decideOnPage(page, session.caller));
    return seeOther("/changes");
  }
  ASSIGN_OR_RETURN(
      const auto requests,
      page.services.auth.store.read(
          [&](Transaction& reading) -> Result<std::vector<ChangeRequest>> {
            RETURN_IF_ERROR(checkGlobalAdmin(reading, page.site.settings, session.caller));
            return listChangeRequests(reading);
          }));
  Json cards = Json::array();
  for (const ChangeRequest& request : requests) {
    if (request.isPending() || cards.size() < kMostRequestsShown)
      cards.push_back(requestCard(request, session));
  }
  return page.render(200, "changes", {{"title", "Change requests"}, {"cards", cards}});
}

}  // namespace postern
