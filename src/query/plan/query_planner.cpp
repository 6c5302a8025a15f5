#include <utility>

#include "base/text.h"
#include "query/plan/planner.h"

namespace postern {
namespace {

constexpr size_t kMostSortTerms = 8;
constexpr size_t kMostIncludes = 10;

// A slice runs past the reply's end by a whole character, so that none is taken for broken.
constexpr size_t kLongestCharacter = 4;

Result<std::vector<Column>> columnsOf(const Entity& entity, const Strings& names,
                                      const RoleView& view, const Caller& caller,
                                      size_t reply_bytes) {
  std::vector<Column> columns;
  const auto add = [&](const Field& field, bool is_named) {
    Column& column = columns.emplace_back(columnOf(entity, field, view, caller));
    if (column.mask != Mask::None || !field.mayBeLong()) return;
    // A row cannot be looked up or followed without its keys.
    column.withholds_bytes = !is_named && !entity.linksBy(field.name);
    column.form = column.withholds_bytes && field.type == Type::Blob ? Column::Form::Measured
                                                                     : Column::Form::Start;
    column.most_bytes = reply_bytes;
  };
  if (names.empty() || (names == Strings{"*"} && entity.field("*") == nullptr)) {
    columns.reserve(entity.fields.size());
    for (const Field& field : entity.fields) add(field, false);
    return columns;
  }
  for (const std::string& name : names) {
    const Field* field = entity.field(name);
    if (field == nullptr) return unknownField(entity, name);
    if (std::ranges::none_of(columns, [&](const Column& one) { return one.field == field; }))
      add(*field, true);
  }
  return columns;
}

void sliceValues(Selection& selection, size_t from_byte) {
  for (Column& column : std::exchange(selection.columns, {})) {
    column.first_byte = from_byte;
    if (column.form != Column::Form::Whole) {
      selection.columns.emplace_back(column).form = Column::Form::Size;
      column.form = Column::Form::Slice;
      column.most_bytes += kLongestCharacter;
    }
    selection.columns.push_back(std::move(column));
  }
  for (Selection& include : selection.includes) sliceValues(include, 0);
}

// Adds terms to a sort order until no two rows tie.
class TieBreaker {
 public:
  TieBreaker(const Entity& table, const Dialect& dialect, std::vector<OrderTerm>& order)
      : table_(table), dialect_(dialect), order_(order) {}

  // The key breaks ties even if it is hidden or masked, since it leaves the server only inside a
  // cursor. The order of such a key may show only if it is an integer.
  void addKey(bool is_held_back, const CursorCodec& cursors) {
    const bool is_secret = is_held_back && !isIntegerKey(*table_.field(table_.key[0]));
    for (const std::string& name : table_.key) {
      if (!is_secret) {
        addField(*table_.field(name), table_.key_is_certain);
      } else if (table_.row_id.empty()) {
        order_.push_back({By::Hash, {table_.field(name)}, false, cursors.orderSecret()});
      }
    }
    if (is_secret || !table_.key_is_certain) addRowId(nullptr);
  }

  // Breaks ties in a table without a key, and returns whether that was possible. It prefers unique
  // fields that the caller could sort by, since a row id may change when its row is rewritten.
  bool addInPlaceOfKey(const Entity& shown) {
    const Strings* chosen = nullptr;
    for (const Strings& names : table_.unique) {
      if (names.empty() || !shown.showsPlainly(names)) continue;
      if (chosen == nullptr || (hasNullable(*chosen) && !hasNullable(names))) chosen = &names;
    }
    if (chosen == nullptr) {
      addRowId(nullptr);
      return !table_.row_id.empty();
    }
    // A unique index may have another collation than its column.
    for (const std::string& name : *chosen) addField(*table_.field(name), false);
    if (hasNullable(*chosen))
      addRowId(chosen->size() == 1 ? table_.field(chosen->front()) : nullptr);
    return true;
  }

 private:
  using By = OrderTerm::By;

  // Unlike Entity::isSerialKey, this also holds for a key that only the config declares.
  bool isIntegerKey(const Field& field) const {
    return field.type == Type::Integer && table_.key.size() == 1 && table_.key[0] == field.name;
  }

