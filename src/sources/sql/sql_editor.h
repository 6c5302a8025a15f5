#pragma once

#include "sources/editor.h"
#include "sources/sql/sql_writer.h"

namespace postern {

/// The part of an Editor that SQL databases share.
class SqlEditor : public Editor {
 public:
  Status attempt(const std::function<Result<bool>()>& work) final;
  Result<const Entity*> tableNamed(const std::string& name) final;
  Result<const TableShape*> shapeOf(const Entity& table) final;
  Result<std::vector<RowImage>> load(const Target& target, const Cells& cells, const Filter& filter,
                                     const std::vector<Filter>& tests, int64_t most,
                                     int64_t& room) final;
  Result<bool> exists(const Entity& table, const Cells& cells, const Filter& filter) final;
  Result<std::vector<Cells>> keysOf(const Entity& table, const Cells& cells, const Filter& filter,
                                    int64_t most) final;
  Result<Cells> sample(const Entity& table, const Cells& cells) final;
  Result<bool> holdsDefault(const Entity& table, const Cells& cells,
                            const std::string& column) final;
  Result<bool> wouldShow(const Entity& table, const Cells& row, const Filter& filter) final;
  Result<std::vector<Cells>> insert(const Permit& permit, const Cells& values) final;
  Result<std::vector<Cells>> update(const Permit& permit, const RowImage& row,
                                    const Cells& values) final;
  Result<std::vector<Cells>> remove(const Permit& permit, const RowImage& row) final;
  Status restore(const Permit& permit, const RowImage& row) final;

 protected:
  using ValueRows = std::vector<std::vector<Value>>;

  virtual std::unique_ptr<SqlWriter> writer() const = 0;

  /// Runs a statement with the caller's rights. Refuses if the schema is no longer as published.
  virtual Result<ValueRows> run(const SqlStatement& statement) = 0;

  /// Runs SAVEPOINT, RELEASE or ROLLBACK TO.
  virtual Status control(const std::string& sql) = 0;

  virtual Result<std::optional<Entity>> readTable(const std::string& name) = 0;
  virtual Result<TableShape> readShape(const Entity& table) = 0;

  /// Converts what `run` returned for a shown column into what appendCellJson takes.
  virtual Cell shownValue(const Value& value, const Column& column, std::string& buffer) const = 0;

  /// Runs a search that loads only `search.stored`, and returns those cells of each row.
  Result<std::vector<Cells>> storedCellsOf(RowSearch search);

 private:
  Status addParentsOfBases(const Entity& view, TableShape& shape);
  Result<bool> takeRoom(const Target& target, RowSearch search, int64_t& room);
  Result<ValueRows> runIfPossible(const RowSearch& search);
  Result<std::vector<Cells>> write(const Permit& permit, RowWrite change);

  std::map<std::string, std::optional<Entity>> tables_;
  std::map<std::string, TableShape> shapes_;
};

}  // namespace postern
