#include "query/catalog/view_inputs.h"

#include <utility>
#include <vector>

namespace postern {
namespace {

void addIndirect(Lineage& lineage, bool with_rows,
                 const std::map<std::string, ViewInputs>& direct) {
  std::vector<ColumnName> waiting(lineage.columns.begin(), lineage.columns.end());
  const auto add = [&](const Lineage& behind) {
    lineage.is_complete &= behind.is_complete;
    lineage.is_copy &= behind.is_copy;
    lineage.linked_entities.insert(behind.linked_entities.begin(), behind.linked_entities.end());
    for (const ColumnName& column : behind.columns) {
      if (lineage.columns.insert(column).second) waiting.push_back(column);
    }
  };
  while (!waiting.empty()) {
    const ColumnName column = std::move(waiting.back());
    waiting.pop_back();
    const auto inputs = direct.find(column.entity);
    if (inputs == direct.end()) continue;
    if (with_rows) add(inputs->second.rows);
    const auto field = inputs->second.fields.find(column.field);
    if (field != inputs->second.fields.end()) add(field->second);
  }
}

}  // namespace

void addEqualColumns(Lineage& lineage, const Equalities& equalities) {
  std::set<ColumnName>& columns = lineage.columns;
  for (size_t known = 0; std::exchange(known, columns.size()) != columns.size();) {
    for (const auto& [one, other] : equalities) {
      if (columns.contains(one) || columns.contains(other)) columns.insert({one, other});
    }
  }
}

ViewInputs withIndirectInputs(const std::string& entity,
                              const std::map<std::string, ViewInputs>& direct) {
  if (!direct.contains(entity)) return {};
  ViewInputs inputs = direct.at(entity);
  addIndirect(inputs.rows, true, direct);
  for (auto& field : inputs.fields) addIndirect(field.second, false, direct);
  return inputs;
}

}  // namespace postern
