#pragma once

#include <string>
#include <vector>

#include "sources/source.h"

namespace postern {

/// Streams rows into a JSON array that stays within a budget.
class RowWriter {
 public:
  /// The kinds of thing that were left out of the rows written. Each is marked in its row.
  struct Omissions {
    bool values = false;
    bool related = false;
    bool blobs = false;
  };

  /// `out` must outlive the writer.
  RowWriter(const Plan& plan, std::string& out);
  /// Writes rows that have only these fields, within `budget` bytes.
  RowWriter(const std::vector<Field>& fields, size_t budget, std::string& out);

  /// Appends the current row if it fits whole, and returns whether it did. The first row is cut
  /// down to fit instead: long values become {"part", "bytes", "next_byte"}, and relations that
  /// lose rows are named in "$more". Fails with OverLimit if the source may have cut one of its
  /// values: see Plan::canBeSliced.
  Result<bool> append(Rows& rows);

  int64_t rowsWritten() const { return progress_.rows; }  ///< It includes related rows.
  const Omissions& omissions() const { return progress_.omissions; }

 private:
  struct Member {
    std::string lead;  // The JSON that precedes its value.
    const Field* field;
    size_t cell;
    const Column* column;  // Null unless the row is a selection's.
  };
  struct Shape {
    std::vector<Member> members;
    const Relation* relation = nullptr;
    std::vector<Shape> includes;
  };
  struct Progress {
    int64_t rows = 0;
    Omissions omissions;
  };

  static Shape shapeOf(const Selection& selection);
  static void addMember(Shape& shape, const Field& field, size_t cell, const Column* column);

  // Each of these returns whether the output is still within the budget.
  Result<bool> writeRow(const Shape& shape, Rows& rows);
  Result<bool> writeRelated(const Shape& shape, Rows& rows, Strings& unfinished);
  Result<bool> writeValue(const Member& member, const Cell& cell, const Rows& rows);

  std::string& out_;
  const size_t end_;
  Shape shape_;
  Progress progress_;
  bool is_first_row_ = true;
  size_t longest_value_ = SIZE_MAX;
  int64_t most_related_ = Plan::kMostRelated;
};

}  // namespace postern
