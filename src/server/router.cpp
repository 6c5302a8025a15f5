#include "server/router.h"

#include "web/approvals_api.h"

namespace postern {
namespace {

constexpr size_t kMostSignInWorkers = 72;
constexpr size_t kSignInWorkersForOneLane = 8;

// A lane for each of the routes that can be slow, so that none can take every thread.
std::string laneOf(const Request& request, const Site& site) {
  if (mayAskProvider(request, site)) return "provider";
  if (request.path.starts_with("/approvals")) return "/approvals";
  if (request.path.starts_with("/admin")) return "/admin";
  const bool has_own =
      request.path == "/" || request.path == "/oauth/authorize" || request.path == "/oauth/token";
  return has_own ? request.path : "pages";
}

}  // namespace

Router::Router(Store& store, const Clock& clock, Authority& authority, Engine& engine,
               const HttpServer& http, Address address)
    : http_(http),
      authority_(authority),
      calls_(store, clock),
      sign_in_workers_(std::make_unique<WorkerPool>(kMostSignInWorkers, kSignInWorkersForOneLane)),
      live_(store, *sign_in_workers_, engine.changes().switches, std::move(address)),
      credentials_(authority, clock, *sign_in_workers_),
      mcp_(live_, credentials_, calls_, engine.trail(), engine.tools()),
      pages_{authority.context(), engine.tools(), calls_, engine.trail(), engine.changes()} {}

// Their jobs use the other members.
Router::~Router() {
  pages_.tools.stop();
  sign_in_workers_.reset();
}

Async<Response> Router::handle(const Request& request, bool* is_mcp) {
  if (request.path == "/health") co_return jsonTextResponse(200, R"({"status":"ok"})");
  Result<SnapshotPtr> snapshot = live_.atHand();
  if (*snapshot == nullptr) snapshot = co_await live_.current();
  if (snapshot && McpEndpoint::serves(request.path, (*snapshot)->publication()->settings())) {
    if (is_mcp != nullptr) *is_mcp = true;
    co_return co_await mcp_.handle(request, *snapshot);
  }
  if (request.path == "/ready") co_return readiness(snapshot);
  if (!snapshot) co_return unavailableResponse(snapshot.error());
  const Site& site = (*snapshot)->siteFor(request.header("Host"));
  if (auto onward = arrivalFromApp(request, site)) co_return std::move(*onward);
  if (const Status known = (*snapshot)->checkHost(request.header("Host")); !known) {
    co_return errorResponse(403, "forbidden", known.error().message);
  }
  if (request.body_too_large)
    co_return errorResponse(413, "invalid_request", "The body is larger than 1 MiB.");
  const auto job = [&] { return handleBlocking(request, **snapshot); };
  co_return co_await offload(*sign_in_workers_, laneOf(request, site), job);
}

Response Router::readiness(const Result<SnapshotPtr>& snapshot) const {
  if (http_.isDraining()) return jsonTextResponse(503, R"({"status":"draining"})");
  if (!snapshot) return jsonTextResponse(503, R"({"status":"unavailable"})");
  return jsonTextResponse(200, R"({"status":"ready"})");
}

Response Router::handleBlocking(const Request& request, const Snapshot& snapshot) {
  const Site& site = snapshot.siteFor(request.header("Host"));
  if (auto response = authority_.handle(request, site)) return std::move(*response);
  if (auto response = serveApprovalsApi(pages_, authority_, request, site, *snapshot.publication()))
    return std::move(*response);
  return servePage(pages_, request, site, snapshot.publication());
}

}  // namespace postern
