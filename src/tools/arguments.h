#pragma once

#include "base/json.h"
#include "query/plan/request.h"
#include "tools/toolbox.h"
#include "writes/writes.h"

// Reads a tool's arguments. Clients may send lists, objects and numbers as text, and null for what
// they leave out; both are taken as they were meant.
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

/// The function's own arguments are those of the request, and are not yet checked by its schema.
Result<WriteCall> readFunctionArguments(const Tool& tool, const Json& arguments);

/// The proposal's id; empty if none is given.
Result<std::string> readProposalArguments(const Tool& tool, const Json& arguments);

}  // namespace postern
