#include "sources/postgres/row_security.h"

#include <array>
#include <set>

#include "base/text.h"

namespace postern {

namespace {

// Publications store this text, so it must not change.
constexpr std::string_view kInheritsWithPolicies = "kin with policies";

// Where "postern sql" turned row-level security on, postern_open lets every row through.
std::string policiesApplyTo(std::string_view alias) {
  return fmt::format(
      "{0}.relrowsecurity AND NOT EXISTS (SELECT FROM pg_catalog.pg_policy WHERE polrelid = "
      "{0}.oid AND polname = 'postern_open')",
      alias);
}

std::string stateColumns() {
  return fmt::format(R"(c.relnamespace::regnamespace::text, c.relname, CASE
    WHEN c.relkind = 'm' THEN 'copy' WHEN c.relkind = 'f' THEN 'foreign'
    WHEN c.relkind = 'v' THEN
      CASE WHEN c.reloptions::text ~* 'security_invoker=(t|y|on|1)' THEN 'invoker' ELSE 'definer' END
    WHEN NOT ({}) THEN 'open' WHEN row_security_active(c.oid) THEN 'guarded' ELSE 'bypassed' END)",
                     policiesApplyTo("c"));
}

std::string sqlName(const Safeguard& relation) {
  return relation.schema + "." + quoteIdentifier(relation.name);
}

bool hasPolicies(const SecuredRelation& table) {
  return table.safeguard.state == Safeguard::State::Guarded ||
         table.safeguard.state == Safeguard::State::Bypassed;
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
      role.name, table.name, kOtherRole, sqlName(table.safeguard));
}

class SecurityWalk {
 public:
  SecurityWalk(const ReadingRole& role, bool database_has_policies, Entity& entity)
      : role_(role), database_has_policies_(database_has_policies), entity_(entity) {}

  // `view` is the view that reads the relation directly, and `copy` is any materialized view above
  // it.
  void visit(const SecuredRelation& relation, const SecuredRelation* view,
             const SecuredRelation* copy) {
    if (!seen_.insert({&relation, view, copy}).second) return;
    if (!contains(entity_.safeguards, relation.safeguard))
      entity_.safeguards.push_back(relation.safeguard);
    if (entity_.obstacle.empty()) entity_.obstacle = obstacleAt(relation, view, copy);
    for (const SecuredRelation* next : relation.reads)
      visit(*next, &relation,
            relation.safeguard.state == Safeguard::State::Copy ? &relation : copy);
  }

 private:
  std::string obstacleAt(const SecuredRelation& relation, const SecuredRelation* view,
                         const SecuredRelation* copy) const {
    if (!relation.opaque_function.empty() && database_has_policies_) {
      return fmt::format("View {} calls {}, a function that may read past row-level security.",
                         relation.name, relation.opaque_function);
    }
    if (relation.safeguard.state == Safeguard::State::Foreign && database_has_policies_)
      return fmt::format("{} is a foreign table, whose rows come past this database's policies.",
                         relation.name);
    if (!hasPolicies(relation)) {
      if (relation.safeguard.inputs != kInheritsWithPolicies) return {};
      return fmt::format(
          "{} is a parent or a part of a table whose row-level security does not apply to it. "
          "Give it policies of its own.",
          relation.name);
    }
    if (copy != nullptr) {
      return fmt::format("Materialized view {} holds rows of {} without their row-level security.",
                         copy->name, relation.name);
    }
    if (view != nullptr && view->safeguard.state != Safeguard::State::Invoker) {
      return fmt::format(
          "View {} reads {} as its owner, so it bypasses the caller's row-level security. Run "
          "ALTER VIEW {} SET (security_invoker = true).",
          view->name, relation.name, sqlName(view->safeguard));
    }
    return relation.safeguard.state == Safeguard::State::Bypassed ? whyRoleBypasses(relation, role_)
                                                                  : "";
  }

  const ReadingRole& role_;
  const bool database_has_policies_;
  Entity& entity_;
  std::set<std::array<const SecuredRelation*, 3>> seen_;
};

