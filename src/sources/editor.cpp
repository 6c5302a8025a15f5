#include "sources/editor.h"

namespace postern {

Result<std::vector<RowImage>> Editor::find(const Target& target, const Cells& cells,
                                           const Filter& filter, int64_t most) {
  int64_t room = kMostKeptBytes;
  return load(target, cells, filter, {}, most, room);
}

Failure constraintFailure() { return fail(Code::Constraint, "The database refused the change."); }

bool isTransient(const Error& error) {
  return error.code == Code::Unavailable || error.code == Code::Timeout;
}

Cells cellsOf(const Cells& row, const Strings& columns) {
  return renamedCells(row, columns, columns);
}

Cells renamedCells(const Cells& row, const Strings& from, const Strings& columns) {
  Cells cells;
  for (size_t i = 0; i < from.size(); ++i) {
    const auto found = row.find(from[i]);
    cells[columns[i]] = found == row.end() ? Value() : found->second;
  }
  return cells;
}

}  // namespace postern
