#include "config/config.h"

#include <boost/algorithm/string/replace.hpp>

#include "config/tools/tool_config.h"
#include "http/url.h"

namespace postern {
namespace {

constexpr size_t kLargestConfig = 16 << 20;
constexpr int64_t kBillion = 1'000'000'000;

void readMcpPath(const ConfigNode& node, std::string& path) {
  node.read(path);
  const Strings parts = split(path, '/');
  const bool is_plain = !parts.empty() && path == "/" + join(parts, "/") && isMadeOf(path, "/_-");
  const Strings taken{"sse",   "messages", "oauth",  "connect", "approvals",
                      "admin", "health",   "assets", "invite",  "changes"};
  if (!is_plain) {
    node.complain(
        R"("mcp_path" must be a path of letters, digits, "-" and "_", such as "/api/mcp".)");
  } else if (contains(taken, parts[0])) {
    node.complain(
        fmt::format(R"(Postern uses /{} itself. Choose another path, such as "/mcp".)", parts[0]));
  }
}

void readAddresses(const ConfigNode& root, Settings& settings) {
  root["url"].read(settings.url);
  if (!settings.url.empty()) {
    auto origin = expandEnvironment(settings.url);
    if (origin) origin = publicOrigin(*origin);
    if (!origin) root["url"].complain(origin.error().message);
    settings.url = origin.value_or("");
  }
  readMcpPath(root["mcp_path"], settings.mcp_path);
  for (const ConfigNode& item : root["allowed_origins"].items()) {
    const auto url = parseUrl(item.text());
    if (url && !url->host.empty() && url->path.size() <= 1) {
      settings.allowed_origins.push_back(url->origin());
    } else {
      item.complain(R"(An origin is a scheme and a host, such as "https://app.example".)");
    }
  }
  for (const ConfigNode& item : root["allowed_hosts"].items()) {
    const std::string text = item.text();
    if (!isMadeOf(text, ".-_:[]"))
      item.complain(R"(Give a host alone, such as "app" or "app:8080".)");
    settings.allowed_hosts.push_back(lowerAscii(text));
  }
}

void readTimeZone(const ConfigNode& node, TimeZone& zone) {
  std::string name = zone.name();
  node.read(name);
  const auto found = TimeZone::named(name);
  if (!found) node.complain(found.error().message);
  zone = found.value_or(zone);
}

void readLimits(const ConfigNode& node, Limits& limits) {
  node.allowKeys({"calls_per_minute", "rows_per_day", "reply_bytes", "query_ms",
                  "proposals_per_day", "proposals_waiting"});
  node["calls_per_minute"].read(limits.calls_per_minute, 1, kBillion);
  node["rows_per_day"].read(limits.rows_per_day, 1, kBillion * kBillion);
  node["reply_bytes"].read(limits.reply_bytes, 1000, 8'000'000);
  node["query_ms"].read(limits.query_ms, 1, 300'000);
  node["proposals_per_day"].read(limits.proposals_per_day, 1, kBillion);
  node["proposals_waiting"].read(limits.proposals_waiting, 1, kBillion);
}

// Reads an address that must be HTTPS or on loopback. It may hold "{id}".
void readProtectedUrl(const ConfigNode& node, std::string& url) {
  node.read(url);
  const auto parsed = parseUrl(boost::replace_all_copy(url, "{id}", "id"));
  if (node && (!parsed || !parsed->isProtected() || parsed->has_userinfo))
    node.complain("Give an https:// address, or http:// on loopback, with no password in it.");
}

// Reads {"url", "secret"}. The secret must name an environment variable, and is left unexpanded.
void readWebhook(const ConfigNode& node, std::string& url, std::string& secret) {
  node.allowKeys({"url", "secret"});
  readProtectedUrl(node["url"], url);
  node["secret"].read(secret);
  if (node && (!node["url"] || !isPlaceholder(secret)))
    node.complain(
        R"(A webhook is {"url": "https://...", "secret": "${NAME}"}, with its secret in the environment.)");
}

void readApprovals(const ConfigNode& node, ApprovalSettings& approvals) {
  node.allowKeys({"roles", "see_all_rows", "first_party_clients", "require_aal2", "expire_hours",
                  "undo_days", "review_url", "webhook"});
  node["roles"].read(approvals.roles);
  if (contains(approvals.roles, "")) node["roles"].complain("A role needs a name.");
  node["see_all_rows"].read(approvals.see_all_rows);
  node["first_party_clients"].read(approvals.first_party_clients);
  node["require_aal2"].read(approvals.require_aal2);
  node["expire_hours"].read(approvals.expire_hours, 1, 2000);
  node["undo_days"].read(approvals.undo_days, 1, 80);
  readProtectedUrl(node["review_url"], approvals.review_url);
  readWebhook(node["webhook"], approvals.webhook_url, approvals.webhook_secret);
}

AlertSettings readAlertSettings(const ConfigNode& node) {
  constexpr int64_t kMostCounted = 1'000'000'000'000;
  AlertSettings alerts;
  node.allowKeys({"enabled", "times_norm", "rows_floor", "rows_when_new", "refusals_per_hour",
                  "pause", "webhook"});
  node["enabled"].read(alerts.enabled);
  node["times_norm"].read(alerts.times_norm, 2, 1000);
  node["rows_floor"].read(alerts.rows_floor, 1, kMostCounted);
  alerts.rows_when_new = 2 * alerts.rows_floor;
  node["rows_when_new"].read(alerts.rows_when_new, 1, kMostCounted);
  node["refusals_per_hour"].read(alerts.refusals_per_hour, 1, kMostCounted);
  node["pause"].read(alerts.pause);
  readWebhook(node["webhook"], alerts.webhook_url, alerts.webhook_secret);
  return alerts;
}

void readGovernance(const ConfigNode& node, GovernanceSettings& governance) {
  node.allowKeys({"governed", "keep_tokens_on_narrowing", "review_days"});
  node["governed"].read(governance.governed);
  node["keep_tokens_on_narrowing"].read(governance.keep_tokens_on_narrowing);
  node["review_days"].read(governance.review_days, 1, 3650);
  if (governance.governed && governance.keep_tokens_on_narrowing)
    node["keep_tokens_on_narrowing"].complain(
        "In governed mode every change to the surface ends all tokens. Take this out.");
}

void readPostgresOptions(const ConfigNode& node, Config& config) {
  node.allowKeys({"role", "schemas", "pool", "direct", "fresh_connections"});
  node["role"].read(config.schema_choice.role);
  if (config.file.root.contains("base44")) config.schema_choice.role = kLoginRole;
  node["schemas"].read(config.schema_choice.schemas);
  node["pool"].read(config.settings.postgres.pool, 1, 1000);
  bool has_no_effect = false;  // Released configs may have this key.
  node["direct"].read(has_no_effect);
  node["fresh_connections"].read(config.settings.postgres.fresh_connections);
}

void readSurfaceOptions(const ConfigNode& root, Surface& surface) {
  if (!root["source"])
    root.complain(R"("source" is missing. Add "source": "sqlite:PATH" or "postgres://...".)");
  root["source"].read(surface.source);
  root["description"].read(surface.description);
  if (root["tool_style"].choice({"per_entity", "compact"}) == "compact")
    surface.tool_style = ToolStyle::Compact;
  root["generated_tools"].read(surface.generated_tools);
  root["scope_prefix"].read(surface.scope_prefix);
  if (!isMadeOf(surface.scope_prefix, "._-")) {
    root["scope_prefix"].complain(R"("scope_prefix" takes letters, digits, ".", "_" and "-".)");
  }
}

}  // namespace

const Strings& allOperations() {
  static const Strings operations{"read", "create", "update", "delete"};
  return operations;
}

Strings readOperations(const ConfigNode& node) {
  Strings listed;
  for (const ConfigNode& item : node.items())
    listed.push_back(item.choice(allOperations()).value_or(""));
  Strings operations = allOperations();
  std::erase_if(operations, [&](const std::string& one) { return !contains(listed, one); });
  return operations;
}

Result<JsonFile> readConfigFile(const Path& folder) {
  const Path path = (folder / kConfigName).lexically_normal();
  if (std::error_code error; !std::filesystem::exists(path, error)) {
    return fail(Code::NotFound,
                "There is no {}. Make one with \"postern init --source URL\", or name the "
                "deployment's folder with -C.",
                path.string());
  }
  ASSIGN_OR_RETURN(std::string text, readFile(path, kLargestConfig));
  return parseJsonFile(path.string(), std::move(text));
}

Result<Config> readConfig(const Path& folder) {
  Config config{.folder = folder};
  ASSIGN_OR_RETURN(config.file, readConfigFile(folder));
  ConfigProblems problems(config.file);
  const ConfigNode root(config.file, problems);
  root.allowKeys(
      split("$schema name description source url mcp_path time_zone stored_time_zone state "
            "tool_style scope_prefix default_operations shared_sources allowed_origins "
            "allowed_hosts limits postgres approvals auth admin audit alerts airtable entities "
            "tools generated_tools constants definitions corpora jobs functions handlers agents "
            "chat governance base44",
            ' '));
  Settings& settings = config.settings;
  root["name"].read(settings.name);
  root["shared_sources"].read(settings.shared_sources);
  readAddresses(root, settings);
  readTimeZone(root["time_zone"], settings.time_zone);
  if (root["stored_time_zone"])
    readTimeZone(root["stored_time_zone"], config.stored_time_zone.emplace());
  readLimits(root["limits"], settings.limits);
  readPostgresOptions(root["postgres"], config);
  settings.auth = readAuthSettings(root["auth"], folder);
  readApprovals(root["approvals"], settings.approvals);
  if (settings.approvals.require_aal2 && !settings.auth.provider.issuesTokens())
    root["approvals"]["require_aal2"].complain(
        R"(Only tokens of "supabase" or an "issuer" tell of a second factor.)");
  root["admin"].allowKeys({"roles", "reserved_roles"});
  root["admin"]["roles"].read(settings.admin.roles);
  root["admin"]["reserved_roles"].read(settings.admin.reserved_roles);
  root["audit"].allowKeys({"retention_days", "counts"});
  root["audit"]["retention_days"].read(settings.audit.retention_days, 1, 36'500);
  root["audit"]["counts"].read(settings.audit.counts);
  settings.alerts = readAlertSettings(root["alerts"]);
  readHandlerSettings(root["handlers"], settings.handlers);
  readChatSettings(root["chat"], settings.chat);
  readGovernance(root["governance"], settings.governance);
  readSurfaceOptions(root, config.surface);
  readAirtableConfig(root["airtable"], folder, settings.airtable, config.surface.airtable);
  config.default_operations = readOperations(root["default_operations"]);
  readJobs(root["jobs"]);
  root["state"].text();  // Only its type is checked here. operations/deployment.cpp uses it.
  RETURN_IF_ERROR(problems.status());
  return config;
}

std::vector<Job> readJobs(const ConfigNode& node) {
  std::vector<Job> jobs;
  for (const ConfigNode& entry : node.members()) {
    entry.allowKeys({"description", "sql"});
    jobs.push_back({entry.key(), entry["description"].text(), entry["sql"].text()});
    if (!entry["sql"]) entry.complain(R"(A job names its file, as in "sql": "sql/nightly.sql".)");
  }
  return jobs;
}

}  // namespace postern
