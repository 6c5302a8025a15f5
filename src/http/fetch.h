#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "http/url.h"

namespace postern {

/// Whether an IPv4 or IPv6 address is an ordinary one on the Internet. False for all that are
/// private, special or carry another address inside, and for text that is no address.
bool isPublicAddress(const std::string& address);

struct FetchOptions {
  size_t most_bytes = 32'768;
  std::chrono::milliseconds timeout{5'000};
  bool allow_private = false;
  std::string ca_file;  ///< If set, replaces the system's roots.
};

struct Fetched {
  int status = 0;
  std::string cache_control;
  std::string body;
};

/// GETs an HTTPS URL that a stranger may have chosen. Blocks. Follows no redirect, uses no proxy,
/// and connects to public addresses only. Fails as OverLimit for a long body, and otherwise as
/// Unavailable, with a message that reveals nothing of the network.
Result<Fetched> fetch(const Url& url, const FetchOptions& options);

}  // namespace postern
