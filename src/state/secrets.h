#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "state/store.h"

namespace postern {

/// The deployment's own secret of that name, which `make` provides on first use.
Result<std::string> storedSecret(Transaction& writing, std::string_view name,
                                 const std::function<std::string()>& make);

/// A stored secret of 32 random bytes.
Result<std::string> secretKey(Transaction& writing, std::string_view name);
Result<std::string> secretKey(Store& store, std::string_view name);

}  // namespace postern
