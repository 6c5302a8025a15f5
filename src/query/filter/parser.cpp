#include "query/filter/parser.h"

#include "query/catalog/wire_value.h"

namespace postern {
namespace {

using Kind = Filter::Kind;
using Op = Filter::Op;

const Strings& operatorNames() {
  static const Strings names{"$eq",  "$ne", "$gt",  "$gte",      "$lt",
                             "$lte", "$in", "$nin", "$contains", "$exists"};
  return names;
}

bool isUserPath(std::string_view path) {
  return path == "id" || path == "email" || path == "role" || path == "tenant" ||
         (path.starts_with("data.") && path.size() > 5 &&
          path.find_first_of("{} ") == std::string_view::npos);
}

// The state that a rule's parser shares with the parsers of the rules that it follows.
struct RuleContext {
  const NameObserver& observer;
  const ReadRuleLookup& lookup;
  Strings followed;  // The entities whose read rules are being parsed, outermost first.
  size_t steps = 0;
};

class FilterParser {
 public:
  // `rule` is null for a tool's `where`.
  FilterParser(const Catalog& catalog, RuleContext* rule)
      : catalog_(catalog), rule_(rule), is_rule_(rule != nullptr) {}

  Result<Filter> parse(const Json& json, const Entity& entity) {
    auto filter = conjunction(json, entity, 0);
    if (!filter && is_rule_) filter.error().detail = pointer_;
    return filter;
  }

 private:
  // One member of a filter's object. Below a relation, `key` is what follows the relation's name.
  struct Term {
    std::string_view key;
    const Json* value;
    std::string pointer;
  };
  using Terms = std::vector<Term>;

  // The terms that go through one relation. They all test the same related row.
  struct RelationTerms {
    const Relation* relation;
    Terms terms;
    bool is_false = false;
  };

  void observe(const Entity& owner, const Field* field, const Relation* relation) const {
    if (is_rule_ && rule_->observer) rule_->observer(owner, field, relation);
  }

  // Reads each member while `pointer_` points at it. After a failure, `pointer_` still does.
  template <typename Read>
  Result<std::vector<Filter>> each(const Json& container, const Read& read) {
    std::vector<Filter> parts;
    const size_t length = pointer_.size();
    for (const auto& item : container.items()) {
      if (++members_ > 3 * kMostConditions) return tooManyConditions();
      if (is_rule_) pointer_ = childPointer(pointer_, item.key());
      ASSIGN_OR_RETURN(Filter part, read(item.key(), item.value()));
      parts.push_back(std::move(part));
      pointer_.resize(length);
    }
    return parts;
  }

  static Failure tooManyConditions() {
    return fail(Code::OverLimit, "A filter holds at most {} conditions. Use $in for lists.",
                kMostConditions);
  }

  static Failure tooDeep() {
    return fail(Code::OverLimit, "A filter nests at most {} deep. Flatten it.", kMostFilterDepth);
  }

  Status addTerms(const Json& object, Terms& terms) {
    if (!object.is_object())
      return fail(Code::InvalidArgument, R"(A filter is an object, such as {{"field": "value"}}.)");
    for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
      if (++members_ > 3 * kMostConditions) return tooManyConditions();
      terms.push_back({key, &value, is_rule_ ? childPointer(pointer_, key) : ""});
    }
    return {};
  }

  Result<Filter> conjunction(const Json& json, const Entity& entity, size_t depth) {
    if (is_rule_ && json.is_boolean()) return Filter::constant(json.get<bool>());
    Terms terms;
    RETURN_IF_ERROR(addTerms(json, terms));
    return allOf(terms, entity, depth);
  }

  // Returns the relation that a key goes through, if any, and the rest of the key.
  static std::pair<const Relation*, std::string_view> relationOf(std::string_view key,
                                                                 const Entity& entity) {
    if (entity.field(key) != nullptr) return {};
    if (const Relation* whole = entity.relation(key)) return {whole, {}};
    const auto path = splitRelationPath(entity, key);
    return path.second.empty() ? decltype(path)() : path;
  }

