#include "config/checks/inventory.h"

namespace postern {

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the library's macros.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Inventory::Item, fields, named_fields, decided,
                                                held)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Inventory, entities, undecided_agents,
                                                excluded_agents)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

std::vector<SchemaChange> schemaDrift(const Inventory& before, const Inventory& after) {
  std::vector<SchemaChange> drift;
  for (const bool is_new : {true, false}) {
    const auto& others = is_new ? before.entities : after.entities;
    for (const auto& [name, item] : is_new ? after.entities : before.entities) {
      if (!others.contains(name)) {
        drift.push_back({name, "", is_new});
        continue;
      }
      for (const std::string& field : item.fields) {
        if (!contains(others.at(name).fields, field)) drift.push_back({name, field, is_new});
      }
    }
  }
  return drift;
}

Strings fieldsNamedIn(const Json& entity_config) {
  Strings names;
  for (const auto& item : member(entity_config, "fields").items()) {
    if (item.key() != "*" && (item.value().is_string() || item.value().contains("access")))
      names.push_back(item.key());
  }
  return names;
}

std::string encodeInventory(const Inventory& inventory) { return toJson(inventory); }

Result<Inventory> decodeInventory(const std::string& text) {
  try {
    return Json::parse(text).get<Inventory>();
  } catch (const Json::exception& error) {
    return fail({Code::Unavailable, "The published inventory cannot be read.", error.what()});
  }
}

}  // namespace postern
