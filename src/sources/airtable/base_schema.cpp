#include "sources/airtable/base_schema.h"

#include <algorithm>
#include <array>
#include <cctype>

namespace postern {
namespace {

bool isAirtableWord(std::string_view text) {
  return !text.empty() && std::all_of(text.begin(), text.end(),
                                      [](unsigned char c) { return std::isalnum(c) || c == '_'; });
}

}  // namespace

bool BaseField::isComputed() const {
  return contains(
      std::array{"formula", "rollup", "count", "multipleLookupValues", "aiText", "button"}, type);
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
  if (contains(
          std::array{"number", "currency", "percent", "duration", "rating", "count", "autoNumber"},
          value))
    return CellKind::Number;
  if (value == "checkbox") return CellKind::Flag;
  if (value == "date") return CellKind::Date;
  if (contains(std::array{"dateTime", "createdTime", "lastModifiedTime"}, value))
    return CellKind::DateTime;
  const bool is_text =
      isComputed() ||
      contains(std::array{"singleLineText", "multilineText", "richText", "email", "url",
                          "phoneNumber", "singleSelect", "multipleSelects", "externalSyncSource",
                          "manualSort", "barcode", "multipleAttachments", "singleCollaborator",
                          "multipleCollaborators", "createdBy", "lastModifiedBy"},
               value);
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

Result<AirtableUrl> parseAirtableUrl(std::string_view url) {
  constexpr std::string_view kToken = "?token=${";
  url.remove_prefix(url.find(':') + 1);
  if (url.starts_with("//")) url.remove_prefix(2);
  const std::string_view query = url.substr(std::min(url.find('?'), url.size()));
  AirtableUrl parsed{.token_variable = "AIRTABLE_TOKEN"};
  if (!query.empty()) {
    const bool is_variable = query.starts_with(kToken) && query.ends_with('}');
    parsed.token_variable =
        is_variable ? query.substr(kToken.size(), query.size() - kToken.size() - 1) : "";
  }
  if (!isAirtableWord(parsed.token_variable)) {
    return fail(Code::InvalidConfig,
                "An Airtable token stays in the environment. Set AIRTABLE_TOKEN, or write "
                "'airtable:BASE_ID?token=${{NAME}}' in single quotes.");
  }
  ASSIGN_OR_RETURN(parsed.base, expandEnvironment(url.substr(0, url.size() - query.size())));
  if (!parsed.base.starts_with("app") || !isAirtableWord(parsed.base)) {
    return fail(Code::InvalidConfig,
                R"(Write the URL as airtable:BASE_ID. The id starts with "app", and follows )"
                "airtable.com/ in the base's address.");
  }
  return parsed;
}

}  // namespace postern
