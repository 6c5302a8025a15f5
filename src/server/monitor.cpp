#include "server/monitor.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "server/scoped_executor.h"
#include "server/trace.h"

namespace postern {
namespace {

// A path or a method may hold anything, so logs and metrics get only names from a fixed list.
std::string_view routeOf(std::string_view path, bool is_mcp) {
  constexpr std::string_view kRoutes[] = {
      "/sse",         "/messages",       "/health",          "/ready",         "/connect",
      "/changes",     "/invite",         "/oauth/authorize", "/oauth/consent", "/oauth/callback",
      "/oauth/token", "/oauth/register", "/oauth/revoke",    "/approvals/api", "/approvals",
      "/admin",       "/assets",         "/.well-known"};
  if (is_mcp && path != "/sse" && path != "/messages") return "mcp";
  for (const std::string_view route : kRoutes) {
    if (path.starts_with(route) && (path.size() == route.size() || path[route.size()] == '/'))
      return route;
  }
  return path == "/" ? "/" : "other";
}

std::string_view knownMethod(std::string_view method) {
  constexpr std::string_view kMethods[] = {"GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"};
  return contains(kMethods, method) ? method : "other";
}

}  // namespace

// This is not a coroutine, so an unwatched request costs only the search for a header.
Async<Response> Monitor::handle(const Request& request) {
  if (options_.traces || !request.header("traceparent").empty()) return answerTraced(request);
  return options_.metrics != nullptr ? answer(request) : router_.handle(request);
}

Async<Response> Monitor::answerTraced(const Request& request) {
  const Trace trace = Trace::of(request);
  ScopedExecutor scoped;
  scoped.loop = co_await boost::asio::this_coro::executor;
  scoped.fields = std::make_shared<const LogFields>(trace.fields());
  const boost::asio::any_io_executor executor(std::move(scoped));
  auto answering = boost::asio::co_spawn(executor, answer(request), boost::asio::use_awaitable);
  Response response = co_await std::move(answering);
  response.add("X-Request-Id", trace.request_id);
  co_return response;
}

Async<Response> Monitor::answer(const Request& request) {
  const Deadline started = std::chrono::steady_clock::now();
  bool is_mcp = false;
  Response response;
  try {
    response = co_await router_.handle(request, &is_mcp);
  } catch (const std::exception& thrown) {
    response = faultResponse(thrown);
  }
  report(request, routeOf(request.path, is_mcp), response, started);
  co_return response;
}

void Monitor::report(const Request& request, std::string_view route, const Response& response,
                     Deadline started) {
  const auto took =
      std::chrono::ceil<std::chrono::microseconds>(std::chrono::steady_clock::now() - started);
  if (options_.metrics != nullptr)
    options_.metrics->countRequest(route, response.status, double(took.count()) / 1e6);
  if (!options_.logs_access) return;
  LogFields fields;
  fields.emplace_back("method", knownMethod(request.method));
  fields.emplace_back("route", route);
  fields.emplace_back("status", response.status);
  fields.emplace_back("bytes", response.body.size());
  fields.emplace_back("duration_ms", double(took.count()) / 1e3);
  fields.emplace_back("address", request.peer);
  logAccess(fields);
}

Async<Response> Monitor::handlePrivate(const Request& request) {
  if (request.path == "/health") co_return co_await router_.handle(request);
  if (request.path != "/metrics" && request.path != "/ready")
    co_return errorResponse(404, "not_found", "Here are /metrics, /ready and /health.");
  const Result<SnapshotPtr> snapshot = co_await router_.snapshots().current();
  Response readiness = router_.readiness(snapshot);
  if (request.path == "/ready") co_return readiness;
  Response response;
  response.body = options_.metrics->text(readiness.status == 200);
  response.add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  co_return response;
}

}  // namespace postern
