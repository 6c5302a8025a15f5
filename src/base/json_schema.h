#pragma once

#include <memory>

#include "base/json.h"

namespace postern {

/// A JSON Schema (draft 7) that an owner wrote. Immutable.
class JsonSchema {
 public:
  /// Text longer than this matches no "pattern".
  static constexpr size_t kLongestMatched = 1000;

  /// InvalidConfig if it is no schema, or refers to another document.
  static Result<JsonSchema> compile(const Json& schema);

  /// InvalidArgument, saying where the value, called `name`, departs from the schema.
  Status check(const Json& value, std::string_view name) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace postern
