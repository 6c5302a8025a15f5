// Who gets into /admin, and which view or action answers. Only cookies count here, so no bearer
// token opens any of it.
#include "web/sign_in.h"

#include "base/crypto.h"
#include "http/url.h"
#include "identity/accounts/one_time_links.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr std::string_view kPassCookie = "-admin";
constexpr size_t kLongestAdminValue = 4096;

using AdminHandler = Result<Json> (*)(const AdminRequest&);

struct AdminSection {
  std::string_view path;
  std::string_view name;
  std::string_view title;
  AdminHandler view;
  std::string_view under;  ///< For one that is not in the menu, the one that leads to it.
};

constexpr std::array<AdminSection, 10> kAdminSections{{
    {"/admin", "overview", "Overview", overviewView},
    {"/admin/tenants", "tenants", "Tenants", tenantsView},
    {"/admin/people", "people", "People and keys", peopleView},
    {"/admin/person", "person", "Person", personView, "people"},
    {"/admin/sight", "sight", "What an assistant sees", accessPreviewView, "people"},
    {"/admin/connections", "connections", "Connections", connectionsView},
    {"/admin/alerts", "alerts", "Alerts", alertsView},
    {"/admin/audit", "audit", "Audit", auditView},
    {"/admin/surface", "surface", "Surface", surfaceView},
    {"/admin/incidents", "incidents", "Incidents", incidentsView},
}};

AdminHandler adminActionNamed(const std::string& name) {
  static const std::map<std::string, AdminHandler> actions{
      {"invite", inviteAction},         {"invite-again", inviteAgainAction},
      {"role", changeRoleAction},       {"suspend", suspendAction},
      {"reinstate", reinstateAction},   {"new-key", newKeyAction},
      {"remove", removePersonAction},   {"set-admin", setAdminAction},
      {"key-add", addApiKeyAction},     {"key-remove", removeApiKeyAction},
      {"count", countRowsAction},       {"tenant-add", addTenantAction},
      {"hosts", setHostsAction},        {"resume", resumeAction},
      {"accept", acceptAction},         {"disable", turnOffAction},
      {"enable", turnOnAction},         {"revoke", revokeAction},
      {"rotate-keys", rotateKeysAction}};
  return actions.contains(name) ? actions.at(name) : nullptr;
}

std::string adminToken(const AdminRequest& visit) {
  return base64Url(hmacSha256(visit.cookie, "admin form"));
}

// The status for a refusal that is the admin's to put right; 0 for a fault of the server's own.
int adminStatusFor(Code code) {
  if (code == Code::NotAllowed) return 403;
  if (code == Code::NotFound) return 404;
  if (code == Code::Conflict) return 409;
  return contains(std::array{Code::BadRequest, Code::InvalidArgument, Code::OverLimit}, code) ? 400
                                                                                              : 0;
}

Status checkPlainText(const Fields& fields) {
  for (const auto& [name, value] : fields) {
    if (value.size() > kLongestAdminValue || !isUtf8(value) || contains(value, '\0'))
      return fail(Code::BadRequest, "{} must be text of at most {} bytes.", inQuotes(name),
                  kLongestAdminValue);
  }
  return {};
}

Status checkOwnTenant(const AdminRequest& visit) {
  for (const std::string& tenant : {visit.asked("tenant"), visit.sent("tenant")}) {
    if (!tenant.empty() && !visit.reach.covers(tenant))
      return fail(Code::NotAllowed, "You are an admin of tenant {} alone.", visit.reach.tenant);
  }
  return {};
}

// Records a refusal that is the admin's own doing, and gives its status. Passes any other on.
Result<int> noteAdminRefusal(const AdminRequest& visit, const Error& error) {
  const int status = adminStatusFor(error.code);
  if (status == 0) return fail(error);
  const std::string action = visit.sent("action");
  AuditRecord record{.event = "admin",
                     .method = adminActionNamed(action) != nullptr ? action : "",
                     .tenant = visit.reach.tenant,
                     .auth = "page",
                     .by = visit.by};
  record.setRefusal(error);
  const std::string origin = fmt::format("admin {} {}", record.by, record.tenant);
  RETURN_IF_ERROR(blockOn(visit.page.services.trail.writeRefusal(record, origin)));
  return status;
}

Response inAdminFrame(const AdminRequest& visit, int status, const AdminSection& section,
                      std::string_view inner, Json values) {
  for (const AdminSection& one : kAdminSections) {
    if (!one.under.empty()) continue;
    values["menu"].push_back({{"href", one.path},
                              {"label", one.title},
                              {"chosen", one.name == section.name || one.name == section.under}});
  }
  values.update({{"title", section.title},
                 {"inner_template", fmt::format("admin_{}", inner)},
                 {"admin_token", adminToken(visit)},
                 {"whole", visit.reach.isWhole()},
                 {"own_tenant", visit.reach.tenant},
                 {"by_link", visit.person == nullptr},
                 {"outcome", visit.outcome}});
  return visit.page.page(status, "admin", std::move(values));
}

Result<Response> refuseInFrame(AdminRequest& visit, const AdminSection& section,
                               const Error& error) {
  ASSIGN_OR_RETURN(const int status, noteAdminRefusal(visit, error));
  return inAdminFrame(visit, status, section, "refusal", {{"refusal", error.message}});
}

Result<Json> runAdminAction(const AdminRequest& visit) {
  if (!constantTimeEquals(visit.sent("admin_token"), adminToken(visit)))
    return fail(Code::NotAllowed, "This form is out of date. Reload the page and retry.");
  const AdminHandler action = adminActionNamed(visit.sent("action"));
  if (action == nullptr) return fail(Code::BadRequest, "The form asks for nothing that is known.");
  return action(visit);
}

