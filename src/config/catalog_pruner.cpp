#include <set>

#include "config/compiler.h"

namespace postern {
namespace {

class CatalogPruner {
 public:
  explicit CatalogPruner(const Catalog& source) : source_(source) {}

  Catalog prune(const Surface& surface) {
    const auto& exposures = surface.exposures;
    for (const auto& [name, exposure] : exposures) keepShown(name, exposure);
    for (const auto& [name, exposure] : exposures) {
      for (const Relation& relation : source_.find(name)->relations) {
        if (areKept(name, relation.local) && areKept(relation.target, relation.remote))
          relations_.insert(&relation);
      }
    }
    for (const auto& [name, exposure] : exposures) keepNeeded(*source_.find(name), exposure);
    for (const auto& [name, by_role] : surface.followed_rules) {
      for (const auto& [role, rules] : by_role) {
        for (const Json& rule : rules) keepNamedIn(rule, *source_.find(name));
      }
    }

    Catalog kept{.dialect = source_.dialect, .role = source_.role};
    for (const auto& [name, fields] : fields_) {
      const Entity& whole = *source_.find(name);
      Entity& entity = kept.entities[name] = whole;
      std::erase_if(entity.fields,
                    [&names = fields](const Field& field) { return !names.contains(field.name); });
      std::erase_if(entity.relations, [&](const Relation& relation) {
        return !relations_.contains(whole.relation(relation.name));
      });
      // Unique indexes are needed only to page an entity that has no key.
      std::erase_if(entity.unique, [&](const Strings& names) {
        return !whole.key.empty() || !exposures.contains(whole.name) || !areKept(whole.name, names);
      });
      entity.inputs = {};
      entity.view_writes.clear();
      entity.obstacle.clear();
      entity.bypasses_rls = false;
      if (!exposures.contains(name)) entity.key.clear();
    }
    return kept;
  }

 private:
  bool areKept(const std::string& entity, const Strings& names) const {
    const auto found = fields_.find(entity);
    return found != fields_.end() && std::ranges::all_of(names, [&](const auto& name) {
             return found->second.contains(name);
           });
  }

  void keep(const std::string& entity, const Strings& names) {
    fields_[entity].insert(names.begin(), names.end());
  }

  void keepShown(const std::string& name, const Exposure& exposure) {
    for (const auto& [role, policy] : exposure.policies()) {
      for (const auto& [field, visibility] : policy->fields) keep(name, {field});
    }
  }

  void keepNeeded(const Entity& entity, const Exposure& exposure) {
    keep(entity.name, entity.key);
    for (const auto& [role, policy] : exposure.policies()) {
      for (const Json* rule : exposure.rulesFor(role)) keepNamedIn(*rule, entity);
    }
    for (const auto& [field, input] : exposure.inputs) keep(entity.name, {field});
  }

  void keepNamedIn(const Json& rule, const Entity& entity) {
    const NameObserver observer = [this](const Entity& owner, const Field* field,
                                         const Relation* relation) {
      if (field != nullptr) return keep(owner.name, {field->name});
      relations_.insert(relation);
      keep(owner.name, relation->local);
      keep(relation->target, relation->remote);
    };
    (void)parseRule(rule, entity, source_, observer, noReadRules);  // It is known to parse.
  }

  const Catalog& source_;
  std::map<std::string, std::set<std::string>> fields_;
  std::set<const Relation*> relations_;
};

}  // namespace

Catalog pruneCatalog(const Catalog& source, const Surface& surface) {
  return CatalogPruner(source).prune(surface);
}

}  // namespace postern
