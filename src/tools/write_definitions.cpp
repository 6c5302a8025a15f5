#include "query/plan/write_request.h"
#include "tools/tool_definitions.h"

namespace postern {
namespace {

Json listOf(Json item, std::string_view description) {
  Json schema = property("array", description);
  item.erase("description");
  schema["items"] = std::move(item);
  schema["maxItems"] = WriteRequest::kMostRecords;
  return schema;
}

Json writeProperties(const std::string& operation, const Json& id) {
  Json properties = changeProperties();
  if (operation == "create") {
    properties["records"] =
        listOf(openObject(""),
               "The new records, each an object of fields and values. All are written or none.");
    return properties;
  }
  properties["id"] = id;
  properties["ids"] = listOf(id, "In place of id: several rows, all or none.");
  if (operation == "delete") return properties;
  properties["set"] = openObject("The fields to change, with their new values; null clears one.");
  properties["records"] =
      listOf(objectSchema({{"id", id}, {"set", openObject("Its new values.")}}, {"id", "set"}),
             "In place of id and set: other values for each row, all or none.");
  return properties;
}

std::string consequence(const Exposure& exposure, const std::string& operation) {
  std::string text =
      exposure.isDirect(operation)
          ? "It normally takes effect at once (status applied)."
          : "It makes a proposal: nothing changes until the person approves it at review_url.";
  if (exposure.handlers.contains(operation)) text += " It cannot be undone.";
  if (operation == "create" && exposure.daily_ceiling > 0)
    text += fmt::format(" At most {} a day.", exposure.daily_ceiling);
  return text;
}

std::string writableFields(const Entity& entity, const Exposure& exposure, const std::string& role,
                           const std::string& operation) {
  Strings fields;
  for (const Field& field : entity.fields) {
    if (!exposure.letsSet(role, field, operation) ||
        (operation != "create" && contains(entity.key, field.name)))
      continue;
    const auto input = exposure.inputs.find(field.name);
    const bool is_required = operation == "create" && input != exposure.inputs.end() &&
                             input->second.required && input->second.fallback.is_null();
    fields.push_back(fieldSummary(entity, field) + (is_required ? " required" : ""));
  }
  return fmt::format(
      "\nFields: {}.{}", bounded(fields, ", "),
      operation == "create" ? " Leave out generated ids, and owners: they are filled in." : "");
}

Json changeSchema() {
  return outputSchema({{"status", "string"},
                       {"rows", "array"},
                       {"proposal_id", "string"},
                       {"review_url", "string"},
                       {"note", "string"}},
                      {"status"});
}

Tool writeTool(const std::string& operation, const std::string& subject, const Json& id) {
  std::string verb = operation;
  verb[0] = char(std::toupper(verb[0]));
  const bool creates = operation == "create";
  Json example = creates ? Json{{"records", Json::array({Json::object()})}} : Json{{"id", nullptr}};
  if (operation == "update") example["set"] = Json::object();
  return {.kind = Tool::Kind::Write,
          .title = verb + " " + (subject.empty() ? "records" : subject),
          .description =
              fmt::format("{} one or more {}records.{}", verb, subject.empty() ? "" : subject + " ",
                          operation == "delete" ? " Records that depend on them may go too." : ""),
          .input_schema = objectSchema(writeProperties(operation, id),
                                       creates ? Strings{"records"} : Strings()),
          .example = std::move(example),
          .operation = operation,
          .read_only = false,
          .output_schema = changeSchema()};
}

void addWriteTools(const Surface& surface, const RoleView& view, const std::string& operation,
                   std::vector<Tool>& tools) {
  const Json any_id = property(Strings{"string", "number", "object"},
                               "The row's key; an object of the key's fields if it has several.");
  Tool compact = writeTool(operation, "", any_id);
  Strings entities;
  Strings notes;
  for (const std::string& name : view.writable) {
    const Exposure& exposure = surface.exposures.at(name);
    const Entity& entity = *view.catalog.find(name);
    if (!contains(exposure.policyFor(view.role).operations, operation)) continue;
    const bool is_destructive = operation != "create" && exposure.isDirect(operation);
    compact.destructive |= is_destructive;
    entities.push_back(name);
    notes.push_back(name + (exposure.isDirect(operation) ? " (at once)" : " (as a proposal)"));
    if (surface.tool_style == ToolStyle::Compact) continue;
    Tool& tool = tools.emplace_back(
        writeTool(operation, name, entity.key.empty() ? any_id : idProperty(entity, "The row")));
    tool.name = surface.toolName(operation, name);
    tool.entity = name;
    tool.destructive = is_destructive;
    tool.description +=
        " " + consequence(exposure, operation) +
        (entity.description.empty() ? "" : "\n" + entity.description) +
        (operation == "delete" ? "" : writableFields(entity, exposure, view.role, operation));
  }
  if (surface.tool_style != ToolStyle::Compact || entities.empty()) return;
  compact.name = operation;
  compact.description += fmt::format(
      " Call describe first for the fields. A proposal changes nothing until the person approves "
      "it at review_url.\nEntities: {}.",
      bounded(notes, ", "));
  compact.input_schema["properties"]["entity"] =
      withChoices(property("string", "The entity's name."), entities);
  compact.input_schema["required"].push_back("entity");
  compact.example["entity"] = entities[0];
  tools.push_back(std::move(compact));
}

}  // namespace

bool canChange(const RoleView& view) {
  return !view.writable.empty() || !std::ranges::all_of(view.functions, &AppFunction::read_only);
}

Json changeProperties() {
  return {{"reason", property("string", "Why, in a sentence, for the person who reviews it.")},
          {"idempotency_key",
           property("string",
                    "Any text of your own. A retry with the same one is not carried out twice.")}};
}

std::vector<Tool> writeTools(const Surface& surface, const RoleView& view) {
  std::vector<Tool> tools;
  for (const char* operation : {"create", "update", "delete"})
    addWriteTools(surface, view, operation, tools);
  if (!canChange(view)) return tools;
  const Json id = property("string", "As the proposing call gave it.");
  tools.push_back(
      {.kind = Tool::Kind::ListProposals,
       .name = "list_proposals",
       .title = "Check proposals",
       .description =
           "See what has become of your own proposals: pending, applied, rejected, withdrawn, "
           "expired, stale (the records changed first), undone, failed or unconfirmed (the "
           "application gave no verdict). Only the person can approve one.",
       .input_schema = objectSchema({{"proposal_id", id}}),
       .example = Json::object(),
       .output_schema = outputSchema({{"proposals", "array"}}, {"proposals"})});
  tools.push_back(
      {.kind = Tool::Kind::Withdraw,
       .name = "withdraw_proposal",
       .title = "Withdraw a proposal",
       .description =
           "Take back one of your own proposals that is still pending. No record changes.",
       .input_schema = objectSchema({{"proposal_id", id}}, {"proposal_id"}),
       .example = {{"proposal_id", ""}},
       .read_only = false,
       .output_schema = changeSchema()});
  return tools;
}

}  // namespace postern