  Result<Filter> allOf(const Terms& terms, const Entity& entity, size_t depth) {
    const std::string start = pointer_;
    std::vector<Filter> parts;
    std::vector<RelationTerms> groups;
    for (const Term& one : terms) {
      pointer_ = one.pointer;
      if (depth > kMostFilterDepth) return tooDeep();
      const auto path = relationOf(one.key, entity);
      if (path.first == nullptr) {
        ASSIGN_OR_RETURN(parts.emplace_back(), term(one.key, *one.value, entity, depth));
        continue;
      }
      auto group = std::ranges::find_if(
          groups, [&](const RelationTerms& other) { return other.relation == path.first; });
      if (group == groups.end()) group = groups.insert(group, {path.first});
      if (!path.second.empty()) {
        group->terms.push_back({path.second, one.value, one.pointer});
      } else if (is_rule_ && one.value->is_boolean()) {
        group->is_false = *one.value == false;
      } else {
        RETURN_IF_ERROR(addTerms(*one.value, group->terms));
      }
    }
    for (RelationTerms& group : groups) {
      ASSIGN_OR_RETURN(parts.emplace_back(), related(entity, std::move(group), depth));
    }
    pointer_ = start;
    return Filter::all(std::move(parts));
  }

  Result<Filter> term(std::string_view key, const Json& value, const Entity& entity, size_t depth) {
    if (key == "$and" || key == "$or" || key == "$nor")
      return logic(key, value,
                   [&](const Json& part) { return conjunction(part, entity, depth + 1); });
    if (key == "$user" && is_rule_) return userTests(value);
    if (key == "$via" && is_rule_) return via(value, entity);
    if (entity.field(key) == nullptr) {
      if (const Field* start = entity.field(key.substr(0, key.find('.')));
          start != nullptr && start->type == Type::Document) {
        RETURN_IF_ERROR(comparableField(entity, start->name));
        observe(entity, start, nullptr);
        return jsonTests(placeIn(start, key.substr(start->name.size())), value, depth);
      }
      if (key.starts_with('$')) {
        return fail(
            Code::InvalidArgument,
            R"({} cannot stand here. Use $and, $or or $nor, or put it under a field: {{"field": {{"$gt": 5}}}}.)",
            inQuotes(key));
      }
      if (value.is_object() && !entity.relations.empty() && !value.empty() &&
          !value.begin().key().starts_with('$'))
        return unknownRelation(entity, key);
    }
    ASSIGN_OR_RETURN(const Field* field, comparableField(entity, key));
    observe(entity, field, nullptr);
    if (field->isStructured()) return jsonTests(placeIn(field, ""), value, depth);
    return comparisons({.kind = Kind::Compare, .field = field}, *field, value);
  }

  static Filter placeIn(const Field* field, std::string_view path) {
    return {.kind = Kind::Within, .field = field, .path = split(path, '.')};
  }

  static Filter within(Filter place, bool spreads, Filter test) {
    place.spreads = spreads;
    place.children.push_back(std::move(test));
    return place;
  }

  // Wraps each comparison in a Within at `place`, below any negation, so that "not equal" means
  // "none is equal".
  static Filter atPlace(const Filter& place, Filter test) {
    if (test.kind == Kind::Compare) {
      const bool spreads = test.op != Op::Exists;
      return within(place, spreads, std::move(test));
    }
    for (Filter& child : test.children) child = atPlace(place, std::move(child));
    return test;
  }

  Result<Filter> jsonTests(const Filter& place, const Json& tests, size_t depth) {
    if (depth + place.path.size() > kMostFilterDepth) return tooDeep();
    if (!tests.is_object()) return jsonTest(place, "$eq", tests, depth);
    if (tests.empty()) return fail(Code::InvalidArgument, "A test is empty.");
    return each(tests, [&](const std::string& name,
                           const Json& operand) { return jsonTest(place, name, operand, depth); })
        .map(Filter::all);
  }

  Result<Filter> jsonTest(const Filter& place, std::string_view name, const Json& operand,
                          size_t depth) {
    const Filter value{.kind = Kind::Compare, .field = &Filter::jsonValue()};
    Filter is_list = value;
    is_list.op = Op::Size;
    if (name == "$all") {
      if (!operand.is_array() || operand.empty() || contains(operand, nullptr))
        return fail(Code::InvalidArgument, "$all takes a list of one or more values.");
      return each(operand, [&](const std::string&,
                               const Json& item) { return jsonTest(place, "$eq", item, depth); })
          .map(Filter::all);
    }
    if (name == "$size") {
      if (!operand.is_number_integer())
        return fail(Code::InvalidArgument, "$size takes a whole number.");
      is_list.values.emplace_back(operand.get<int64_t>());
      return within(place, false, std::move(is_list));
    }
    if (name == "$elemMatch") {
      ASSIGN_OR_RETURN(Filter item, itemTests(operand, depth + 1));
      return within(place, false,
                    Filter::all({is_list, within(placeIn(nullptr, ""), true, std::move(item))}));
    }
    // These tests need no JSON functions: they are of a whole field's text, or of a native array.
    const bool is_whole = place.field != nullptr && place.path.empty();
    if (is_whole && (place.field->type == Type::Array || name == "$contains" || name == "$exists"))
      return comparison({.kind = Kind::Compare, .field = place.field}, *place.field, name, operand);
    if (name == "$contains")
      return fail(Code::InvalidArgument,
                  "$contains searches a whole field, not a part of its JSON.");
    ASSIGN_OR_RETURN(Filter test, comparison(value, Filter::jsonValue(), name, operand));
    return atPlace(place, std::move(test));
  }

