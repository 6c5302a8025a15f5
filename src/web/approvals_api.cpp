#include <map>

#include "approvals/desk.h"
#include "base/log.h"
#include "http/url.h"
#include "identity/federation/outside_people.h"
#include "identity/federation/provider_tokens.h"
#include "web/pages.h"

namespace postern {
namespace {

constexpr std::string_view kDeskApi = "/approvals/api/";

Result<Caller> supabasePerson(AuthContext& auth, std::string_view bearer, const Site& site) {
  ASSIGN_OR_RETURN(const OutsideToken token, readFirstPartyToken(auth, bearer, site));
  ASSIGN_OR_RETURN(const OutsidePerson person, outsidePersonOf(token.claims, site.provider()));
  ASSIGN_OR_RETURN(Caller caller, auth.store.read([&](Transaction& reading) {
    return outsideCaller(reading, person);
  }));
  caller.auth = "first-party";
  return caller;
}

// A missing client id does not prove that a token is the person's own, so each kind of token is
// verified in its own way.
Result<Caller> firstPartyCaller(Authority& authority, const Request& request, const Site& site) {
  constexpr std::string_view kScheme = "bearer ";
  const std::string_view header = request.header("Authorization");
  if (!equalsIgnoringCase(header.substr(0, kScheme.size()), kScheme))
    return fail(Code::AuthMissing, "Send the person's own token as a bearer token.");
  const std::string_view bearer = trim(header.substr(kScheme.size()));
  if (site.provider().isSupabase()) {
    auto person = supabasePerson(authority.context(), bearer, site);
    if (person || person.error().code != Code::AuthInvalid) return person;
  }
  ASSIGN_OR_RETURN(Caller caller, authority.verify(bearer, site));
  if (!caller.user || !contains(site.settings.approvals.first_party_clients, caller.client))
    return fail(
        Code::NotAllowed,
        "Only the person decides, through the application itself. An assistant's token never can.");
  if (request.method == "POST" && !site.hasWriteScope(caller.scope))
    return fail(Code::NotAllowed, "Deciding needs the scope {}.", site.writeScope());
  caller.auth = "first-party";
  return caller;
}

Result<Json> askDesk(Desk& desk, const Request& request) {
  const Strings path = split(std::string_view(request.path).substr(kDeskApi.size()), '/');
  const bool is_ours = !path.empty() && path[0] == "proposals";
  if (is_ours && request.method == "GET" && path.size() == 2) {
    ASSIGN_OR_RETURN(const Json listing, desk.list(RecordQuery::Stage::Any, path[1], 0));
    return listing["proposals"][0];
  }
  if (is_ours && request.method == "GET" && path.size() == 1) {
    const Fields query = parseForm(request.query).value_or(Fields());
    return desk.list(
        hasField(query, "history") ? RecordQuery::Stage::Past : RecordQuery::Stage::Waiting, "",
        parseInteger(fieldValue(query, "page")).value_or(0));
  }
  const auto decision = path.size() == 3 ? decisionNamed(path[2]) : std::nullopt;
  if (!is_ours || request.method != "POST" || !decision)
    return fail(Code::NotFound,
                "GET proposals or proposals/ID, or POST proposals/ID/approve, reject or undo.");
  const std::string hash = textMember(parseJson(request.body).value_or(Json()), "hash");
  if (decision == DeskDecision::Approve && hash.empty())
    return fail(Code::BadRequest, R"(Send {{"hash": "..."}}, from the proposal as it was shown.)");
  return desk.decide(*decision, path[1], hash);
}

int statusFor(Code code) {
  static const std::map<Code, int> statuses{
      {Code::BadRequest, 400},  {Code::AuthMissing, 401},   {Code::AuthInvalid, 401},
      {Code::NotAllowed, 403},  {Code::Disabled, 403},      {Code::NotFound, 404},
      {Code::RateLimited, 429}, {Code::Unavailable, 503},   {Code::Timeout, 503},
      {Code::NotRecorded, 503}, {Code::OutcomeUnknown, 503}};
  return statuses.contains(code) ? statuses.at(code) : 409;
}

Result<Json> answerDeskRequest(const PageServices& services, Authority& authority,
                               const Request& request, const Site& site,
                               const Publication& publication) {
  const auto person = firstPartyCaller(authority, request, site);
  if (!person) {
    AuditRecord record{
        .event = "desk", .auth = std::string(codeName(Code::AuthInvalid)), .surface = site.surface};
    record.setRefusal(person.error());
    RETURN_IF_ERROR(blockOn(services.trail.writeRefusal(record, "desk " + record.code)));
    return fail(person.error());
  }
  RETURN_IF_ERROR(services.admission.countDeskRequest(*person));
  Desk desk(services.changes, services.admission, publication, *person);
  return askDesk(desk, request);
}

}  // namespace

std::optional<Response> serveApprovalsApi(const PageServices& services, Authority& authority,
                                          const Request& request, const Site& site,
                                          const Publication& publication) {
  if (!request.path.starts_with(kDeskApi)) return {};
  if (request.method == "OPTIONS") return preflightResponse(request, "GET, POST");
  const Result<Json> answer = answerDeskRequest(services, authority, request, site, publication);
  Response response = answer ? jsonResponse(200, *answer)
                             : errorResponse(statusFor(answer.error().code), answer.error().label(),
                                             answer.error().message);
  if (response.status == 401) response.add("WWW-Authenticate", "Bearer");
  if (response.status == 429 || response.status == 503)
    response.add("Retry-After", response.status == 429 ? "60" : "5");
  if (response.status == 503) logFault("serving the desk", answer.error());
  response.is_cross_origin = true;
  return response;
}

}  // namespace postern
