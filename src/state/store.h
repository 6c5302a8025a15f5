#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/result.h"
#include "base/value.h"

namespace postern {

/// A statement's parameter, which borrows its text for the call. A time is bound as Unix
/// milliseconds, and a flag as 0 or 1.
struct Parameter {
  Parameter(const char* text) : cell(std::string_view(text)) {}
  Parameter(std::string_view text) : cell(text) {}
  Parameter(const std::string& text) : cell(std::string_view(text)) {}
  Parameter(std::integral auto integer) : cell(int64_t(integer)) {}
  Parameter(Time time) : cell(unixMillis(time)) {}
  Parameter(std::nullopt_t /*none*/) {}
  template <typename T>
  Parameter(const std::optional<T>& value) : cell(value ? Parameter(*value).cell : Cell()) {}

  Cell cell;
};

/// A statement's parameters, given as a list in braces or as a vector.
struct Parameters : std::span<const Parameter> {
  Parameters() = default;
  Parameters(std::initializer_list<Parameter> list) : span(list.begin(), list.size()) {}
  Parameters(const std::vector<Parameter>& list) : span(list) {}
};

/// A row of a result. A null reads as empty text or as zero.
struct StateRow {
  bool isNull(size_t column) const { return std::holds_alternative<Null>(values.at(column)); }
  std::string text(size_t column) const;
  int64_t integer(size_t column) const;
  Time time(size_t column) const { return fromUnixMillis(integer(column)); }
  std::optional<Time> timeIfSet(size_t column) const;

  std::vector<Value> values;
};

/// An open transaction on Postern's own tables. Parameters are $1, $2, ...; keep to SQL that
/// SQLite and PostgreSQL share.
class Transaction {
 public:
  virtual ~Transaction() = default;

  virtual Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) = 0;

  /// Returns the number of rows changed.
  virtual Result<int64_t> execute(const std::string& sql, Parameters parameters) = 0;

  /// Works as `execute` does, for a caller that does not need the count.
  Status run(const std::string& sql, Parameters parameters);

  Result<std::optional<StateRow>> queryOne(const std::string& sql, Parameters parameters);
  Result<bool> hasRow(const std::string& sql, Parameters parameters);

  /// Returns what `convert` makes of each row.
  template <typename Convert, typename Item = std::invoke_result_t<Convert, const StateRow&>>
  Result<std::vector<Item>> queryAs(const Convert& convert, const std::string& sql,
                                    Parameters parameters) {
    ASSIGN_OR_RETURN(const auto rows, query(sql, parameters));
    std::vector<Item> items;
    items.reserve(rows.size());
    for (const StateRow& row : rows) items.push_back(convert(row));
    return items;
  }

  /// Runs a statement whose result is not needed. It may be held back and sent with the next
  /// statement or the commit, which then reports its failure.
  virtual Status enqueue(const std::string& sql, Parameters parameters) {
    return run(sql, parameters);
  }

  /// Returns the clause that makes a SELECT lock its rows, for WriteBuffered work.
  virtual std::string_view forUpdate() const { return ""; }

  /// Makes WriteBuffered work exclude other writers, as Write does. Call it before locking any row.
  virtual Status excludeOtherWriters() { return {}; }

  /// Returns the name of this machine among those that share the store.
  virtual std::string_view node() const = 0;
};

/// Returns the first item that a query found, if it found any.
template <typename Item>
Result<std::optional<Item>> firstOf(Result<std::vector<Item>> found) {
  if (!found) return fail(std::move(found.error()));
  if (found->empty()) return std::optional<Item>();
  return std::optional<Item>(std::move(found->front()));
}

enum class Access {
  Read,
  Write,  ///< One such transaction runs at a time, and is on disk before it returns.
  /// What it commits survives a crash of the process at once, and a power cut after the next
  /// `flush`. It may run beside other writers, so it must lock the rows that it relies on, or
  /// exclude those writers. It must revoke nothing.
  WriteBuffered,
};

/// Postern's own state: accounts, grants, surfaces, usage and the trail. Thread-safe, and safe to
/// share between processes. Calls block, unless they say otherwise. Transactions do not nest.
class Store {
 public:
  virtual ~Store() = default;

