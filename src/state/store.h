#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/result.h"
#include "base/value.h"

namespace postern {

/// A statement's parameter, borrowed for the call. Times are Unix milliseconds, flags 0 or 1.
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

using Parameters = std::initializer_list<Parameter>;

/// A result row. Null reads as empty text or as zero.
struct StateRow {
  bool isNull(size_t column) const { return std::holds_alternative<Null>(values.at(column)); }
  std::string text(size_t column) const;
  int64_t integer(size_t column) const;
  Time time(size_t column) const { return fromUnixMillis(integer(column)); }

  std::vector<Value> values;
};

/// An open transaction on Postern's own tables. Parameters are $1, $2, ...; keep to SQL that
/// SQLite and PostgreSQL share.
class Transaction {
 public:
  virtual ~Transaction() = default;

  virtual Result<std::vector<StateRow>> query(const std::string& sql, Parameters parameters) = 0;

  /// The number of rows changed.
  virtual Result<int64_t> execute(const std::string& sql, Parameters parameters) = 0;

  Result<std::optional<StateRow>> queryOne(const std::string& sql, Parameters parameters);
};

enum class Access {
  Read,
  Write,          ///< On disk before it returns.
  WriteBuffered,  ///< Survives the process at once, and a power cut after the next `flush`.
};

/// Postern's own state: accounts, grants, surfaces, usage and the trail. Thread-safe, and safe to
/// share between processes. Calls block, except `revision`. Transactions do not nest.
class Store {
 public:
  virtual ~Store() = default;

  /// Commits if `work` succeeds, and otherwise rolls back. Writers take turns.
  virtual Status transact(Access access, const std::function<Status(Transaction&)>& work) = 0;

  /// A number that changes whenever a credential may have ended or a surface was published.
  /// Anything verified at one revision stands for as long as that revision does. Quick.
  virtual Result<int64_t> revision() = 0;

  /// Puts buffered writes on disk.
  virtual Status flush() = 0;

  /// `transact` for work that returns any Result.
  template <typename Work>
  auto read(const Work& work) {
    return run(Access::Read, work);
  }
  template <typename Work>
  auto write(const Work& work) {
    return run(Access::Write, work);
  }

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

/// Marks an SQLite file as Postern's state: "PSTN".
constexpr int64_t kStateApplicationId = 0x5053544E;

/// Opens the store in an SQLite file, creating or migrating it. Refuses a newer format untouched.
Result<std::unique_ptr<Store>> openSqliteStore(const Path& file);

}  // namespace postern
