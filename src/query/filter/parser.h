#pragma once

#include <functional>

#include "base/json.h"
#include "query/filter/filter.h"

namespace postern {

constexpr size_t kMostConditions = 100;
constexpr size_t kMostFilterValues = 1000;
constexpr size_t kMostFilterDepth = 8;
/// The most entities in one chain of `$via`, and in all the chains of one rule together.
constexpr size_t kLongestViaChain = 100;
constexpr size_t kMostViaSteps = 2500;

/// Returns the PATH of text that is exactly {{user.PATH}}.
std::optional<std::string> userPathOf(std::string_view text);

/// Parses a tool's `where`. `catalog` is what the caller may see, so nothing else can be named.
Result<Filter> parseWhere(const Json& where, const Entity& entity, const Catalog& catalog);

/// A callback for each field or relation that a rule names, even in a branch that folds away.
using NameObserver = std::function<void(const Entity& owner, const Field*, const Relation*)>;

/// A callback that returns the list of read rules of an entity, for `$via` to follow.
using ReadRuleLookup = std::function<Result<Json>(const Entity&)>;

/// A lookup that finds no rule, for looking at a rule apart from those that it follows.
Result<Json> noReadRules(const Entity& entity);

/// Parses a row rule, which may also hold {{user...}}, `$user`, true, false and, given `lookup`,
/// `$via`. On failure, Error::detail is the JSON pointer of the fault within `rule`.
Result<Filter> parseRule(const Json& rule, const Entity& entity, const Catalog& catalog,
                         const NameObserver& observer = {}, const ReadRuleLookup& lookup = {});

}  // namespace postern
