
#include "config/diff/diff.h"
#include "http/url.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/switches.h"
#include "identity/accounts/tenant_hosts.h"
#include "identity/oauth/access_tokens.h"
#include "operations/publish/markdown.h"
#include "operations/publish/review.h"
#include "sources/driver.h"
#include "writes/records.h"

namespace postern {
namespace {

// Shows only the origin of an address, since its path or query may hold a credential.
std::string destinationOf(const std::string& address) {
  if (address.empty()) return "not set";
  const auto url = address.find("${") == std::string::npos ? parseUrl(address) : std::nullopt;
  return url ? markdownCode(url->origin()) : "an address set in the server's environment";
}

std::string roleLabel(const std::string& role, const Exposure& exposure) {
  return !role.empty() ? markdownCode(role) : exposure.roles.empty() ? "everyone" : "everyone else";
}

std::string rolesLabel(Strings roles) {
  for (std::string& role : roles) role = markdownCode(role);
  return roles.empty() ? "everyone" : join(roles, ", ");
}

std::string tierOf(const Exposure& exposure) {
  Strings writes;
  for (const std::string& operation : allOperations()) {
    if (operation == "read" || !exposure.allows(operation)) continue;
    writes.push_back(
        fmt::format("{} ({}{})", operation,
                    exposure.isDirect(operation) ? "at once" : "after a person approves",
                    exposure.handlers.contains(operation) ? ", by the application" : ""));
  }
  if (writes.empty()) return "Read-only";
  return fmt::format("{}: {}", writes.size() + 1 == allOperations().size() ? "Full" : "Writable",
                     join(writes, ", "));
}

// Each write method appends one section of the report.
class ReportWriter {
 public:
  ReportWriter(Transaction& reading, const Publication& live, const Inventory& inventory, Time now)
      : reading_(reading),
        live_(live),
        settings_(live.settings()),
        surface_(live.surface()),
        inventory_(inventory),
        now_(now) {}

  Result<std::string> write() {
    paragraph("# Assistant access to {}", markdownCode(settings_.name));
    paragraph(
        "This describes publish {}, which was live on {}. Postern wrote it from what the server "
        "enforces. It does not cover the application's other doors, its database or its hosting.",
        live_.number(), dayOfTime(now_));
    RETURN_IF_ERROR(writeAccess());
    writeTiers();
    writeRules();
    writeOtherTools();
    writeLimits();
    writeDataPath();
    writeRetention();
    RETURN_IF_ERROR(writeChanges());
    RETURN_IF_ERROR(writeReviews());
    return std::string(trim(text_));
  }

 private:
  template <typename... Args>
  void paragraph(fmt::format_string<Args...> words, Args&&... args) {
    text_ += fmt::format(words, std::forward<Args>(args)...) + "\n\n";
  }

  void table(const std::vector<Strings>& rows, std::string_view if_none = "") {
    if (rows.size() == 1) return paragraph("{}", if_none);
    text_ += markdownTable(rows);
  }

  std::string signIn() const {
    const IdentityProvider& provider = settings_.auth.provider;
    if (provider.issuesTokens())
      return "At " + destinationOf(provider.issuer) +
             ", which issues the tokens and sets their lifetime";
    const std::string how =
        provider.kind == IdentityProvider::Kind::None
            ? "With a personal access key"
            : "At " + destinationOf(provider.issuer) +
                  (provider.access_keys ? ", or with a personal access key" : "");
    return fmt::format(
        "{}. Each person approves each assistant (OAuth with PKCE). Access tokens last {} minutes",
        how, kAccessTokenLifetime.count());
  }

