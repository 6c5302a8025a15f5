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

/// Turns the cells of one column into values of its field. A column keeps to one habit and one
/// currency. Messages start with the cell, and leave its place to the caller.
class ColumnReader {
 public:
  struct Setting {
    const Loading* loading = nullptr;  ///< Of the database that the values are for.
    char separator = ',';
    int this_year = 0;
    Convention dates = Convention::Unknown;  ///< As the owner has said.
    Convention numbers = Convention::Unknown;
  };

  ColumnReader(Field field, const Setting& setting);

  /// `text` is tidy. Gives Conflict if it can be read both ways and the habit is unknown.
  Result<Value> read(const std::string& text, int64_t line);

  /// Takes up the habit that a cell shows, if it shows one, and says whether one is now known.
  bool learnFrom(const std::string& text, int64_t line);

  /// After Conflict, when no cell shows a habit: whether only one of them fits the field.
  bool assumeConvention(const std::string& text);

  /// What was assumed or dropped, as sentences.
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
  int64_t convention_line_ = 0;  // 0 if a flag gave it.
  std::string currency_;
  int64_t currency_line_ = 0;
  std::set<std::string> remarks_;
};

}  // namespace postern
