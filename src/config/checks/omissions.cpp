#include <deque>

#include "config/checks/checks.h"

namespace postern {
namespace {

// A link to a parent: an entity to whose rows another's belong, or from which they are made.
struct ParentLink {
  const Entity* entity;
  const Relation* relation;  // Null if no relation leads there.
  bool is_input;             // Its rows or values show through, as in a view.
};

// Whether `target` is the parent. The config may declare a relation on either side, and only the
// keys show which that is. Where it joins two keys, each counts as the other's parent.
bool pointsOut(const Entity& entity, const Relation& relation, const Entity& target) {
  return relation.origin == Relation::Origin::OwnKey ||
         (!relation.many && (relation.local != entity.key || relation.remote == target.key));
}

bool pointsIn(const Entity& entity, const Relation& relation) {
  return relation.origin == Relation::Origin::Config && !entity.is_view &&
         (relation.many ? entity.isIdentifiedBy(relation.local) : relation.local == entity.key);
}

class ParentGraph {
 public:
  ParentGraph(const Catalog& source, const Declarations& declared) : declared_(declared) {
    for (const auto& [name, entity] : source.entities) {
      std::vector<ParentLink>& own = parents_[name];
      for (const Relation& relation : entity.relations) {
        const Entity* target = source.find(relation.target);
        if (relation.origin == Relation::Origin::TargetKey || target == nullptr) continue;
        if (pointsOut(entity, relation, *target))
          own.insert(own.begin(), {target, &relation, false});
        if (pointsIn(entity, relation))
          parents_[relation.target].push_back({&entity, nullptr, false});
      }
      std::set<const Entity*> seen{nullptr, &entity};
      for (const ColumnName& column : possibleColumns(entity.inputs.rows, source)) {
        const Entity* input = source.find(column.entity);
        if (seen.insert(input).second) own.push_back({input, nullptr, true});
      }
    }
  }

  struct Route {
    ParentLink first;
    const Entity* ruled;
  };

  // Finds the nearest ancestor whose rule `start` would bypass. The search stops where `is_end`
  // holds.
  std::optional<Route> routeToRule(const Entity& start, const std::string& role,
                                   const std::function<bool(const Entity&)>& is_end) const {
    std::deque<Route> waiting;
    for (const ParentLink& parent : parents_.at(start.name))
      waiting.push_back({parent, parent.entity});
    std::set<const Entity*> seen{&start};
    for (; !waiting.empty(); waiting.pop_front()) {
      const Route route = waiting.front();
      const Entity& entity = *route.ruled;
      if (!seen.insert(&entity).second) continue;
      if (guards(entity, start, role)) return route;
      if (exposureOf(entity).policyFor(role).rows.contains("read") || is_end(entity)) continue;
      for (const ParentLink& parent : parents_.at(entity.name))
        waiting.push_back({route.first, parent.entity});
    }
    return {};
  }

  // Whether `entity` keeps rows from the role, and `child` has no safeguard to match.
  bool guards(const Entity& entity, const Entity& child, const std::string& role) const {
    const Exposure& own = exposureOf(child);
    const bool lacks_rls =
        !child.is_view && !child.meetsRls() && !own.bypass_rls && own.tenant.is_null();
    // A role that cannot read the entity, and has no rule for it, is held to any other role's.
    const Policy& policy = exposureOf(entity).policyFor(role);
    const auto policies = exposureOf(entity).policies();
    const bool is_for_others =
        !policy.reads() && !policy.rows.contains("read") &&
        std::ranges::any_of(policies, [](const auto& other) { return other.second->limitsRows(); });
    return policy.limitsRows() || is_for_others ||
           (exposureOf(entity).tenant.is_object() && own.tenant.is_null()) ||
           (entity.meetsRls() && !exposureOf(entity).bypass_rls && lacks_rls);
  }

