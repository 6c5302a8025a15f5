#include "tools/tool_definitions.h"

#include "query/plan/plan.h"
#include "query/plan/request.h"

namespace postern {
namespace {

constexpr std::string_view kWhereHelp =
    R"(Filter; all keys must hold. {"field": value}, or {"field": {"$gte": 1, "$lt": 9}} with $eq $ne $gt )"
    R"($gte $lt $lte $in $nin $contains (any case) $exists. $and, $or, $nor take lists of filters. )"
    R"(Lists and JSON: a value matches any item; $all $size $elemMatch; "field.key" looks inside. )"
    R"({"Relation": {filter}} holds if some related row matches, and {"Relation": {"$exists": false}} if )"
    R"(there is none. Text must match in case. Dates are ISO 8601; a date alone is that whole day. On a )"
    R"(range, $contains takes a value or a range.)";

Json namesProperty(std::string_view description, const Strings& choices = {}) {
  Json schema = property("array", description);
  schema["items"] = withChoices({{"type", "string"}}, choices);
  return schema;
}

Json entityProperty(const Catalog& catalog) {
  return withChoices(property("string", "The entity's name, as describe spells it."),
                     catalog.names());
}

Json cursorProperty() {
  return property("string", "The last reply's next_cursor. Keep the other arguments the same.");
}

Json readProperties(std::string_view sort_help) {
  Json limit =
      property("integer", fmt::format("The most rows to return; default {}.", kDefaultLimit));
  limit["minimum"] = 1;
  limit["maximum"] = kLargestLimit;
  return {{"where", openObject(kWhereHelp)},
          {"sort", namesProperty(sort_help)},
          {"limit", limit},
          {"cursor", cursorProperty()}};
}

Json queryProperties(const Strings& fields) {
  Json properties = readProperties(
      R"(Fields to order by; "-Name" for descending. Also "Relation.Field" and "Field.key". Nulls come last. Default: the key.)");
  properties["fields"] = namesProperty(
      "The fields to return; default all, with only the size of a blob. Fewer fields fit more "
      "rows.",
      fields);
  properties["include"] =
      namesProperty(R"(Relations whose rows to nest in each row; "A.B" goes deeper.)");
  properties["from_byte"] =
      property("integer", "Only to continue a value that came back in parts: its next_byte.");
  return properties;
}

Json listingSchema() {
  return outputSchema({{"rows", "array"},
                       {"next_cursor", "string"},
                       {"note", "string"},
                       {"time_zone", "string"},
                       {"unreadable", "object"}},
                      {"rows"});
}

std::string entitySummary(const Entity& entity) {
  Strings fields;
  for (const Field& field : entity.fields) fields.push_back(fieldSummary(entity, field));
  Strings relations;
  for (const Relation& relation : entity.relations) {
    relations.push_back(fmt::format("{} ({})", relation.name, relation.many ? "many" : "one"));
  }
  return fmt::format(
      "Fields: {}.{}", bounded(fields, ", "),
      relations.empty() ? "" : fmt::format("\nRelations: {}.", bounded(relations, ", ")));
}

std::string catalogSummary(const Catalog& catalog) {
  Strings entities;
  for (const auto& [name, entity] : catalog.entities) {
    entities.push_back(
        entity.description.empty() ? name : fmt::format("{} ({})", name, entity.description));
  }
  return fmt::format("Entities: {}.", bounded(entities, ", "));
}

// The example is a count by year if some entity has a date, and otherwise a plain count.
Json aggregateExample(const Catalog& catalog) {
  Json example{{"entity", catalog.entities.begin()->first},
               {"measures", Json::array({{{"op", "count"}}})}};
  for (const auto& [name, entity] : catalog.entities) {
    for (const Field& field : entity.fields) {
      if (field.masked || !field.isTemporal()) continue;
      example["entity"] = name;
      example["group_by"] = Strings{field.name + ":year"};
      return example;
    }
  }
  return example;
}

}  // namespace

Tool describeTool(const Catalog& catalog) {
  Json entity = entityProperty(catalog);
  entity["description"] = "The entity to describe. Leave it out to list them all.";
  return {.kind = Tool::Kind::Describe,
          .name = "describe",
          .title = "Describe the data",
          .description =
              "List the entities that you can read, or give one entity's fields, types, key, "
              "relations and the owner's notes. Use it when unsure of a name or of what a field "
              "means. It returns no records.",
          .input_schema = objectSchema({{"entity", entity}, {"cursor", cursorProperty()}}),
          .example = Json::object(),
          .output_schema = outputSchema({{"entities", "array"},
                                         {"name", "string"},
                                         {"fields", "array"},
                                         {"relations", "array"},
                                         {"next_cursor", "string"}})};
}

Tool queryTool(const Entity& entity, std::string name) {
  Json properties = queryProperties(entity.fieldNames());
  if (!entity.key.empty()) properties["id"] = idProperty(entity, "Fetch one row");
  if (entity.relations.empty())
    properties["include"]["description"] = "This entity has no relations.";
  return {.kind = Tool::Kind::Query,
          .entity = entity.name,
          .name = std::move(name),
          .title = "Read " + entity.name,
          .description = fmt::format(
              "Find or list {} records. For counts and totals, use aggregate.{}{}\n{}", entity.name,
              entity.description.empty() ? "" : "\n", entity.description, entitySummary(entity)),
          .input_schema = objectSchema(std::move(properties)),
          .example = {{"limit", 10}},
          .output_schema = listingSchema()};
}

Tool compactQueryTool(const Catalog& catalog) {
  Json properties = queryProperties({});
  properties["entity"] = entityProperty(catalog);
  properties["id"] =
      property(Strings{"string", "number", "object"},
               "Fetch one row by its key; an object of the key's fields if it has several.");
  return {.kind = Tool::Kind::Query,
          .name = "query",
          .title = "Read records",
          .description =
              "Find or list the records of one entity. Call describe first for its fields and "
              "relations. For counts and totals, use aggregate.\n" +
              catalogSummary(catalog),
          .input_schema = objectSchema(std::move(properties), {"entity"}),
          .example = {{"entity", catalog.entities.begin()->first}, {"limit", 10}},
          .output_schema = listingSchema()};
}

Tool aggregateTool(const Catalog& catalog) {
  Json measures =
      property("array", "What to compute for each group. Default: a count of rows, named count.");
  measures["items"] = objectSchema(
      {{"op",
        withChoices({{"type", "string"}}, Strings(Measure::kNames.begin(), Measure::kNames.end()))},
       {"field",
        property("string",
                 R"(A field, "Relation.Field" or "Field.key". Leave it out to count rows.)")},
       {"as", property("string", "The result's name; default op_field.")}},
      {"op"});
  Json properties = readProperties(
      R"(Names of groups or measures; "-total" for descending. Default: the groups.)");
  properties["entity"] = entityProperty(catalog);
  properties["measures"] = std::move(measures);
  properties["group_by"] = namesProperty(
      R"(Each is a field, a date bucket ("Field:year", :quarter, :month, :week, :day; the reply names the time_zone), a field of a parent )"
      R"(("Relation.Field") or a value in JSON ("Field.key"). Leave it out for one row of totals.)");
  return {
      .kind = Tool::Kind::Aggregate,
      .name = "aggregate",
      .title = "Count and total",
      .description =
          "Count, sum, average, or find the least or greatest, over all matching records of one "
          "entity, "
          R"(grouped if you like. Use it for "how many", "how much", trends and rankings. Results are exact.)"
          "\n" +
          catalogSummary(catalog),
      .input_schema = objectSchema(std::move(properties), {"entity"}),
      .example = aggregateExample(catalog),
      .output_schema = listingSchema()};
}

}  // namespace postern
