#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace postern {

/// A write as an assistant asked for it, not yet checked against any surface.
struct WriteRequest {
  static constexpr size_t kMostRecords = 500;

  struct Item {
    Json id;      ///< Null for a create.
    Json values;  ///< An object; null for a delete.
  };

  std::string entity;
  std::string operation;  ///< "create", "update", "delete" or "call".
  std::vector<Item> items;

  /// Then `entity` names a function, and the values of the one item are its arguments.
  bool isCall() const { return operation == "call"; }

  /// The form in which a proposal holds it: {"entity", "operation", "records"}. A record is its
  /// values for a create, {"id", "set"} for an update, and {"id"} for a delete.
  Json encode() const;

  /// Anyone with an assistant's token may have written the JSON.
  static Result<WriteRequest> decode(const Json& json);
};

}  // namespace postern