  // Parses the operand of $elemMatch. Operators test the item itself, and other keys its members.
  Result<Filter> itemTests(const Json& tests, size_t depth) {
    if (!tests.is_object() || tests.empty() || depth > kMostFilterDepth)
      return fail(Code::InvalidArgument,
                  R"($elemMatch takes tests of one item, such as {{"id": 3}}.)");
    return each(tests,
                [&](const std::string& key, const Json& value) {
                  if (key == "$and" || key == "$or" || key == "$nor")
                    return logic(key, value,
                                 [&](const Json& part) { return itemTests(part, depth + 1); });
                  return key.starts_with('$') ? jsonTest(placeIn(nullptr, ""), key, value, depth)
                                              : jsonTests(placeIn(nullptr, key), value, depth);
                })
        .map(Filter::all);
  }

  Result<Filter> logic(std::string_view key, const Json& value,
                       const std::function<Result<Filter>(const Json&)>& read) {
    if (!value.is_array() || value.empty()) {
      return fail(Code::InvalidArgument, "{} takes a list of one or more filters.", key);
    }
    ASSIGN_OR_RETURN(auto parts,
                     each(value, [&](const std::string&, const Json& item) { return read(item); }));
    if (key == "$and") return Filter::all(std::move(parts));
    Filter some = Filter::any(std::move(parts));
    return key == "$or" ? std::move(some) : Filter::negation(std::move(some));
  }

  // Returns a Related node, to which the caller adds the child.
  Result<Filter> through(const Entity& entity, const Relation& relation) {
    observe(entity, nullptr, &relation);
    if (++leaves_ > kMostConditions) return tooManyConditions();
    return Filter{.kind = Kind::Related,
                  .relation = &relation,
                  .target = catalog_.find(relation.target),
                  .owner = &entity};
  }

  Result<Filter> related(const Entity& entity, RelationTerms group, size_t depth) {
    ASSIGN_OR_RETURN(Filter filter, through(entity, *group.relation));
    bool is_wanted = true;
    for (const Term& one : group.terms) {
      if (one.key != "$exists") continue;
      pointer_ = one.pointer;
      ASSIGN_OR_RETURN(const Value wanted, valueFromJson(*one.value, {"$exists", Type::Boolean}));
      is_wanted = wanted == Value(int64_t{1});
      filter.op = Op::Exists;
      if (!is_wanted && (group.terms.size() > 1 || group.is_false)) {
        return fail(
            Code::InvalidArgument,
            R"("$exists": false stands alone. For rows with no such {0}, write {{"$nor": [{{{1}: {{...}}}}]}}.)",
            group.relation->name, inQuotes(group.relation->name));
      }
    }
    std::erase_if(group.terms, [](const Term& one) { return one.key == "$exists"; });
    ASSIGN_OR_RETURN(Filter inner, allOf(group.terms, *filter.target, depth + 1));
    filter.children.push_back(group.is_false ? Filter::constant(false) : std::move(inner));
    return is_wanted ? std::move(filter) : Filter::negation(std::move(filter));
  }

  Result<Filter> via(const Json& name, const Entity& entity) {
    if (!rule_->lookup) {
      return fail(
          Code::InvalidArgument,
          R"($via cannot stand here. Use it in "rows", or follow the relation by its name.)");
    }
    if (!name.is_string()) {
      return fail(Code::InvalidArgument,
                  R"($via takes the name of one relation. For several, use $or or $and.)");
    }
    const Relation* relation = entity.relation(name.get<std::string>());
    if (relation == nullptr) return unknownRelation(entity, name.get<std::string>());
    if (relation->many) {
      return fail(
          Code::InvalidArgument,
          R"($via follows a relation to one row, and {} has many {}. Test those instead: {{{}: {{...}}}}.)",
          entity.name, relation->target, inQuotes(relation->name));
    }
    ASSIGN_OR_RETURN(Filter filter, through(entity, *relation));
    filter.is_via = true;
    ASSIGN_OR_RETURN(filter.children.emplace_back(), readRuleOf(*filter.target));
    return filter;
  }

