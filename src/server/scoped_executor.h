#pragma once

#include <memory>

#include <boost/asio/any_io_executor.hpp>

#include "base/log_lines.h"

namespace postern {

/// An Asio executor that runs work on a loop inside a LogScope. A coroutine on it is back in its
/// scope after each wait.
struct ScopedExecutor {
  boost::asio::any_io_executor loop;
  std::shared_ptr<const LogFields> fields;

  bool operator==(const ScopedExecutor& other) const noexcept {
    return loop == other.loop && fields == other.fields;
  }

  boost::asio::execution_context& query(boost::asio::execution::context_t context) const noexcept {
    return boost::asio::query(loop, context);
  }

  ScopedExecutor require(boost::asio::execution::blocking_t::never_t never) const {
    return {boost::asio::require(loop, never), fields};
  }

  template <typename Work>
  void execute(Work work) const {
    auto scoped = [kept = fields, step = std::move(work)]() mutable {
      const LogScope scope(kept.get());
      step();
    };
    loop.execute(std::move(scoped));
  }
};

}  // namespace postern
