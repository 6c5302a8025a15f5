#pragma once

#include <mutex>
#include <string>

#include "identity/oauth/jose.h"
#include "state/store.h"

namespace postern {

/// The name of the key that signs Postern's requests to the application's handlers.
constexpr const char* kHandlerKeyName = "handler signing";

/// A private key that is kept in the state, and is reloaded when it is rotated. It is thread-safe.
/// Calls block, and must be made outside a transaction.
class RotatingKey {
 public:
  /// `name` must end in " signing", which is how rotateSigningKeys finds it.
  RotatingKey(Store& store, std::string name) : store_(store), name_(std::move(name)) {}

  /// Returns the key, and creates it on first use. It is read again only when the store's revision
  /// has changed.
  Result<JsonWebKey> current() const;

 private:
  Store& store_;
  const std::string name_;
  mutable std::mutex mutex_;
  mutable int64_t revision_ = 0;
  mutable std::string jwk_;
  mutable JsonWebKey key_;
};

}  // namespace postern
