#pragma once

#include <string>
#include <vector>

#include "base/json.h"

namespace postern {

/// What a request asks for. `Unknown` stands for a stored request that cannot be decoded.
enum class WriteOperation { Unknown, Create, Update, Delete, Call };

/// Returns the name that configs, replies and stored requests use. That of `Unknown` is empty.
const std::string& operationName(WriteOperation operation);

/// A write as an assistant asked for it, not yet checked against any surface.
struct WriteRequest {
  static constexpr size_t kMostRecords = 500;

  struct Item {
    Json id;      ///< The row's key. It is null for a create.
    Json values;  ///< An object of fields and values. It is null for a delete.
  };

  std::string entity;
  WriteOperation operation = WriteOperation::Unknown;
  std::vector<Item> items;

  /// In a call, `entity` names a function, and the values of the only item are its arguments.
  bool isCall() const { return operation == WriteOperation::Call; }

  /// Returns the form that a proposal stores: {"entity", "operation", "records"}. A record is its
  /// values for a create, {"id", "set"} for an update, and {"id"} for a delete.
  Json encode() const;

  /// Reads that form and checks its shape, since anyone with a token may have written it.
  static Result<WriteRequest> decode(const Json& json);
};

}  // namespace postern
