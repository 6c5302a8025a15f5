#include "query/plan/write_request.h"

#include "base/text.h"

namespace postern {
namespace {

const Strings& operationNames() {
  static const Strings names{"", "create", "update", "delete", "call"};
  return names;
}

WriteOperation operationNamed(const std::string& name) {
  return enumNamed<WriteOperation>(operationNames(), name).value_or(WriteOperation::Unknown);
}

}  // namespace

const std::string& operationName(WriteOperation operation) {
  return operationNames().at(size_t(operation));
}

Json WriteRequest::encode() const {
  Json records = Json::array();
  for (const Item& item : items) {
    records.push_back(operation == WriteOperation::Create || isCall() ? item.values
                                                                      : Json{{"id", item.id}});
    if (operation == WriteOperation::Update) records.back()["set"] = item.values;
  }
  return {
      {"entity", entity}, {"operation", operationName(operation)}, {"records", std::move(records)}};
}

Result<WriteRequest> WriteRequest::decode(const Json& json) {
  WriteRequest request{textMember(json, "entity"), operationNamed(textMember(json, "operation"))};
  const bool creates = request.operation == WriteOperation::Create ||
                       (request.isCall() && member(json, "records").size() == 1);
  const bool updates = request.operation == WriteOperation::Update;
  if (!creates && !updates && request.operation != WriteOperation::Delete)
    return fail(Code::InvalidArgument, "The operation is create, update or delete.");
  const Json& records = member(json, "records");
  if (!records.is_array() || records.empty()) {
    return fail(Code::InvalidArgument, "{}",
                creates ? "records is a list of one or more objects."
                        : "Give id, or ids for several rows.");
  }
  if (records.size() > kMostRecords)
    return fail(Code::OverLimit, "One call holds at most {} records. Send them in parts.",
                kMostRecords);
  for (const Json& record : records) {
    Item item = creates ? Item{{}, record} : Item{member(record, "id"), member(record, "set")};
    const bool is_whole = creates
                              ? record.is_object()
                              : !item.id.is_null() && record.size() == (updates ? 2U : 1U) &&
                                    (!updates || (item.values.is_object() && !item.values.empty()));
    if (!is_whole) {
      return fail(
          Code::InvalidArgument, "{}",
          creates ? "Each record is an object of fields and their values."
          : updates
              ? R"(An update has an id, and set with the new values, such as {"name": "Ada"}.)"
              : "A delete has an id, and nothing else.");
    }
    request.items.push_back(std::move(item));
  }
  return request;
}

}  // namespace postern