Result<Response> answerAdmin(AdminRequest& visit) {
  const PageRequest& page = visit.page;
  std::string_view path = page.request.path;
  if (path.ends_with('/')) path.remove_suffix(1);
  const bool is_download = path == "/admin/audit.csv";
  const auto* section =
      std::ranges::find(kAdminSections, is_download ? "/admin/audit" : path, &AdminSection::path);
  if (section == kAdminSections.end())
    return refuseInFrame(visit, kAdminSections[0], {Code::NotFound, "There is no such page."});
  for (const Status& sound :
       {checkPlainText(page.query), checkPlainText(page.form), checkOwnTenant(visit)}) {
    if (!sound) return refuseInFrame(visit, *section, sound.error());
  }
  if (is_download) {
    Result<Response> file = auditDownload(visit);
    return file ? std::move(file) : refuseInFrame(visit, *section, file.error());
  }
  int status = 200;
  if (page.isPost()) {
    Result<Json> outcome = runAdminAction(visit);
    if (!outcome) {
      ASSIGN_OR_RETURN(status, noteAdminRefusal(visit, outcome.error()));
      outcome = Json{{"text", outcome.error().message}, {"bad", true}};
    }
    visit.outcome = std::move(*outcome);
  }
  Result<Json> values = section->view(visit);
  if (values) return inAdminFrame(visit, status, *section, section->name, std::move(*values));
  // What was done is said, with any secret, even if the rest of the page cannot be drawn.
  if (page.isPost()) return inAdminFrame(visit, status, *section, "refusal", Json::object());
  return refuseInFrame(visit, *section, values.error());
}

Result<Response> enterByLink(const PageRequest& visit) {
  AuthContext& auth = visit.services.auth;
  const std::string link = fieldValue(visit.query, "link");
  const auto find = [&](Transaction& reading) {
    return findAdminPass(reading, link, false, auth.clock.now());
  };
  ASSIGN_OR_RETURN(auto pass, auth.store.read(find));
  std::string cookie;
  if (pass && visit.isPost()) {
    RETURN_IF_ERROR(auth.store.write([&](Transaction& writing) -> Status {
      ASSIGN_OR_RETURN(pass, find(writing));
      if (!pass) return {};
      const AdminAct act{.by = pass->by, .now = auth.clock.now(), .auth = "page"};
      ASSIGN_OR_RETURN(cookie, redeemAdminLink(writing, link, act.now));
      return act.audit(writing, {.event = "admin-enter", .tenant = pass->reach.tenant});
    }));
  }
  if (!pass) {
    RETURN_IF_ERROR(visit.recordRefusal("admin-enter", nullptr, Code::AuthInvalid));
    return visit.message(410, "This link does not work",
                         "It was used or has expired. \"postern admin link\" prints another.");
  }
  if (!visit.isPost())
    return visit.page(200, "admin_enter", {{"title", "Admin"}, {"own_tenant", pass->reach.tenant}});
  return seeOther("/admin").add("Set-Cookie",
                                visit.cookieHeader(kPassCookie, cookie, kSessionLifetime));
}

Result<Response> leaveAdmin(const AdminRequest& visit) {
  RETURN_IF_ERROR(visit.store().write(
      [&](Transaction& writing) { return endAdminPass(writing, visit.cookie); }));
  return seeOther("/").add("Set-Cookie", visit.page.cookieHeader(kPassCookie, "", {}));
}

Result<Response> refuseAdminRequest(const PageRequest& visit) {
  if (visit.session) {
    RETURN_IF_ERROR(visit.recordRefusal("admin", &visit.session->caller, Code::NotAllowed));
    return visit.message(403, "This is for admins", "Your account is not an admin's.");
  }
  const bool has_token = !visit.request.header("Authorization").empty();
  if (has_token || visit.isPost()) {
    RETURN_IF_ERROR(
        visit.recordRefusal("admin", nullptr, has_token ? Code::AuthInvalid : Code::AuthMissing));
  }
  return visit.signInAgain(401, "", {{"for_admin", true}});
}

}  // namespace

Result<Response> serveAdmin(PageRequest& visit) {
  visit.layout["on_admin"] = true;
  if (visit.isPost()) {
    RETURN_IF_ERROR(visit.readForm());
  } else if (visit.request.method != "GET") {
    return visit.message(405, "That did not work", "This address is for opening in a browser.")
        .add("Allow", "GET, POST");
  }
  if (visit.request.path == "/admin/enter") return enterByLink(visit);
  if (isSignInForm(visit.form)) return signIn(visit);

  AuthContext& auth = visit.services.auth;
  AdminRequest admin{
      visit, {}, visit.request.cookie(visit.cookieName() + std::string(kPassCookie))};
  ASSIGN_OR_RETURN(const auto pass, auth.store.read([&](Transaction& reading) {
    return findAdminPass(reading, admin.cookie, true, auth.clock.now());
  }));
  std::optional<AdminReach> reach;
  if (pass) {
    reach = pass->reach;
    admin.by = pass->by;
  } else if (visit.session) {
    admin.person = &*visit.session;
    const User& user = admin.person->caller.user.value();
    admin.by = user.tenant + "/" + user.id;
    admin.cookie = admin.person->cookie;
    ASSIGN_OR_RETURN(reach, auth.store.read([&](Transaction& reading) {
      return adminReach(reading, visit.site.settings, admin.person->caller);
    }));
  }
  if (!reach) return refuseAdminRequest(visit);
  admin.reach = *reach;
  visit.layout["is_admin"] = true;
  if (admin.sent("action") == "leave" &&
      constantTimeEquals(admin.sent("admin_token"), adminToken(admin)))
    return leaveAdmin(admin);
  return answerAdmin(admin);
}

}  // namespace postern
