#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/text.h"
#include "http/message.h"

namespace postern {

/// The proxies that are trusted to report the client's address.
class TrustedProxies {
 public:
  /// Parses a list of addresses and networks, such as 10.0.0.0/8.
  static Result<TrustedProxies> parse(const Strings& networks);

  bool includes(std::string_view address) const;

  /// Returns the client's address. If the peer is a trusted proxy, that is the last address in
  /// X-Forwarded-For that is not one. The client may have invented whatever stands before it.
  std::string clientOf(const Request& request) const;

 private:
  struct Network {
    std::array<unsigned char, 16> bytes;  ///< IPv4 is mapped into IPv6.
    size_t bits;
  };

  std::vector<Network> networks_;
};

}  // namespace postern
