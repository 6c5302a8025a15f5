#include "server/router.h"

#include "mcp/refusals.h"
#include "web/pages.h"

namespace postern {
namespace {

constexpr size_t kMostPageWorkers = 72;
constexpr size_t kPageWorkersForOneLane = 8;

// Each route that can be slow has its own lane, so that none can take every thread.
std::string laneOf(const Request& request, const Site& site) {
  if (mayAskProvider(request, site)) return "provider";
  if (request.path.starts_with("/approvals")) return "/approvals";
  if (request.path.starts_with("/admin")) return "/admin";
  const bool has_own =
      request.path == "/" || request.path == "/oauth/authorize" || request.path == "/oauth/token";
  return has_own ? request.path : "pages";
}

}  // namespace

Router::Router(Authority& authority, Engine& engine, const HttpServer& http)
    : http_(http),
      authority_(authority),
      mcp_(engine.admission(), engine.trail(), engine.tools()),
      pages_{authority.context(), engine.tools(),   engine.admission(),
             engine.trail(),      engine.changes(), engine.folder()},
      page_workers_(kMostPageWorkers, kPageWorkersForOneLane) {}

// A page may be waiting for a handler or a model, which would keep its thread from finishing.
Router::~Router() { pages_.tools.stop(); }

Async<Response> Router::handle(const Request& request, bool* is_mcp) {
  if (request.path == "/health") co_return jsonTextResponse(200, R"({"status":"ok"})");
  Result<SnapshotPtr> snapshot = snapshots().atHand();
  if (*snapshot == nullptr) snapshot = co_await snapshots().current();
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
  const auto job = [&] { return handleBlocking(request, *snapshot); };
  co_return co_await offload(page_workers_, laneOf(request, site), job);
}

Response Router::readiness(const Result<SnapshotPtr>& snapshot) const {
  if (http_.isDraining()) return jsonTextResponse(503, R"({"status":"draining"})");
  if (!snapshot) return jsonTextResponse(503, R"({"status":"unavailable"})");
  return jsonTextResponse(200, R"({"status":"ready"})");
}

Response Router::handleBlocking(const Request& request, const SnapshotPtr& snapshot) {
  const Site& site = snapshot->siteFor(request.header("Host"));
  if (auto response = authority_.handle(request, site)) return std::move(*response);
  if (auto response =
          serveApprovalsApi(pages_, authority_, request, site, *snapshot->publication()))
    return std::move(*response);
  return servePage(pages_, request, snapshot);
}

}  // namespace postern
