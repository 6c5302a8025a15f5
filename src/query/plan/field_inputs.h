#pragma once

#include "base/caller.h"
#include "base/json_schema/json_schema.h"
#include "base/value.h"
#include "query/policy/surface.h"

namespace postern {

/// Applies an entity's defaults, stamps, requirements and schemas to the rows of one write.
class FieldInputs {
 public:
  FieldInputs(const Exposure& exposure, const Entity& shown, const Entity& table,
              const Caller& caller, const Dialect& dialect);

  /// Checks the given values against their schemas, and adds the stamps that Postern sets.
  Status checkAndStamp(const Json& given, bool is_new, Cells& values) const;

  /// Adds defaults, and refuses if a required field is still missing.
  Status complete(bool is_new, Cells& values) const;

 private:
  const std::map<std::string, FieldInput>& inputs_;
  const Entity& shown_;
  const Entity& table_;
  const Caller& caller_;
  const Dialect& dialect_;
  const std::string now_ = formatTime(systemClock().now());
  std::map<std::string, JsonSchema> schemas_;
};

}  // namespace postern
