#pragma once

#include "base/json.h"
#include "query/plan/request.h"
#include "tools/toolbox.h"
#include "writes/writes.h"

// These functions read a tool's arguments into a request. Some clients send lists, objects and
// numbers as text, and null for what they leave out. Both are accepted.
namespace postern {

struct DescribeArguments {
  std::string entity;
  std::string cursor;
};

struct MessageArguments {
  std::string message;
  std::string conversation;
};

Result<QueryRequest> readQueryArguments(const Tool& tool, const Json& arguments);
Result<AggregateRequest> readAggregateArguments(const Tool& tool, const Json& arguments);
Result<NamedQueryRequest> readNamedQueryArguments(const Tool& tool, const Json& arguments);
Result<DescribeArguments> readDescribeArguments(const Tool& tool, const Json& arguments);
Result<WriteCall> readWriteArguments(const Tool& tool, const Json& arguments);
Result<MessageArguments> readMessageArguments(const Tool& tool, const Json& arguments);

/// Puts the function's own arguments in the request. They are not yet checked against its schema.
Result<WriteCall> readFunctionArguments(const Tool& tool, const Json& arguments);

/// Returns the proposal's id, or empty text if none is given.
Result<std::string> readProposalArguments(const Tool& tool, const Json& arguments);

}  // namespace postern
