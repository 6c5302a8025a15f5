// The /approvals page, which shows waiting proposals and the history of changes.
#include "approvals/desk.h"
#include "http/url.h"
#include "web/page_request.h"
#include "web/proposal_view.h"

namespace postern {
namespace {

// A form names one proposal by its button, or several by their checkboxes.
Result<Json> decideFromForm(const PageRequest& page, Desk& desk) {
  Strings ids;
  std::optional<DeskDecision> decision = decisionNamed(fieldValue(page.form, "selected"));
  for (const auto& [name, value] : page.form) {
    if (name == "id" && !contains(ids, value)) ids.push_back(value);
  }
  const std::map<DeskDecision, std::string> done{{DeskDecision::Approve, "Approved"},
                                                 {DeskDecision::Reject, "Rejected"},
                                                 {DeskDecision::Undo, "Undone"}};
  for (const auto& [button, word] : done) {
    if (!hasField(page.form, decisionName(button))) continue;
    decision = button;
    ids = {fieldValue(page.form, decisionName(button))};
  }
  if (!decision || std::ssize(ids) > Desk::kPageSize)
    return fail(Code::BadRequest, "Choose Approve, Reject or Undo.");
  Json outcomes = Json::array();
  if (ids.empty())
    outcomes.push_back({{"bad", true}, {"text", "Tick the proposals that you mean first."}});
  for (const std::string& id : ids) {
    const auto decided = desk.decide(*decision, id, fieldValue(page.form, "hash." + id));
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

Result<Response> approvalsPage(const PageRequest& page) {
  if (!page.session) return page.render(200, "sign_in", {{"title", "Sign in"}});
  const Caller& person = page.session->caller;
  const Status admitted = page.services.admission.countDeskRequest(person);
  if (!admitted && admitted.error().code == Code::RateLimited)
    return page.message(429, "Too many requests", admitted.error().message)
        .add("Retry-After", "60");
  RETURN_IF_ERROR(admitted);
  Desk desk(page.services.changes, page.services.admission, *page.publication, person);
  const std::string id = fieldValue(page.query, "id");
  const bool is_history = hasField(page.query, "history");
  const int64_t number =
      std::clamp<int64_t>(parseInteger(fieldValue(page.query, "page")).value_or(0), 0, INT32_MAX);
  Json values{
      {"title", "Approvals"}, {"history", is_history}, {"waiting", !is_history && id.empty()}};
  if (page.isPost()) {
    ASSIGN_OR_RETURN(values["outcomes"], decideFromForm(page, desk));
  }
  using Stage = RecordQuery::Stage;
  const Stage stage = !id.empty() ? Stage::Any : is_history ? Stage::Past : Stage::Waiting;
  Result<Json> found = desk.list(stage, id, number);
  if (!found && found.error().code == Code::NotFound)
    return page.message(404, "Nothing is here", found.error().message);
  ASSIGN_OR_RETURN(const Json listing, std::move(found));
  values["cards"] = cardsOf(listing, page.publication->viewFor(person).catalog);
  values["several"] = values["waiting"] == true && values["cards"].size() > 1;
  if (listing["more"] == true)
    values["older"] = fmt::format("/approvals?{}page={}", is_history ? "history&" : "", number + 1);
  return page.render(200, "approvals", values);
}

}  // namespace postern
