#pragma once

#include "http/url.h"
#include "writes/context.h"

// Requests to the application's own endpoints. See docs/functions.md.
namespace postern {

struct HandlerCall {
  std::string handler;
  std::string tool;
  Json body;
  bool may_write = false;
  std::string change;  ///< The id of its record in the books, if it has one.
  std::string approved_by;
  int64_t timeout_ms = 0;  ///< 0: that of `handlers`.
};

/// An address from the config, with the environment read into it. `what` names it in a refusal.
Result<Url> serviceUrl(const std::string& written, std::string_view what);

/// Unavailable, saying what to configure, if the handler has no usable address.
Result<Url> handlerUrl(const Settings& settings, const std::string& handler);

/// Posts the body once, under a signed statement of who is asking, and gives the JSON that comes
/// back. Blocks. A call that may write fails as Unavailable only if nothing was sent, and as
/// OutcomeUnknown if it was and no verdict came. Any other failure is the handler's own refusal.
Result<Json> callHandler(WriteContext& context, const Settings& settings, const Caller& caller,
                         const HandlerCall& call);

}  // namespace postern
