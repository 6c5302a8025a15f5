#include "operations/import/loader.h"

namespace postern {
namespace {

int64_t numberIn(const Strings& row) { return parseInteger(row.at(0)).value_or(0); }

std::string valuesAfter(size_t skipped, const Strings& row) {
  Strings values;
  for (size_t i = skipped; i < row.size(); ++i) values.push_back(inQuotes(row[i]));
  return join(values, ", ");
}

}  // namespace

// Returns the number and these fields of the first staged row that meets the condition, or nothing.
Result<Strings> Loader::firstWhere(const std::string& condition, const Strings& fields) {
  Strings shown{"s.line"};
  for (const std::string& field : fields) shown.push_back(staged(field));
  // With LIMIT in place of min, PostgreSQL would test the rows one at a time.
  ASSIGN_OR_RETURN(auto rows,
                   database_.query(fmt::format("SELECT {0} FROM {1} AS s WHERE s.line = "
                                               "(SELECT min(s.line + 0) FROM {1} AS s WHERE {2})",
                                               join(shown, ", "), stage_, condition)));
  return rows.empty() ? Strings() : std::move(rows[0]);
}

Status Loader::checkRepeats() {
  if (match_.empty()) return {};
  Strings key;
  for (const std::string& field : match_) key.push_back(staged(field));
  const std::string question = fmt::format(
      "SELECT max(s.line), min(s.line), {0} FROM {1} AS s GROUP BY {0} HAVING count(*) > 1 "
      "ORDER BY 1 LIMIT 1",
      join(key, ", "), stage_);
  ASSIGN_OR_RETURN(auto repeated, database_.query(question));
  if (repeated.empty()) return {};

  Strings all;
  all.reserve(columns_.size());
  for (size_t i = 0; i < columns_.size(); ++i) all.push_back(fmt::format("CAST(c{} AS text)", i));
  ASSIGN_OR_RETURN(const int64_t copies,
                   database_.run(fmt::format(
                       "DELETE FROM {0} WHERE line IN (SELECT line FROM (SELECT line, row_number() "
                       "OVER (PARTITION BY {1} ORDER BY line) AS n FROM {0}) AS r WHERE n > 1)",
                       stage_, join(all, ", "))));
  rows_ -= copies;
  ASSIGN_OR_RETURN(repeated, database_.query(question));
  if (repeated.empty()) {
    context_.notice(fmt::format("Skipped {} of an earlier row.",
                                counted(copies, "exact copy", "exact copies")));
    return {};
  }
  return fail(Code::Conflict,
              "{}: the key {} is also on line {}, with other values. Keep one of the two.",
              placeOf(numberIn(repeated[0]), match_), valuesAfter(2, repeated[0]), repeated[0][1]);
}

Status Loader::checkNoneIsForeign() {
  if (!destination_.is_confined || match_.empty() || !table_.isIdentifiedBy(match_)) return {};
  const std::string is_foreign =
      fmt::format("{} AND ({}) IS NOT TRUE", equalTo(match_), destination_.owns(table_, "t"));
  ASSIGN_OR_RETURN(const Strings row, firstWhere(tableHas(is_foreign), match_));
  if (row.empty()) return {};
  return fail(Code::NotAllowed,
              "{}: {} is the key of a row that is not tenant {}'s. Give this one another key.",
              placeOf(numberIn(row), match_), valuesAfter(1, row), destination_.tenant);
}

// A foreign key would also refuse a missing parent, but it would not name the row, and it would
// accept another tenant's parent.
Status Loader::checkParents() {
  const auto is_loaded = [&](const std::string& field) { return indexOf(field).has_value(); };
  for (const Relation& relation : table_.relations) {
    if (relation.origin != Relation::Origin::OwnKey ||
        !std::all_of(relation.local.begin(), relation.local.end(), is_loaded))
      continue;
    const Entity& parent = *destination_.catalog.find(relation.target);
    const bool may_be_loaded = &parent == &table_ && std::all_of(relation.remote.begin(),
                                                                 relation.remote.end(), is_loaded);
    Strings tests;
    Strings stored{destination_.owns(parent, "p")};
    Strings waiting;
    for (size_t i = 0; i < relation.local.size(); ++i) {
      const std::string value = staged(relation.local[i]);
      tests.push_back(value + " IS NOT NULL");
      stored.push_back(fmt::format("p.{} = {}", quoteIdentifier(relation.remote[i]), value));
      waiting.push_back(fmt::format("p.c{} = {}", indexOf(relation.remote[i]).value_or(0), value));
    }
    const auto none_in = [](const std::string& table, const Strings& conditions) {
      return fmt::format("NOT EXISTS (SELECT 1 FROM {} AS p WHERE {})", table,
                         join(conditions, " AND "));
    };
    tests.push_back(none_in(destination_.loading->tableName(parent), stored));
    if (may_be_loaded) {
      RETURN_IF_ERROR(indexStage(relation.remote));
      tests.push_back(none_in(stage_, waiting));
    }
    ASSIGN_OR_RETURN(const Strings row, firstWhere(join(tests, " AND "), relation.local));
    if (row.empty()) continue;
    return fail(Code::NotFound, "{}: {} has no row {}{}. Import that first, or empty this cell.",
                placeOf(numberIn(row), relation.local), parent.name, valuesAfter(1, row),
                destination_.is_confined ? " for tenant " + destination_.tenant : "");
  }
  return {};
}

Result<int64_t> Loader::countOwned() {
  if (!destination_.is_confined) return 0;
  return countOf(name_ + " AS t WHERE " + destination_.owns(table_, "t"));
}

// Checks the rows as they were stored, after any defaults and triggers.
Status Loader::checkAllAreOwned(int64_t expected) {
  if (!destination_.is_confined) return {};
  Strings row;
  if (!match_.empty()) {
    ASSIGN_OR_RETURN(row, firstWhere("NOT " + tableHas(matches()), {}));
  }
  ASSIGN_OR_RETURN(const int64_t owned, countOwned());
  if (row.empty() && owned >= expected) return {};
  return fail(Code::NotAllowed,
              "{} would not belong to tenant {}. See what \"tenant\" says of {} in the config.",
              row.empty() ? "Some rows" : place_(numberIn(row)) + ": this row", destination_.tenant,
              table_.name);
}

}  // namespace postern
