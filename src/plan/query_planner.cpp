#include "base/concat.h"
#include "plan/planner.h"

namespace postern {
namespace {

constexpr size_t kMostSortTerms = 8;
constexpr size_t kMostIncludes = 10;

Result<std::vector<Column>> columnsOf(const Entity& entity, const Strings& names,
                                      const RoleView& view, const Caller& caller) {
  std::vector<Column> columns;
  const auto add = [&](const Field& field) {
    if (std::none_of(columns.begin(), columns.end(),
                     [&](const Column& one) { return one.field == &field; })) {
      columns.push_back(columnOf(entity, field, view, caller));
    }
  };
  if (names.empty() || (names == Strings{"*"} && entity.field("*") == nullptr)) {
    columns.reserve(entity.fields.size());
    for (const Field& field : entity.fields)
      columns.push_back(columnOf(entity, field, view, caller));
    return columns;
  }
  for (const std::string& name : names) {
    const Field* field = entity.field(name);
    if (field == nullptr) return unknownField(entity, name);
    add(*field);
  }
  return columns;
}

// The key settles ties even where it is held back: it leaves the server only inside a cursor. Then
// its order may show no more than a serial number's does.
void breakTies(const Entity& table, bool key_is_held_back, const CursorCodec& cursors,
               std::vector<OrderTerm>& order) {
  const bool is_serial = table.key.size() == 1 && table.field(table.key[0])->type == Type::Integer;
  const bool is_secret = key_is_held_back && !is_serial;
  if (!is_secret || table.row_id.empty()) {
    const std::vector<OrderTerm> asked = order;
    for (const std::string& name : table.key) {
      const Field* field = table.field(name);
      const auto is_it = [&](const OrderTerm& term) { return term.field->name == name; };
      // Two spellings of one time, or of one word in a view, sort as alike.
      const bool is_settled = !table.is_view && field->type != Type::DateTime &&
                              std::any_of(asked.begin(), asked.end(), is_it);
      if (!is_settled)
        order.push_back({field, false, true, is_secret ? cursors.orderSecret() : ""});
    }
  }
  if ((is_secret || !table.key_is_certain) && !table.row_id.empty()) order.push_back({nullptr});
}

// As JSON, without the cost of building a tree.
std::string subjectOf(const Entity& entity, const QueryRequest& request) {
  std::string name;
  appendJsonString(name, entity.name);
  return concat(R"(["query",)", name, ",", toJson(request.id), ",", toJson(request.where), ",",
                request.sort.empty() ? "[]" : toJson(request.sort), "]");
}

// By its id. Other kinds of key can have two spellings that compare as alike.
bool findsOneAtMost(const Entity& entity) {
  if (!entity.key_is_certain || entity.key.size() != 1) return false;
  const Type type = entity.field(entity.key[0])->type;
  return type == Type::Integer || type == Type::Uuid;
}

// Some clients send a null as text, which is unmistakable unless the key is text.
bool isAbsentId(const Entity& entity, const Json& id) {
  const bool is_numbered = entity.key.size() == 1 && entity.field(entity.key[0])->isNumeric();
  const auto* text = id.get_ptr<const std::string*>();
  const bool spells_null = text != nullptr && (*text == "null" || text->empty());
  return id.is_null() || ((is_numbered || entity.key.size() > 1) && spells_null);
}

}  // namespace

Result<Selection> Planner::select(const Entity& entity, const Strings& fields,
                                  const Strings& sort) const {
  if (sort.size() > kMostSortTerms)
    return fail(Code::OverLimit, "sort takes at most {} fields.", kMostSortTerms);
  Selection selection{&entity};
  ASSIGN_OR_RETURN(selection.columns, columnsOf(entity, fields, view_, caller_));
  for (const std::string& term : sort) {
    const auto [name, descending] =
        splitSortTerm(term, [&](auto whole) { return entity.field(whole) != nullptr; });
    ASSIGN_OR_RETURN(const Field* field, comparableField(entity, name));
    selection.order.push_back({field, descending});
  }
  const Entity& table = *publication_->surface().catalog.find(entity.name);
  breakTies(table, entity.key.empty(), cursors_, selection.order);
  selection.can_page = !table.key.empty();
  return selection;
}

Status Planner::include(Selection& parent, std::string_view path, size_t depth) const {
  if (depth == kLongestPath)
    return fail(Code::OverLimit, "include goes at most {} relations deep.", kLongestPath);
  const Entity& entity = *parent.entity;
  const Relation* whole = entity.relation(path);
  const auto step =
      whole != nullptr ? std::pair(whole, std::string_view()) : splitRelationPath(entity, path);
  const Relation* relation = step.first;
  if (relation == nullptr) {
    return fail(Code::UnknownRelation, "{} has no relation {}. {}", entity.name, inQuotes(path),
                suggestion(path, entity.relationNames()));
  }
  auto child = std::find_if(parent.includes.begin(), parent.includes.end(),
                            [&](const Selection& one) { return one.relation == relation; });
  if (child == parent.includes.end()) {
    ASSIGN_OR_RETURN(Selection related, select(*view_.catalog.find(relation->target), {}, {}));
    related.relation = relation;
    related.filter = ruleFor(*related.entity);
    child = parent.includes.insert(child, std::move(related));
  }
  return step.second.empty() ? Status() : include(*child, step.second, depth + 1);
}

Result<Plan> Planner::query(const QueryRequest& request) const {
  ASSIGN_OR_RETURN(const Entity* entity, entityOf(request));
  ASSIGN_OR_RETURN(Selection selection, select(*entity, request.fields, request.sort));
  std::vector<Filter> parts(2);
  ASSIGN_OR_RETURN(parts[1], requestedRows(*entity, request.where));
  if (!isAbsentId(*entity, request.id)) {
    ASSIGN_OR_RETURN(parts[0], matchId(*entity, request.id));
    selection.by_id = true;
    if (request.cursor.empty() && findsOneAtMost(*entity)) selection.order.clear();
  }
  selection.filter = Filter::guarded(ruleFor(*entity), Filter::all(std::move(parts)));

  if (request.include.size() > kMostIncludes) {
    return fail(Code::OverLimit, "include takes at most {} relations.", kMostIncludes);
  }
  for (const std::string& path : request.include) RETURN_IF_ERROR(include(selection, path, 0));

  std::string context = boundToCaller(subjectOf(*entity, request));
  if (!request.cursor.empty()) {
    ASSIGN_OR_RETURN(selection.after, cursors_.decode(request.cursor, context));
  }
  return Plan(publication_, caller_, std::move(selection), request.limit, std::move(context));
}

}  // namespace postern
