#include "tools/arguments.h"

namespace postern {
namespace {

constexpr size_t kLongestList = 2000;
constexpr size_t kLongestReason = 2000;
constexpr size_t kLongestKey = 200;

Status checkNames(const Json& object, const Strings& names, std::string_view owner) {
  for (const auto& item : object.items()) {
    if (contains(names, item.key())) continue;
    return fail(Code::InvalidArgument, "{} has no argument {}. It takes {}.", owner,
                inQuotes(item.key()), names.empty() ? "none" : join(names, ", "));
  }
  return {};
}

Status checkArguments(const Tool& tool, const Json& arguments) {
  if (!arguments.is_object() && !arguments.is_null()) {
    return fail(Code::InvalidArgument, "The arguments must be a JSON object.");
  }
  const Json& known = member(tool.input_schema, "properties");
  const auto* given = arguments.get_ptr<const Json::object_t*>();
  if (given == nullptr || std::all_of(given->begin(), given->end(),
                                      [&](const auto& one) { return known.contains(one.first); }))
    return {};
  Strings names;
  for (const auto& item : known.items()) names.push_back(item.key());
  return checkNames(arguments, names, tool.name);
}

// Reads an argument whose type is not text. JSON inside a string is parsed, and blank text counts
// as absent.
Result<Json> structured(const Json& arguments, std::string_view name) {
  const Json& value = member(arguments, name);
  if (!value.is_string()) return value;
  const std::string_view text = trim(value.get_ref<const std::string&>());
  if (text.empty() || text == "null") return Json();
  if (!text.starts_with('[') && !text.starts_with('{')) return value;
  auto parsed = parseJson(text);
  if (!parsed)
    return fail(Code::InvalidArgument, "{} is not valid JSON. {}", name, parsed.error().message);
  return parsed;
}

Result<Json> listArgument(const Json& arguments, std::string_view name) {
  ASSIGN_OR_RETURN(Json value, structured(arguments, name));
  if (value.size() > kLongestList)
    return fail(Code::OverLimit, "{} holds at most {} items.", name, kLongestList);
  if (value.is_null()) return Json::array();
  return value.is_array() ? std::move(value) : Json::array({std::move(value)});
}

Result<Strings> namesArgument(const Json& arguments, std::string_view name) {
  if (member(arguments, name).is_null()) return Strings();
  ASSIGN_OR_RETURN(const Json list, listArgument(arguments, name));
  Strings names;
  for (const Json& item : list) {
    if (item.is_string()) {
      names.push_back(item.get<std::string>());
    } else if (name == "group_by" && item.size() == 2 && item.contains("field") &&
               item.contains("bucket")) {
      names.push_back(textMember(item, "field") + ":" + textMember(item, "bucket"));
    } else {
      return fail(Code::InvalidArgument, R"({} is a list of names, such as ["{}Name"].)", name,
                  name == "sort" ? "-" : "");
    }
  }
  return names;
}

Result<std::string> textArgument(const Json& arguments, std::string_view name) {
  const Json& value = member(arguments, name);
  if (!value.is_string() && !value.is_null())
    return fail(Code::InvalidArgument, "{} must be text.", name);
  return value.is_null() ? std::string() : value.get<std::string>();
}

Result<std::string> cursorArgument(const Json& arguments) {
  ASSIGN_OR_RETURN(const std::string cursor, textArgument(arguments, "cursor"));
  return cursor == "null" ? "" : cursor;
}

Result<std::optional<int64_t>> integerArgument(const Json& arguments, std::string_view name) {
  ASSIGN_OR_RETURN(const Json value, structured(arguments, name));
  if (value.is_null()) return std::optional<int64_t>();
  std::string text = value.is_string() ? value.get<std::string>() : toJson(value);
  if (text.ends_with(".0")) text.resize(text.size() - 2);
  const auto integer = parseInteger(trim(text));
  if (!integer || *integer < 0)
    return fail(Code::InvalidArgument, "{} must be a whole number, not negative.", name);
  return integer;
}

Status readCommonArguments(const Tool& tool, const Json& arguments, ReadRequest& request) {
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  ASSIGN_OR_RETURN(request.entity, textArgument(arguments, "entity"));
  if (!tool.entity.empty()) request.entity = tool.entity;
  if (request.entity.empty())
    return fail(Code::InvalidArgument, "entity is required. describe lists them.");
  ASSIGN_OR_RETURN(request.where, structured(arguments, "where"));
  if (request.where.is_object() && request.where.empty()) request.where = nullptr;
  ASSIGN_OR_RETURN(request.sort, namesArgument(arguments, "sort"));
  ASSIGN_OR_RETURN(const auto limit, integerArgument(arguments, "limit"));
  request.limit = limit.value_or(tool.named != nullptr ? tool.named->limit : kDefaultLimit);
  ASSIGN_OR_RETURN(request.cursor, cursorArgument(arguments));
  return {};
}

Result<MeasureRequest> readMeasure(const Json& item) {
  if (!item.is_object()) {
    return fail(
        Code::InvalidArgument,
        R"(A measure is an object, such as {{"op": "sum", "field": "Total", "as": "total"}}.)");
  }
  RETURN_IF_ERROR(checkNames(item, {"op", "field", "as"}, "A measure"));
  MeasureRequest measure;
  ASSIGN_OR_RETURN(measure.op, textArgument(item, "op"));
  ASSIGN_OR_RETURN(measure.field, textArgument(item, "field"));
  ASSIGN_OR_RETURN(measure.name, textArgument(item, "as"));
  return measure;
}

Result<std::string> shortText(const Json& arguments, std::string_view name, size_t most_bytes) {
  ASSIGN_OR_RETURN(std::string text, textArgument(arguments, name));
  if (text.size() > most_bytes)
    return fail(Code::OverLimit, "{} has at most {} bytes.", name, most_bytes);
  if (contains(text, '\0')) return fail(Code::InvalidArgument, "{} must not hold a NUL.", name);
  return text == "null" ? "" : text;
}

// Returns the records to write. `id` and `ids` are shorthand for records that share one `set`.
Result<Json> writtenRecords(const Tool& tool, const Json& arguments) {
  constexpr size_t kLargestRequest = 4 << 20;
  ASSIGN_OR_RETURN(Json records, listArgument(arguments, "records"));
  ASSIGN_OR_RETURN(Json ids, listArgument(arguments, "ids"));
  ASSIGN_OR_RETURN(const Json set, structured(arguments, "set"));
  const Json& id = member(arguments, "id");
  const bool has_others = !records.empty() || !ids.empty();
  const bool has_id = !id.is_null() && !(has_others && id == Json("null"));
  if ((has_id && has_others) || (!records.empty() && (!ids.empty() || !set.is_null())))
    return fail(Code::InvalidArgument, "Give the rows in one way alone: id, ids or records.");
  if (ids.size() * toJson(set).size() > kLargestRequest)
    return fail(Code::OverLimit,
                "set, times the number of ids, has at most 4 MiB. Send fewer ids.");
  if (has_id) ids.push_back(id);
  for (const Json& one : ids) {
    records.push_back({{"id", one}});
    if (tool.operation == "update") records.back()["set"] = set;
  }
  return records;
}

}  // namespace

Result<WriteCall> readWriteArguments(const Tool& tool, const Json& arguments) {
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  ASSIGN_OR_RETURN(const std::string entity, tool.entity.empty()
                                                 ? textArgument(arguments, "entity")
                                                 : Result<std::string>(tool.entity));
  if (entity.empty())
    return fail(Code::InvalidArgument, "entity is required. describe lists them.");
  ASSIGN_OR_RETURN(const Json records, writtenRecords(tool, arguments));
  WriteCall call;
  ASSIGN_OR_RETURN(call.request,
                   WriteRequest::decode(
                       {{"entity", entity}, {"operation", tool.operation}, {"records", records}}));
  ASSIGN_OR_RETURN(call.reason, shortText(arguments, "reason", kLongestReason));
  ASSIGN_OR_RETURN(call.idempotency_key, shortText(arguments, "idempotency_key", kLongestKey));
  return call;
}

Result<WriteCall> readFunctionArguments(const Tool& tool, const Json& arguments) {
  if (!arguments.is_object() && !arguments.is_null())
    return fail(Code::InvalidArgument, "The arguments must be a JSON object.");
  Json own = arguments.is_null() ? Json::object() : arguments;
  WriteCall call;
  if (!tool.read_only) {
    ASSIGN_OR_RETURN(call.idempotency_key, shortText(own, "idempotency_key", kLongestKey));
    own.erase("idempotency_key");
  }
  if (!tool.read_only && !member(tool.function->input_schema, "properties").contains("reason")) {
    ASSIGN_OR_RETURN(call.reason, shortText(own, "reason", kLongestReason));
    own.erase("reason");
  }
  call.request = {tool.name, WriteOperation::Call, {{Json(), std::move(own)}}};
  return call;
}

Result<MessageArguments> readMessageArguments(const Tool& tool, const Json& arguments) {
  constexpr size_t kLongestMessage = 32'000;
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  MessageArguments read;
  ASSIGN_OR_RETURN(read.message, shortText(arguments, "message", kLongestMessage));
  if (trim(read.message).empty()) return fail(Code::InvalidArgument, "message is required.");
  ASSIGN_OR_RETURN(read.conversation, shortText(arguments, "conversation_id", 100));
  return read;
}

Result<std::string> readProposalArguments(const Tool& tool, const Json& arguments) {
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  return shortText(arguments, "proposal_id", 100);
}

Result<QueryRequest> readQueryArguments(const Tool& tool, const Json& arguments) {
  QueryRequest request;
  RETURN_IF_ERROR(readCommonArguments(tool, arguments, request));
  request.id = member(arguments, "id");
  ASSIGN_OR_RETURN(request.fields, namesArgument(arguments, "fields"));
  ASSIGN_OR_RETURN(request.include, namesArgument(arguments, "include"));
  ASSIGN_OR_RETURN(const auto from_byte, integerArgument(arguments, "from_byte"));
  if (from_byte.value_or(0) == 0) return request;
  if (request.fields.size() != 1 || !request.include.empty()) {
    return fail(Code::InvalidArgument,
                "from_byte continues one long value. Name that field alone in fields.");
  }
  request.from_byte = size_t(*from_byte);
  return request;
}

Result<AggregateRequest> readAggregateArguments(const Tool& tool, const Json& arguments) {
  AggregateRequest request;
  RETURN_IF_ERROR(readCommonArguments(tool, arguments, request));
  ASSIGN_OR_RETURN(request.group_by, namesArgument(arguments, "group_by"));
  ASSIGN_OR_RETURN(const Json measures, listArgument(arguments, "measures"));
  for (const Json& item : measures) {
    ASSIGN_OR_RETURN(request.measures.emplace_back(), readMeasure(item));
  }
  return request;
}

Result<NamedQueryRequest> readNamedQueryArguments(const Tool& tool, const Json& arguments) {
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  NamedQueryRequest request{tool.name, arguments.is_null() ? Json::object() : arguments};
  ASSIGN_OR_RETURN(request.limit, integerArgument(arguments, "limit"));
  ASSIGN_OR_RETURN(request.cursor, cursorArgument(arguments));
  request.arguments.erase("limit");
  request.arguments.erase("cursor");
  return request;
}

Result<DescribeArguments> readDescribeArguments(const Tool& tool, const Json& arguments) {
  RETURN_IF_ERROR(checkArguments(tool, arguments));
  DescribeArguments read;
  ASSIGN_OR_RETURN(read.entity, textArgument(arguments, "entity"));
  ASSIGN_OR_RETURN(read.cursor, cursorArgument(arguments));
  return read;
}

}  // namespace postern
