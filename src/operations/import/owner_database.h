#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/files.h"
#include "base/time_zone.h"
#include "base/value.h"
#include "query/catalog/catalog.h"

namespace postern {

/// What writing needs to know of a column, beyond its Field.
struct ColumnFacts {
  std::string type;      ///< As SQL declares a column that stores and compares values alike.
  std::string fallback;  ///< Its default, as SQL.
  std::string sequence;  ///< The PostgreSQL sequence that numbers it.
  bool is_computed = false;
  bool is_numbered = false;
  bool holds_json = false;
  bool leads_index = false;  ///< Known only on SQLite.
};

struct TableFacts {
  std::map<std::string, ColumnFacts> columns;
  /// Goes after INSERT and UPDATE, so that a clash is an error whatever the table declares.
  std::string on_clash;
  /// A trigger or a rule may skip a write or do another, so a statement's count may be wrong.
  bool may_divert = false;
};

/// One write transaction on a source, with the owner's rights and no rule. It is taken back unless
/// it is committed. Messages hold the database's own words, so they are for the owner alone.
/// A statement that its values made fail gives Constraint.
class OwnerDatabase {
 public:
  using Parameters = std::vector<Value>;

  /// `role` is a PostgreSQL role to take, if any. `creates` makes an SQLite file that is missing.
  static Result<std::unique_ptr<OwnerDatabase>> open(const std::string& url, const Path& folder,
                                                     const std::string& role, bool creates = false);
  virtual ~OwnerDatabase() = default;

  virtual Dialect dialect() const = 0;
  bool isPostgres() const { return dialect() == Dialect::Postgres; }

  /// Gives the number of rows that the statement itself changed. Parameters are `marker`s.
  virtual Result<int64_t> run(const std::string& sql, const Parameters& parameters) = 0;
  Result<int64_t> run(const std::string& sql) { return run(sql, {}); }

  /// Every row, with a null as empty text.
  virtual Result<std::vector<Strings>> ask(const std::string& sql,
                                           const Parameters& parameters) = 0;
  Result<std::vector<Strings>> ask(const std::string& sql) { return ask(sql, {}); }

  /// Runs statements one after another. Only SQLite takes several.
  virtual Status runScript(const std::string& script) = 0;

  /// A date or a time in ISO 8601, as its column keeps it. Any other value stays as it is.
  virtual Result<Value> stored(const Entity& table, const Field& field, const Value& value,
                               const TimeZone& zone) = 0;

  /// Until the transaction ends, on PostgreSQL, days and times without an offset are this zone's.
  Status useTimeZone(const TimeZone& zone);

  virtual Result<TableFacts> factsOf(const Entity& table) = 0;
  virtual Status commit() = 0;

  /// Takes back what `work` did if it fails, or unless `keeps`. After Constraint, and only then,
  /// the transaction can go on.
  Status attempt(const std::function<Status()>& work, bool keeps = true);

  /// The nth parameter, from 1. Write them in order.
  std::string marker(size_t n) const { return isPostgres() ? fmt::format("${}", n) : "?"; }
  static std::string nameOf(const Entity& table, Dialect dialect);
  std::string nameOf(const Entity& table) const { return nameOf(table, dialect()); }

  /// The columns or the constraint that the latest Constraint named.
  const std::string& culprit() const { return culprit_; }

 protected:
  std::string culprit_;
};

}  // namespace postern
