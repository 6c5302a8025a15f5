// Checks a value against a JSON Schema. Keywords of every supported dialect are checked, whichever
// one is declared, so none that an owner wrote is passed over.
#include <cfloat>
#include <chrono>
#include <cmath>
#include <ctime>
#include <set>
#include <vector>

#include "base/json_schema/json_schema.h"
#include "base/json_schema/json_schema_index.h"
#include "base/text.h"

namespace postern {
namespace {

// Limits a check by processor time, so that a busy machine refuses no more than an idle one.
class CheckBudget {
 public:
  bool isSpent() {
    if (++steps_ % kStepsBetweenReadings != 0) return is_spent_;
    timespec used{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    const auto now = std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
    if (steps_ == kStepsBetweenReadings) end_ = now + std::chrono::seconds(1);
    return is_spent_ = now > end_;
  }

 private:
  static constexpr int64_t kStepsBetweenReadings = 256;

  int64_t steps_ = 0;
  std::chrono::nanoseconds end_{};
  bool is_spent_ = false;
};

bool hasSchemaType(const Json& value, const Json& type) {
  const auto* name = type.get_ptr<const std::string*>();
  if (name == nullptr) return false;
  if (*name == "integer" && value.is_number())
    return value.is_number_integer() || value.get<double>() == std::floor(value.get<double>());
  // A stored publication may hold draft 3's "any".
  return *name == value.type_name() || *name == "any";
}

// Allows for rounding: 19.99 is a multiple of 0.01, though no double holds either number.
bool isMultipleOf(long double number, long double divisor) {
  if (number == std::floor(number) && divisor == std::floor(divisor))
    return std::fmod(number, divisor) == 0;
  const long double times = number / divisor;
  return std::abs(times - std::round(times)) <= std::abs(times) * 2 * DBL_EPSILON;
}

// Checks the date and time formats of RFC 3339. Other formats are annotations, as in 2020-12.
bool fitsFormat(const std::string& text, std::string_view format) {
  static const auto patterns = [] {
    const std::string date = R"(\d{4}-\d\d-\d\d)";
    const std::string clock = R"(([01]\d|2[0-3]):[0-5]\d)";
    const std::string time = clock + R"(:([0-5]\d|60)(\.\d+)?([Zz]|[+-])" + clock + ")";
    const auto whole = [](const std::string& form) {
      return Pattern::compile("^" + form + "$").value();
    };
    return std::map<std::string_view, Pattern>{
        {"date", whole(date)}, {"time", whole(time)}, {"date-time", whole(date + "[Tt]" + time)}};
  }();
  const auto pattern = patterns.find(format);
  if (pattern == patterns.end()) return true;
  if (pattern->second.search(text, [] { return false; }) != true) return false;
  if (format == "time") return true;
  const auto part = [&](size_t start, size_t size) { return std::stoi(text.substr(start, size)); };
  return (std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2)).ok();
}

class SchemaCheck {
 public:
  explicit SchemaCheck(const SchemaIndex& index) : index_(index) {}

  Status run(const Json& value, std::string_view name) {
    constexpr size_t kLongestWords = 300;
    Evaluated evaluated;
    const bool is_valid = fits(index_.root, value, evaluated);
    if (stop_) return fail(stop_->code, "{} cannot be checked: {}", name, stop_->message);
    if (is_valid) return {};
    return fail(Code::InvalidArgument, "{}{}: {}", name, utf8Prefix(path_, kLongestWords),
                utf8Prefix(reason_, kLongestWords));
  }

 private:
  // Each level of the deepest value may take several levels of schema.
  static constexpr size_t kDeepest = 6 * kMaxJsonDepth;

  // The members or items that schemas have applied to, for the "unevaluated" keywords.
  using Evaluated = std::set<const Json*>;

  template <typename... Args>
  bool refuse(fmt::format_string<Args...> reason, Args&&... args) {
    reason_ = fmt::format(reason, std::forward<Args>(args)...);
    path_.clear();
    return false;
  }

  // Ends the whole check, so that no "not" or "anyOf" takes the failure for an answer.
  bool giveUp(Code code, std::string_view why) {
    if (!stop_) stop_ = Error{code, std::string(why)};
    return false;
  }

  bool giveUpOnCost() { return giveUp(Code::OverLimit, "that takes too long. Send less."); }

  bool giveUpOnSchema() {
    return giveUp(Code::InvalidArgument,
                  "this part of its schema cannot be used. Leave it out, or tell the server's "
                  "owner.");
  }

  // Returns whether the value fits. Only then does it add what it evaluated to `outer`.
  bool fits(const Json& schema, const Json& value, Evaluated& outer) {
    if (stop_ || budget_.isSpent()) return giveUpOnCost();
    if (depth_ == kDeepest) return giveUpOnSchema();
    if (!schema.is_object()) return schema != false || refuse("It is not allowed.");
    Evaluated own;
    ++depth_;
    const bool is_valid = fitsKeywords(schema, value, own);
    --depth_;
    if (is_valid) outer.merge(own);
    return is_valid;
  }

