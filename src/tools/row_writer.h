#pragma once

#include <string>
#include <vector>

#include "source/source.h"

namespace postern {

/// Streams rows into a JSON array that stays within a budget.
class RowWriter {
 public:
  /// What was left out, and marked, in the rows written.
  struct Omissions {
    bool values = false;
    bool related = false;
  };

  /// Values are written from `from_byte` on. `out` must outlive the writer.
  RowWriter(const Plan& plan, size_t from_byte, std::string& out);
  /// For rows of these fields alone, within `budget` bytes.
  RowWriter(const std::vector<Field>& fields, size_t budget, std::string& out);

  /// Appends the current row if it fits whole. The first row is cut down to fit instead: long
  /// values become {"part", "bytes", "next_byte"}, and relations that lose rows are named in
  /// "$more".
  Result<bool> append(Rows& rows);

  int64_t rowsWritten() const { return progress_.rows; }  ///< With related ones.
  const Omissions& omissions() const { return progress_.omissions; }

 private:
  struct Shape {
    std::vector<std::pair<std::string, const Field*>> cells;  // With the JSON that precedes each.
    const Relation* relation = nullptr;
    std::vector<Shape> includes;
  };
  struct Progress {
    int64_t rows = 0;
    Omissions omissions;
  };

  static Shape shapeOf(const Selection& selection);
  static void addCell(Shape& shape, const Field& field);

  // Each says whether the output is still within the budget.
  Result<bool> writeRow(const Shape& shape, Rows& rows);
  Result<bool> writeRelated(const Shape& shape, Rows& rows, Strings& unfinished);
  bool writeCell(const Cell& cell, const Field& field);

  std::string& out_;
  const size_t end_;
  const size_t from_byte_;
  Shape shape_;
  Progress progress_;
  size_t longest_value_ = SIZE_MAX;
  int64_t most_related_ = Plan::kMostRelated;
};

}  // namespace postern
