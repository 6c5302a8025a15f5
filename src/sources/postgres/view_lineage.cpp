#include <array>

#include "base/json.h"
#include "base/text.h"
#include "sources/postgres/schema.h"

namespace postern {
namespace {

// Removes and returns the next token: a bracket, or a word in which a backslash escapes the next
// byte. It is empty at the end.
std::string_view takeNodeToken(std::string_view& text) {
  constexpr std::string_view kSpaces = " \n\t";
  constexpr std::string_view kBrackets = "(){}";
  text.remove_prefix(std::min(text.find_first_not_of(kSpaces), text.size()));
  size_t end = !text.empty() && contains(kBrackets, text[0]) ? 1 : 0;
  if (end == 0) {
    while (end < text.size() && !contains(kSpaces, text[end]) && !contains(kBrackets, text[end]))
      end += text[end] == '\\' ? 2 : 1;
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

// "{KIND :name value ...}" becomes an object with KIND under "", "(...)" a list, and "<>" null.
Json readNode(std::string_view token, std::string_view& text) {
  if (token != "(" && token != "{") return token == "<>" ? Json() : Json(token);
  const bool is_list = token == "(";
  Json node = is_list ? Json::array() : Json::object();
  if (!is_list) node[""] = takeNodeToken(text);
  while (!(token = takeNodeToken(text)).empty() && token != (is_list ? ")" : "}")) {
    if (is_list) {
      node.push_back(readNode(token, text));
    } else if (token.starts_with(':')) {  // Other words are a constant's bytes.
      node[std::string(token.substr(1))] = readNode(takeNodeToken(text), text);
    }
  }
  return node;
}

Json readTree(std::string_view text) { return readNode(takeNodeToken(text), text); }

int64_t numberAt(const Json& node, std::string_view name) {
  return parseInteger(textMemberView(node, name)).value_or(0);
}

// Returns the nth item of a list, counting from 1, or null.
const Json& itemAt(const Json& list, int64_t place) {
  static const Json none;
  return list.is_array() && place >= 1 && place <= std::ssize(list) ? list[place - 1] : none;
}

// Follows values back to the columns of relations. What it does not understand leaves the lineage
// incomplete, so a new kind of node can only hide more.
class LineageTracer {
 public:
  // A query and those around it, the innermost last.
  using Scope = std::vector<const Json*>;

  LineageTracer(const PgNames& names, const std::string& view, bool finds_equalities)
      : names_(names), view_(view), finds_equalities_(finds_equalities) {}

  // Adds all that `node` uses, for any purpose.
  void addAll(const Json& node, Scope scope) {
    if (!node.is_structured()) return;
    const std::string_view kind = textMemberView(node, "");
    if (kind == "VAR") return addVariable(node, std::move(scope));
    if (kind != "RELABELTYPE") lineage.is_copy = false;
    for (const char* result : {"funcresulttype", "opresulttype", "resulttype"})
      computes_times |= kind != "RELABELTYPE" && contains(kLocalTimeTypes, numberAt(node, result));
    if (kind == "QUERY") scope.push_back(&node);
    if (kind == "OPEXPR" && names_.equality_operators.contains(textMember(node, "opno")))
      noteEquality(member(node, "args"), scope);
    if (kind == "WINDOWFUNC") addWindowKeys(scope);
    if (node.contains("rtekind") && numberAt(node, "rtekind") == kRelation)
      addColumn(textMember(node, "relid"), kRowsAlone);
    for (const char* function : {"funcid", "opfuncid", "winfnoid", "aggfnoid"})
      lineage.is_complete &= !names_.opaque_functions.contains(textMember(node, function));
    for (const auto& item : node.items()) {
      // A join lists every column of both its sides, used or not.
      if (item.key() != "joinaliasvars") addAll(item.value(), scope);
    }
  }

  // Adds what goes into one result column of `query`, or with kWholeRow into any.
  void addOutput(const Json& query, int64_t column, Scope scope) {
    if (!traced_.emplace(&query, column).second) return;  // This also ends a recursive WITH.
    lineage.is_complete &= textMemberView(query, "") == "QUERY";
    scope.push_back(&query);
    if (!member(query, "setOperations").is_null()) {
      for (const Json& part : member(query, "rtable")) {
        if (numberAt(part, "rtekind") == kSubquery)
          addOutput(member(part, "subquery"), column, scope);
      }
      return;
    }
    const Json& targets = member(query, "targetList");
    if (column == kWholeRow) return addAll(targets, scope);
    const Json& expression = member(itemAt(targets, column), "expr");
    // The columns that SEARCH and CYCLE add are not in the list.
    expression.is_null() ? addAll(targets, scope) : addAll(expression, scope);
  }

  Lineage lineage{.is_copy = true};
  Equalities equalities;
  bool computes_times = false;

 private:
  static constexpr std::array<int64_t, 2> kLocalTimeTypes{1114, 3908};  // timestamp and tsrange

  // The values of RTEKind, and the column numbers that name no one column.
  static constexpr int64_t kRelation = 0;
  static constexpr int64_t kSubquery = 1;
  static constexpr int64_t kJoin = 2;
  static constexpr int64_t kWithQuery = 6;
  static constexpr int64_t kWholeRow = 0;
  static constexpr int64_t kRowsAlone = -1;

  bool goUp(Scope& scope, int64_t levels) {
    const bool is_there = levels >= 0 && levels < std::ssize(scope);
    if (is_there) scope.resize(scope.size() - levels);
    lineage.is_complete &= is_there;
    return is_there;
  }

  void addColumn(const std::string& oid, int64_t number) {
    if (oid == view_) return;  // Before PostgreSQL 16 a view lists itself, as OLD and NEW.
    const auto relation = names_.relations.find(oid);
    lineage.is_complete &= relation != names_.relations.end();
    if (relation == names_.relations.end()) return;
    const std::string& entity = relation->second.entity;
    if (number < 0) lineage.columns.insert({entity, ""});
    for (const auto& [place, name] : relation->second.columns) {
      if (number == kWholeRow || number == place) lineage.columns.insert({entity, name});
    }
  }

  void addVariable(const Json& variable, Scope scope) {
    if (!goUp(scope, numberAt(variable, "varlevelsup"))) return;
    const Json& from = itemAt(member(*scope.back(), "rtable"), numberAt(variable, "varno"));
    const int64_t column = numberAt(variable, "varattno");
    lineage.is_complete &= from.contains("rtekind");
    lineage.is_copy &= column != kWholeRow;
    switch (numberAt(from, "rtekind")) {
      case kRelation:
        return addColumn(textMember(from, "relid"), column);
      case kSubquery:
        return addOutput(member(from, "subquery"), column, scope);
      case kWithQuery:
        return addWithQuery(from, column, scope);
      case kJoin: {
        const Json& columns = member(from, "joinaliasvars");
        return addAll(column == kWholeRow ? columns : itemAt(columns, column), scope);
      }
      default: {
        // From PostgreSQL 18 a grouped column is an item of a list. Otherwise this is a function or
        // VALUES, any of whose arguments may go into any column.
        const Json& grouped = itemAt(member(from, "groupexprs"), column);
        if (traced_.emplace(&from, column).second)
          addAll(grouped.is_null() ? from : grouped, scope);
      }
    }
  }

  void addWithQuery(const Json& from, int64_t column, Scope scope) {
    if (!goUp(scope, numberAt(from, "ctelevelsup"))) return;
    for (const Json& named : member(*scope.back(), "cteList")) {
      if (member(named, "ctename") == member(from, "ctename"))
        return addOutput(member(named, "ctequery"), column, scope);
    }
    lineage.is_complete = false;
  }

  void noteEquality(const Json& operands, const Scope& scope) {
    std::array<std::set<ColumnName>, 2> sides;
    for (size_t i = 0; i < sides.size(); ++i) {
      const Json* operand = &itemAt(operands, int64_t(i) + 1);
      if (textMemberView(*operand, "") == "RELABELTYPE") operand = &member(*operand, "arg");
      if (!finds_equalities_ || textMemberView(*operand, "") != "VAR") return;
      LineageTracer side(names_, view_, false);
      side.addAll(*operand, scope);
      if (side.lineage.is_copy) sides.at(i) = std::move(side.lineage.columns);
    }
    for (const ColumnName& one : sides[0]) {
      for (const ColumnName& other : sides[1]) equalities.emplace(one, other);
    }
  }

  // A rank reveals something of the values that its window is ordered by.
  void addWindowKeys(const Scope& scope) {
    if (!traced_.emplace(scope.back(), kRowsAlone).second) return;
    for (const Json& target : member(*scope.back(), "targetList")) {
      if (numberAt(target, "ressortgroupref") != 0) addAll(target, scope);
    }
  }

  const PgNames& names_;
  const std::string& view_;
  const bool finds_equalities_;
  std::set<std::pair<const Json*, int64_t>> traced_;
};

}  // namespace

ViewInputs inputsOfPgView(const std::string& oid, std::string_view tree, const PgNames& names,
                          std::set<ColumnName>& computed_times) {
  const Json actions = readTree(tree);
  const Json& query = itemAt(actions, 1);
  LineageTracer whole(names, oid, true);
  whole.addAll(query, {});
  ViewInputs inputs{std::move(whole.lineage)};
  inputs.rows.is_complete &= query.is_object();
  for (const auto& [number, name] : names.relations.at(oid).columns) {
    LineageTracer field(names, oid, false);
    field.addOutput(query, number, {});
    if (field.computes_times || !field.lineage.is_complete || field.lineage.columns.empty())
      computed_times.insert({names.relations.at(oid).entity, name});
    addEqualColumns(field.lineage, whole.equalities);
    inputs.fields[name] = std::move(field.lineage);
  }
  return inputs;
}

Lineage lineageOfPgExpression(const std::string& oid, std::string_view tree, const PgNames& names) {
  const Json query{{"rtable", Json::array({Json{{"rtekind", "0"}, {"relid", oid}}})}};
  const std::string no_view;
  LineageTracer tracer(names, no_view, false);
  tracer.addAll(readTree(tree), {&query});
  // A generated column may call only immutable functions, so the application's own are not taken to
  // read other tables.
  tracer.lineage.is_complete = true;
  return std::move(tracer.lineage);
}

}  // namespace postern
