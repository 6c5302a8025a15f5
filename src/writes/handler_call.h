#pragma once

#include "http/url.h"
#include "writes/context.h"

// Requests to the application's own endpoints. See docs/reference/functions.md.
namespace postern {

struct HandlerCall {
  std::string handler;
  std::string tool;
  Json body;
  bool may_write = false;
  std::string change;  ///< The id of its WriteRecord, if it has one.
  std::string approved_by;
  int64_t timeout_ms = 0;  ///< Zero means the config's `handlers.timeout_ms`.
};

/// Parses an address from the config, after expanding environment variables. `what` names the
/// service in a refusal.
Result<Url> serviceUrl(const std::string& written, std::string_view what);

/// Returns the handler's address. Without a usable one, it says what to configure.
Result<Url> handlerUrl(const Settings& settings, const std::string& handler);

/// Posts the body once, with a signed statement of who is asking, and returns the JSON that comes
/// back. Blocks. A call that may write fails as Unavailable only if nothing was sent, and as
/// OutcomeUnknown if it was sent and got no clear answer. Any other failure is the handler's own
/// refusal.
Result<Json> callHandler(WriteContext& context, const Settings& settings, const Caller& caller,
                         const HandlerCall& call);

}  // namespace postern