  // Parses the read rules that `$via` leads to. Each has its own limits, so a chain may be long.
  Result<Filter> readRuleOf(const Entity& entity) {
    Strings& followed = rule_->followed;
    if (const auto start = std::ranges::find(followed, entity.name); start != followed.end()) {
      return fail(Code::InvalidArgument,
                  "$via goes in a circle: {} -> {}. Give one a rule of its own.",
                  join({start, followed.end()}, " -> "), entity.name);
    }
    if (++rule_->steps > kMostViaSteps || followed.size() == kLongestViaChain) {
      return fail(
          Code::OverLimit,
          "A rule follows $via at most {} times in a row, and {} times over all its branches.",
          kLongestViaChain, kMostViaSteps);
    }
    ASSIGN_OR_RETURN(const Json rules, rule_->lookup(entity));
    followed.push_back(entity.name);
    std::vector<Filter> parts;
    for (const Json& rule : rules) {
      ASSIGN_OR_RETURN(parts.emplace_back(), FilterParser(catalog_, rule_).parse(rule, entity));
    }
    followed.pop_back();
    return Filter::all(std::move(parts));
  }

  Result<Filter> userTests(const Json& tests) {
    if (!tests.is_object() || tests.empty()) {
      return fail(
          Code::InvalidArgument, "{}",
          R"($user takes tests, such as {"role": "admin"}. A branch that has only this passes every row, so keep the account's test beside the choice: {"account_id": "{{user.data.account}}", "$or": [{"$user": {"role": "admin"}}, {"owner_id": "{{user.id}}"}]}.)");
    }
    return each(tests,
                [&](const std::string& path, const Json& value) -> Result<Filter> {
                  if (!isUserPath(path)) {
                    return fail(Code::InvalidArgument,
                                "A user has no {}. Use id, email, role, tenant or data.KEY.",
                                inQuotes(path));
                  }
                  return comparisons({.kind = Kind::User, .subject = path}, {path, Type::Text},
                                     value);
                })
        .map(Filter::all);
  }

  Result<Filter> comparisons(const Filter& base, const Field& field, const Json& value) {
    if (value.is_array()) {
      return fail(Code::InvalidArgument, R"(To match a list, write {{{}: {{"$in": [...]}}}}.)",
                  inQuotes(field.name));
    }
    if (!value.is_object() || isBytesJson(value)) return comparison(base, field, "$eq", value);
    if (value.empty()) return fail(Code::InvalidArgument, "The test of {} is empty.", field.name);
    return each(value, [&](const std::string& name,
                           const Json& operand) { return comparison(base, field, name, operand); })
        .map(Filter::all);
  }

  Result<Filter> comparison(Filter filter, const Field& field, std::string_view name,
                            const Json& operand) {
    if (++leaves_ > kMostConditions) return tooManyConditions();
    if (!contains(operatorNames(), name)) {
      return fail(Code::InvalidArgument,
                  "{} is not an operator here. Use one of {}; and on lists and JSON, $all $size "
                  "$elemMatch.",
                  inQuotes(name), join(operatorNames(), " "));
    }
    if (name == "$exists") return existence(std::move(filter), operand);
    if (name == "$eq" || name == "$ne" || name == "$in" || name == "$nin") {
      ASSIGN_OR_RETURN(Filter match, membership(std::move(filter), field, name, operand));
      return name == "$ne" || name == "$nin" ? Filter::negation(std::move(match))
                                             : std::move(match);
    }
    if (filter.kind == Kind::User) {
      return fail(Code::InvalidArgument, "$user takes $eq, $ne, $in, $nin and $exists.");
    }
    if (name != "$contains" && field.isStructured()) {
      return fail(Code::InvalidArgument, "{} is {}, which has no order. Use $eq, $in or $contains.",
                  field.name, typeName(field.type));
    }
    if (name == "$contains" && field.type != Type::Text && field.type != Type::Any &&
        !field.isStructured()) {
      return fail(Code::InvalidArgument,
                  "$contains needs text, and {} is {}. Use a range: $gte and $lt.", field.name,
                  typeName(field.type));
    }
    filter.op = name == "$gt"    ? Op::Greater
                : name == "$gte" ? Op::GreaterOrEqual
                : name == "$lt"  ? Op::Less
                : name == "$lte" ? Op::LessOrEqual
                                 : Op::Contains;
    RETURN_IF_ERROR(
        addOperand(filter, name == "$contains" ? Field{field.name, Type::Text} : field, operand));
    return filter;
  }

