#pragma once

#include <set>

#include "base/value.h"
#include "operations/import/spellings.h"
#include "query/catalog/catalog.h"

namespace postern {

/// Which of two ways a column is written: its dates day first or month first, and its numbers with
/// a decimal point or a decimal comma.
enum class Habit { Unknown, First, Second };

/// Turns the cells of one column into values of its field. A column keeps to one habit and one
/// currency. Messages start with the cell, and leave its place to the caller.
class ColumnReader {
 public:
  struct Setting {
    Dialect dialect = Dialect::Sqlite;
    char separator = ',';
    int this_year = 0;
    Habit dates = Habit::Unknown;  ///< As the owner has said.
    Habit numbers = Habit::Unknown;
  };

  ColumnReader(Field field, const Setting& setting);

  /// `text` is tidy. Gives Conflict if it can be read both ways and the habit is unknown.
  Result<Value> read(const std::string& text, int64_t line);

  /// Takes up the habit that a cell shows, if it shows one, and says whether one is now known.
  bool learnFrom(const std::string& text, int64_t line);

  /// After Conflict, when no cell shows a habit: whether only one of them fits the field.
  bool assumeHabit(const std::string& text);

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
  std::string_view habitName(Habit habit) const;
  std::string flagFor(Habit habit) const;

  Field field_;
  Setting setting_;
  Habit habit_;
  int64_t habit_line_ = 0;  // 0 if a flag gave it.
  std::string currency_;
  int64_t currency_line_ = 0;
  std::set<std::string> remarks_;
};

}  // namespace postern
