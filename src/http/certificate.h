#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "base/clock.h"
#include "base/files.h"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming): Asio names it.
}

namespace postern {

/// A server's certificate chain and key, reloaded when their PEM files change. Thread-safe.
class Certificate {
 public:
  static Result<std::unique_ptr<Certificate>> open(Path chain_file, Path key_file);
  Certificate(Path chain_file, Path key_file)
      : chain_file_(std::move(chain_file)), key_file_(std::move(key_file)) {}

  /// Reloads the files if they have changed. If they cannot be used, it logs why, once, and keeps
  /// the previous certificate. Call it from one thread.
  void refresh();

  /// Returns the TLS context for a new connection.
  std::shared_ptr<boost::asio::ssl::context> context() const;
  Time expiresAt() const;

 private:
  Status load();

  const Path chain_file_;
  const Path key_file_;
  std::string digest_;  ///< The hash of the files in use.
  std::string last_fault_;
  mutable std::mutex mutex_;
  std::shared_ptr<boost::asio::ssl::context> context_;
};

}  // namespace postern
