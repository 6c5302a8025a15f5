#include "server/monitor.h"

#include <memory>
#include <string>

#include <boost/asio/any_io_executor.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "base/crypto.h"
#include "base/log.h"
#include "http/message.h"

namespace postern {
namespace {

/// An Asio executor that runs work on a loop inside a LogScope. A coroutine on it is back in its
/// scope after each wait.
struct ScopedExecutor {
  boost::asio::any_io_executor loop;
  std::shared_ptr<const LogFields> fields;

  bool operator==(const ScopedExecutor& other) const noexcept {
    return loop == other.loop && fields == other.fields;
  }

  boost::asio::execution_context& query(boost::asio::execution::context_t context) const noexcept {
    return boost::asio::query(loop, context);
  }

  ScopedExecutor require(boost::asio::execution::blocking_t::never_t never) const {
    return {boost::asio::require(loop, never), fields};
  }

  template <typename Work>
  void execute(Work work) const {
    auto scoped = [kept = fields, step = std::move(work)]() mutable {
      const LogScope scope(kept.get());
      step();
    };
    loop.execute(std::move(scoped));
  }
};

// The request is not yet authenticated, so a body longer than this is not parsed.
constexpr size_t kLongestTracedBody = 16 << 10;

std::string traceparentOf(const Request& request) {
  if (const auto header = request.header("traceparent"); !header.empty())
    return std::string(header);
  if (request.body.size() > kLongestTracedBody ||
      request.body.find(R"("traceparent")") == std::string::npos)
    return {};
  const Json message = parseJson(request.body).value_or(Json());
  return textMember(member(member(message, "params"), "_meta"), "traceparent");
}

// Follows section 3.2 of W3C Trace Context. A later version may add fields.
bool isTraceparent(std::string_view text) {
  constexpr std::string_view kShape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  const auto fits = [](char shape, char c) {
    return shape == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  const auto is_zero = [](std::string_view id) {
    return id.find_first_not_of('0') == std::string_view::npos;
  };
  return std::ranges::equal(kShape, text.substr(0, kShape.size()), fits) &&
         !text.starts_with("ff") && !is_zero(text.substr(3, 32)) && !is_zero(text.substr(36, 16)) &&
         (text.size() == kShape.size() || (!text.starts_with("00") && text[kShape.size()] == '-'));
}

// Returns the fields that place a request in a trace, continuing the caller's if it is valid. The
// request's id is new, and fit to be the id of its span.
LogFields traceFields(const Request& request, const std::string& request_id) {
  const std::string parent = traceparentOf(request);
  const bool is_continued = isTraceparent(parent);
  LogFields fields;
  fields.emplace_back("request_id", request_id);
  fields.emplace_back("trace_id", is_continued ? parent.substr(3, 32) : hex(randomBytes(16)));
  if (!is_continued) return fields;
  fields.emplace_back("parent_id", parent.substr(36, 16));
  fields.emplace_back("trace_flags", parent.substr(53, 2));
  return fields;
}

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
  const std::string request_id = hex(randomBytes(8));
  ScopedExecutor scoped;
  scoped.loop = co_await boost::asio::this_coro::executor;
  scoped.fields = std::make_shared<const LogFields>(traceFields(request, request_id));
  const boost::asio::any_io_executor executor(std::move(scoped));
  auto answering = boost::asio::co_spawn(executor, answer(request), boost::asio::use_awaitable);
  Response response = co_await std::move(answering);
  response.add("X-Request-Id", request_id);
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
