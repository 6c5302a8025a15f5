#include "query/catalog/decimal.h"
#include "query/catalog/wire_value.h"
#include "query/filter/rule.h"
#include "query/plan/planner.h"

namespace postern {
namespace {

constexpr size_t kLongestArgument = 2000;

// Some clients send an argument that they leave out as "" or "null".
bool isLeftOut(const Json& given, const Field& field) {
  if (!given.is_string()) return given.is_null();
  const std::string_view text = trim(given.get_ref<const std::string&>());
  return text.empty() || (text == "null" && (field.type != Type::Text || !field.choices.empty()));
}

Status checkBounds(const Value& value, const ToolParameter& parameter) {
  const std::string& name = parameter.field.name;
  const auto* text = std::get_if<std::string>(&value);
  if (text != nullptr && text->size() > kLongestArgument)
    return fail(Code::OverLimit, "{} has at most {} bytes.", name, kLongestArgument);
  if (std::holds_alternative<Blob>(value) ||
      (text != nullptr && (contains(*text, '\0') || !isUtf8(*text))))
    return fail(Code::InvalidArgument, "{} takes plain text.", name);
  if (!parameter.field.isNumeric()) return {};
  const Value number = text != nullptr ? numberFromText(*text) : value;
  const auto* whole = std::get_if<int64_t>(&number);
  const double size = whole != nullptr ? double(*whole) : std::get<double>(number);
  if (parameter.field.type == Type::Integer && whole == nullptr)
    return fail(Code::InvalidArgument, "{} takes a whole number.", name);
  if (parameter.least.is_number() && size < parameter.least.get<double>())
    return fail(Code::InvalidArgument, "{} is at least {}.", name, toJson(parameter.least));
  if (parameter.most.is_number() && size > parameter.most.get<double>())
    return fail(Code::InvalidArgument, "{} is at most {}.", name, toJson(parameter.most));
  return {};
}

Result<Value> argumentFor(const ToolParameter& parameter, const NamedQueryRequest& request,
                          const TimeZone& zone) {
  const Field& field = parameter.field;
  Json given = member(request.arguments, field.name);
  if (isLeftOut(given, field)) given = parameter.fallback;
  if (field.type == Type::Date && given == "today") return Value(localDate(request.now, zone));
  if (given.is_null()) {
    if (!parameter.required || request.is_trial) return Value();
    return fail(Code::InvalidArgument, "{} is required. {}", field.name, field.description);
  }
  if (field.type == Type::Integer && given.is_number_float() && toJson(given).ends_with(".0"))
    given = toJson(given).substr(0, toJson(given).size() - 2);
  ASSIGN_OR_RETURN(Value value, valueFromJson(given, field));
  RETURN_IF_ERROR(checkBounds(value, parameter));
  if (!field.isTemporal()) return value;
  const Moment moment = momentOf(viewOf(value)).value();  // valueFromJson has checked.
  if (field.type == Type::Date) return Value(bucketOf(moment.asDate().localIn(zone), Bucket::Day));
  return Value(formatTime(std::chrono::floor<std::chrono::milliseconds>(moment.instantIn(zone))));
}

// Returns a test for equality. A value that the field cannot hold matches nothing.
Filter equalTo(const Field& field, const Value& value) {
  const Json json =
      std::visit(Overloaded{[](Null) { return Json(); }, [](const Blob&) { return Json(); },
                            [](const auto& plain) { return Json(plain); }},
                 value);
  auto converted = valueFromJson(json, field);
  if (!converted) return Filter::constant(false);
  return {.kind = Filter::Kind::Compare, .field = &field, .values = {std::move(*converted)}};
}

}  // namespace

NamedQuery::View Planner::viewOfPiece(const SqlPiece& piece, const NamedQuery& named_query) const {
  const bool is_common = named_query.corpus != nullptr;
  const Entity& entity =
      *(is_common ? named_query.corpus->catalog : view_.catalog).find(piece.text);
  const Filter rule = is_common ? Filter::constant(true) : ruleFor(entity);
  NamedQuery::View view{.entity = &entity, .is_fenced = !rule.isConstant(true) || entity.is_view};
  for (const Field& field : entity.fields)
    view.columns.push_back(columnOf(entity, field, view_, caller_));
  view.filter = piece.field.empty()
                    ? rule
                    : Filter::guarded(rule, equalTo(*entity.field(piece.field),
                                                    named_query.arguments.at(piece.parameter)));
  return view;
}

void Planner::addProbes(const std::vector<DataRequirement>& needs, NamedQuery& named_query) const {
  for (const DataRequirement& need : needs) {
    for (const std::string& field : need.fields.empty() ? Strings{""} : need.fields) {
      const auto is_it = [&](const NamedQuery::Probe& probe) {
        return probe.entity == need.entity && probe.field == field;
      };
      if (std::ranges::any_of(named_query.probes, is_it)) continue;
      NamedQuery::View view = viewOfPiece({.text = need.entity}, named_query);
      if (!field.empty()) {
        const Column column = columnOf(*view.entity, *view.entity->field(field), view_, caller_);
        const Filter is_set{
            .kind = Filter::Kind::Compare, .field = column.field, .op = Filter::Op::Exists};
        view.filter = Filter::guarded(
            std::move(view.filter),
            Filter::all({column.shown_if.value_or(Filter::constant(true)), is_set}));
      }
      named_query.probes.push_back({need.entity, field, std::move(view)});
    }
  }
}

Result<Plan> Planner::namedQuery(const NamedQueryRequest& request) const {
  const auto found = std::ranges::find_if(view_.tools, [&](const NamedTool* one) {
    return one->name == request.tool && !one->results.empty();
  });
  if (found == view_.tools.end())
    return fail(Code::UnknownTool, "There is no tool {}.", inQuotes(request.tool));
  const NamedTool& tool = **found;
  NamedQuery named_query{&tool};
  if (!tool.search.corpus.empty())
    named_query.corpus = &publication_->surface().corpora.at(tool.search.corpus);
  for (const ToolParameter& parameter : tool.parameters) {
    ASSIGN_OR_RETURN(named_query.arguments[parameter.field.name],
                     argumentFor(parameter, request, publication_->settings().time_zone));
  }
  const ResultSet* paged = tool.pagedResult();
  const int64_t limit = request.limit.value_or(paged != nullptr ? paged->limit : 1);
  RETURN_IF_ERROR(checkLimit(limit));
  std::string context = cursorContext({"tool", tool.name, request.arguments});

  for (const ResultSet& result : tool.results) {
    if (!request.cursor.empty() && !result.paged) continue;
    NamedQuery::Part part{&result, result.paged ? limit : result.limit};
    if (!request.cursor.empty()) {
      ASSIGN_OR_RETURN(part.after, cursors_.decode(request.cursor, context));
    }
    for (const SqlPiece& piece : result.sql) {
      if (piece.kind == SqlPiece::Kind::Entity)
        part.views.push_back(viewOfPiece(piece, named_query));
      if (piece.kind != SqlPiece::Kind::UserValue) continue;
      const std::string text(userValue(caller_, piece.text));
      named_query.arguments["user." + piece.text] = text.empty() ? Value() : Value(text);
    }
    if (tool.kind == NamedTool::Kind::Search) {
      part.views.push_back(viewOfPiece({.text = tool.search.entity}, named_query));
      const auto* query = std::get_if<std::string>(&named_query.arguments.at("query"));
      ASSIGN_OR_RETURN(named_query.search_terms, searchTerms(query != nullptr ? *query : "trial"));
    }
    addProbes(result.needs, named_query);
    named_query.parts.push_back(std::move(part));
  }
  addProbes(tool.wants, named_query);
  return Plan(publication_, caller_, std::move(named_query), limit, std::move(context));
}

}  // namespace postern
