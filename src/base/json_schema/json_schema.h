#pragma once

#include <memory>

#include "base/json.h"

namespace postern {

struct SchemaIndex;

/// A JSON Schema that an owner wrote: 2020-12, or the 2019-09, draft 7 or draft 6 that it declares.
/// Immutable.
class JsonSchema {
 public:
  /// Compiles a schema that is about to be published. Fails with InvalidConfig, and says where, if
  /// a part is malformed, would go unchecked, refers to another document or is circular.
  static Result<JsonSchema> compile(const Json& schema);

  /// Loads a schema that is already published, which `compile` might refuse today. A circular or
  /// unusable reference or pattern refuses only the values that reach it.
  explicit JsonSchema(const Json& schema);

  /// Fails with InvalidArgument, and says where, if the value called `name` does not fit. Fails
  /// with OverLimit if the check takes more than a second of processor time, or too much memory.
  Status check(const Json& value, std::string_view name) const;

 private:
  std::shared_ptr<const SchemaIndex> index_;
};

}  // namespace postern
