#pragma once

#include <string>

#include "base/log_lines.h"
#include "http/message.h"

namespace postern {

/// A request's place in a trace, as W3C Trace Context defines it. Every member is hexadecimal.
struct Trace {
  std::string request_id;  ///< New for each request, and fit to be the id of its span.
  std::string trace_id;    ///< The caller's, or else a new one.
  std::string parent_id;   ///< Empty if the caller named none.
  std::string flags;       ///< The caller's, such as "01" for a trace that is sampled.

  /// Continues a valid traceparent, from the header or else from an MCP message's _meta.
  static Trace of(const Request& request);

  LogFields fields() const;
};

}  // namespace postern
