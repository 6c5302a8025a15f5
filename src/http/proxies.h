#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/text.h"
#include "http/message.h"

namespace postern {

/// The proxies whose word is taken for who the client is.
class TrustedProxies {
 public:
  /// Each is an address, or a network such as 10.0.0.0/8.
  static Result<TrustedProxies> parse(const Strings& networks);

  bool includes(std::string_view address) const;

  /// For a request whose peer is one of them: the last address in X-Forwarded-For that is not.
  /// Whatever stands before that address may be the client's own invention.
  std::string clientOf(const Request& request) const;

 private:
  struct Network {
    std::array<unsigned char, 16> bytes;  ///< IPv4 is mapped into IPv6.
    size_t bits;
  };

  std::vector<Network> networks_;
};

}  // namespace postern
