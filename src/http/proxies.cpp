#include "http/proxies.h"

#include <boost/asio/ip/address.hpp>

namespace postern {
namespace {

namespace ip = boost::asio::ip;

std::optional<ip::address> parseAddress(std::string_view text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(std::string(text), error);
  if (error) return std::nullopt;
  return address;
}

std::array<unsigned char, 16> mappedBytes(const ip::address& address) {
  return (address.is_v4() ? ip::make_address_v6(ip::v4_mapped, address.to_v4()) : address.to_v6())
      .to_bytes();
}

// Some proxies write "192.0.2.1:4711" or "[2001:db8::1]:4711".
std::string_view withoutPort(std::string_view hop) {
  if (hop.starts_with('[')) return hop.substr(1, hop.find(']') - 1);
  return hop.find(':') == hop.rfind(':') ? hop.substr(0, hop.find(':')) : hop;
}

}  // namespace

Result<TrustedProxies> TrustedProxies::parse(const Strings& networks) {
  TrustedProxies proxies;
  for (const std::string& text : networks) {
    const size_t slash = text.find('/');
    const auto address = parseAddress(text.substr(0, slash));
    const int64_t most = address && address->is_v4() ? 32 : 128;
    const int64_t bits =
        slash == std::string::npos ? most : parseInteger(text.substr(slash + 1)).value_or(-1);
    if (!address || bits < 0 || bits > most) {
      return fail(Code::BadRequest,
                  "--trusted-proxy takes an address or a network, such as 10.0.0.0/8, and not {}.",
                  inQuotes(text));
    }
    if (bits == 0) {
      return fail(Code::BadRequest,
                  "--trusted-proxy {} would let anyone choose their address. Name the proxies.",
                  text);
    }
    proxies.networks_.push_back({mappedBytes(*address), size_t(bits + 128 - most)});
  }
  return proxies;
}

bool TrustedProxies::includes(std::string_view address) const {
  const auto parsed = networks_.empty() ? std::nullopt : parseAddress(address);
  if (!parsed) return false;
  const auto bytes = mappedBytes(*parsed);
  return std::ranges::any_of(networks_, [&](const Network& network) {
    const size_t whole = network.bits / 8;
    const size_t rest = network.bits % 8;
    return std::equal(bytes.begin(), bytes.begin() + whole, network.bytes.begin()) &&
           (rest == 0 || (bytes[whole] ^ network.bytes[whole]) >> (8 - rest) == 0);
  });
}

std::string TrustedProxies::clientOf(const Request& request) const {
  Strings hops;
  for (const auto& [name, value] : request.headers) {
    if (!equalsIgnoringCase(name, "X-Forwarded-For")) continue;
    for (std::string& hop : split(value, ',')) hops.push_back(std::move(hop));
  }
  std::string client = request.peer;
  for (auto hop = hops.rbegin(); hop != hops.rend(); ++hop) {
    const auto address = parseAddress(withoutPort(trim(*hop)));
    if (!address) break;
    client = address->to_string();
    if (!includes(client)) break;
  }
  return client;
}

}  // namespace postern
