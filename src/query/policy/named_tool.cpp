#include "query/policy/named_tool.h"

namespace postern {
namespace {

bool hasFields(const Catalog& visible, const std::string& name, const Strings& fields,
               bool may_be_masked) {
  const Entity* entity = visible.find(name);
  return entity != nullptr && std::ranges::all_of(fields, [&](const auto& field) {
           return entity->field(field) != nullptr &&
                  (may_be_masked || !entity->field(field)->masked);
         });
}

bool canProbe(const Catalog& visible, const std::vector<DataRequirement>& needs) {
  return std::ranges::all_of(needs, [&](const DataRequirement& need) {
    return hasFields(visible, need.entity, need.fields, true);
  });
}

bool canRun(const Catalog& visible, const ResultSet& result) {
  return canProbe(visible, result.needs) &&
         std::ranges::all_of(result.sql, [&](const SqlPiece& piece) {
           return piece.kind != SqlPiece::Kind::Entity ||
                  hasFields(visible, piece.text,
                            piece.field.empty() ? Strings() : Strings{piece.field}, false);
         });
}

}  // namespace

NamedTool::Kind NamedTool::kindNamed(std::string_view name) {
  return enumNamed<Kind>(kKindNames, name).value_or(Kind::Help);
}

const ToolParameter* NamedTool::parameter(std::string_view parameter_name) const {
  const auto found = std::ranges::find_if(
      parameters, [&](const auto& one) { return one.field.name == parameter_name; });
  return found == parameters.end() ? nullptr : &*found;
}

const ResultSet* NamedTool::pagedResult() const {
  const auto found = std::ranges::find_if(results, &ResultSet::paged);
  return found == results.end() ? nullptr : &*found;
}

bool NamedTool::fits(const Catalog& visible) const {
  if (kind == Kind::Aggregate) return !visible.entities.empty();
  if (kind == Kind::Query) return visible.find(entity) != nullptr;
  if (kind == Kind::Search) {
    return !search.corpus.empty() ||
           (hasFields(visible, search.entity, {search.title, search.body, search.source}, false) &&
            !visible.find(search.entity)->key.empty());
  }
  return canProbe(visible, wants) && std::ranges::all_of(results, [&](const ResultSet& result) {
           return canRun(visible, result);
         });
}

}  // namespace postern
