#pragma once

#include "config/compiler.h"
#include "query/policy/publication.h"

namespace postern {

/// One difference between two publications, with no secret in it. `before` is empty for an
/// addition, and `after` for a removal.
struct Difference {
  std::string entity;  ///< An entity's name, "tool NAME", "function NAME", "agent NAME", or empty.
  std::string subject;
  std::string before;
  std::string after;
  /// It is proved to let nobody do or see more. Any other change counts as widening.
  bool narrows = false;
  std::string kind;  ///< "tool", "access", "field", "rule", "schema" or "setting".

  std::string_view effect() const { return narrows ? "narrowing" : "widening"; }
};

using Differences = std::vector<Difference>;

/// Returns what publishing `draft` would change. `live` is null before the first publish.
Differences diffSurface(const Publication* live, const Draft& draft);

/// Whether every difference between the two is proved narrowing.
bool onlyNarrows(const Surface& before, const Surface& after);

/// Describes a named tool for a diff. With `in_brief`, it says only what the tool reads and who has
/// it.
std::map<std::string, std::string> toolFacts(const NamedTool& tool, bool in_brief);

}  // namespace postern
