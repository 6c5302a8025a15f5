#include <csignal>

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/log_lines.h"
#include "cli/built_in_apps.h"
#include "cli/deployment.h"
#include "cli/source_setup.h"
#include "cli/terminal.h"
#include "config/checks/omissions.h"
#include "config/diff/diff.h"
#include "config/history.h"
#include "http/url.h"
#include "identity/accounts/admins.h"
#include "operations/publish/candidate.h"
#include "operations/publish/publishing.h"
#include "server/serve.h"
#include "sources/postgres/migration/installation.h"
#include "state/secrets.h"

namespace postern {
namespace {

Result<Address> addressOf(std::string_view flag, const std::string& text) {
  const size_t colon = text.rfind(':');
  const int64_t port = parseInteger(text.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || colon == 0 || port < 0 || port > UINT16_MAX ||
      text.find('/') != std::string::npos) {
    return fail(Code::BadRequest, "{} takes HOST:PORT, such as 127.0.0.1:8080.", flag);
  }
  Address address{text.substr(0, colon), uint16_t(port)};
  std::erase_if(address.host, [](char c) { return c == '[' || c == ']'; });
  return address;
}

Result<NodeSettings> nodeSettingsOf(const Options& options) {
  NodeSettings node{
      .drain = {std::chrono::seconds(options.drain_delay), std::chrono::seconds(options.drain)},
      .loops = options.loops,
      .logs_json = options.log_format == "json",
      .logs_access = options.access_log};
  ASSIGN_OR_RETURN(node.address, addressOf("--listen", options.listen));
  ASSIGN_OR_RETURN(node.proxies, TrustedProxies::parse(options.trusted_proxies));
  if (!options.url.empty()) {
    ASSIGN_OR_RETURN(node.address.public_origin, publicOrigin(options.url));
  }
  if (!options.metrics.empty()) {
    ASSIGN_OR_RETURN(node.metrics, addressOf("--metrics", options.metrics));
  }
  if (options.tls_cert) {
    if (node.address.public_origin.starts_with("http:"))
      return fail(Code::BadRequest, "With --tls-cert, --url must start with https://.");
    ASSIGN_OR_RETURN(node.certificate, Certificate::open(*options.tls_cert, options.tls_key));
    node.address.has_tls = true;
  }
  if (node.logs_json) logAsJson();
  return node;
}

void tellOperator(const NodeSettings& node, const std::string& notice) {
  node.logs_json ? logInfo(notice) : printNotice(notice);
}

Status serveAndSay(const Options& options, Store& store, NodeSettings& node,
                   const std::function<std::string(const Site&)>& next_steps) {
  std::signal(SIGPIPE, SIG_IGN);  // Whatever reads the log may go away.
  const auto host_of = [](const std::string& text) { return text.substr(0, text.rfind(':')); };
  return serveDeployment(options.folder, store, node, [&](const Site& site) {
    if (node.certificate && node.certificate->expiresAt() < systemClock().now())
      tellOperator(node, "The certificate has expired, and clients will refuse it.");
    if (node.metrics) {
      tellOperator(node, fmt::format("Metrics are at http://{}:{}/metrics.",
                                     host_of(options.metrics), node.metrics->port));
    }
    tellOperator(node, fmt::format("Listening on {}:{}. Ctrl+C stops.", host_of(options.listen),
                                   node.address.port));
    (void)printResult(fmt::format("{} is served at {}\n\n{}", printable(site.settings.name),
                                  site.audience(), next_steps(site)));
  });
}

// Keys are stored only as hashes, so a demo's are derived, and it can print them again.
Result<std::string> demoKey(Transaction& writing, const DemoUser& person) {
  const User& user = person.user;
  ASSIGN_OR_RETURN(const std::string secret, secretKey(writing, "demo"));
  const std::string seed = hmacSha256(secret, user.tenant + "\n" + user.name);
  if (!findUser(writing, user.name, user.tenant)) {
    ASSIGN_OR_RETURN(std::string key, addUser(writing, user, systemClock().now(), seed));
    ASSIGN_OR_RETURN(const User added, findUser(writing, user.name, user.tenant));
    RETURN_IF_ERROR(auditChange(writing, "user-add", added.tenant, added.id));
    if (person.is_admin) {
      ASSIGN_OR_RETURN(const Caller caller, callerOf(writing, added));
      RETURN_IF_ERROR(grantAdmin(writing, accountOfCaller(caller), {}));
      RETURN_IF_ERROR(auditChange(writing, "admin-add-all", added.tenant, added.id));
    }
    return key;
  }
  ASSIGN_OR_RETURN(const auto holder, findUserByKey(writing, accessKeyFromSeed(seed)));
  return holder ? accessKeyFromSeed(seed) : "(replaced by \"user rotate\")";
}

// A governed demo whose files were edited goes on with what is live, as "serve" would.
Status publishDemo(Store& store, const Path& folder) {
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(folder));
  Attribution by;
  PublicationPtr live;
  const Status admitted = store.read([&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(live, livePublication(reading));
    ASSIGN_OR_RETURN(by, attributionOf(reading, {.why = "postern demo"}));
    RETURN_IF_ERROR(admitDraft(reading, live.get(), draft, by));
    return {};
  });
  if (!admitted && live && admitted.error().code == Code::NotAllowed) {
    printNotice(printable(admitted.error().message) + "\nGoing on with what was last published.");
    return {};
  }
  RETURN_IF_ERROR(admitted);
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  RETURN_IF_ERROR(prepareSource(folder, *publication, {}));
  RETURN_IF_ERROR(store.write([&](Transaction& writing) {
    return publishIfAdmitted(writing, draft, by, systemClock().now());
  }));
  return {};
}

// What the next publish would do. Empty if it would change nothing.
std::string outlookOfNextPublish(const Path& folder, const Publication& live) {
  constexpr std::string_view kRefused =
      "What is published is served as it is, but the next publish will be refused:";
  const auto config = readConfig(folder);
  if (!config) return fmt::format("{}\n{}", kRefused, config.error().message);
  // Asking Airtable would cost a call and could hold up the start, so what is live stands in.
  if (isAirtableUrl(config->surface.source)) {
    const Surface& surface = live.surface();
    std::string lines;
    for (const Omission& omission : findOmissions(surface.catalog, surface.exposures, surface))
      lines += "\n" + omission.message;
    return lines.empty() ? "" : std::string(kRefused) + lines;
  }
  const auto draft = compileDraft(folder);
  if (!draft)
    return draft.error().code == Code::InvalidConfig
               ? fmt::format("{}\n{}", kRefused, draft.error().message)
               : "";
  if (diffSurface(&live, *draft).empty()) return "";
  return fmt::format(
      "The config or the schema has changes that are not published. \"postern diff\" shows "
      "them.{}{}",
      draft->warnings.empty() ? "" : "\nWarning: ", join(draft->warnings, "\nWarning: "));
}

// Guards of an earlier release, or of another surface, may let a token do more than is published.
std::string staleMigrationNotice(const Path& folder, const Publication& live) {
  if (!live.settings().auth.tokens_reach_database ||
      live.surface().catalog.dialect != Dialect::Postgres)
    return "";
  const Status checked =
      editSource(folder, live, {std::string(kDefaultTenant)}, [&](Editor& editor) -> Status {
        RETURN_IF_ERROR(checkMigration(editor, live));
        return {};
      });
  return checked || checked.error().code == Code::Unavailable
             ? ""
             : "Warning: " + checked.error().message;
}

}  // namespace