  bool fitsKeywords(const Json& schema, const Json& value, Evaluated& evaluated) {
    if (member(schema, "$ref").is_string()) {
      const auto target = index_.targets.find(&schema);
      if (target == index_.targets.end()) return giveUpOnSchema();
      if (!fits(*target->second, value, evaluated)) return false;
      if (index_.refs_hide_siblings) return true;
    }
    if (!fitsTypeAndChoices(schema, value) || !fitsCombinations(schema, value, evaluated))
      return false;
    if (value.is_number()) return fitsNumber(schema, value.get<long double>());
    if (value.is_string()) return fitsText(schema, value.get_ref<const std::string&>());
    if (value.is_array()) return fitsItems(schema, value, evaluated) && isUnique(schema, value);
    return !value.is_object() ||
           (hasRequired(schema, value, evaluated) && fitsMembers(schema, value, evaluated));
  }

  // Checks a member or an item, which is at `step` in its parent.
  bool fitsPart(const Json& schema, const Json& part, const std::string& step,
                Evaluated& evaluated) {
    Evaluated inner;
    if (!fits(schema, part, inner)) {
      path_.insert(0, step);
      return false;
    }
    if (index_.has_unevaluated) evaluated.insert(&part);
    return true;
  }

  bool fitsTypeAndChoices(const Json& schema, const Json& value) {
    const Json& types = member(schema, "type");
    const auto is_its_type = [&](const Json& type) { return hasSchemaType(value, type); };
    // Iterating over a single name visits it once, so it needs no case of its own.
    if (!types.empty() && std::none_of(types.begin(), types.end(), is_its_type))
      return refuse("Its type must be {}.", toJson(types));
    if (const auto only = schema.find("const"); only != schema.end() && *only != value)
      return refuse("It must be {}.", toJson(*only));
    const Json& choices = member(schema, "enum");
    return !choices.is_array() || contains(choices, value) ||
           refuse("It must be one of {}.", toJson(choices));
  }

  bool fitsCombinations(const Json& schema, const Json& value, Evaluated& evaluated) {
    for (const Json& part : member(schema, "allOf")) {
      if (!fits(part, value, evaluated)) return false;
    }
    if (const Json& any = member(schema, "anyOf");
        !any.is_null() && countFitting(any, value, evaluated, !index_.has_unevaluated) == 0)
      return refuse("It fits none of the forms in anyOf.");
    if (const Json& one = member(schema, "oneOf"); !one.is_null()) {
      const size_t count = countFitting(one, value, evaluated, false);
      if (count != 1) return refuse("It must fit one of the forms in oneOf, and fits {}.", count);
    }
    Evaluated dropped;
    if (const Json& excluded = member(schema, "not");
        !excluded.is_null() && fits(excluded, value, dropped))
      return refuse("It has a form that is not allowed.");
    const Json& condition = member(schema, "if");
    return condition.is_null() ||
           fits(member(schema, fits(condition, value, evaluated) ? "then" : "else"), value,
                evaluated);
  }

  size_t countFitting(const Json& forms, const Json& value, Evaluated& evaluated,
                      bool is_one_enough) {
    size_t count = 0;
    for (const Json& form : forms) {
      if (fits(form, value, evaluated)) ++count;
      if (count > 0 && is_one_enough) break;
    }
    return count;
  }

  bool fitsNumber(const Json& schema, long double number) {
    const auto holds = [&](std::string_view keyword, std::string_view words, const auto& test) {
      const auto bound = schemaNumber(member(schema, keyword));
      return !bound || test(number, *bound) ||
             refuse("It must be {} {}.", words, toJson(member(schema, keyword)));
    };
    return holds("minimum", "at least", std::greater_equal<>()) &&
           holds("maximum", "at most", std::less_equal<>()) &&
           holds("exclusiveMinimum", "more than", std::greater<>()) &&
           holds("exclusiveMaximum", "less than", std::less<>()) &&
           holds("multipleOf", "a multiple of", isMultipleOf);
  }

  bool fitsCount(const Json& schema, std::string_view least_key, std::string_view most_key,
                 size_t count, std::string_view things) {
    const Json& least = member(schema, least_key);
    const Json& most = member(schema, most_key);
    if (count < schemaNumber(least).value_or(0))
      return refuse("It must have at least {} {}.", toJson(least), things);
    return count <= schemaNumber(most).value_or(count) ||
           refuse("It must have at most {} {}.", toJson(most), things);
  }

  bool matches(std::string_view source, std::string_view text) {
    const auto pattern = index_.patterns.find(source);
    if (pattern == index_.patterns.end()) return giveUpOnSchema();
    const auto found = pattern->second.search(text, [&] { return budget_.isSpent(); });
    return found ? *found : giveUpOnCost();
  }