  // Tenants are counted and not named, since each may be a customer.
  Status writeAccess() {
    ASSIGN_OR_RETURN(const auto tenants, listTenants(reading_));
    ASSIGN_OR_RETURN(const auto keys, listApiKeys(reading_));
    ASSIGN_OR_RETURN(const auto clients, listClients(reading_));
    ASSIGN_OR_RETURN(const auto off, listSwitches(reading_));
    int64_t sharing = 0;
    int64_t restricted = 0;
    for (const Tenant& tenant : tenants) {
      ASSIGN_OR_RETURN(const Strings hosts, tenantHosts(reading_, tenant.id));
      sharing += tenant.shares_source ? 1 : 0;
      restricted += hosts.empty() ? 0 : 1;
    }
    const auto service = [](bool is_on, size_t count) {
      return is_on
                 ? fmt::format("Allowed, read-only, for one tenant and no person; {} issued", count)
                 : "Refused";
    };
    paragraph("## Who can connect");
    paragraph(
        "There is no anonymous access. An assistant acts as the person who connected it, with that "
        "person's role and tenant. A revocation holds from the next request, and within a second "
        "on other nodes.");
    std::vector<Strings> rows{
        {"Subject", "As enforced"},
        {"Endpoint", markdownCode(settings_.url + settings_.mcp_path)},
        {"Sign-in", signIn()},
        {"API keys", service(settings_.auth.api_keys, keys.size())},
        {"Client credentials", service(settings_.auth.client_credentials, clients.size())},
        {"Tenants", fmt::format("{}, of which {} share a database{}", tenants.size(), sharing,
                                settings_.shared_sources ? "" : "; sharing is forbidden")},
        {"Assistants admitted", restricted == 0
                                    ? "Any MCP client"
                                    : fmt::format("Only those on a list, for {}; any for the rest",
                                                  counted(restricted, "tenant"))}};
    for (const SwitchRecord& one : off) {
      if (one.target.kind == TargetKind::Everything || one.target.kind == TargetKind::Tool)
        rows.push_back({"Turned off now", markdownCode(one.target.words())});
    }
    table(rows);
    return {};
  }

  void writeTiers() {
    paragraph("## What is exposed");
    paragraph(
        "The classes `pii` and `financial` cannot be written by an entity's tools, and "
        "`credential` and `internal` cannot be exposed: a publish that says otherwise is refused. "
        "Tables and columns that were added after this publish are invisible, and Postern's own "
        "tables are never exposed.");
    std::vector<Strings> rows{
        {"Entity", "Tier", "Class", "Between tenants that share a database", "Decided"}};
    const auto decided = [&](const std::string& name) {
      return inventory_.entities.contains(name) && inventory_.entities.at(name).decided
                 ? "by name"
                 : "by default";
    };
    for (const auto& [name, exposure] : surface_.exposures) {
      const std::string apart = exposure.tenant == "common" ? "common to all"
                                : exposure.tenant == "rls"  ? "the database's row-level security"
                                : exposure.tenant.is_object()
                                    ? markdownCode(toJson(exposure.tenant))
                                : contains(live_.unfitForSharing(), name) ? "not served to them"
                                                                          : "its row rules";
      rows.push_back(
          {markdownCode(name), tierOf(exposure), exposure.data_class, apart, decided(name)});
    }
    const auto& classes = settings_.governance.closed_classes;
    for (const auto& [name, item] : inventory_.entities) {
      if (!surface_.exposures.contains(name))
        rows.push_back({markdownCode(name), "Hidden",
                        classes.contains(name) ? classes.at(name) : "", "", decided(name)});
    }
    table(rows, "There are no entities.");
  }

  Strings ruleRow(const Entity& entity, const Exposure& exposure, const std::string& role,
                  const Policy& policy) const {
    if (policy.operations.empty())
      return {markdownCode(entity.name), roleLabel(role, exposure), "none", "", "", ""};
    Strings rules;
    for (const auto& [operation, rule] : policy.rows) {
      if (contains(policy.operations, operation) && rule != true)
        rules.push_back(operation + ": " + markdownCode(toJson(rule)));
    }
    if (entity.meetsRls()) rules.emplace_back("the database's row-level security");
    if (!policy.rows.contains("read") || policy.rows.at("read") == true)
      rules.insert(rules.begin(),
                   entity.meetsRls() ? "read: no rule of Postern's" : "read: all of the tenant's");
    Strings shown;
    Strings withheld;
    for (const std::string& field : inventory_.entities.contains(entity.name)
                                        ? inventory_.entities.at(entity.name).fields
                                        : entity.fieldNames()) {
      if (!policy.fields.contains(field) || policy.fields.at(field) == Visibility::Mask) {
        withheld.push_back(markdownCode(field) +
                           (policy.fields.contains(field) ? " (masked)" : ""));
      } else {
        shown.push_back(markdownCode(field) +
                        (policy.fieldRule(field, "read").is_null() ? "" : " (in some rows)"));
      }
    }
    return {markdownCode(entity.name), roleLabel(role, exposure), join(policy.operations, ", "),
            join(rules, "; "),         join(shown, ", "),         join(withheld, ", ")};
  }

  void writeRules() {
    paragraph("## Rows and fields, by role");
    std::vector<Strings> rows{
        {"Entity", "Role", "Operations", "Rows", "Fields shown", "Fields withheld"}};
    for (const auto& [name, exposure] : surface_.exposures) {
      for (const auto& [role, policy] : exposure.policies())
        rows.push_back(ruleRow(*surface_.catalog.find(name), exposure, role, *policy));
    }
    table(rows, "Every entity is hidden.");
  }