std::set<const Entity*> entitiesIn(std::span<const SqlStatement> statements) {
  std::set<const Entity*> entities;
  for (const SqlStatement& statement : statements) {
    for (const auto& use : statement.uses) entities.insert(use.entity);
  }
  return entities;
}

}  // namespace

std::string safeguardColumns() {
  return fmt::format(R"({0}, CASE WHEN c.relkind IN ('v', 'm') THEN (
      SELECT 'reads ' || coalesce(string_agg(DISTINCT input COLLATE "C", ', ' ORDER BY input COLLATE "C"), 'nothing')
      FROM (SELECT coalesce(t.relnamespace::regnamespace || '.' || t.relname,
                            f.pronamespace::regnamespace || '.' || f.proname || '()' || CASE WHEN f.prosecdef THEN ' as its owner' ELSE '' END) AS input
        FROM pg_catalog.pg_rewrite r
        JOIN pg_catalog.pg_depend d ON d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.objid = r.oid
        LEFT JOIN pg_catalog.pg_class t ON d.refclassid = 'pg_catalog.pg_class'::regclass AND t.oid = d.refobjid AND t.oid <> c.oid
        LEFT JOIN pg_catalog.pg_proc f ON d.refclassid = 'pg_catalog.pg_proc'::regclass AND f.oid = d.refobjid
        WHERE r.ev_class = c.oid AND r.ev_type = '1') inputs)
    WHEN c.relhassubclass OR EXISTS (SELECT FROM pg_catalog.pg_inherits WHERE inhrelid = c.oid) THEN (
      WITH RECURSIVE above(id) AS (SELECT c.oid UNION SELECT inhparent FROM pg_catalog.pg_inherits, above WHERE inhrelid = id),
        below(id) AS (SELECT c.oid UNION SELECT inhrelid FROM pg_catalog.pg_inherits, below WHERE inhparent = id)
      SELECT CASE WHEN bool_or({1}) THEN '{2}' ELSE 'kin' END
      FROM (TABLE above UNION TABLE below) kin JOIN pg_catalog.pg_class k ON k.oid = kin.id)
    ELSE '' END)",
                     stateColumns(), policiesApplyTo("k"), kInheritsWithPolicies);
}

void judgeRowSecurity(const SecuredRelation& relation, const ReadingRole& role,
                      bool database_has_policies, Entity& entity) {
  SecurityWalk(role, database_has_policies, entity).visit(relation, nullptr, nullptr);
  entity.bypasses_rls = !entity.obstacle.empty();
  std::sort(entity.safeguards.begin(), entity.safeguards.end());
}

PgStatement safeguardStatement(std::span<const SqlStatement> reads) {
  constexpr std::string_view kForm = "SELECT {} FROM pg_catalog.pg_class c WHERE c.relname IN (";
  static const std::string in_full = fmt::format(kForm, safeguardColumns());
  // This form is enough for plain tables, and is far quicker to plan.
  static const std::string in_short = fmt::format(
      kForm,
      stateColumns() + ", CASE WHEN c.relhassubclass OR c.relispartition THEN 'kin' ELSE '' END");
  // Each name is a parameter of its own, since an array would take longer to plan.
  std::vector<Value> names;
  Strings marks;
  bool has_inputs = false;
  for (const Entity* entity : entitiesIn(reads)) {
    for (const Safeguard& safeguard : entity->safeguards) {
      names.emplace_back(safeguard.name);
      marks.push_back("$" + std::to_string(names.size()));
      has_inputs |= !safeguard.inputs.empty();
    }
  }
  return {concat(has_inputs ? in_full : in_short, marks.empty() ? "NULL" : join(marks, ", "), ")"),
          std::move(names)};
}

Status checkSafeguards(std::span<const SqlStatement> reads, const PgResult& answer) {
  std::vector<Safeguard> current;
  for (Strings& row : answer.texts())
    current.push_back(
        {std::move(row[0]), std::move(row[1]), Safeguard::stateNamed(row[2]), std::move(row[3])});
  for (const Entity* entity : entitiesIn(reads)) {
    if (const Safeguard* fallen = entity->fallenSafeguard(current)) {
      return sourceChanged(fmt::format("the row-level security of {}.{} is not as it was published",
                                       fallen->schema, fallen->name));
    }
  }
  return {};
}

}  // namespace postern