  bool hasNullable(const Strings& names) const {
    return std::ranges::any_of(
        names, [&](const std::string& name) { return table_.field(name)->nullable; });
  }

  // Whether the order already has the field's stored value. Types other than these sort by their
  // meaning, which two stored values can share.
  bool isSortedAsStored(const Field& field) const {
    if (!isIntegerKey(field) && field.type != Type::Text && field.type != Type::Uuid) return false;
    return !table_.is_view && std::ranges::any_of(order_, [&](const OrderTerm& term) {
      return term.by == By::Meaning && term.operand.path.empty() &&
             term.operand.field->name == field.name;
    });
  }

  void addField(const Field& field, bool is_enforced) {
    const bool has_unknown_collation = dialect_.has_loose_collations && table_.is_view;
    const bool may_tie = dialect_.has_loose_collations
                             ? has_unknown_collation || field.collation() != "binary"
                             : !is_enforced && field.type == Type::Text;
    if (!has_unknown_collation && !isSortedAsStored(field))
      order_.push_back({By::Stored, {&field}});
    if (may_tie) order_.push_back({By::Bytes, {&field}});
  }

  void addRowId(const Field* where_null) {
    for (std::string& name : split(table_.row_id, ' '))
      order_.push_back({By::RowId, {where_null}, false, std::move(name)});
  }

  const Entity& table_;
  const Dialect& dialect_;
  std::vector<OrderTerm>& order_;
};

// Spells out the request for its cursor context, as JSON but without building a tree.
std::string subjectOf(const Entity& entity, const QueryRequest& request) {
  std::string name;
  appendJsonString(name, entity.name);
  return concat(R"(["query",)", name, ",", toJson(request.id), ",", toJson(request.where), ",",
                request.sort.empty() ? "[]" : toJson(request.sort), "]");
}

// Whether a lookup by id finds one row at most. Other kinds of key can have two spellings that
// compare as equal.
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
  ASSIGN_OR_RETURN(selection.columns,
                   columnsOf(entity, fields, view_, caller_,
                             size_t(publication_->settings().limits.reply_bytes)));
  for (const std::string& term : sort) {
    const auto [name, descending] =
        splitSortTerm(term, [&](auto whole) { return entity.field(whole) != nullptr; });
    ASSIGN_OR_RETURN(const Operand sorted, operand(entity, name));
    for (const OrderTerm::By by : orderOf(sorted))
      selection.order.push_back({by, sorted, descending});
  }
  const Entity& table = *publication_->surface().catalog.find(entity.name);
  TieBreaker ties(table, dialect(), selection.order);
  if (!table.key.empty()) ties.addKey(entity.key.empty(), cursors_);
  selection.can_page = !table.key.empty() || ties.addInPlaceOfKey(entity);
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
  if (relation == nullptr) return unknownRelation(entity, path);
  auto child = std::ranges::find_if(parent.includes,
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
  ASSIGN_OR_RETURN(parts[1], askedRows(*entity, request.where));
  if (!isAbsentId(*entity, request.id)) {
    ASSIGN_OR_RETURN(parts[0], matchId(*entity, request.id));
    selection.by_id = true;
    if (request.cursor.empty() && findsOneAtMost(*entity)) selection.order.clear();
  }
  Filter asked = Filter::all(std::move(parts));
  selection.filter = admitted(*entity, asked);

  if (request.include.size() > kMostIncludes) {
    return fail(Code::OverLimit, "include takes at most {} relations.", kMostIncludes);
  }
  for (const std::string& path : request.include) RETURN_IF_ERROR(include(selection, path, 0));

  std::string context = boundToCaller(subjectOf(*entity, request));
  if (!request.cursor.empty()) {
    ASSIGN_OR_RETURN(selection.after, cursors_.decode(request.cursor, context));
  }
  Plan plan(publication_, caller_, std::move(selection), request.limit, std::move(context));
  plan.asked_ = std::move(asked);
  if (request.from_byte > 0) return sliced(std::move(plan), request.from_byte);
  return plan;
}

Plan Planner::sliced(Plan query, size_t from_byte) {
  sliceValues(std::get<Selection>(query.work_), from_byte);
  query.is_sliced_ = true;
  return query;
}

}  // namespace postern