  std::string handlerPlace(const std::string& handler) const {
    return destinationOf(isHandlerAddress(handler) ? handler : settings_.handlers.url);
  }

  void writeOtherTools() {
    paragraph("## Agents, functions and named tools");
    std::vector<Strings> agents{{"Agent", "Tool", "Roles", "Runs"}};
    for (const Agent& agent : surface_.agents) {
      agents.push_back({markdownCode(agent.name), markdownCode(agent.tool), rolesLabel(agent.roles),
                        agent.handler.empty()
                            ? "in Postern, with no more rights than the connection that calls it; "
                              "its instructions are read live"
                            : "in the application: " + handlerPlace(agent.handler)});
    }
    for (const std::string& name : inventory_.excluded_agents)
      agents.push_back({markdownCode(name), "none: excluded", "", ""});
    table(agents, "No agent is exposed.");
    std::vector<Strings> functions{
        {"Function", "Declared as", "Roles", "A person approves each call", "Runs at"}};
    for (const AppFunction& function : surface_.functions) {
      functions.push_back({markdownCode(function.name),
                           function.read_only     ? "read-only"
                           : function.destructive ? "destructive"
                                                  : "writing",
                           rolesLabel(function.roles), function.approval ? "yes" : "no",
                           handlerPlace(function.handler)});
    }
    table(functions, "No function is exposed.");
    if (!handlerPlaces().empty())
      paragraph(
          "What runs in the application is told who is asking. Postern's rules and classes do not "
          "govern what that code does or returns.");
    std::vector<Strings> named{{"Named tool", "Reads", "Roles"}};
    for (const NamedTool& tool : surface_.named_tools)
      named.push_back({markdownCode(tool.name), markdownCode(toolFacts(tool, true).at("reads")),
                       rolesLabel(tool.roles)});
    table(named, "There are no named tools.");
  }

  void writeLimits() {
    const Limits& limits = settings_.limits;
    const AlertSettings& alerts = settings_.alerts;
    paragraph("## Limits");
    std::vector<Strings> rows{
        {"Limit", "Value"},
        {"Calls a minute, for each person or key", std::to_string(limits.calls_per_minute)},
        {"Rows a day, for each person or key",
         limits.rows_per_day > 0 ? std::to_string(limits.rows_per_day) : "no limit"},
        {"Bytes of rows in one reply", std::to_string(limits.reply_bytes)},
        {"Milliseconds for one read", std::to_string(limits.query_ms)},
        {"Unusual activity", !alerts.enabled ? "is not watched"
                             : alerts.pause  ? "raises an alert and pauses access"
                                             : "raises an alert"}};
    if (live_.isWritable())
      rows.push_back(
          {"Proposals a day, for each person", std::to_string(limits.proposals_per_day)});
    for (const auto& [name, exposure] : surface_.exposures) {
      if (exposure.allows("create"))
        rows.push_back(
            {"New " + markdownCode(name) + " records a day, for each person",
             exposure.daily_ceiling > 0 ? std::to_string(exposure.daily_ceiling) : "no limit"});
    }
    table(rows);
  }

  Strings handlerPlaces() const {
    Strings places;
    const auto add = [&](const std::string& handler) {
      if (!handler.empty() && !contains(places, handlerPlace(handler)))
        places.push_back(handlerPlace(handler));
    };
    for (const AppFunction& function : surface_.functions) add(function.handler);
    for (const Agent& agent : surface_.agents) add(agent.handler);
    for (const auto& [name, exposure] : surface_.exposures) {
      for (const auto& [operation, handler] : exposure.handlers) add(handler);
    }
    return places;
  }

  void writeDataPath() {
    paragraph("## Where data goes");
    paragraph(
        "Postern reads {}, applies the rules above, and sends the answer to the person's "
        "assistant. **So every answer passes through that assistant's provider**, which may keep "
        "it under its own terms. Postern cannot recall or delete it there.",
        driverOf(surface_.catalog, surface_.source).description());
    std::vector<Strings> rows{{"Postern also sends", "To"}};
    const bool has_own_loop = std::any_of(surface_.agents.begin(), surface_.agents.end(),
                                          [](const Agent& agent) { return agent.handler.empty(); });
    if (has_own_loop && !settings_.chat.url.empty())
      rows.push_back({"Messages to an agent, and the records that the agent reads",
                      fmt::format("The model {} at {}", markdownCode(settings_.chat.model),
                                  destinationOf(settings_.chat.url))});
    if (const Strings places = handlerPlaces(); !places.empty())
      rows.push_back(
          {"A call's arguments, and who is asking", "The application: " + join(places, ", ")});
    if (!settings_.approvals.webhook_url.empty())
      rows.push_back({"Notices of proposals", destinationOf(settings_.approvals.webhook_url)});
    if (!settings_.alerts.webhook_url.empty())
      rows.push_back({"Alerts", destinationOf(settings_.alerts.webhook_url)});
    table(rows, "Postern sends records nowhere else.");
  }