Status serveCommand(const Options& options) {
  ASSIGN_OR_RETURN(NodeSettings node, nodeSettingsOf(options));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(*store));
  for (const std::string& line : split(outlookOfNextPublish(options.folder, *live), '\n'))
    tellOperator(node, printable(line));
  if (const std::string stale = staleMigrationNotice(options.folder, *live); !stale.empty())
    tellOperator(node, printable(stale));
  ASSIGN_OR_RETURN(const auto users, store->read(listUsers));
  const IdentityProvider& provider = live->settings().auth.provider;
  if (users.empty() && !provider.issuesTokens()) {
    tellOperator(node, "Nobody can sign in yet. Run \"postern user add NAME\".");
  }
  if (const auto set = expandEnvironment(provider.client_secret + provider.publishable_key); !set) {
    tellOperator(node, "Nobody can sign in to the pages. " + set.error().message);
  }
  return serveAndSay(options, *store, node, [](const Site& site) {
    return fmt::format("  Try it in a browser:  {0}/\n  Connect an assistant: {0}/connect",
                       site.origin);
  });
}

Status demoCommand(const Options& options) {
  ASSIGN_OR_RETURN(NodeSettings node, nodeSettingsOf(options));
  ASSIGN_OR_RETURN(const DemoScript script, demoScript(options.name));
  if (!holdsSampleOf(options.name, options.folder)) {
    Options init = options;
    init.sample = true;
    RETURN_IF_ERROR(initCommand(init));
  }
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  RETURN_IF_ERROR(publishDemo(*store, options.folder));
  Strings people;
  RETURN_IF_ERROR(store->write([&](Transaction& writing) -> Status {
    for (const DemoUser& person : script.users) {
      ASSIGN_OR_RETURN(const std::string key, demoKey(writing, person));
      people.push_back(
          fmt::format("  {:<8} {}\n  {:<8} {}", person.user.name, key, "", person.about));
    }
    return {};
  }));
  return serveAndSay(options, *store, node, [&](const Site& site) {
    return fmt::format(
        "Open {0}/ and sign in with one of these keys:\n{1}\n\nOr connect an assistant "
        "({0}/connect has steps "
        "for each):\n  claude mcp add --transport http {2} {3}\nand ask: {4}",
        site.origin, join(people, "\n"), options.name, site.audience(), script.question);
  });
}

}  // namespace postern