  bool fitsText(const Json& schema, const std::string& text) {
    if (!fitsCount(schema, "minLength", "maxLength", characterCount(text), "characters"))
      return false;
    if (const std::string_view pattern = textMemberView(schema, "pattern");
        !pattern.empty() && !matches(pattern, text))
      return refuse("It must match the pattern {}", pattern);
    const std::string_view format = textMemberView(schema, "format");
    return fitsFormat(text, format) || refuse("It must be a {}, as in RFC 3339.", format);
  }

  bool fitsItems(const Json& schema, const Json& list, Evaluated& evaluated) {
    if (!fitsCount(schema, "minItems", "maxItems", list.size(), "items") ||
        !fitsContains(schema, list, evaluated))
      return false;
    // Before 2020-12, a list under "items" did what "prefixItems" does.
    const bool is_old_tuple = member(schema, "items").is_array();
    const Json& first = member(schema, is_old_tuple ? "items" : "prefixItems");
    const Json& rest = member(schema, is_old_tuple ? "additionalItems" : "items");
    for (size_t i = 0; i < list.size(); ++i) {
      const Json* own = first.is_array() && i < first.size() ? &first[i] : &rest;
      if (own->is_null() && !evaluated.contains(&list[i]))
        own = &member(schema, "unevaluatedItems");
      if (!own->is_null() && !fitsPart(*own, list[i], fmt::format("[{}]", i), evaluated))
        return false;
    }
    return true;
  }

  bool fitsContains(const Json& schema, const Json& list, Evaluated& evaluated) {
    const Json& wanted = member(schema, "contains");
    if (wanted.is_null()) return true;
    size_t count = 0;
    for (const Json& item : list) {
      if (fitsPart(wanted, item, "", evaluated)) ++count;
    }
    if (count == 0 && !schema.contains("minContains"))
      return refuse(R"(It must have an item that fits "contains".)");
    return fitsCount(schema, "minContains", "maxContains", count, R"(items that fit "contains")");
  }

  bool isUnique(const Json& schema, const Json& list) {
    if (member(schema, "uniqueItems") != true) return true;
    const auto by_value = [](const Json* a, const Json* b) { return *a < *b; };
    std::set<const Json*, decltype(by_value)> seen;
    for (const Json& item : list) {
      if (budget_.isSpent()) return giveUpOnCost();
      if (!seen.insert(&item).second)
        return refuse("Item {} repeats another, and the schema asks for uniqueness.", seen.size());
    }
    return true;
  }

  bool hasAll(const Json& object, const Json& names, std::string_view because) {
    for (const Json& name : names) {
      if (name.is_string() && !object.contains(name.get_ref<const std::string&>()))
        return refuse("{} is required{}.", toJson(name), because);
    }
    return true;
  }

  bool hasRequired(const Json& schema, const Json& object, Evaluated& evaluated) {
    if (!fitsCount(schema, "minProperties", "maxProperties", object.size(), "members") ||
        !hasAll(object, member(schema, "required"), ""))
      return false;
    for (const char* keyword : {"dependentRequired", "dependentSchemas", "dependencies"}) {
      for (const auto& item : member(schema, keyword).items()) {
        if (!object.contains(item.key())) continue;
        if (!(item.value().is_array()
                  ? hasAll(object, item.value(), " along with " + inQuotes(item.key()))
                  : fits(item.value(), object, evaluated)))
          return false;
      }
    }
    return true;
  }

  bool fitsMembers(const Json& schema, const Json& object, Evaluated& evaluated) {
    const Json& names = member(schema, "propertyNames");
    for (const auto& item : object.items()) {
      Evaluated none;
      if (!names.is_null() && !fits(names, item.key(), none))
        return refuse("The name {} is not allowed. {}", inQuotes(item.key()), reason_);
      for (const Json* own : schemasOfMember(schema, item.key(), item.value(), evaluated)) {
        if (!fitsPart(*own, item.value(), "." + item.key(), evaluated)) return false;
      }
      if (stop_) return false;
    }
    return true;
  }

  std::vector<const Json*> schemasOfMember(const Json& schema, const std::string& name,
                                           const Json& value, const Evaluated& evaluated) {
    std::vector<const Json*> schemas;
    const auto add = [&](const Json& one) {
      if (!one.is_null()) schemas.push_back(&one);
    };
    add(member(member(schema, "properties"), name));
    for (const auto& item : member(schema, "patternProperties").items()) {
      if (budget_.isSpent() ? giveUpOnCost() : matches(item.key(), name)) add(item.value());
    }
    if (schemas.empty()) add(member(schema, "additionalProperties"));
    if (schemas.empty() && !evaluated.contains(&value))
      add(member(schema, "unevaluatedProperties"));
    return schemas;
  }

  const SchemaIndex& index_;
  CheckBudget budget_;
  size_t depth_ = 0;
  std::string path_;  // Where the latest failure is, within the checked value.
  std::string reason_;
  std::optional<Error> stop_;
};

}  // namespace

Status JsonSchema::check(const Json& value, std::string_view name) const {
  return SchemaCheck(*index_).run(value, name);
}

}  // namespace postern
