#include "sources/airtable/base_schema.h"

namespace postern {
namespace {

bool isOneOf(std::string_view type, std::initializer_list<std::string_view> types) {
  return contains(types, type);
}

}  // namespace

bool BaseField::isComputed() const {
  return isOneOf(type, {"formula", "rollup", "count", "multipleLookupValues", "aiText", "button"});
}

std::string BaseField::valueType() const {
  const std::string result = textMember(member(options, "result"), "type");
  return result.empty() ? type : result;
}

const Json& BaseField::valueOptions() const {
  const Json& result = member(options, "result");
  return result.is_object() ? member(result, "options") : options;
}

CellKind BaseField::kind() const {
  if (type == "multipleRecordLinks") return CellKind::Link;
  const std::string value = valueType();
  if (isOneOf(value,
              {"number", "currency", "percent", "duration", "rating", "count", "autoNumber"}))
    return CellKind::Number;
  if (value == "checkbox") return CellKind::Flag;
  if (value == "date") return CellKind::Date;
  if (isOneOf(value, {"dateTime", "createdTime", "lastModifiedTime"})) return CellKind::DateTime;
  const bool is_text =
      isComputed() ||
      isOneOf(value, {"singleLineText", "multilineText", "richText", "email", "url", "phoneNumber",
                      "singleSelect", "multipleSelects", "externalSyncSource", "manualSort",
                      "barcode", "multipleAttachments", "singleCollaborator",
                      "multipleCollaborators", "createdBy", "lastModifiedBy"});
  return is_text ? CellKind::Text : CellKind::Unknown;
}

Strings BaseField::choices() const {
  Strings names;
  for (const Json& choice : member(valueOptions(), "choices"))
    names.push_back(textMember(choice, "name"));
  return names;
}

Result<BaseSchema> parseBaseSchema(const Json& answer) {
  if (!member(answer, "tables").is_array())
    return fail(Code::Unavailable, "Airtable's answer lists no tables.");
  BaseSchema schema;
  for (const Json& listed : answer["tables"]) {
    BaseTable table{textMember(listed, "id"), textMember(listed, "name"),
                    textMember(listed, "description"), textMember(listed, "primaryFieldId")};
    for (const Json& field : member(listed, "fields")) {
      table.fields.push_back({textMember(field, "id"), textMember(field, "name"),
                              textMember(field, "type"), textMember(field, "description"),
                              member(field, "options")});
    }
    schema.tables.push_back(std::move(table));
  }
  return schema;
}

}  // namespace postern
