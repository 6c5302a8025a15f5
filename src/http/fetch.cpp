#include "http/fetch.h"

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include <arpa/inet.h>
#include <curl/curl.h>
#include <netdb.h>
#include <sys/socket.h>

#include "base/text.h"

namespace postern {
namespace {

struct AddressBlock {
  const char* start;
  size_t bits;
};

// From IANA's special-purpose address registries (RFC 6890). The last is Azure's host agent,
// whose address looks public.
constexpr AddressBlock kSpecialIpv4[] = {
    {"0.0.0.0", 8},      {"10.0.0.0", 8},     {"100.64.0.0", 10},    {"127.0.0.0", 8},
    {"169.254.0.0", 16}, {"172.16.0.0", 12},  {"192.0.0.0", 24},     {"192.0.2.0", 24},
    {"192.88.99.0", 24}, {"192.168.0.0", 16}, {"198.18.0.0", 15},    {"198.51.100.0", 24},
    {"203.0.113.0", 24}, {"224.0.0.0", 3},    {"168.63.129.16", 32},
};

// Loopback, mapped, NAT64, local and multicast addresses all lie outside global unicast. Inside
// it are Teredo, 6to4 and the blocks for documentation.
constexpr AddressBlock kGlobalIpv6[] = {{"2000::", 3}};
constexpr AddressBlock kSpecialIpv6[] = {
    {"2001::", 23}, {"2001:db8::", 32}, {"2002::", 16}, {"3fff::", 20}};

using AddressBytes = std::array<unsigned char, sizeof(in6_addr)>;

bool isInAny(int family, const AddressBytes& address, std::span<const AddressBlock> blocks) {
  for (const AddressBlock& block : blocks) {
    AddressBytes start{};
    inet_pton(family, block.start, start.data());
    size_t bit = 0;
    while (bit < block.bits && ((address[bit / 8] ^ start[bit / 8]) & (0x80 >> bit % 8)) == 0)
      ++bit;
    if (bit == block.bits) return true;
  }
  return false;
}

struct Transfer {
  const FetchOptions& options;
  Fetched fetched;
  bool too_long = false;
  std::string refused_address;
};

// libcurl asks for a socket for each address that it is about to try, so the check sees the very
// address, however the name resolves the next time.
curl_socket_t openGuardedSocket(void* data, curlsocktype /*purpose*/, curl_sockaddr* target) {
  auto& transfer = *static_cast<Transfer*>(data);
  std::array<char, NI_MAXHOST> address{};
  if (getnameinfo(&target->addr, target->addrlen, address.data(), address.size(), nullptr, 0,
                  NI_NUMERICHOST) != 0) {
    return CURL_SOCKET_BAD;
  }
  if (!transfer.options.allow_private && !isPublicAddress(address.data())) {
    transfer.refused_address = address.data();
    return CURL_SOCKET_BAD;
  }
  return ::socket(target->family, target->socktype | SOCK_CLOEXEC, target->protocol);
}

size_t keepFetchedBytes(char* bytes, size_t /*one*/, size_t count, void* data) {
  auto& transfer = *static_cast<Transfer*>(data);
  transfer.too_long = transfer.fetched.body.size() + count > transfer.options.most_bytes;
  if (transfer.too_long) return 0;
  transfer.fetched.body.append(bytes, count);
  return count;
}

int isFetchStopped(void* data, curl_off_t /*due*/, curl_off_t /*got*/, curl_off_t /*to_send*/,
                   curl_off_t /*sent*/) {
  return int(static_cast<Transfer*>(data)->options.stop.stop_requested());
}

int noteFetchSent(void* data, char* /*peer*/, char* /*own*/, int /*peer_port*/, int /*own_port*/) {
  static_cast<FetchProgress*>(data)->is_sent = true;
  return CURL_PREREQFUNC_OK;
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList headerList(Fields headers) {
  if (!hasField(headers, "Accept")) headers.emplace_back("Accept", "application/json");
  curl_slist* list = nullptr;
  for (const auto& [name, value] : headers) {
    std::string line = fmt::format("{}: {}", name, value);
    std::erase_if(line, [](char c) { return c == '\r' || c == '\n'; });
    list = curl_slist_append(list, line.c_str());
  }
  return {list, curl_slist_free_all};
}

}  // namespace

bool isPublicAddress(const std::string& address) {
  AddressBytes bytes{};
  if (inet_pton(AF_INET, address.c_str(), bytes.data()) == 1) {
    return !isInAny(AF_INET, bytes, kSpecialIpv4);
  }
  return inet_pton(AF_INET6, address.c_str(), bytes.data()) == 1 &&
         isInAny(AF_INET6, bytes, kGlobalIpv6) && !isInAny(AF_INET6, bytes, kSpecialIpv6);
}

Result<Fetched> fetch(const Url& url, const FetchOptions& options) {
  const auto unreachable = [](std::string detail) {
    return fail({Code::Unavailable, "It gave no answer over HTTPS from a public address.",
                 std::move(detail)});
  };
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(
      started == CURLE_OK ? curl_easy_init() : nullptr, curl_easy_cleanup);
  const HeaderList headers = headerList(options.headers);
  if (!curl) return unreachable("libcurl did not start");

  // The URL is rebuilt from its parts, so that libcurl cannot see another host in it than we did.
  const std::string target = url.origin() + url.path + (url.query ? "?" + *url.query : "");
  Transfer transfer{options};
  FetchProgress progress;
  const auto set = [&](CURLoption option, auto value) {
    return curl_easy_setopt(curl.get(), option, value) == CURLE_OK;
  };
  const bool ready =
      set(CURLOPT_URL, target.c_str()) &&
      set(CURLOPT_PROTOCOLS_STR, options.allow_http ? "http,https" : "https") &&
      set(CURLOPT_CUSTOMREQUEST, options.method.c_str()) &&
      (options.method != "POST" || set(CURLOPT_POSTFIELDS, options.body.c_str())) &&
      set(CURLOPT_PROXY, "") && set(CURLOPT_FOLLOWLOCATION, 0L) && set(CURLOPT_NOSIGNAL, 1L) &&
      set(CURLOPT_TIMEOUT_MS, long(options.timeout.count())) &&
      set(CURLOPT_USERAGENT, "Postern/" POSTERN_VERSION) &&
      set(CURLOPT_HTTPHEADER, headers.get()) &&
      set(CURLOPT_OPENSOCKETFUNCTION, openGuardedSocket) &&
      set(CURLOPT_OPENSOCKETDATA, &transfer) && set(CURLOPT_WRITEFUNCTION, keepFetchedBytes) &&
      set(CURLOPT_WRITEDATA, &transfer) && set(CURLOPT_XFERINFOFUNCTION, isFetchStopped) &&
      set(CURLOPT_XFERINFODATA, &transfer) && set(CURLOPT_NOPROGRESS, 0L) &&
      set(CURLOPT_PREREQFUNCTION, noteFetchSent) && set(CURLOPT_PREREQDATA, &progress) &&
      (options.ca_file.empty() || (set(CURLOPT_CAINFO, options.ca_file.c_str()) &&
                                   set(CURLOPT_CAPATH, static_cast<const char*>(nullptr))));
  if (!ready) return unreachable("libcurl lacks an option");

  const CURLcode outcome = curl_easy_perform(curl.get());
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (options.progress != nullptr)
    *options.progress = {progress.is_sent, outcome == CURLE_OPERATION_TIMEDOUT, int(status)};
  if (transfer.too_long) {
    return fail(Code::OverLimit, "It is longer than {} bytes.", options.most_bytes);
  }
  if (outcome != CURLE_OK) {
    return unreachable(transfer.refused_address.empty()
                           ? curl_easy_strerror(outcome)
                           : transfer.refused_address + " is not a public address");
  }
  transfer.fetched.status = int(status);
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &retry_after);
  transfer.fetched.retry_after =
      std::chrono::seconds(std::clamp<curl_off_t>(retry_after, 0, INT32_MAX));
  curl_header* header = nullptr;
  while ((header = curl_easy_nextheader(curl.get(), CURLH_HEADER, -1, header)) != nullptr) {
    transfer.fetched.headers.emplace_back(lowerAscii(header->name), header->value);
  }
  return std::move(transfer.fetched);
}

}  // namespace postern
