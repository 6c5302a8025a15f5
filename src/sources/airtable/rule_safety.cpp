#include "sources/airtable/rule_safety.h"

#include <sqlite3.h>

#include "query/filter/parser.h"
#include "sources/airtable/mirror_draft.h"

namespace postern {
namespace {

void noteTests(const Filter& rule, const std::string& entity, bool is_negated, RuleFields& fields) {
  if (rule.field != nullptr) {
    const bool names_user =
        rule.op == Filter::Op::In && rule.values.empty() && !rule.user_values.empty();
    if (is_negated || !names_user) fields.tested.emplace(entity, rule.field->name);
    if (is_negated) fields.negated.emplace(entity, rule.field->name);
    return;
  }
  for (const Filter& part : rule.children)
    noteTests(part, rule.relation != nullptr ? rule.relation->target : entity,
              is_negated != (rule.kind == Filter::Kind::Not), fields);
}

const Relation* negatedRelation(const Filter& rule, bool is_negated) {
  if (rule.relation != nullptr && is_negated) return rule.relation;
  for (const Filter& part : rule.children) {
    if (const auto* found = negatedRelation(part, is_negated != (rule.kind == Filter::Kind::Not)))
      return found;
  }
  return nullptr;
}

// The tables and columns that jobs and triggers write.
struct SqlWrites {
  bool counts_own = false;  // Whether a statement's own writes count, as its triggers' always do.
  std::set<std::string> tables;
  FieldSet columns;
};

int noteSqlWrite(void* noted, int action, const char* table, const char* column,
                 const char* /*database*/, const char* trigger) {
  auto& writes = *static_cast<SqlWrites*>(noted);
  if (trigger == nullptr && !writes.counts_own) return SQLITE_OK;
  if (action == SQLITE_INSERT) writes.tables.emplace(table);
  if (action == SQLITE_UPDATE) writes.columns.emplace(table, column);
  return SQLITE_OK;
}

// SQLite tells an authorizer of each write as it compiles a statement and the triggers that it
// fires.
Status noteSqlWrites(const std::string& schema, const MirrorBlueprint& blueprint,
                     const Layout& layout, SqlWrites& writes) {
  ASSIGN_OR_RETURN(const auto empty, emptyMirror(schema));
  sqlite3_set_authorizer(empty->handle(), noteSqlWrite, &writes);
  for (const TableLayout& table : layout.tables) {
    const std::string name = quoteIdentifier(table.entity);
    RETURN_IF_ERROR(empty->prepare(fmt::format("INSERT INTO {} DEFAULT VALUES", name)));
    RETURN_IF_ERROR(empty->prepare("DELETE FROM " + name));
    for (const std::string& column : blueprint.writable.at(table.entity)) {
      RETURN_IF_ERROR(
          empty->prepare(fmt::format("UPDATE {} SET {} = NULL", name, quoteIdentifier(column))));
    }
  }
  writes.counts_own = true;
  return empty->executeScript(layout.jobs);
}

Result<std::vector<RuleFlaw>> judgeTests(const RuleFields& fields, const std::string& schema,
                                         const Layout& layout) {
  ASSIGN_OR_RETURN(const MirrorBlueprint blueprint, MirrorBlueprint::of(schema));
  SqlWrites writes;
  RETURN_IF_ERROR(noteSqlWrites(schema, blueprint, layout, writes));
  std::vector<RuleFlaw> flaws;
  for (const auto& tested : fields.tested) {
    const Entity* entity = blueprint.catalog.find(tested.first);
    const Field* field = entity != nullptr ? entity->field(tested.second) : nullptr;
    if (field == nullptr) continue;
    const TableLayout* table = layout.tableOf(entity->name);
    const bool is_negated = fields.negated.contains(tested);
    if (entity->is_view || !contains(blueprint.writable.at(entity->name), field->name) ||
        writes.tables.contains(entity->name) || writes.columns.contains(tested)) {
      flaws.push_back(
          {entity->name,
           fmt::format("A rule {} {}.{}, which the schema or a job computes from values "
                       "that a mirror may leave out. Test a mapped field, through a "
                       "relation if need be.",
                       is_negated ? "negates a test of" : "tests", entity->name, field->name)});
    } else if (table != nullptr && findNamed(table->columns, field->name) == nullptr &&
               // A field that cannot be null takes its default.
               (is_negated || !field->nullable)) {
      flaws.push_back(
          {entity->name,
           fmt::format(
               R"(A rule would admit every row while {} is unknown. Map it, if only to a "value".)",
               field->name)});
    }
  }
  return flaws;
}

}  // namespace

RuleFields fieldsInRules(const Surface& surface) {
  RuleFields fields;
  const NameObserver note = [&](const Entity& owner, const Field* field, const Relation* relation) {
    if (field != nullptr) fields.named.emplace(owner.name, field->name);
    if (relation == nullptr) return;
    if (relation->many || relation->origin == Relation::Origin::TargetKey)
      fields.granting.insert(relation->target);
    for (const std::string& name : relation->local) fields.named.emplace(owner.name, name);
    for (const std::string& name : relation->remote) fields.named.emplace(relation->target, name);
  };
  for (const std::string& role : surface.rolesOfRules()) {
    for (const auto& [name, exposure] : surface.exposures) {
      for (const Json* rule : exposure.rulesFor(role)) {
        const auto parsed = surface.parseRule(*rule, name, role, note);
        if (!parsed) continue;
        noteTests(*parsed, name, false, fields);
        if (const Relation* relation = negatedRelation(*parsed, false))
          fields.sought_absent[name] = relation->target;
      }
    }
  }
  return fields;
}

std::vector<RuleFlaw> negatedRelations(const Surface& surface) {
  std::vector<RuleFlaw> flaws;
  for (const auto& [name, related] : fieldsInRules(surface).sought_absent) {
    flaws.push_back(
        {name,
         fmt::format("A rule of {0} admits rows that have no such {1}, and a mirror may leave some "
                     "{1} out. "
                     "Say what the {1} must be, or test a field of {0} that Airtable computes.",
                     name, related)});
  }
  return flaws;
}

std::vector<RuleFlaw> unsoundTests(const Surface& surface, const Layout& layout) {
  const RuleFields fields = fieldsInRules(surface);
  if (fields.tested.empty()) return {};
  auto flaws = judgeTests(fields, surface.airtable.schema, layout);
  if (flaws) return std::move(*flaws);
  const Error& error = flaws.error();
  return {RuleFlaw{"", "The rules cannot be checked against the mirror's SQL: " +
                           (error.detail.empty() ? error.message : error.detail + ".")}};
}

Status checkRulesOnMirror(const Surface& surface, const Layout& layout) {
  std::vector<RuleFlaw> flaws = negatedRelations(surface);
  if (flaws.empty()) flaws = unsoundTests(surface, layout);
  if (flaws.empty()) return {};
  return fail(Code::InvalidConfig, "What is published is not safe on a mirror. {} Then publish.",
              flaws.front().text);
}

}  // namespace postern
