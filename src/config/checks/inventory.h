#pragma once

#include <map>
#include <string>

#include "base/json.h"
#include "base/text.h"

namespace postern {

/// All that a publish could have exposed, and what of it the owner decided by name.
struct Inventory {
  struct Item {
    Strings fields;
    Strings named_fields;  ///< Those that the config shows, masks or hides by name.
    bool decided = false;
    bool held = false;  ///< A default would open it, but that is too risky to leave to one.
  };

  std::map<std::string, Item> entities;
  Strings undecided_agents;  ///< Those that only a Base44 folder's opt-out exposes.
  Strings excluded_agents;
};

/// A table or a column that has come or gone.
struct Drift {
  std::string entity;
  std::string field;  ///< Empty for a whole entity.
  bool is_new = false;
};

std::vector<Drift> schemaDrift(const Inventory& before, const Inventory& after);

/// The fields that an entity's "fields" gives an access of their own.
Strings fieldsNamedIn(const Json& entity_config);

/// The stored form.
std::string encodeInventory(const Inventory& inventory);
Result<Inventory> decodeInventory(const std::string& text);

}  // namespace postern
