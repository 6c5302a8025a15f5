// The pages that show the audit trail: its search and CSV download, and the connections with the
// records about them.
#include "audit/chain.h"
#include "operations/incidents/incidents.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kConnectionsShown = 200;
constexpr int64_t kRecordsOnAPage = 50;
constexpr int64_t kMostRecordsDownloaded = 50'000;

Fields trailQuery(const AdminRequest& admin) {
  Fields query;
  for (const char* name : {"tool", "client", "user", "tenant", "event", "status", "since", "until"})
    query.emplace_back(name, admin.queryValue(name));
  return query;
}

Result<AuditFilter> filterAskedFor(const AdminRequest& admin, Transaction& reading) {
  const TrailQuestion question{admin.queryValue("tool"),  admin.queryValue("client"),
                               admin.queryValue("user"),  admin.shownTenant(),
                               admin.queryValue("event"), admin.queryValue("status"),
                               admin.queryValue("since"), admin.queryValue("until")};
  return filterFor(reading, admin.settings(), question, admin.actor.now());
}

// Returns the values of admin_trail_rows.html: a page of records, and the address of the next.
Result<Json> trailRows(const AdminRequest& admin, Transaction& reading, const AuditFilter& filter,
                       std::string_view page, Fields query) {
  AuditPlace place;
  for (const auto& [name, mark] : admin.page.query) {
    const size_t colon = mark.rfind(':');
    const auto sequence = parseInteger(mark.substr(colon + 1));
    if (name == "before" && sequence) place[mark.substr(0, colon)] = *sequence;
  }
  ASSIGN_OR_RETURN(const AuditFindings found, searchAudit(reading, filter, place, kRecordsOnAPage));
  Json values{{"any", !found.entries.empty()}};
  for (const AuditEntry& entry : found.entries) {
    Json record = parseJson(entry.record).value_or(Json::object());
    const std::string time = textMember(record, "time") + std::string(19, ' ');
    const std::string event = textMember(record, "event");
    const std::string tool = textMember(record, "tool");
    record["day"] = time.substr(0, 10);
    record["clock"] = time.substr(11, 8);
    record["what"] = event == "request" && !tool.empty() ? "" : event;
    record["detail"] = tool.empty() ? textMember(record, "method") : tool;
    record["assistant"] = textMember(record, member(record, "host").is_null() ? "client" : "host");
    if (member(record, "rows") == 0) record["rows"] = nullptr;
    for (const char* absent : {"by", "reason", "count"}) record.emplace(absent, nullptr);
    values["records"].push_back(std::move(record));
  }
  if (!found.older) return values;
  for (const auto& [node, sequence] : *found.older)
    query.emplace_back("before", fmt::format("{}:{}", node, sequence));
  values["older"] = adminAddress(page, std::move(query));
  return values;
}

}  // namespace

Result<Json> auditView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const Fields query = trailQuery(admin);
    Json values{{"download", adminAddress("audit.csv", query)},
                {"only_refused", admin.queryValue("status") == "error"},
                {"only_ok", admin.queryValue("status") == "ok"}};
    for (const auto& [name, value] : query) values["typed"][name] = value;
    ASSIGN_OR_RETURN(values["tenants"], admin.tenantChoices(reading, admin.shownTenant()));
    const Result<AuditFilter> filter = filterAskedFor(admin, reading);
    if (!filter && filter.error().code == Code::BadRequest) {
      values["problem"] = filter.error().message;
      return values;
    }
    RETURN_IF_ERROR(filter);
    ASSIGN_OR_RETURN(values["trail"], trailRows(admin, reading, *filter, "audit", query));
    return values;
  });
}

Result<Response> auditDownload(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const AuditFindings found,
                   admin.deployment.read([&](Transaction& reading) -> Result<AuditFindings> {
                     ASSIGN_OR_RETURN(const AuditFilter filter, filterAskedFor(admin, reading));
                     return searchAudit(reading, filter, {}, kMostRecordsDownloaded);
                   }));
  if (found.older) {
    return fail(Code::OverLimit,
                "More than {} records match. Narrow the search, or use \"postern audit --csv\".",
                kMostRecordsDownloaded);
  }
  RETURN_IF_ERROR(admin.deployment.write([&](Transaction& writing) {
    return admin.actor.audit(writing, {.event = "audit-export",
                                       .tenant = admin.shownTenant(),
                                       .rows = std::ssize(found.entries)});
  }));
  std::string body = "\uFEFF" + auditCsvHeader() + "\r\n";  // Excel needs the mark to read UTF-8.
  for (auto entry = found.entries.rbegin(); entry != found.entries.rend(); ++entry)
    body.append(auditCsvLine(*entry)).append("\r\n");
  return Response{200,
                  {{"Content-Type", "text/csv; charset=utf-8"},
                   {"Content-Disposition", R"(attachment; filename="audit.csv")"},
                   {"Cache-Control", "no-store"},
                   {"X-Content-Type-Options", "nosniff"}},
                  std::move(body)};
}

Result<Json> connectionRows(const AdminRequest& admin, Transaction& reading,
                            const std::string& account) {
  ASSIGN_OR_RETURN(auto connections, listActiveConnections(reading, admin.page.site,
                                                           admin.shownTenant(), admin.actor.now()));
  if (!account.empty())
    std::erase_if(connections, [&](const ConnectionEntry& one) { return one.account != account; });
  Json values{{"any", !connections.empty()},
              {"of_all", account.empty()},
              {"total", counted(std::ssize(connections), "connection")},
              {"cut", connections.size() > kConnectionsShown ? Json(kConnectionsShown) : Json()}};
  connections.resize(std::min(connections.size(), kConnectionsShown));
  for (const ConnectionEntry& one : connections) {
    values["each"].push_back({{"id", one.id},
                              {"account", one.account},
                              {"name", one.user_name},
                              {"tenant", one.tenant},
                              {"client", one.client},
                              {"client_name", one.client_name},
                              {"host", one.host},
                              {"writes", one.writes},
                              {"since", shownTime(one.created_at)},
                              {"calls", adminAddress("audit", {{"tenant", one.tenant},
                                                               {"user", one.user},
                                                               {"client", one.client}})}});
  }
  return values;
}

Result<Json> connectionsView(const AdminRequest& admin) {
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const std::string tenant = admin.shownTenant();
    AuditFilter log;
    if (!tenant.empty()) log.demand("tenant", {tenant});
    log.demand("event", {"consent", "denial", "connect", "disconnect", "settings", "revocation",
                         "code_reuse", "refresh_reuse", "connection-revoke", "user-revoke",
                         "client-revoke", "tenant-revoke", "everything-revoke"});
    const Fields query{{"tenant", tenant}};
    Json values;
    ASSIGN_OR_RETURN(values["tenants"], admin.tenantChoices(reading, tenant));
    ASSIGN_OR_RETURN(values["connections"], connectionRows(admin, reading, ""));
    ASSIGN_OR_RETURN(values["trail"], trailRows(admin, reading, log, "connections", query));
    return values;
  });
}

}  // namespace postern
