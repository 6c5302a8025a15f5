#include <csignal>

#include <fmt/format.h>

#include "base/log.h"
#include "cli/commands.h"
#include "http/url.h"
#include "operations/doctor/doctor.h"
#include "operations/init/init.h"
#include "server/serve.h"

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

Status serveAndAnnounce(const Options& options, Deployment& deployment, NodeSettings& node,
                        const std::function<std::string(const Site&)>& next_steps) {
  RETURN_IF_ERROR(checkTenantSourcesDiffer(deployment));
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  std::signal(SIGPIPE, SIG_IGN);  // Whatever reads the log may go away.
  const auto host_of = [](const std::string& text) { return text.substr(0, text.rfind(':')); };
  return serveDeployment(options.folder, *store, node, [&](const Site& site) {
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

}  // namespace

Status serveCommand(const Options& options) {
  ASSIGN_OR_RETURN(NodeSettings node, nodeSettingsOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Strings notices, startupNotices(deployment));
  for (const std::string& notice : notices) tellOperator(node, printable(notice));
  return serveAndAnnounce(options, deployment, node, [](const Site& site) {
    return fmt::format("  Try it in a browser:  {0}/\n  Connect an assistant: {0}/connect",
                       site.origin);
  });
}

Status demoCommand(const Options& options) {
  ASSIGN_OR_RETURN(NodeSettings node, nodeSettingsOf(options));
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Demo demo, setUpDemo(deployment, actor, options.name, options.source));
  Strings people;
  for (const DemoUser& user : demo.users)
    people.push_back(
        fmt::format("  {:<8} {}\n  {:<8} {}", user.name, user.access_key, "", user.about));
  return serveAndAnnounce(options, deployment, node, [&](const Site& site) {
    return fmt::format(
        "Open {0}/ and sign in with one of these keys:\n{1}\n\nOr connect an assistant "
        "({0}/connect has steps for each):\n  claude mcp add --transport http {2} {3}\nand ask: "
        "{4}",
        site.origin, join(people, "\n"), options.name, site.audience(), demo.question);
  });
}

}  // namespace postern
