#include "server/trace.h"

#include "base/crypto.h"

namespace postern {
namespace {

// The request is not yet authenticated, so a body longer than this is not parsed.
constexpr size_t kLongestTracedBody = 16 << 10;

std::string traceparentOf(const Request& request) {
  if (const auto header = request.header("traceparent"); !header.empty())
    return std::string(header);
  if (request.body.size() > kLongestTracedBody ||
      request.body.find(R"("traceparent")") == std::string::npos)
    return {};
  const Json message = parseJson(request.body).value_or(Json());
  return textMember(member(member(message, "params"), "_meta"), "traceparent");
}

// Follows section 3.2 of W3C Trace Context. A later version may add fields.
bool isTraceparent(std::string_view text) {
  constexpr std::string_view kShape = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
  const auto fits = [](char shape, char c) {
    return shape == '-' ? c == '-' : (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f');
  };
  const auto is_zero = [](std::string_view id) {
    return id.find_first_not_of('0') == std::string_view::npos;
  };
  return std::ranges::equal(kShape, text.substr(0, kShape.size()), fits) &&
         !text.starts_with("ff") && !is_zero(text.substr(3, 32)) && !is_zero(text.substr(36, 16)) &&
         (text.size() == kShape.size() || (!text.starts_with("00") && text[kShape.size()] == '-'));
}

}  // namespace

Trace Trace::of(const Request& request) {
  const std::string fresh = hex(randomBytes(24));
  const std::string parent = traceparentOf(request);
  if (!isTraceparent(parent)) return {fresh.substr(0, 16), fresh.substr(16)};
  return {fresh.substr(0, 16), parent.substr(3, 32), parent.substr(36, 16), parent.substr(53, 2)};
}

LogFields Trace::fields() const {
  LogFields all;
  all.emplace_back("request_id", request_id);
  all.emplace_back("trace_id", trace_id);
  if (parent_id.empty()) return all;
  all.emplace_back("parent_id", parent_id);
  all.emplace_back("trace_flags", flags);
  return all;
}

}  // namespace postern