  /// Commits if `work` succeeds, and otherwise rolls back.
  virtual Status transact(Access access, const std::function<Status(Transaction&)>& work) = 0;

  /// Tries a WriteBuffered transaction without waiting for another writer or the network, so an
  /// event loop may call it. If it returns false, nothing was written: call `transact` instead.
  virtual bool tryWriteWithoutWaiting(const std::function<Status(Transaction&)>& /*work*/) {
    return false;
  }

  /// Returns a number that changes whenever a credential may have ended or a surface was published.
  /// Whatever was verified at one revision stays valid until the revision changes.
  virtual Result<int64_t> revision() = 0;

  /// Returns the revision if that needs no waiting.
  virtual std::optional<Result<int64_t>> revisionIfCached() = 0;

  /// Returns whether other machines may be using the store too.
  virtual bool isShared() const = 0;

  /// Marks this process as a server for as long as the store is open, and returns whether another
  /// process on this machine is marked too.
  virtual bool hasOtherServers() { return false; }

  /// Puts buffered writes on disk.
  virtual Status flush() = 0;

  /// Run `work` as `transact` does, and return its Result, whatever that holds.
  template <typename Work>
  auto read(const Work& work) {
    return run(Access::Read, work);
  }
  template <typename Work>
  auto write(const Work& work) {
    return run(Access::Write, work);
  }

  /// These run one statement in a transaction of its own.
  Result<std::optional<StateRow>> readOne(const std::string& sql, Parameters parameters);
  Status writeOne(const std::string& sql, Parameters parameters);

 private:
  template <typename Work>
  std::invoke_result_t<Work, Transaction&> run(Access access, const Work& work) {
    std::optional<std::invoke_result_t<Work, Transaction&>> result;
    RETURN_IF_ERROR(transact(access, [&](Transaction& transaction) -> Status {
      if (result.emplace(work(transaction))) return {};
      return fail(result->error());
    }));
    return std::move(*result);
  }
};

/// The name of the one node that all the processes on an SQLite file make up.
constexpr std::string_view kLocalNode = "local";

/// Marks an SQLite file as Postern's state: "PSTN".
constexpr int64_t kStateApplicationId = 0x5053544E;

/// Opens the store in an SQLite file, creating or migrating it. Refuses a newer format untouched.
Result<std::unique_ptr<Store>> openSqliteStore(const Path& file);

/// The schema that holds Postern's state in a PostgreSQL database.
constexpr std::string_view kStateSchema = "postern_state";

/// Opens the store at a "postgres://" URL, creating or migrating it. This machine's node name is
/// $POSTERN_NODE, or else its host name.
Result<std::unique_ptr<Store>> openPostgresStore(const std::string& url);

/// Opens the kind of store that the URL names. A relative path starts from `folder`.
Result<std::unique_ptr<Store>> openStore(const std::string& url, const Path& folder);

// What a state's URL says, without opening the state. A relative path starts from `folder`.

/// Refuses a URL that names neither an SQLite file nor a PostgreSQL database.
Status checkStateUrl(const std::string& url, const Path& folder);

/// Returns whether the URL names a state that several machines can share.
bool isSharedStateUrl(const std::string& url);

/// Returns the absolute path of the state's file, to back up or restore. A shared state has no
/// file, and is refused with advice on what to do instead.
Result<Path> stateFileOf(const std::string& url, const Path& folder);

/// Returns the deployment's secret of that name. On first use it stores what `make` returns.
Result<std::string> storedSecret(Transaction& writing, std::string_view name,
                                 const std::function<std::string()>& make);

/// Returns the deployment's 32-byte key of that name, which is made on first use.
Result<std::string> secretKey(Transaction& writing, std::string_view name);
Result<std::string> secretKey(Store& store, std::string_view name);

/// Returns the time to use when deleting or expiring things for good. It is the clock's time,
/// unless the clock has jumped more than an hour since it was last read. Downtime looks the same as
/// a clock that was set wrong, so after a jump the time stays at the last reading until the clock
/// has run on for a day. It is never later than the clock. The call blocks, and writes at most once
/// a minute. Make it outside any transaction of `store`.
Result<Time> trustedTime(Store& store, const Clock& clock);

}  // namespace postern
