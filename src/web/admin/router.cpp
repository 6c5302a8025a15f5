// Decides who gets into /admin, and which view or action answers. Only cookies count here, so no
// bearer token opens any admin page.
#include "base/crypto.h"
#include "http/url.h"
#include "identity/accounts/one_time_links.h"
#include "operations/accounts/accounts.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr std::string_view kPassCookie = "-admin";
constexpr size_t kLongestAdminValue = 4096;

struct AdminSection {
  std::string_view path;
  std::string_view name;
  std::string_view title;
  Result<Json> (*view)(const AdminRequest&);
  std::string_view under;  ///< For a section outside the menu, the section that links to it.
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

std::string adminToken(const AdminRequest& admin) {
  return base64Url(hmacSha256(admin.actor.cookie, "admin form"));
}

// Returns the HTTP status of a refusal that the admin can put right, or 0 for a server's fault.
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

Status checkOwnTenant(const AdminRequest& admin) {
  for (const std::string& tenant : {admin.queryValue("tenant"), admin.formValue("tenant")}) {
    if (!tenant.empty()) RETURN_IF_ERROR(admin.actor.requireTenant(tenant));
  }
  return {};
}

// Records a refusal of the admin's request and returns its status. A server's fault is passed on.
Result<int> noteAdminRefusal(const AdminRequest& admin, const Error& error) {
  const int status = adminStatusFor(error.code);
  if (status == 0) return fail(error);
  const std::string action = admin.formValue("action");
  AuditRecord record{.event = "admin",
                     .method = adminActionNamed(action) != nullptr ? action : "",
                     .tenant = admin.actor.reach.tenant,
                     .auth = "page",
                     .by = admin.actor.by};
  record.setRefusal(error);
  const std::string origin = fmt::format("admin {} {}", record.by, record.tenant);
  RETURN_IF_ERROR(blockOn(admin.page.services.trail.writeRefusal(record, origin)));
  return status;
}

Response inAdminFrame(const AdminRequest& admin, int status, const AdminSection& section,
                      std::string_view inner, Json values) {
  for (const AdminSection& one : kAdminSections) {
    if (!one.under.empty()) continue;
    values["menu"].push_back({{"href", one.path},
                              {"label", one.title},
                              {"chosen", one.name == section.name || one.name == section.under}});
  }
  values.update({{"title", section.title},
                 {"inner_template", fmt::format("admin_{}", inner)},
                 {"admin_token", adminToken(admin)},
                 {"whole", admin.actor.reach.isWhole()},
                 {"own_tenant", admin.actor.reach.tenant},
                 {"by_link", admin.actor.kind == Actor::Kind::Link},
                 {"outcome", admin.outcome}});
  return admin.page.render(status, "admin", std::move(values));
}

Result<Response> refuseInFrame(AdminRequest& admin, const AdminSection& section,
                               const Error& error) {
  ASSIGN_OR_RETURN(const int status, noteAdminRefusal(admin, error));
  return inAdminFrame(admin, status, section, "refusal", {{"refusal", error.message}});
}

Result<Json> runAdminAction(const AdminRequest& admin) {
  if (!constantTimeEquals(admin.formValue("admin_token"), adminToken(admin)))
    return fail(Code::NotAllowed, "This form is out of date. Reload the page and retry.");
  const AdminAction action = adminActionNamed(admin.formValue("action"));
  if (action == nullptr) return fail(Code::BadRequest, "The form asks for nothing that is known.");
  return action(admin);
}

Result<Response> answerAdmin(AdminRequest& admin, const std::string& notices) {
  const PageRequest& page = admin.page;
  std::string_view path = page.request.path;
  if (path.ends_with('/')) path.remove_suffix(1);
  const bool is_download = path == "/admin/audit.csv";
  const auto* section =
      std::ranges::find(kAdminSections, is_download ? "/admin/audit" : path, &AdminSection::path);
  if (section == kAdminSections.end())
    return refuseInFrame(admin, kAdminSections[0], {Code::NotFound, "There is no such page."});
  for (const Status& valid :
       {checkPlainText(page.query), checkPlainText(page.form), checkOwnTenant(admin)}) {
    if (!valid) return refuseInFrame(admin, *section, valid.error());
  }
  if (is_download) {
    Result<Response> file = auditDownload(admin);
    return file ? std::move(file) : refuseInFrame(admin, *section, file.error());
  }
  int status = 200;
  if (page.isPost()) {
    Result<Json> outcome = runAdminAction(admin);
    if (!outcome) {
      ASSIGN_OR_RETURN(status, noteAdminRefusal(admin, outcome.error()));
      outcome = Json{{"text", outcome.error().message}, {"bad", true}};
    }
    admin.outcome = std::move(*outcome);
    admin.outcome["text"] = textMember(admin.outcome, "text") + notices;
  }
  Result<Json> values = section->view(admin);
  if (values) return inAdminFrame(admin, status, *section, section->name, std::move(*values));
  // The outcome may hold a secret, so it is shown even if the rest of the page cannot be drawn.
  if (page.isPost()) return inAdminFrame(admin, status, *section, "refusal", Json::object());
  return refuseInFrame(admin, *section, values.error());
}

Result<Response> enterByLink(const PageRequest& page) {
  AuthContext& auth = page.services.auth;
  const std::string link = fieldValue(page.query, "link");
  ASSIGN_OR_RETURN(const auto pass, auth.store.read([&](Transaction& reading) {
    return findAdminPass(reading, link, false, auth.clock.now());
  }));
  if (pass && !page.isPost())
    return page.render(200, "admin_enter",
                       {{"title", "Admin"}, {"own_tenant", pass->reach.tenant}});
  std::optional<std::string> cookie;
  if (pass) {
    ASSIGN_OR_RETURN(cookie, enterByAdminLink(auth.store, link, auth.clock));
  }
  if (!cookie) {
    RETURN_IF_ERROR(page.recordRefusal("admin-enter", nullptr, Code::AuthInvalid));
    return page.message(410, "This link does not work",
                        "It was used or has expired. \"postern admin link\" prints another.");
  }
  return seeOther("/admin").add("Set-Cookie",
                                page.cookieHeader(kPassCookie, *cookie, kSessionLifetime));
}

Result<Response> leaveAdmin(const AdminRequest& admin) {
  RETURN_IF_ERROR(admin.deployment.write(endAdminPass, admin.actor.cookie));
  return seeOther("/").add("Set-Cookie", admin.page.cookieHeader(kPassCookie, "", {}));
}

// Returns the admin who makes the request. The cookie of a link counts before a person's sign-in.
Result<std::optional<Actor>> adminOf(const PageRequest& page, Transaction& reading) {
  const Clock& clock = page.services.auth.clock;
  const std::string cookie = page.request.cookie(page.cookieName() + std::string(kPassCookie));
  ASSIGN_OR_RETURN(auto actor, actorOfLinkCookie(reading, cookie, clock));
  if (actor || !page.session) return actor;
  ASSIGN_OR_RETURN(const auto reach, adminReach(reading, page.site.settings, page.session->caller));
  if (!reach) return std::nullopt;
  actor = Actor::ofPerson(page.session->caller, *reach, clock);
  actor->cookie = page.session->cookie;
  return actor;
}

Result<Response> refuseAdminRequest(const PageRequest& page) {
  if (page.session) {
    RETURN_IF_ERROR(page.recordRefusal("admin", &page.session->caller, Code::NotAllowed));
    return page.message(403, "This is for admins", "Your account is not an admin's.");
  }
  const bool has_token = !page.request.header("Authorization").empty();
  if (has_token || page.isPost()) {
    RETURN_IF_ERROR(
        page.recordRefusal("admin", nullptr, has_token ? Code::AuthInvalid : Code::AuthMissing));
  }
  return page.signInAgain(401, "", {{"for_admin", true}});
}

}  // namespace

Result<Response> serveAdmin(PageRequest& page) {
  page.layout["on_admin"] = true;
  if (page.isPost()) {
    RETURN_IF_ERROR(page.readForm());
  } else if (page.request.method != "GET") {
    return page.message(405, "That did not work", "This address is for opening in a browser.")
        .add("Allow", "GET, POST");
  }
  if (page.request.path == "/admin/enter") return enterByLink(page);
  if (isSignInForm(page.form)) return signIn(page);

  Store& store = page.services.auth.store;
  ASSIGN_OR_RETURN(const auto actor,
                   store.read([&](Transaction& reading) { return adminOf(page, reading); }));
  if (!actor) return refuseAdminRequest(page);
  std::string notices;
  Deployment deployment(
      page.services.folder, [&](const std::string& notice) { notices += " " + notice; }, &store);
  AdminRequest admin{page, deployment, *actor};
  admin.actor.reason = admin.formValue("reason");
  page.layout["is_admin"] = true;
  if (admin.formValue("action") == "leave" &&
      constantTimeEquals(admin.formValue("admin_token"), adminToken(admin)))
    return leaveAdmin(admin);
  return answerAdmin(admin, notices);
}

}  // namespace postern
