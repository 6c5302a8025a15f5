#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/plan/plan.h"

namespace postern {

/// A SELECT of rows that a write looks at. Each result row holds the version, then `stored`,
/// `shown`, 1 or 0 for each test, and `extra`.
struct RowSearch {
  const Entity& table;
  const Cells& cells;
  const Filter& filter;
  int64_t most = 1;
  std::span<const std::string> stored;
  std::span<const Column> shown;
  std::span<const Filter> tests;
  Strings extra;  ///< SQL from the source's own catalog, which names columns unqualified.
  /// If set, this row is searched in place of the table, and need not be stored. Without a filter
  /// it takes the table's own name, which a policy's SQL expects.
  const Cells* image = nullptr;
  std::string extra_test;    ///< SQL like `extra`, which each row must pass as well.
  bool descends = false;     ///< Whether the highest key comes first.
  bool gives_stored = true;  ///< If false, `stored` is used only to compute the version.
  bool has_version = true;   ///< If false, the version's cell is 1.
};

/// One INSERT, UPDATE or DELETE.
struct RowWrite {
  enum class Verb { Insert, Restore, Update, Delete };

  Verb verb;
  const Entity& table;
  Cells values;
  Cells where;
  std::string version;  ///< If set, the row is written only if `columns` still have this version.
  Strings columns;
  bool returns = false;             ///< Whether the statement returns `columns`.
  bool overrides_conflicts = true;  ///< Whether to override the table's own ON CONFLICT clause.
};

/// One statement. Names in it come from the surface and are quoted; values are parameters.
struct SqlStatement {
  /// A table that the statement reads and, unless `field` is null, a column whose declared type it
  /// relies on.
  struct Use {
    const Entity* entity;
    const Field* field;
  };

  std::string text;
  std::vector<Value> parameters;
  std::vector<Use> uses;
};

/// Turns a plan into one statement. It writes the structure that SQL databases share, and a
/// subclass supplies the dialect. Every column is qualified, so that a missing one is an error, and
/// never a string or another table's column. Use a new writer for each statement.
class SqlWriter {
 public:
  virtual ~SqlWriter() = default;

  /// The statement gives the cells that the plan lists, and then any that the dialect adds for
  /// includes.
  SqlStatement statementFor(const Plan& plan);

  SqlStatement statementFor(const RowSearch& search);
  SqlStatement statementFor(const RowWrite& write);

  /// What the entities in an owner's SQL are replaced with: the rows that the caller may read, or,
  /// to check the SQL, one row of nulls from no table.
  enum class Filling { Rows, StandIns };
  SqlStatement statementFor(const NamedQuery& named_query, const NamedQuery::Part& part,
                            Filling filling = Filling::Rows);
  SqlStatement probeStatement(const NamedQuery& named_query);

 protected:
  /// An entity under an alias of its own.
  struct Table {
    const Entity* entity;  ///< Null for the values of a Within.
    std::string alias;
  };

  /// An operand's values as SQL.
  struct Subject {
    std::string sql;
    const Entity* entity;  ///< The entity that has `field`.
    const Field* field;
    bool is_json = false;  ///< The values are at a path in the field.
    bool nullable = true;
  };

  /// One term of an ORDER BY. Nulls come after every value.
  struct SortKey {
    std::string sql;
    bool descending = false;
    bool nullable = true;
    bool may_be_long = false;
    bool may_lack_operators = false;  ///< "<" and "=" may not follow its type's sort order.
  };

  Table table(const Entity& entity);
  std::string from(const Table& table) const;
  std::string column(const Table& table, const Field& field);
  std::string parameter(Value value);
  SqlStatement finish(std::string text);

  /// Returns "FROM ... WHERE ... ORDER BY ... LIMIT" for the selection's rows. A `link` that is not
  /// empty is one more condition.
  std::string selectionTail(const Table& table, const Selection& selection, const std::string& link,
                            std::span<const SortKey> keys, int64_t limit);

  /// Returns the dialect's shownCell in the rows where the column's rule holds, and null elsewhere.
  std::string cellSql(const Table& table, const Column& shown);

  Strings shownCells(const Table& table, const Selection& selection);
  std::vector<SortKey> sortKeys(const Table& table, const Selection& selection);
  /// Returns a condition that holds where `target`'s row is related to `origin`'s.
  std::string link(const Table& origin, const Relation& relation, const Table& target);

  // A dialect implements the rest. Each function returns a piece of SQL.

