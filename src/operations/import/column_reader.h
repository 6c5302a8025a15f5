#pragma once

#include <set>

#include "base/value.h"
#include "operations/import/spellings.h"
#include "query/catalog/catalog.h"
#include "sources/loading.h"

namespace postern {

/// Which of two ways a column is written: its dates day first or month first, and its numbers with
/// a decimal point or a decimal comma.
enum class Convention { Unknown, First, Second };

/// Turns the cells of one column into values of its field. A column must keep to one convention and
/// one currency. Messages start with the cell's text, and the caller adds its place.
class ColumnReader {
 public:
  struct Setting {
    const Loading* loading = nullptr;  ///< Of the database that the values are for.
    char separator = ',';
    int this_year = 0;
    Convention dates = Convention::Unknown;  ///< Unknown unless the owner gave a flag.
    Convention numbers = Convention::Unknown;
  };

  ColumnReader(Field field, const Setting& setting);

  /// Reads a cell that tidyText has been applied to. Fails as Conflict if it can be read both ways
  /// and the column's convention is unknown.
  Result<Value> read(const std::string& text, int64_t line);

  /// Adopts the convention that a cell shows, and returns whether it showed one.
  bool learnFrom(const std::string& text, int64_t line);

  /// Call this after Conflict, if no cell shows a convention. If only one convention suits the
  /// field, it adopts that and returns true.
  bool assumeConvention(const std::string& text);

  /// Returns sentences that say what was assumed or dropped.
  const std::set<std::string>& remarks() const { return remarks_; }

 private:
  template <typename Reading>
  Result<Reading> choose(const std::string& text, int64_t line, std::optional<Reading> first,
                         std::optional<Reading> second);
  Result<Value> readNumber(const std::string& text, int64_t line);
  Result<Value> storedNumber(const std::string& text, std::string digits);
  Result<Value> readMoment(const std::string& text, int64_t line);
  Result<Value> readOther(const std::string& text) const;
  Result<Value> readList(const std::string& text) const;
  Failure misfit(const std::string& text) const;
  std::string_view conventionName(Convention convention) const;
  std::string flagFor(Convention convention) const;

  Field field_;
  Setting setting_;
  Convention convention_;
  // The line that showed it; 0 if a flag gave it, -1 if it was assumed.
  int64_t convention_line_ = 0;
  std::string currency_;
  int64_t currency_line_ = 0;
  std::set<std::string> remarks_;
};

}  // namespace postern
