#include "base/log.h"
#include "http/url.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/federation/supabase_consent.h"
#include "identity/oauth/consent.h"
#include "identity/oauth/redirects.h"
#include "web/connection_settings.h"
#include "web/render.h"

namespace postern {
namespace {

// The functions and agents that can change things by the application's own code.
Strings actingTools(const RoleView& view, bool only_unapproved) {
  Strings names;
  for (const AppFunction* function : view.functions) {
    if (!function->read_only && !(only_unapproved && function->approval))
      names.push_back(function->name);
  }
  for (const Agent* agent : view.agents) {
    if (!agent->handler.empty()) names.push_back(agent->tool);
  }
  return names;
}

// What this connection could change: nothing, unless the client asked and the person's role can.
Strings changeableThrough(const ConsentRequest& request, const PageRequest& visit) {
  if (!request.asks_to_write) return {};
  const RoleView& view = visit.publication->viewFor(visit.session->caller);
  Strings names = view.writable;
  if (const Strings tools = actingTools(view, false); !tools.empty())
    names.push_back("what it reaches with " + join(tools, ", "));
  return names;
}

// Those of them that need no approval, such as "create guests".
Strings directWrites(const ConsentRequest& request, const PageRequest& visit) {
  const std::string& role = visit.session->caller.user->role;
  if (!request.asks_to_write) return {};
  const RoleView& view = visit.publication->viewFor(visit.session->caller);
  Strings writes;
  for (const std::string& name : actingTools(view, true)) writes.push_back("run " + name);
  for (const std::string& name : view.writable) {
    const Exposure& exposure = visit.publication->surface().exposures.at(name);
    for (const std::string& operation : exposure.policyFor(role).operations) {
      if (exposure.isDirect(operation)) writes.push_back(fmt::format("{} {}", operation, name));
    }
  }
  return writes;
}

Json consentValues(const ConsentRequest& request, const PageRequest& visit) {
  const Json tools = visit.toolValues(request.asks_to_write);
  const bool has_document = request.client_kind == ClientKind::Document;
  return {{"title", "Connect " + request.client_name},
          {"client", request.client_name},
          {"self_declared", request.client_kind == ClientKind::SelfDeclared},
          {"publisher", has_document ? redirectHost(request.client_id) : ""},
          {"redirect_host", redirectHost(request.redirect_uri)},
          {"on_device", isOnDevice(request.redirect_uri)},
          {"tools", tools},
          {"epoch", visit.site.epoch},
          {"at_supabase", visit.site.provider().isSupabase()},
          {"tool_count", counted(std::ssize(tools), "tool")},
          {"changeable", join(changeableThrough(request, visit), ", ")},
          {"direct", join(directWrites(request, visit), ", ")},
          {"admitted", request.admits(visit.session->caller)}};
}

Result<Decision> decisionOf(const ConsentRequest& request, const PageRequest& visit) {
  const std::string decision = fieldValue(visit.form, "decision");
  if (decision == "deny") return Decision::Deny;
  if (decision != "approve") return fail(Code::BadRequest, "Choose Approve or Deny.");
  return hasField(visit.form, "allow_write") && !changeableThrough(request, visit).empty()
             ? Decision::AllowWriting
             : Decision::AllowReading;
}

Status checkSwitchesAtConsent(const ConsentRequest& request, const PageRequest& visit) {
  Caller caller = visit.session->caller;
  caller.client = request.client_id;
  caller.host = hostOfConnection(request.client_id, request.redirect_uri);
  Status on = visit.services.admission.checkAssistant(caller);
  if (!on) RETURN_IF_ERROR(visit.recordRefusal("denial", &caller, Code::Disabled));
  return on;
}

}  // namespace

Result<Response> authorizePage(const PageRequest& visit) {
  ASSIGN_OR_RETURN(const AuthorizationStart start,
                   startAuthorization(visit.services.auth, visit.request.query, visit.site));
  return seeOther(start.handle.empty() ? start.error_redirect
                                       : "/oauth/consent?request=" + start.handle);
}

Result<Response> consentPage(const PageRequest& visit) {
  AuthContext& auth = visit.services.auth;
  const std::string handle = fieldValue(visit.query, "request");
  auto request = openConsent(auth, handle, visit.site);
  if (!request) {
    request.error().message += " Start connecting again from your assistant.";
    return fail(request.error());
  }
  if (!visit.session) {
    return visit.page(200, "sign_in", {{"title", "Sign in"}, {"client", request->client_name}});
  }
  RETURN_IF_ERROR(checkSwitchesAtConsent(*request, visit));
  RETURN_IF_ERROR(checkHostsAtConsent(auth, visit.session->caller,
                                      {request->client_id, request->redirect_uri}, visit.site));
  if (!visit.isPost()) return visit.page(200, "consent", consentValues(*request, visit));
  ASSIGN_OR_RETURN(const Decision decision, decisionOf(*request, visit));
  ASSIGN_OR_RETURN(std::string callback,
                   decideConsent(auth, handle, *visit.session, decision, visit.site));
  if (decision != Decision::Deny && visit.site.writable) {
    if (const Status noted = noteConsent(visit, visit.session->caller, request->client_id, {});
        !noted)
      logFault("telling the database of a consent", noted.error());
  }
  return seeOther(std::move(callback));
}

Result<Response> supabaseConsentPage(const PageRequest& visit) {
  AuthContext& auth = visit.services.auth;
  const std::string id = fieldValue(visit.query, "request");
  if (!isAuthorizationId(id)) {
    return fail(Code::BadRequest,
                "This link is not a request to connect. Start connecting from your assistant.");
  }
  if (!visit.session) return visit.page(200, "sign_in", {{"title", "Sign in"}, {"asking", true}});
  ASSIGN_OR_RETURN(SupabaseAuthorization asked,
                   openSupabaseConsent(auth, id, *visit.session, visit.site));
  if (!asked.request) return seeOther(std::move(asked.redirect));
  RETURN_IF_ERROR(checkSwitchesAtConsent(*asked.request, visit));
  // If the tools have changed since the page was shown, it is shown again.
  if (!visit.isPost() || parseInteger(fieldValue(visit.form, "epoch")) != visit.site.epoch) {
    return visit.page(200, "consent", consentValues(*asked.request, visit));
  }
  ASSIGN_OR_RETURN(const Decision decision, decisionOf(*asked.request, visit));
  if (decision != Decision::Deny)
    RETURN_IF_ERROR(noteConsent(visit, visit.session->caller, asked.request->client_id,
                                decision == Decision::AllowWriting));
  ASSIGN_OR_RETURN(std::string callback, decideSupabaseConsent(auth, *asked.request, *visit.session,
                                                               decision, visit.site));
  return seeOther(std::move(callback));
}

}  // namespace postern
