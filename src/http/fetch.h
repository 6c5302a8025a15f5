#pragma once

#include <chrono>
#include <stop_token>
#include <string>
#include <string_view>

#include "http/url.h"

namespace postern {

/// Returns whether an IPv4 or IPv6 address is an ordinary public one. That excludes private and
/// special addresses, those that embed another, and text that is not an address.
bool isPublicAddress(const std::string& address);

/// How far a request got, whether or not it succeeded.
struct FetchProgress {
  bool is_sent = false;  ///< False only if no byte of the request has left.
  bool timed_out = false;
  int status = 0;
};

struct FetchOptions {
  size_t most_bytes = 32'768;
  std::chrono::milliseconds timeout{5'000};
  bool allow_private = false;
  std::string ca_file;  ///< If set, replaces the system's roots.
  bool allow_http = false;
  std::string method = "GET";
  Fields headers;
  std::string body;
  std::stop_token stop;  ///< Cancels the request, within about a second.
  FetchProgress* progress = nullptr;
};

struct Fetched {
  int status = 0;
  Fields headers;  ///< Names are in lower case.
  std::string body;
  std::chrono::seconds retry_after{};  ///< The Retry-After header, or zero without one.

  std::string header(std::string_view name) const { return fieldValue(headers, name); }
};

/// Requests a URL that an untrusted party may have chosen. It blocks, follows no redirect and uses
/// no proxy. Unless `options` allow more, it speaks only HTTPS, to public addresses. It fails with
/// OverLimit for a long body, and otherwise with Unavailable and a message that reveals nothing of
/// the network.
Result<Fetched> fetch(const Url& url, const FetchOptions& options);

}  // namespace postern
