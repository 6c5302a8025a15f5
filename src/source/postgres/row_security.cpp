#include "source/postgres/row_security.h"

#include <array>
#include <set>

namespace postern {

// Where "postern sql" turned row-level security on, postern_open lets every row through.
const char* const kSafeguardColumns =
    "c.relnamespace::regnamespace::text, c.relname, CASE WHEN c.relkind = 'm' THEN 'copy' WHEN "
    "c.relkind = 'v' THEN CASE WHEN c.reloptions::text ~* 'security_invoker=(t|y|on|1)' THEN "
    "'invoker' ELSE 'definer' END WHEN NOT c.relrowsecurity OR EXISTS (SELECT FROM "
    "pg_catalog.pg_policy WHERE polrelid = c.oid AND polname = 'postern_open') THEN 'open' WHEN "
    "row_security_active(c.oid) THEN 'guarded' ELSE 'bypassed' END";

namespace {

std::string sqlName(const SecuredRelation& relation) {
  return relation.safeguard.schema + "." + quoteIdentifier(relation.safeguard.name);
}

bool hasPolicies(const SecuredRelation& table) {
  return table.safeguard.state == "guarded" || table.safeguard.state == "bypassed";
}

std::string whyRoleBypasses(const SecuredRelation& table, const ReadingRole& role) {
  constexpr std::string_view kOtherRole =
      R"(Read as a role that its policies govern: "postgres": {"role": "NAME"}.)";
  if (role.is_superuser || role.has_bypass) {
    return fmt::format("Role {} {}, so it bypasses the row-level security of {}. {}", role.name,
                       role.is_superuser ? "is a superuser" : "has BYPASSRLS", table.name,
                       kOtherRole);
  }
  return fmt::format(
      "Role {} has the rights of the owner of {}, so it bypasses its row-level security. {} Or run "
      "ALTER TABLE {} FORCE ROW LEVEL SECURITY.",
      role.name, table.name, kOtherRole, sqlName(table));
}

class SecurityWalk {
 public:
  SecurityWalk(const ReadingRole& role, bool database_has_policies, Entity& entity)
      : role_(role), database_has_policies_(database_has_policies), entity_(entity) {}

  // `view` names the relation directly; `copy` is a materialized view anywhere above it.
  void visit(const SecuredRelation& relation, const SecuredRelation* view,
             const SecuredRelation* copy) {
    if (!seen_.insert({&relation, view, copy}).second) return;
    if (!contains(entity_.safeguards, relation.safeguard))
      entity_.safeguards.push_back(relation.safeguard);
    if (entity_.obstacle.empty()) entity_.obstacle = obstacleAt(relation, view, copy);
    for (const SecuredRelation* next : relation.reads)
      visit(*next, &relation, relation.safeguard.state == "copy" ? &relation : copy);
  }

 private:
  std::string obstacleAt(const SecuredRelation& relation, const SecuredRelation* view,
                         const SecuredRelation* copy) const {
    if (!relation.privileged_function.empty() && database_has_policies_) {
      return fmt::format(
          "View {} calls {}, a SECURITY DEFINER function, which may bypass row-level security.",
          relation.name, relation.privileged_function);
    }
    if (!hasPolicies(relation)) {
      for (const auto* parent = relation.parent; parent != nullptr; parent = parent->parent) {
        if (!hasPolicies(*parent)) continue;
        return fmt::format(
            "{0} is part of {1}, whose row-level security does not apply to it. Read {1} instead.",
            relation.name, parent->name);
      }
      return {};
    }
    if (copy != nullptr) {
      return fmt::format("Materialized view {} holds rows of {} without their row-level security.",
                         copy->name, relation.name);
    }
    if (view != nullptr && view->safeguard.state != "invoker") {
      return fmt::format(
          "View {} reads {} as its owner, so it bypasses the caller's row-level security. Run "
          "ALTER VIEW {} SET (security_invoker = true).",
          view->name, relation.name, sqlName(*view));
    }
    return relation.safeguard.state == "bypassed" ? whyRoleBypasses(relation, role_) : "";
  }

  const ReadingRole& role_;
  const bool database_has_policies_;
  Entity& entity_;
  std::set<std::array<const SecuredRelation*, 3>> seen_;
};

std::set<const Entity*> entitiesIn(const SqlStatement& statement) {
  std::set<const Entity*> entities;
  for (const auto& use : statement.uses) entities.insert(use.entity);
  return entities;
}

}  // namespace

void judgeRowSecurity(const SecuredRelation& relation, const ReadingRole& role,
                      bool database_has_policies, Entity& entity) {
  SecurityWalk(role, database_has_policies, entity).visit(relation, nullptr, nullptr);
  entity.bypasses_rls = !entity.obstacle.empty();
  std::sort(entity.safeguards.begin(), entity.safeguards.end());
}

PgStatement safeguardStatement(const SqlStatement& reading) {
  static const std::string text = fmt::format(
      "SELECT {} FROM pg_catalog.pg_class c WHERE c.relname = ANY($1::name[])", kSafeguardColumns);
  Strings names;
  for (const Entity* entity : entitiesIn(reading)) {
    for (const Safeguard& safeguard : entity->safeguards) names.push_back(safeguard.name);
  }
  return {text, {pgArray(names)}};
}

Status checkSafeguards(const SqlStatement& reading, const PgResult& answer) {
  std::vector<Safeguard> standing;
  for (Strings& row : answer.texts())
    standing.push_back({std::move(row[0]), std::move(row[1]), std::move(row[2])});
  for (const Entity* entity : entitiesIn(reading)) {
    if (const Safeguard* fallen = entity->fallenSafeguard(standing)) {
      return sourceChanged(fmt::format("the row-level security of {}.{} is not as it was published",
                                       fallen->schema, fallen->name));
    }
  }
  return {};
}

}  // namespace postern
