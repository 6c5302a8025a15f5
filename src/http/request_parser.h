#pragma once

#include <atomic>

#include <boost/beast/http/basic_parser.hpp>

#include "http/message.h"

namespace postern {

/// Parses one request straight into a Request. Only src/http includes it, as Beast compiles slowly.
class RequestParser final : public boost::beast::http::basic_parser<true> {
 public:
  /// The error for a body that would exceed the memory that all uploads share.
  static constexpr auto kNoRoom = boost::beast::http::error::bad_alloc;

  ~RequestParser() override {
    if (borrowed_ > 0) sharedBytes() -= borrowed_;
  }

  Request request;  ///< HEAD is given as GET, and trailers are dropped.
  bool is_head = false;

 private:
  using Text = boost::beast::string_view;
  using Fault = boost::beast::error_code;
  using Verb = boost::beast::http::verb;

  static constexpr size_t kUsualHeaders = 12;
  // Even an empty header takes many times its size in memory.
  static constexpr size_t kMostHeaders = 200;
  // A body beyond this size draws on a shared budget, so stalled uploads cannot fill the memory.
  static constexpr size_t kOwnBodyBytes = 16 << 10;
  static constexpr size_t kSharedBodyBytes = 64 << 20;

  static std::atomic<size_t>& sharedBytes() {
    static std::atomic<size_t> in_use = 0;
    return in_use;
  }

  void on_request_impl(Verb verb, Text method, Text target, int /*version*/,
                       Fault& /*fault*/) override {
    const size_t mark = std::min(target.find('?'), target.size());
    is_head = verb == Verb::head;
    request.method = is_head ? "GET" : method;
    request.path = target.substr(0, mark);
    request.query = target.substr(std::min(mark + 1, target.size()));
    request.headers.reserve(kUsualHeaders);
  }

  void on_field_impl(boost::beast::http::field /*known*/, Text name, Text value,
                     Fault& fault) override {
    if (!has_head_) request.headers.emplace_back(name, value);
    if (request.headers.size() > kMostHeaders) fault = boost::beast::http::error::header_limit;
  }

  void on_header_impl(Fault& /*fault*/) override { has_head_ = true; }

  size_t on_body_impl(Text part, Fault& fault) override {
    request.body.append(part.data(), part.size());
    if (request.body.size() > kOwnBodyBytes) {
      borrowed_ += part.size();
      if ((sharedBytes() += part.size()) > kSharedBodyBytes) fault = kNoRoom;
    }
    return part.size();
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, Text part, Fault& fault) override {
    return on_body_impl(part, fault);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/,
                        Fault& /*fault*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, Fault& /*fault*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, Fault& /*fault*/) override {}
  void on_finish_impl(Fault& /*fault*/) override {}

  bool has_head_ = false;
  size_t borrowed_ = 0;
};

}  // namespace postern