  const Exposure& exposureOf(const Entity& entity) const {
    static const Exposure closed;
    return declared_.contains(entity.name) ? declared_.at(entity.name) : closed;
  }

 private:
  const Declarations& declared_;
  std::map<std::string, std::vector<ParentLink>> parents_;
};

// Whether the entity is a summary that is closed to the role, which may not read all that it sums.
bool isClosedSummary(const Exposure& exposure, const std::string& role,
                     const Declarations& declared) {
  return std::ranges::any_of(exposure.summarizes, [&](const auto& entry) {
    return !declared.contains(entry.first) ||
           declared.at(entry.first).keepsRowsFrom(exposure, role);
  });
}

std::string omissionMessage(const Entity& entity, const std::string& role, bool is_for_all,
                            const ParentGraph::Route& route) {
  const ParentLink& first = route.first;
  const bool is_direct = first.entity == route.ruled;
  const std::string_view link = !first.is_input                  ? "points to"
                                : !entity.is_view                ? "shares its rows with"
                                : entity.inputs.rows.is_complete ? "is a view over"
                                                                 : "may take its rows from";
  const Relation* relation = first.relation;
  const std::string follow =
      relation != nullptr && !relation->many
          ? fmt::format(R"(add "rows": {{"read": {{"$via": {}}}}}{})", inQuotes(relation->name),
                        is_direct ? "" : fmt::format(" and give {} a rule too", first.entity->name))
          : fmt::format(
                R"(give it a rule of its own, or a relation to one {} and "rows": {{"read": {{"$via": RELATION}}}})",
                first.entity->name);
  return fmt::format(
      R"({} has no read rule{}, and it {} {}{}, whose rows are not all readable. To show only what belongs to readable rows, {}. To show every row, add "rows": {{"read": true}}.)",
      entity.name, is_for_all ? "" : " for " + roleInWords(role), link, route.ruled->name,
      is_direct ? "" : " by way of " + first.entity->name, follow);
}

}  // namespace

std::vector<Omission> findOmissions(const Catalog& source, const Declarations& declared,
                                    const Surface& surface) {
  const ParentGraph graph(source, declared);
  std::map<std::string, Omission> found;
  for (const std::string& role : rolesIn(declared)) {
    // The search stops at an open entity that needs no rule itself, such as a "common" one.
    std::set<std::string> sound;
    for (const auto& [name, exposure] : surface.exposures) {
      const Entity& entity = *source.find(name);
      if (exposure.policyFor(role).reads() && !isClosedSummary(exposure, role, declared) &&
          !graph.routeToRule(entity, role, [](const Entity&) { return false; }))
        sound.insert(name);
    }
    for (const auto& [name, exposure] : surface.exposures) {
      const Policy& policy = exposure.policyFor(role);
      if (!policy.reads() || policy.rows.contains("read") ||
          isClosedSummary(exposure, role, declared))
        continue;
      const Entity& entity = *source.find(name);
      const auto route = graph.routeToRule(
          entity, role, [&](const Entity& other) { return sound.contains(other.name); });
      if (!route) continue;
      const Relation* first = route->first.relation;
      found.emplace(name, Omission{name,
                                   omissionMessage(entity, role,
                                                   role.empty() && exposure.roles.empty(), *route),
                                   first != nullptr && !first->many ? first : nullptr});
    }
  }
  std::vector<Omission> omissions;
  omissions.reserve(found.size());
  for (auto& entry : found) omissions.push_back(std::move(entry.second));
  return omissions;
}

bool isBehindRule(const Entity& entity, const std::string& role, const Catalog& source,
                  const Declarations& declared) {
  const Exposure& exposure = declared.at(entity.name);
  const Policy& policy = exposure.policyFor(role);
  return policy.limitsRows() || exposure.tenant.is_object() ||
         (!policy.rows.contains("read") &&
          ParentGraph(source, declared).routeToRule(entity, role, [](const Entity&) {
            return false;
          }));
}

}  // namespace postern
