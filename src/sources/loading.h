#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/caller.h"
#include "base/files.h"
#include "base/json.h"
#include "base/time_zone.h"
#include "base/value.h"
#include "query/catalog/catalog.h"
#include "query/policy/named_tool.h"

// The part of a driver with which an owner fills a database: imports, documents, jobs, and the
// tables of built-in and Base44 apps. No rule applies to these writes.
namespace postern {

/// What loading needs to know of a column, beyond its Field.
struct ColumnFacts {
  std::string type;         ///< Declares a column that stores and compares values in the same way.
  std::string default_sql;  ///< Empty if the column has no default.
  std::string sequence;     ///< The sequence that numbers the column, if one does.
  bool is_computed = false;
  bool is_numbered = false;  ///< The database gives each new row the next number.
  bool holds_json = false;
  bool leads_index = false;  ///< Known only where LoadSyntax::needs_indexes.
};

struct TableFacts {
  std::map<std::string, ColumnFacts> columns;
  /// Follows INSERT and UPDATE, so that a conflict is an error whatever the table declares.
  std::string on_conflict;
  /// A trigger or a rule may skip a write or do another, so a statement's count may be wrong.
  bool may_divert = false;
};

/// The SQL of a bulk load that differs between databases. An empty piece is not needed.
struct LoadSyntax {
  std::string_view temporary_schema;
  std::string_view line_type;          ///< The type of the staging table's primary key.
  std::string_view staging_options;    ///< Follows the staging table's columns.
  std::string_view overrides_numbers;  ///< Lets an INSERT fill a column that the database numbers.
  std::string_view exact_collation;    ///< Follows text, so that it is compared byte for byte.
  std::string_view differs;            ///< Tests that {0} and {1} would be stored differently.
  bool numbers_parameters = false;     ///< Parameters are $1, $2 and so on, instead of "?".
  bool needs_indexes = false;          ///< Without an index, a join reads a table for each row.
};

/// One write transaction on a source, with the owner's rights. It is rolled back unless it is
/// committed. Errors quote the database, so they are for the owner alone. A statement that fails
/// because of its values fails as Constraint.
class OwnerTransaction {
 public:
  using Parameters = std::vector<Value>;

  virtual ~OwnerTransaction() = default;

  /// Returns the number of rows that the statement itself changed.
  virtual Result<int64_t> run(const std::string& sql, const Parameters& parameters) = 0;
  Result<int64_t> run(const std::string& sql) { return run(sql, {}); }

  /// Returns every row as text, with a null as the empty string.
  virtual Result<std::vector<Strings>> query(const std::string& sql,
                                             const Parameters& parameters) = 0;
  Result<std::vector<Strings>> query(const std::string& sql) { return query(sql, {}); }

  /// Runs any number of statements, with the default schema for tables that name none.
  virtual Status runScript(const std::string& script) = 0;

  virtual Status commit() = 0;

  /// Runs `work` in a savepoint, which is rolled back if `work` fails or `keeps` is false. The only
  /// failure after which the transaction can go on is Constraint.
  Status attempt(const std::function<Status()>& work, bool keeps = true);

  /// Returns the columns or the constraint that the latest Constraint error named.
  const std::string& failedConstraint() const { return failed_constraint_; }

  virtual Result<TableFacts> factsOf(const Entity& table) = 0;

  /// Converts an ISO 8601 date or time to the form that its column holds. Other values stay.
  virtual Result<Value> stored(const Entity& table, const Field& field, const Value& value,
                               const TimeZone& zone) = 0;

  /// Has the database read dates and times without an offset in this zone.
  virtual Status useTimeZone(const TimeZone& /*zone*/) { return {}; }

  /// Subjects the transaction to row-level security, as this tenant and with the catalog's role.
  virtual Status obeyPolicies(const Tenant& /*tenant*/, const Catalog& /*catalog*/) { return {}; }

  /// Is called once the staging table is full. It also ends `useTimeZone`.
  virtual Status finishStaging(const std::string& /*table*/) { return {}; }

  /// Runs the deferred constraints and triggers now.
  virtual Status checkDeferred() { return {}; }

  /// Moves the sequence of a column, if it has one, past the values of `value` in `rows`.
  virtual Status advanceSequence(const ColumnFacts& /*column*/, const std::string& /*value*/,
                                 const std::string& /*rows*/) {
    return {};
  }

  /// Creates kCorpusTable in the default schema.
  virtual Status createCorpusTable() = 0;

  /// Creates the full-text index that a search of `target` cannot do without, if it is missing.
  virtual Status ensureSearchIndex(const Catalog& /*catalog*/, const SearchTarget& /*target*/) {
    return {};
  }

  /// Withholds a new table from the database's own API, if it has one.
  virtual Status closeToApi(const std::string& /*table*/) { return {}; }

 protected:
  std::string failed_constraint_;
};

/// The SQL files with which a built-in app makes its database.
struct AppScripts {
  std::string_view schema;
  std::string_view sample;         ///< Empty for no sample rows.
  std::string_view sample_tenant;  ///< The tenant whose sample it is.
};

/// How a table with a given name is created in the default schema.
struct NewTable {
  Entity entity;               ///< The table as the catalog will describe it, without fields.
  std::string name;            ///< Its name in SQL.
  std::string random_key_sql;  ///< A default that gives 24 random hexadecimal digits.
};

/// How a column with a given Type is created.
struct NewColumn {
  std::string_view type;    ///< Its type in SQL.
  std::string_view native;  ///< Field::native, as the catalog will have it.
};

class Loading {
 public:
  virtual ~Loading() = default;

  /// Begins a transaction as the database role `role`, or as the login if that is empty. With
  /// `creates`, a database that is a file is created if it is missing.
  virtual Result<std::unique_ptr<OwnerTransaction>> begin(const std::string& url,
                                                          const Path& folder,
                                                          const std::string& role,
                                                          bool creates) const = 0;

  /// Returns the name of the file in which a built-in app has its schema for this database.
  virtual std::string_view appSchemaFile() const = 0;

  /// Creates a built-in app's tables and sample rows, all or nothing.
  virtual Status createApp(const std::string& url, const Path& folder,
                           const AppScripts& scripts) const = 0;

  virtual const LoadSyntax& syntax() const = 0;
  virtual std::string tableName(const Entity& table) const = 0;
  virtual std::string dateLiteral(const std::string& iso_date) const = 0;

  /// Returns whether a number can be given as its digits, which the database rounds itself.
  virtual bool takesExactNumbers() const { return false; }

  /// Returns a list as the value of an array column. `holds_json` is true of an array of JSON.
  virtual std::string arrayValue(const Json& list, bool /*holds_json*/) const {
    return toJson(list);
  }

  virtual NewTable newTable(const std::string& name) const = 0;
  virtual NewColumn newColumn(Type type) const = 0;
  virtual std::string newIndexSql(const NewTable& table, std::string_view column) const = 0;
};

/// Returns the Loading of the URL's driver, or fails if Postern cannot write to such a source.
Result<const Loading*> loadingFor(std::string_view url);

/// Begins an owner's transaction on the database at `url`. See Loading::begin.
Result<std::unique_ptr<OwnerTransaction>> beginAsOwner(const std::string& url, const Path& folder,
                                                       const std::string& role = "",
                                                       bool creates = false);

/// Returns a value as OwnerTransaction::query would give it.
std::string loadedText(const Value& value);

}  // namespace postern
