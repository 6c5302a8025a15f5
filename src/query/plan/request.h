#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "query/catalog/instant.h"

// What an assistant asked for, in the right shape but not yet checked against any surface.
namespace postern {

constexpr int64_t kDefaultLimit = 50;
constexpr int64_t kLargestLimit = 500;

struct ReadRequest {
  std::string entity;
  Json where;
  Strings sort;
  int64_t limit = kDefaultLimit;
  std::string cursor;
};

struct QueryRequest : ReadRequest {
  Json id;
  Strings fields;
  Strings include;
  size_t from_byte = 0;  ///< Where to resume reading the one field that is named.
};

struct NamedQueryRequest {
  std::string tool;
  Json arguments;  ///< All but `limit` and `cursor`.
  std::optional<int64_t> limit;
  std::string cursor;
  Instant now;
  bool is_trial = false;  ///< The SQL is only to be checked, so nothing is required.
};

struct MeasureRequest {
  std::string op;
  std::string field;
  std::string name;
};

struct AggregateRequest : ReadRequest {
  Strings group_by;
  std::vector<MeasureRequest> measures;
};

}  // namespace postern
