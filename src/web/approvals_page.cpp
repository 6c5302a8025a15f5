// The /approvals page, which shows waiting proposals and the history of changes.
#include "approvals/desk.h"
#include "http/url.h"
#include "web/page_request.h"
#include "web/proposal_view.h"

namespace postern {
namespace {

// A form names one proposal by its button, or several by their checkboxes.
Result<Json> decideFromForm(const PageRequest& visit, Desk& desk) {
  Strings ids;
  std::optional<DeskDecision> decision = decisionNamed(fieldValue(visit.form, "selected"));
  for (const auto& [name, value] : visit.form) {
    if (name == "id" && !contains(ids, value)) ids.push_back(value);
  }
  const std::map<DeskDecision, std::string> done{{DeskDecision::Approve, "Approved"},
                                                 {DeskDecision::Reject, "Rejected"},
                                                 {DeskDecision::Undo, "Undone"}};
  for (const auto& [button, word] : done) {
    if (!hasField(visit.form, decisionName(button))) continue;
    decision = button;
    ids = {fieldValue(visit.form, decisionName(button))};
  }
  if (!decision || std::ssize(ids) > Desk::kPageSize)
    return fail(Code::BadRequest, "Choose Approve, Reject or Undo.");
  Json outcomes = Json::array();
  if (ids.empty())
    outcomes.push_back({{"bad", true}, {"text", "Tick the proposals that you mean first."}});
  for (const std::string& id : ids) {
    const auto decided = desk.decide(*decision, id, fieldValue(visit.form, "hash." + id));
    outcomes.push_back(
        {{"bad", !decided},
         {"text", decided ? fmt::format("{}: {}.", done.at(*decision), proposalTitle(*decided))
                          : refusalText(decided.error())}});
  }
  return outcomes;
}

Json cardsOf(const Json& listing, const Catalog& view) {
  Json cards = Json::array();
  for (const Json& proposal : listing["proposals"]) cards.push_back(proposalCard(proposal, view));
  return cards;
}

}  // namespace

Result<Response> approvalsPage(const PageRequest& visit) {
  if (!visit.session) return visit.page(200, "sign_in", {{"title", "Sign in"}});
  const Caller& person = visit.session->caller;
  const Status admitted = visit.services.admission.countDeskRequest(person);
  if (!admitted && admitted.error().code == Code::RateLimited)
    return visit.message(429, "Too many requests", admitted.error().message)
        .add("Retry-After", "60");
  RETURN_IF_ERROR(admitted);
  Desk desk(visit.services.changes, visit.services.admission, *visit.publication, person);
  const std::string id = fieldValue(visit.query, "id");
  const bool is_history = hasField(visit.query, "history");
  const int64_t page =
      std::clamp<int64_t>(parseInteger(fieldValue(visit.query, "page")).value_or(0), 0, INT32_MAX);
  Json values{
      {"title", "Approvals"}, {"history", is_history}, {"waiting", !is_history && id.empty()}};
  if (visit.isPost()) {
    ASSIGN_OR_RETURN(values["outcomes"], decideFromForm(visit, desk));
  }
  using Stage = RecordQuery::Stage;
  const Stage stage = !id.empty() ? Stage::Any : is_history ? Stage::Past : Stage::Waiting;
  Result<Json> found = desk.list(stage, id, page);
  if (!found && found.error().code == Code::NotFound)
    return visit.message(404, "Nothing is here", found.error().message);
  ASSIGN_OR_RETURN(const Json listing, std::move(found));
  values["cards"] = cardsOf(listing, visit.publication->viewFor(person).catalog);
  values["several"] = values["waiting"] == true && values["cards"].size() > 1;
  if (listing["more"] == true)
    values["older"] = fmt::format("/approvals?{}page={}", is_history ? "history&" : "", page + 1);
  return visit.page(200, "approvals", values);
}

}  // namespace postern
