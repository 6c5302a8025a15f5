#include "config/checks/checks.h"
#include "query/catalog/sensitivity.h"

namespace postern {
namespace {

class FieldLimiter {
 public:
  FieldLimiter(const ConfigNode& listed, const Catalog& source, const Declarations& declared,
               Strings& warnings)
      : listed_(listed), source_(source), declared_(declared), warnings_(warnings) {}

  Policy limited(const Entity& entity, const std::string& role, Policy policy) {
    if (policy.operations.empty()) return policy;
    const ConfigNode node = listed_[entity.name];
    for (const auto& [name, lineage] : entity.inputs.fields) {
      if (!policy.fields.contains(name) || isNamed({entity.name, name}, role)) continue;
      const auto hide = [&, &field = name](const std::string& why) {
        policy.fields.erase(field);
        policy.field_rules.erase(field);
        if (why.empty() || !warned_.insert({entity.name, field}).second) return;
        warnings_.push_back(fmt::format(
            R"({}.{} is hidden{}, since it {}. To decide otherwise, name it in "fields".)",
            entity.name, field, role.empty() ? "" : " from role " + role, why));
      };
      const auto ruled = std::ranges::find_if(lineage.linked_entities, [&](const std::string& one) {
        const Exposure& linked = declared_.at(one);
        return linked.policyFor(role).limitsRows() || linked.tenant.is_object();
      });
      const auto closed =
          std::ranges::find_if(lineage.linked_entities, [&](const std::string& one) {
            return declared_.at(one).isReadable() && !declared_.at(one).policyFor(role).reads();
          });
      const FieldCeiling ceiling =
          ceilingOf(entity, *entity.field(name), source_,
                    [&](const ColumnName& column) { return visibilityOf(column, role); });
      if (ruled != lineage.linked_entities.end()) {
        hide(fmt::format("is made from records of {} that its rule may deny", *ruled));
      } else if (closed != lineage.linked_entities.end()) {
        hide(fmt::format("is made from records of {}, which only other roles may read", *closed));
      } else if (ceiling.visibility == Visibility::Mask) {
        policy.fields[name] = Visibility::Mask;
      } else if (ceiling.visibility == Visibility::Hide) {
        hide(lineage.is_copy ? ""
                             : fmt::format("may be made from {}.{}, which is not shown",
                                           ceiling.cause.entity, ceiling.cause.field));
      }
    }
    if (policy.fields.empty()) {
      node["fields"].complain(fmt::format(
          R"(Every field of {} may be made from one that is hidden or masked. Name those that it may show in "fields", as in {{{}: "show"}}.)",
          entity.name, inQuotes(entity.fields.front().name)));
    }
    return policy;
  }

 private:
  bool isNamed(const ColumnName& column, const std::string& role) const {
    const ConfigNode node = listed_[column.entity];
    const auto names = [&](const ConfigNode& within) {
      return within && contains(fieldsNamedIn(within.json()), column.field);
    };
    return names(node) || names(node["roles"][role]);
  }

  // Returns how a role sees a source column. Nobody has judged the columns of a closed or unlisted
  // table, so those are judged by name.
  Visibility visibilityOf(const ColumnName& column, const std::string& role) const {
    const Entity* entity = source_.find(column.entity);
    const Field* field = entity != nullptr ? entity->field(column.field) : nullptr;
    if (field == nullptr)
      return looksLikeCredential({column.field, Type::Text}) ? Visibility::Hide : Visibility::Show;
    const Exposure& exposure = declared_.at(column.entity);
    const Policy& policy = exposure.policyFor(role);
    if (exposure.data_class == "credential" || exposure.data_class == "internal" ||
        (!policy.reads() && looksLikeCredential(*field) && !isNamed(column, role)))
      return Visibility::Hide;
    // A role that cannot read the table gets no more of it than any role that can.
    Visibility least = policy.visibilityOf(column.field);
    for (const auto& [other_role, other] : exposure.policies()) {
      if (!policy.reads() && other->reads())
        least = std::min(least, other->visibilityOf(column.field));
    }
    return least;
  }

  const ConfigNode& listed_;
  const Catalog& source_;
  const Declarations& declared_;
  Strings& warnings_;
  std::set<ColumnName> warned_;
};

}  // namespace

std::set<ColumnName> possibleColumns(const Lineage& lineage, const Catalog& source) {
  std::set<ColumnName> columns = lineage.columns;
  if (lineage.is_complete) return columns;
  for (const auto& [name, entity] : source.entities) {
    if (entity.is_view) continue;
    for (const Field& field : entity.fields) columns.insert({name, field.name});
  }
  return columns;
}

FieldCeiling ceilingOf(const Entity& entity, const Field& field, const Catalog& source,
                       const std::function<Visibility(const ColumnName&)>& visibility_of) {
  FieldCeiling ceiling;
  const auto found = entity.inputs.fields.find(field.name);
  if (found == entity.inputs.fields.end()) return ceiling;
  const Lineage& lineage = found->second;
  for (const ColumnName& column : possibleColumns(lineage, source)) {
    if (column.field.empty() || column == ColumnName{entity.name, field.name}) continue;
    Visibility visibility = visibility_of(column);
    // A mask shows whether a value is null, and part of it if the field is named like an e-mail
    // address. That would reveal more of a computed value, or of a copy that gains such a name.
    if (visibility == Visibility::Mask &&
        (!lineage.is_copy || (looksLikeEmail(field) && !looksLikeEmail({column.field}))))
      visibility = Visibility::Hide;
    if (visibility < ceiling.visibility) ceiling = {visibility, column};
    if (visibility == Visibility::Hide) break;
  }
  return ceiling;
}

void limitDerivedFields(const ConfigNode& listed, const Catalog& source,
                        const Declarations& declared, Draft& draft) {
  FieldLimiter limiter(listed, source, declared, draft.warnings);
  const std::set<std::string> roles = rolesIn(declared);
  for (auto& [name, exposure] : draft.surface.exposures) {
    const Entity& entity = *source.find(name);
    if (entity.inputs.fields.empty()) continue;
    const Exposure written = exposure;
    for (const std::string& role : roles) {
      Policy policy = limiter.limited(entity, role, written.policyFor(role));
      if (role.empty()) {
        exposure.everyone = std::move(policy);
      } else if (written.roles.contains(role) || policy != exposure.everyone) {
        exposure.roles[role] = std::move(policy);
      }
    }
  }
}

}  // namespace postern
