#include "operations/publish/markdown.h"

#include <boost/algorithm/string/replace.hpp>

namespace postern {

std::string markdownCode(std::string_view text) {
  if (text.empty()) return "";
  std::string safe = repairUtf8(text);
  std::replace_if(
      safe.begin(), safe.end(), [](char c) { return uint8_t(c) < 0x20 || c == 0x7F; }, ' ');
  std::string fence = "`";
  while (safe.find(fence) != std::string::npos) fence += '`';
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", safe);
}

std::string markdownTable(const std::vector<Strings>& rows) {
  std::string table;
  for (const Strings& row : rows) {
    for (const std::string& cell : row)
      table += "| " + boost::replace_all_copy(cell, "|", "\\|") + " ";
    table += "|\n";
    if (&row == &rows.front()) table += "|" + join(Strings(row.size(), "---"), "|") + "|\n";
  }
  return table + "\n";
}

}  // namespace postern