  static Result<Filter> existence(Filter filter, const Json& operand) {
    ASSIGN_OR_RETURN(const Value wanted, valueFromJson(operand, {"$exists", Type::Boolean}));
    filter.op = Op::Exists;
    return wanted == Value(int64_t{1}) ? std::move(filter) : Filter::negation(std::move(filter));
  }

  Result<Filter> membership(Filter filter, const Field& field, std::string_view name,
                            const Json& operand) {
    const bool wants_list = name.ends_with("in");
    if (wants_list && !operand.is_array()) {
      const auto path = userPathOf(operand.is_string() ? operand.get<std::string>() : "");
      if (!is_rule_ || !path || !path->starts_with("data.")) {
        return fail(Code::InvalidArgument, "{} takes a list, such as [1, 2].", name);
      }
      filter.user_values.push_back({*path, true});
      return filter;
    }
    std::vector<Filter> choices;
    const Filter blank = filter;
    const Json single = wants_list ? Json() : Json::array({operand});
    for (const Json& item : wants_list ? operand : single) {
      // Some clients send null as text, which is unmistakable where text is not the type.
      const bool is_null =
          item.is_null() || (item == "null" && (field.isNumeric() || field.isTemporal() ||
                                                field.type == Type::Boolean));
      if (!is_null) {
        RETURN_IF_ERROR(addOperand(filter, field, item));
      } else if (choices.empty()) {
        choices.push_back(*existence(blank, false));
      }
    }
    if (!filter.values.empty() || !filter.user_values.empty()) choices.push_back(std::move(filter));
    return Filter::any(std::move(choices));
  }

  Status addOperand(Filter& filter, const Field& field, const Json& operand) {
    if (++values_ > kMostFilterValues) {
      return fail(Code::OverLimit, "A filter holds at most {} values. Ask in parts.",
                  kMostFilterValues);
    }
    // A mistyped template read as plain text would open a rule that uses $ne.
    if (const std::string text = operand.is_string() ? operand.get<std::string>() : "";
        is_rule_ &&
        (text.find("{{") != std::string::npos || text.find("{user.") != std::string::npos)) {
      const auto path = userPathOf(text);
      if (!path) {
        return fail(Code::InvalidArgument, "{} is not a user value. {}", inQuotes(text),
                    "The whole text must be {{user.id}}, {{user.email}}, {{user.role}}, "
                    "{{user.tenant}} or {{user.data.KEY}}.");
      }
      filter.user_values.push_back({*path});
      return {};
    }
    ASSIGN_OR_RETURN(Value value, valueFromJson(operand, field));
    filter.values.push_back(std::move(value));
    return {};
  }

  const Catalog& catalog_;
  RuleContext* const rule_;
  const bool is_rule_;
  std::string pointer_;
  size_t members_ = 0;  // It counts members of every kind, so that empty ones are bounded too.
  size_t leaves_ = 0;
  size_t values_ = 0;
};

}  // namespace

std::optional<std::string> userPathOf(std::string_view text) {
  if (!text.starts_with("{{") || !text.ends_with("}}") || text.size() < 4) return {};
  const std::string_view inner = trim(text.substr(2, text.size() - 4));
  if (!inner.starts_with("user.") || !isUserPath(inner.substr(5))) return {};
  return std::string(inner.substr(5));
}

Result<Filter> parseWhere(const Json& where, const Entity& entity, const Catalog& catalog) {
  return FilterParser(catalog, nullptr).parse(where, entity);
}

Result<Json> noReadRules(const Entity& /*entity*/) { return Json::array(); }

Result<Filter> parseRule(const Json& rule, const Entity& entity, const Catalog& catalog,
                         const NameObserver& observer, const ReadRuleLookup& lookup) {
  RuleContext context{observer, lookup};
  return FilterParser(catalog, &context).parse(rule, entity);
}

}  // namespace postern
