#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "state/store.h"

namespace postern {

/// Returns the deployment's secret of that name. On first use it stores what `make` returns.
Result<std::string> storedSecret(Transaction& writing, std::string_view name,
                                 const std::function<std::string()>& make);

/// Returns the deployment's 32-byte key of that name, which is made on first use.
Result<std::string> secretKey(Transaction& writing, std::string_view name);
Result<std::string> secretKey(Store& store, std::string_view name);

}  // namespace postern
