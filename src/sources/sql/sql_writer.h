#pragma once

#include <span>
#include <string>
#include <vector>

#include "query/plan/plan.h"
#include "sources/sql/row_statements.h"

namespace postern {

/// One statement. Names in it come from the surface and are quoted; values are parameters.
struct SqlStatement {
  /// A field whose declared type the statement relies on. Null for the entity alone.
  struct Use {
    const Entity* entity;
    const Field* field;
  };

  std::string text;
  std::vector<Value> parameters;
  std::vector<Use> uses;
};

/// Turns a plan into one statement. This is the shape that SQL databases share, and a subclass
/// supplies its dialect. Every column is qualified, so a missing one is an error and never a string
/// or another table's.
class SqlWriter {
 public:
  virtual ~SqlWriter() = default;

  /// The cells that the plan promises, then whatever the dialect adds for includes.
  SqlStatement statementFor(const Plan& plan);

  SqlStatement statementFor(const RowSearch& search);
  SqlStatement statementFor(const RowWrite& write);

  /// What the entities in an owner's SQL become: the caller's rows, or a row of nulls from no
  /// table.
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
    const Entity* entity;  ///< That of `field`.
    const Field* field;
    bool is_json = false;  ///< The values are at a path in the field.
    bool nullable = true;
  };

  /// What rows are ordered by. Nulls come after every value.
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

  /// "FROM ... WHERE ... ORDER BY ... LIMIT", for the selection's rows that pass `link`, if given.
  std::string selectionTail(const Table& table, const Selection& selection, const std::string& link,
                            std::span<const SortKey> keys, int64_t limit);
  /// The dialect's shownCell, where the column's rule holds.
  std::string cellSql(const Table& table, const Column& shown);

  std::vector<SortKey> sortKeys(const Table& table, const Selection& selection);
  /// True where `target`'s row is related to `origin`'s.
  std::string link(const Table& origin, const Relation& relation, const Table& target);

  // The dialect.

  virtual std::string tableName(const Entity& entity) const = 0;
  virtual std::string parameterMark(size_t number) const = 0;
  virtual std::string selectionSql(const Selection& selection, int64_t limit) = 0;
  virtual std::string comparison(const Table& table, const Filter& filter) = 0;
  /// The column with the meaning of its declared type, as it is grouped and counted.
  virtual std::string normalized(const Table& table, const Field& field) = 0;
  /// One side of a join, such that it matches `other` as a foreign key would.
  virtual std::string joinOperand(const Table& table, const Field& field, const Field& other,
                                  bool is_parent) = 0;
  /// A field's value, or the value at a path in its JSON, as a Subject holds it.
  virtual std::string operandSql(const Table& table, const Field& field,
                                 const Strings& json_path) = 0;
  /// For each OrderTerm::By from Meaning to Bytes.
  virtual SortKey sortKey(const Subject& subject, OrderTerm::By by, bool descending) = 0;
  virtual std::string hashSql(const Subject& subject, const std::string& secret) = 0;
  /// A key's value as a cursor keeps it. One that is too long for a cursor may be cut.
  virtual std::string orderCell(const SortKey& key) const = 0;
  /// True where the key stands to a cursor's value as `sign` says, in the order of ORDER BY.
  virtual std::string orderTest(const SortKey& key, std::string_view sign,
                                const std::string& mark) const = 0;
  /// The value that stands for a group, if that is not its Identity. Otherwise empty.
  virtual std::string groupValue(const Subject& subject) const = 0;
  virtual std::string bucketSql(const Subject& subject, Bucket bucket) = 0;
  virtual std::string measureSql(const Subject& subject, Measure::Op op) = 0;
  /// A stored value that a group or a measure gives, as it is shown.
  virtual std::string resultCell(const Subject& subject) const = 0;
  /// A sum or an average, as it is sorted.
  virtual std::string sumKey(const std::string& sql) const = 0;
  virtual std::string limitClause(int64_t rows) = 0;
  virtual std::string shownCell(const Table& table, const Column& shown) = 0;
  /// Text that changes when these columns do. Empty text where no other writer can come between.
  virtual std::string versionSql(const Strings& columns) const = 0;
  /// What follows INSERT and UPDATE; and what lets an INSERT give a generated key its old value.
  virtual std::string_view conflictClause() const = 0;
  virtual std::string_view restoringClause() const = 0;

  /// A FROM item that gives each JSON value at a Within's path in `start`, as `alias`.value.
  virtual std::string jsonValuesSql(const std::string& start, const Filter& within,
                                    const std::string& alias) = 0;
  virtual std::string jsonComparison(const std::string& value, const Filter& filter) = 0;

  /// A null of the column's type.
  virtual std::string standIn(const Entity& entity, const Column& shown) const = 0;
  virtual std::string argumentSql(const Value& value, const Field& field) = 0;
  /// A column of an owner's SQL as the type that the config declares.
  virtual std::string declaredCell(const std::string& sql, const Field& field) const = 0;
  /// The id, title, source, snippet and score of the rows that match. It ends in a WHERE clause.
  /// Where a rule hides rows, a score depends on its own row alone.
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
  size_t depth_ = 0;          // The relations that lead to the filter being written.
  size_t nesting_ = 0;        // Those of them whose subqueries are still open in the SQL.
  Strings named_subqueries_;  // For the WITH of the outermost relation.
};

/// Whether text that is compared with JSON also stands for a number. "7e0" might be someone's id.
bool spellsJsonNumber(const std::string& text);

/// Whether the test is "greater" or "greater or equal".
bool isLowerBound(Filter::Op op);

/// ">", ">=", "<" or "<=".
std::string_view orderingSign(Filter::Op op);

}  // namespace postern
