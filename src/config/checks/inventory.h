#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "base/text.h"

namespace postern {

/// Everything in the source at a publish, open or closed, and which parts the owner decided by
/// name.
struct Inventory {
  struct Item {
    Strings fields;
    Strings named_fields;  ///< Those that the config shows, masks or hides by name.
    bool decided = false;
    bool held = false;  ///< A default would open it, but it stays closed until the owner decides.
  };

  std::map<std::string, Item> entities;
  Strings undecided_agents;  ///< Those that only a Base44 folder's opt-out exposes.
  Strings excluded_agents;
};

/// A table or a column that was added or removed between two publishes.
struct SchemaChange {
  std::string entity;
  std::string field;  ///< Empty for a whole entity.
  bool is_new = false;
};

std::vector<SchemaChange> schemaDrift(const Inventory& before, const Inventory& after);

/// Returns the fields that an entity's "fields" shows, masks or hides by name.
Strings fieldsNamedIn(const Json& entity_config);

/// These convert to and from the stored JSON.
std::string encodeInventory(const Inventory& inventory);
Result<Inventory> decodeInventory(const std::string& text);

}  // namespace postern
