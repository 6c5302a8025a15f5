#pragma once

#include "base/files.h"
#include "config/config_node.h"
#include "query/catalog/catalog.h"

// A Base44 app's folder, as it is on disk. See docs/base44.md.
namespace postern {

struct Base44Entity {
  JsonFile file;
  Entity table;                       ///< Its name, and the fields that it needs, with their types.
  std::optional<Strings> operations;  ///< Those of its override, if it has one.
  std::string note;                   ///< Likewise.

  const Json& property(const std::string& name) const {
    return member(member(file.root, "properties"), name);
  }
};

struct Base44Agent {
  Path file;  ///< From the app's folder.
  bool is_excluded = false;
};

struct Base44App {
  std::string name;  ///< Empty if its folder has no config.
  std::map<std::string, Base44Entity> entities;
  std::map<std::string, Base44Agent> agents;
  Json functions = Json::array();
  Strings notices;
};

/// The fields that every record has, and that nobody writes.
const std::vector<Field>& builtInFields();

/// The fields that only rules can name. A table has those that its rules do, marked in `native`.
constexpr std::string_view kRuleOnly = "rule only";
const std::vector<Field>& ruleOnlyFields();

/// A mistake names its file, line and column.
Result<Base44App> readBase44App(const Path& folder);

}  // namespace postern
