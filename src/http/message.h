#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/json.h"

namespace postern {

class EventStream;

/// Names and values in order, repeats kept: headers, or a decoded query or form.
using Fields = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string path;   ///< As sent, still percent-encoded.
  std::string query;  ///< As sent, without the "?".
  Fields headers;
  std::string body;
  std::string peer;             ///< The address at the other end of the socket.
  bool body_too_large = false;  ///< The body was left unread, and the connection will close.
  int socket = -1;              ///< The connection's socket, which is open until the reply is sent.

  /// Returns whether the client has closed the connection. Thread-safe.
  bool isAbandoned() const;

  /// Returns the first header of that name, in any letter case, or an empty string.
  std::string_view header(std::string_view name) const;
  /// Returns the first cookie of that name, or an empty string.
  std::string cookie(std::string_view name) const;
};

struct Response {
  int status = 200;
  Fields headers;
  std::string body;
  std::shared_ptr<EventStream> stream;  ///< If set, sent in place of `body`.
  bool is_json = false;                 ///< Adds the headers of JSON that must not be cached.
  /// Lets scripts of any origin read the response. Set it only where cookies are ignored.
  bool is_cross_origin = false;

  /// Adds a header. Line breaks in the value are dropped.
  Response& add(std::string name, std::string value);

  /// Appends the header lines as they are sent, except those that frame the body.
  void appendHeaderLines(std::string& head) const;
};

Response jsonResponse(int status, const Json& body);
Response jsonTextResponse(int status, std::string body);

/// Returns {"error": ..., "error_description": ...}, the shape that OAuth and MCP clients print.
Response errorResponse(int status, std::string_view error, std::string_view description);

/// Returns the answer to a CORS preflight, for a route whose responses are cross-origin.
Response preflightResponse(const Request& request, std::string methods);

}  // namespace postern