  void writeRetention() {
    paragraph("## What Postern keeps");
    std::vector<Strings> rows{
        {"What", "How long"},
        {fmt::format("The audit trail, a keyed hash chain: who called which tool, when, and the "
                     "outcome{}. It holds no credential, argument or record",
                     settings_.audit.counts ? ", with row counts" : ""),
         counted(settings_.audit.retention_days, "day")},
        {"Publishes, change requests and sign-offs", "Without limit"}};
    if (live_.isWritable()) {
      rows.push_back(
          {"Proposals and direct writes, with the values that were sent, in the application's "
           "database",
           counted(kHistoryLength.count(), "day")});
      rows.push_back({"The rows as they were before a write, so that it can be undone",
                      counted(settings_.approvals.undo_days, "day")});
    }
    if (!surface_.agents.empty())
      rows.push_back({"Conversations with agents, each private to its person",
                      counted(settings_.chat.expire_days, "day") + " after the last message"});
    if (driverFor(surface_.source).isMirrored())
      rows.push_back({"The copy of the published fields, and of those that rules need",
                      "Until the next refresh replaces it"});
    table(rows);
  }

  Status writeChanges() {
    const GovernanceSettings& governance = settings_.governance;
    paragraph("## Changes");
    paragraph(
        "{} {} Whoever can run commands on the server can appoint admins and act under their "
        "names; the trail records that.",
        governance.governed ? "Governed mode is on: a publish or a rollback needs a recorded "
                              "change request for exactly that surface, a decision for every "
                              "entity, agent and function, and a second admin's approval."
                            : "Governed mode is off: a publish needs nobody's approval.",
        governance.keep_tokens_on_narrowing
            ? "A change to the surface ends every token, unless it is proved only to narrow."
            : "Any change to the surface ends every token.");
    ASSIGN_OR_RETURN(const auto history, listPublications(reading_));
    std::vector<Strings> rows{{"Publish", "Date", "Author", "Approved by", "Reason"}};
    for (const HistoryEntry& entry : history) {
      const Attribution& by = entry.by;
      rows.push_back(
          {fmt::format("{}{}", entry.number,
                       by.restores == 0 ? "" : fmt::format(" (back to {})", by.restores)),
           dayOfTime(entry.time), markdownCode(by.author),
           by.request != 0 ? fmt::format("{}, request {}", markdownCode(by.approver), by.request)
           : entry.number == 1 ? "nobody: the first publish"
                               : "nobody",
           markdownCode(by.reason)});
    }
    table(rows);
    return {};
  }

  Status writeReviews() {
    ASSIGN_OR_RETURN(const auto due, reviewDue(reading_, settings_));
    ASSIGN_OR_RETURN(const auto sign_offs, listSignOffs(reading_));
    paragraph("## Reviews");
    paragraph("A review is due every {}. The next {} due on {}.",
              counted(settings_.governance.review_days, "day"),
              due.value() < now_ ? "is **overdue**: it was" : "is", dayOfTime(*due));
    std::vector<Strings> rows{{"Date", "Publish", "Signed off by", "Note"}};
    for (const SignOff& one : sign_offs)
      rows.push_back({dayOfTime(one.time), std::to_string(one.publication),
                      markdownCode(one.signer), markdownCode(one.note)});
    table(rows, "Nobody has signed off a review yet.");
    return {};
  }

  Transaction& reading_;
  const Publication& live_;
  const Settings& settings_;
  const Surface& surface_;
  const Inventory& inventory_;
  const Time now_;
  std::string text_;
};

}  // namespace

Result<std::string> governanceReport(Transaction& reading, Time now) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  if (!live)
    return fail(Code::NotFound, "The report is of what is live, and nothing is published yet.");
  ASSIGN_OR_RETURN(const Draft published, storedDraft(reading, live->number()));
  return ReportWriter(reading, *live, published.inventory, now).write();
}

}  // namespace postern