  virtual std::string tableName(const Entity& entity) const = 0;
  virtual std::string parameterMark(size_t number) const = 0;
  virtual std::string selectionSql(const Selection& selection, int64_t limit) = 0;
  virtual std::string comparison(const Table& table, const Filter& filter) = 0;
  /// Reads the column as its declared type, which is how it is grouped and counted.
  virtual std::string normalized(const Table& table, const Field& field) = 0;
  /// Writes one side of a join, so that it matches `other` as a foreign key would.
  virtual std::string joinOperand(const Table& table, const Field& field, const Field& other,
                                  bool is_parent) = 0;
  /// Reads a field's value, or the value at a path in its JSON, for Subject::sql.
  virtual std::string operandSql(const Table& table, const Field& field,
                                 const Strings& json_path) = 0;
  /// Writes the sort key for any OrderTerm::By from Meaning to Bytes.
  virtual SortKey sortKey(const Subject& subject, OrderTerm::By by, bool descending) = 0;
  virtual std::string hashSql(const Subject& subject, const std::string& secret) = 0;
  /// Gives a key's value for a cursor to keep. A value too long for a cursor may be cut.
  virtual std::string orderCell(const SortKey& key) const { return key.sql; }
  /// Compares the key with a cursor's value by `sign`, in the order that ORDER BY uses.
  virtual std::string orderTest(const SortKey& key, std::string_view sign,
                                const std::string& mark) const;
  /// Gives the value that is shown for a group. It is empty if that is the group's Identity.
  virtual std::string groupValue(const Subject& /*subject*/) const { return ""; }
  virtual std::string bucketSql(const Subject& subject, Bucket bucket) = 0;
  virtual std::string measureSql(const Subject& subject, Measure::Op op) = 0;
  /// Gives a stored value from a group or a measure, as it is shown.
  virtual std::string resultCell(const Subject& subject) const = 0;
  /// Gives a sum or an average as it is sorted.
  virtual std::string sumKey(const std::string& sql) const { return sql; }
  virtual std::string limitClause(int64_t rows) = 0;
  virtual std::string shownCell(const Table& table, const Column& shown) = 0;
  /// Gives text that changes when these columns do. It may give the empty string if no other writer
  /// can come between a read and a write.
  virtual std::string versionSql(const Strings& columns) const = 0;
  /// The first follows INSERT and UPDATE. The second lets an INSERT give a generated key its old
  /// value.
  virtual std::string_view conflictClause() const { return ""; }
  virtual std::string_view restoringClause() const { return ""; }

  /// Writes a FROM item that has, as `alias`.value, each JSON value at a Within's path in `start`.
  virtual std::string jsonValuesSql(const std::string& start, const Filter& within,
                                    const std::string& alias) = 0;
  virtual std::string jsonComparison(const std::string& value, const Filter& filter) = 0;

  /// Gives a null of the column's type.
  virtual std::string standIn(const Entity& entity, const Column& shown) const = 0;
  /// Returns a field's value in the form in which the owner's SQL gets it.
  virtual std::string toolInput(const std::string& sql, const Field& /*field*/) const {
    return sql;
  }
  virtual std::string argumentSql(const Value& value, const Field& field) = 0;
  /// Converts a column of an owner's SQL to the type that the config declares.
  virtual std::string declaredCell(const std::string& sql, const Field& field) const = 0;
  /// Selects the id, title, source, snippet and score of the matching rows, and ends in a WHERE
  /// clause. With `hides_rows`, a score must depend on its own row alone.
  virtual std::string searchSql(const Table& table, const SearchTarget& target,
                                const std::string& terms, bool hides_rows) = 0;

 private:
  std::string condition(const Table& table, const Filter& filter);
  Strings equalities(const Table& table, const Cells& cells);
  std::string guarded(const Table& table, const Filter& rule, const Filter& request);
  std::string within(const Table& origin, const Filter& filter);
  std::string onlyIfShown(const Table& table, const Column& shown, std::string sql);
  std::string related(const Table& origin, const Filter& filter);
  std::pair<Strings, Strings> joinOperands(const Table& origin, const Relation& relation,
                                           const Table& target);
  std::string keyset(std::span<const SortKey> keys, const std::vector<Value>& after);
  static std::string orderClause(std::span<const SortKey> keys);
  std::string throughParents(const Table& table, const Operand& operand, std::span<const Hop> path);
  Subject subject(const Table& table, const Operand& operand);
  SortKey termKey(const Table& table, const OrderTerm& term);
  std::string aggregationSql(const Aggregation& aggregation, int64_t limit);

  std::string viewSql(const NamedQuery::View& view, Filling filling);
  std::string ownersSql(const NamedQuery& named_query, const NamedQuery::Part& part,
                        Filling filling);

  SqlStatement statement_;
  int tables_ = 0;
  size_t depth_ = 0;          // How many relations lead to the filter being written.
  size_t nesting_ = 0;        // How many of their subqueries are still open in the SQL.
  Strings named_subqueries_;  // For the WITH of the outermost relation.
};

/// Returns whether text that is compared with JSON also stands for a number. Text with an exponent
/// does not, since "7e0" might be someone's id.
bool spellsJsonNumber(const std::string& text);

/// Returns whether the test is "greater" or "greater or equal".
bool isLowerBound(Filter::Op op);

/// Returns ">", ">=", "<" or "<=".
std::string_view orderingSign(Filter::Op op);

}  // namespace postern
