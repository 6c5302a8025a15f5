#pragma once

#include <memory>

#include "base/json.h"

namespace postern {

struct SchemaIndex;

/// A JSON Schema that an owner wrote: 2020-12, or the 2019-09, draft 7 or draft 6 that it declares.
/// Immutable.
class JsonSchema {
 public:
  /// For a schema that is to be published. InvalidConfig, saying where, if any part of it is
  /// malformed, would go unchecked, refers to another document or refers to itself in a ring.
  static Result<JsonSchema> compile(const Json& schema);

  /// For a schema that is published already, which `compile` might refuse by now. A ring, or a
  /// reference or pattern that cannot be used, refuses only the values that reach it.
  explicit JsonSchema(const Json& schema);

  /// InvalidArgument, saying where the value, called `name`, departs from the schema. OverLimit if
  /// finding that out takes more than a second of processor time, or too much memory.
  Status check(const Json& value, std::string_view name) const;

 private:
  std::shared_ptr<const SchemaIndex> index_;
};

}  // namespace postern
