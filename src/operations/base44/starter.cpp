#include "operations/base44/definition.h"
#include "query/catalog/sensitivity.h"

namespace postern {
namespace {

constexpr std::string_view kBase44Head =
    R"(// This runs a Base44 app's definition on your own database. It does not connect to Base44's
// hosted data: load that with "postern import". An edit here or in the folder has no effect until
// you run "postern publish".
{{
  "name": {},
  "base44": {},
  "source": {},  // where the records are kept; or an empty postgres://... database
  "mcp_path": "/api/mcp",
  "limits": {{ "calls_per_minute": 60 }},  // for each person or key; also "rows_per_day"

  // The folder decides what is exposed. What stands here is laid over it, and can only narrow it.
  // "class": "pii" and "financial" can never be written; "credential" and "internal" never read.
  // "operations": decides an entity that mcp/config.json does not name, such as ["read"].
  // "fields": each is "show", "mask" or "hide". Those below were guessed from names.
  "entities": {{
{}
  }}
}}
)";

std::string starterOverlay(const Base44Entity& entity) {
  const Entity& table = entity.table;
  Strings fields;
  for (const Field& field : table.fields) {
    // A masked field cannot be written, and a person's own row holds only what they know.
    const bool must_be_written = contains(member(entity.file.root, "required"), field.name) &&
                                 (!entity.operations || contains(*entity.operations, "create"));
    if (looksLikeCredential(field)) {
      fields.push_back(toJson(field.name) + R"(: "hide")");
    } else if (looksLikeContact(field) && !must_be_written && table.name != "User") {
      fields.push_back(toJson(field.name) + R"(: "mask")");
    }
  }
  const std::string_view reason = reasonToDecideByName(table);
  return fmt::format(
      "    {}: {{{}}},  // {}", toJson(table.name),
      fields.empty() ? "" : fmt::format(R"( "fields": {{ "*": "show", {} }} )", join(fields, ", ")),
      entity.operations      ? "mcp/config.json: " + toJson(*entity.operations)
      : table.name == "User" ? "Undecided: each person reads their own row."
      : reason.empty()       ? "Undecided: read, create, update and delete, under its rls."
                             : "Closed until you decide. " + std::string(reason));
}

}  // namespace

std::string base44StarterConfig(const Base44App& app, const std::string& name,
                                const std::string& folder, const std::string& source) {
  Strings entities;
  for (const auto& entry : app.entities) entities.push_back(starterOverlay(entry.second));
  return fmt::format(kBase44Head, toJson(name), toJson(folder), toJson(source),
                     join(entities, "\n"));
}

}  // namespace postern
