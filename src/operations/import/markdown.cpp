#include <map>
#include <set>

#include "operations/import/text_file.h"

namespace postern {
namespace {

constexpr size_t kLongestWhole = 6000;  // These lengths are in bytes.
constexpr size_t kShortestPart = 400;
constexpr size_t kLongestTitle = 200;

struct FrontMatter {
  std::string title;
  size_t lines = 0;
};

FrontMatter frontMatterOf(const Strings& lines) {
  const std::string_view fence = lines.empty() ? "" : trim(lines[0]);
  if (fence != "---" && fence != "+++") return {};
  FrontMatter front;
  for (size_t i = 1; i < lines.size(); ++i) {
    const std::string_view line = lines[i];
    if (trim(line) == fence) return {front.title, i + 1};
    const size_t sign = line.find_first_of(":=");
    // The first line was only a horizontal rule.
    if (i == 1 && sign == std::string_view::npos) break;
    if (sign == std::string_view::npos || line.starts_with(' ') ||
        !equalsIgnoringCase(trim(line.substr(0, sign)), "title"))
      continue;
    std::string_view title = trim(line.substr(sign + 1));
    if (title.size() > 1 && (title[0] == '"' || title[0] == '\'') && title.back() == title[0])
      title = title.substr(1, title.size() - 2);
    const bool is_on_next_line = title.starts_with('>') || title.starts_with('|');
    front.title = is_on_next_line && i + 1 < lines.size() ? trim(lines[i + 1]) : title;
  }
  return {};
}

// Returns the text of the heading on that line, or nothing if it is no heading.
std::string headingAt(const Strings& lines, size_t i) {
  std::string_view line = trim(lines[i]);
  const size_t marks = std::min(line.find_first_not_of('#'), line.size());
  if (lines[i].starts_with("    ")) return {};
  if (marks > 0 && marks <= 6 && line.substr(marks).starts_with(' ')) {
    const size_t last = line.find_last_not_of('#');
    if (line[last] == ' ') line = line.substr(0, last + 1);
    return std::string(trim(line.substr(marks)));
  }
  const std::string_view under = i + 1 < lines.size() ? trim(lines[i + 1]) : "";
  const bool is_underlined = under.size() >= 3 && (under[0] == '=' || under[0] == '-') &&
                             under.find_first_not_of(under[0]) == std::string_view::npos;
  return std::string(is_underlined ? line : "");
}

// Splits the lines at each heading, which becomes the title of its section.
std::vector<DocumentPart> sectionsOf(const Strings& lines, size_t start, bool is_markdown) {
  std::vector<DocumentPart> sections(1);
  bool is_code = false;
  for (size_t i = start; i < lines.size(); ++i) {
    const std::string_view line = trim(lines[i]);
    const bool is_fence = line.starts_with("```") || line.starts_with("~~~");
    is_code ^= is_fence;
    std::string heading = is_markdown && !is_code && !is_fence ? headingAt(lines, i) : "";
    if (!heading.empty()) sections.push_back({std::move(heading)});
    sections.back().body += lines[i] + "\n";
  }
  return sections;
}

// Returns where the first part of a long text ends.
size_t cutIn(std::string_view text) {
  if (text.size() <= kLongestWhole + kShortestPart) return text.size();
  const std::string_view most = utf8Prefix(text, kLongestWhole);
  for (const std::string_view gap : {"\n\n", "\n", ". ", " "}) {
    const size_t at = most.rfind(gap);
    if (at != std::string_view::npos && at > kLongestWhole / 2) return at + gap.size();
  }
  return most.size();
}

}  // namespace

std::vector<DocumentPart> splitDocument(const Strings& lines, const std::string& fallback_title,
                                        bool is_markdown, bool keeps_whole) {
  const FrontMatter front = is_markdown ? frontMatterOf(lines) : FrontMatter();
  const std::vector<DocumentPart> sections = sectionsOf(lines, front.lines, is_markdown);
  std::string title = front.title;
  if (title.empty()) title = sections.size() > 1 ? sections[1].title : fallback_title;
  title = std::string(utf8Prefix(title, kLongestTitle));

  size_t bytes = 0;
  for (const DocumentPart& section : sections) bytes += section.body.size();
  std::vector<DocumentPart> joined{{title}};
  for (const DocumentPart& section : sections) {
    if (!keeps_whole && bytes > kLongestWhole && joined.back().body.size() >= kShortestPart)
      joined.push_back({fmt::format("{}: {}", title, utf8Prefix(section.title, kLongestTitle))});
    joined.back().body += section.body;
  }

  std::vector<DocumentPart> parts;
  std::set<std::string> taken;
  std::map<std::string, int> repeats;
  for (const DocumentPart& section : joined) {
    for (std::string_view rest = trim(section.body); !rest.empty();) {
      const size_t cut = keeps_whole ? rest.size() : cutIn(rest);
      std::string name = section.title;
      while (!taken.insert(lowerAscii(name)).second)
        name = fmt::format("{} ({})", section.title, ++repeats[section.title] + 1);
      parts.push_back({std::move(name), std::string(trim(rest.substr(0, cut)))});
      rest = trim(rest.substr(cut));
    }
  }
  return parts;
}

}  // namespace postern
