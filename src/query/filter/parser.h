#pragma once

#include <functional>

#include "base/json.h"
#include "query/filter/filter.h"

namespace postern {

constexpr size_t kMostConditions = 100;
constexpr size_t kMostFilterValues = 1000;
constexpr size_t kMostFilterDepth = 8;
/// How many entities one chain of `$via` can have, and all the chains of one rule together.
constexpr size_t kLongestViaChain = 100;
constexpr size_t kMostViaSteps = 2500;

/// The PATH of text that is exactly {{user.PATH}}.
std::optional<std::string> userPathOf(std::string_view text);

/// A tool's `where`. `catalog` is what the caller may see, so nothing else can be named.
Result<Filter> parseWhere(const Json& where, const Entity& entity, const Catalog& catalog);

/// Told of each field or relation that a rule names, even in a branch that folds away.
using NameObserver = std::function<void(const Entity& owner, const Field*, const Relation*)>;

/// Gives the list of rules that a row of the entity must pass to be read, for `$via` to follow.
using ReadRuleLookup = std::function<Result<Json>(const Entity&)>;

/// A lookup that finds no rule, for looking at a rule apart from those that it follows.
Result<Json> noReadRules(const Entity& entity);

/// A row rule, which may also hold {{user...}}, `$user`, true, false and, given `lookup`, `$via`.
/// On failure, Error::detail is the JSON pointer of the fault within `rule`.
Result<Filter> parseRule(const Json& rule, const Entity& entity, const Catalog& catalog,
                         const NameObserver& observer = {}, const ReadRuleLookup& lookup = {});

}  // namespace postern
