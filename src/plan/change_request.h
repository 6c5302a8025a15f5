#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace postern {

/// A write as an assistant asked for it, not yet checked against any surface.
struct ChangeRequest {
  static constexpr size_t kMostRecords = 500;

  struct Item {
    Json id;      ///< Null for a create.
    Json values;  ///< An object; null for a delete.
  };

  std::string entity;
  std::string operation;  ///< "create", "update" or "delete".
  std::vector<Item> items;

  /// The form in which a proposal holds it: {"entity", "operation", "records"}. A record is its
  /// values for a create, {"id", "set"} for an update, and {"id"} for a delete.
  Json encode() const;

  /// Anyone with an assistant's token may have written the JSON.
  static Result<ChangeRequest> decode(const Json& json);
};

}  // namespace postern
