#include "source/editor.h"

namespace postern {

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
