#include "base/log.h"
#include "http/url.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/consent.h"
#include "identity/oauth/redirects.h"
#include "web/connect_page.h"
#include "web/render.h"

namespace postern {
namespace {

// Returns the functions and agents that can change things through the application's own code.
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

// Returns what this connection could change. That is nothing unless the client asked to write and
// the person's role can.
Strings changeableThrough(const ConsentRequest& request, const PageRequest& page) {
  if (!request.asks_to_write) return {};
  const RoleView& view = page.publication->viewFor(page.session->caller);
  Strings names = view.writable;
  if (const Strings tools = actingTools(view, false); !tools.empty())
    names.push_back("what it reaches with " + join(tools, ", "));
  return names;
}

// Returns the changes that it could make without approval, such as "create guests".
Strings directWrites(const ConsentRequest& request, const PageRequest& page) {
  const std::string& role = page.session->caller.user->role;
  if (!request.asks_to_write) return {};
  const RoleView& view = page.publication->viewFor(page.session->caller);
  Strings writes;
  for (const std::string& name : actingTools(view, true)) writes.push_back("run " + name);
  for (const std::string& name : view.writable) {
    const Exposure& exposure = page.publication->surface().exposures.at(name);
    for (const std::string& operation : exposure.policyFor(role).operations) {
      if (exposure.isDirect(operation)) writes.push_back(fmt::format("{} {}", operation, name));
    }
  }
  return writes;
}

Json consentValues(const ConsentRequest& request, const PageRequest& page) {
  const Json tools = page.toolValues(request.asks_to_write);
  const bool has_document = request.client_kind == ClientKind::Document;
  return {{"title", "Connect " + request.client_name},
          {"client", request.client_name},
          {"self_declared", request.client_kind == ClientKind::SelfDeclared},
          {"publisher", has_document ? redirectHost(request.client_id) : ""},
          {"redirect_host", redirectHost(request.redirect_uri)},
          {"on_device", isOnDevice(request.redirect_uri)},
          {"tools", tools},
          {"epoch", page.site.epoch},
          {"at_supabase", page.site.provider().isSupabase()},
          {"tool_count", counted(std::ssize(tools), "tool")},
          {"changeable", join(changeableThrough(request, page), ", ")},
          {"direct", join(directWrites(request, page), ", ")},
          {"admitted", request.admits(page.session->caller)}};
}

Result<Decision> decisionOf(const ConsentRequest& request, const PageRequest& page) {
  const std::string decision = fieldValue(page.form, "decision");
  if (decision == "deny") return Decision::Deny;
  if (decision != "approve") return fail(Code::BadRequest, "Choose Approve or Deny.");
  return hasField(page.form, "allow_write") && !changeableThrough(request, page).empty()
             ? Decision::AllowWriting
             : Decision::AllowReading;
}

Status checkSwitchesAtConsent(const ConsentRequest& request, const PageRequest& page) {
  Caller caller = page.session->caller;
  caller.client = request.client_id;
  caller.host = hostOfConnection(request.client_id, request.redirect_uri);
  Status on = page.services.admission.checkAssistant(caller);
  if (!on) RETURN_IF_ERROR(page.recordRefusal("denial", &caller, Code::Disabled));
  return on;
}

}  // namespace

Result<Response> authorizePage(const PageRequest& page) {
  ASSIGN_OR_RETURN(const AuthorizationStart start,
                   startAuthorization(page.services.auth, page.request.query, page.site));
  return seeOther(start.handle.empty() ? start.error_redirect
                                       : "/oauth/consent?request=" + start.handle);
}

Result<Response> consentPage(const PageRequest& page) {
  AuthContext& auth = page.services.auth;
  const std::string handle = fieldValue(page.query, "request");
  auto request = openConsent(auth, handle, page.site);
  if (!request) {
    request.error().message += " Start connecting again from your assistant.";
    return fail(request.error());
  }
  if (!page.session) {
    return page.render(200, "sign_in", {{"title", "Sign in"}, {"client", request->client_name}});
  }
  RETURN_IF_ERROR(checkSwitchesAtConsent(*request, page));
  RETURN_IF_ERROR(checkHostsAtConsent(auth, page.session->caller,
                                      {request->client_id, request->redirect_uri}, page.site));
  if (!page.isPost()) return page.render(200, "consent", consentValues(*request, page));
  ASSIGN_OR_RETURN(const Decision decision, decisionOf(*request, page));
  ASSIGN_OR_RETURN(std::string callback,
                   decideConsent(auth, handle, *page.session, decision, page.site));
  if (decision != Decision::Deny && page.site.writable) {
    if (const Status noted = noteConsent(page, page.session->caller, request->client_id, {});
        !noted)
      logFault("telling the database of a consent", noted.error());
  }
  return seeOther(std::move(callback));
}

Result<Response> supabaseConsentPage(const PageRequest& page) {
  AuthContext& auth = page.services.auth;
  const std::string id = fieldValue(page.query, "request");
  if (!isAuthorizationId(id)) {
    return fail(Code::BadRequest,
                "This link is not a request to connect. Start connecting from your assistant.");
  }
  if (!page.session) return page.render(200, "sign_in", {{"title", "Sign in"}, {"asking", true}});
  ASSIGN_OR_RETURN(SupabaseAuthorization asked,
                   openSupabaseConsent(auth, id, *page.session, page.site));
  if (!asked.request) return seeOther(std::move(asked.redirect));
  RETURN_IF_ERROR(checkSwitchesAtConsent(*asked.request, page));
  // If the tools have changed since the page was shown, it is shown again.
  if (!page.isPost() || parseInteger(fieldValue(page.form, "epoch")) != page.site.epoch) {
    return page.render(200, "consent", consentValues(*asked.request, page));
  }
  ASSIGN_OR_RETURN(const Decision decision, decisionOf(*asked.request, page));
  if (decision != Decision::Deny)
    RETURN_IF_ERROR(noteConsent(page, page.session->caller, asked.request->client_id,
                                decision == Decision::AllowWriting));
  ASSIGN_OR_RETURN(std::string callback,
                   decideSupabaseConsent(auth, *asked.request, *page.session, decision, page.site));
  return seeOther(std::move(callback));
}

}  // namespace postern
