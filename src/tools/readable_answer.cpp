#include <cctype>

#include <boost/algorithm/string/replace.hpp>

#include "config/tools/panels.h"
#include "tools/answer.h"

namespace postern {
namespace {

// Escapes only what could act as markup within a line, so that ids can be copied as they stand.
std::string markdownText(std::string_view text) {
  const auto is_word = [&](size_t at) {
    return at < text.size() && std::isalnum((unsigned char)text[at]) != 0;
  };
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (contains(std::string_view("\\|`*[]<~"), c) ||
        (c == '_' && !(is_word(i - 1) && is_word(i + 1))) ||
        (c == '&' && (is_word(i + 1) || text.substr(i + 1, 1) == "#")))
      out += '\\';
    out += c;
  }
  for (const char* line_end : {"\r\n", "\r", "\n", "\v", "\f", "\u0085", "\u2028", "\u2029"})
    boost::replace_all(out, line_end, "<br>");
  return out;
}

std::string markdownValue(const Json& value) {
  if (value.is_null()) return "*unknown*";
  if (value.is_string()) return markdownText(value.get_ref<const std::string&>());
  if (value.is_primitive()) return toJson(value);
  std::string json = toJson(value);
  for (const auto& [raw, code] : {std::pair("`", 0x60),
                                  {"|", 0x7c},
                                  {"\u0085", 0x85},
                                  {"\u2028", 0x2028},
                                  {"\u2029", 0x2029}})
    boost::replace_all(json, raw, fmt::format("\\u{:04x}", code));
  return "`" + json + "`";
}

class ReadableWriter {
 public:
  ReadableWriter(const NamedTool& tool, Json answer) : tool_(tool), answer_(std::move(answer)) {}

  std::string write() {
    blocks_.push_back("# " + markdownText(tool_.title));
    writeOtherMembers();
    writeMissing();
    for (const ResultSet& result : tool_.results) {
      if (answer_.contains(result.name)) writeResult(result);
    }
    for (const char* name : {"note", "method"}) {
      if (answer_.contains(name))
        blocks_.push_back(fmt::format("{}: {}", labelFor(name), markdownValue(answer_[name])));
    }
    return join(blocks_, "\n\n");
  }

 private:
  // Writes the members that have no place of their own, such as the date used and a mirror's age.
  void writeOtherMembers() {
    Strings placed{"title", "panels", "missing", "truncated", "next_cursor", "note", "method"};
    for (const ResultSet& result : tool_.results) placed.push_back(result.name);
    Strings lines;
    for (const auto& item : answer_.items()) {
      if (contains(placed, item.key())) continue;
      if (!item.value().is_object()) {
        lines.push_back(fmt::format("- {}: {}", labelFor(item.key()), markdownValue(item.value())));
        continue;
      }
      lines.push_back(fmt::format("- {}:", labelFor(item.key())));
      for (const auto& part : item.value().items())
        lines.push_back(
            fmt::format("  - {}: {}", labelFor(part.key()), markdownValue(part.value())));
    }
    if (!lines.empty()) blocks_.push_back(join(lines, "\n"));
  }

  void writeMissing() {
    for (const Json& gap : member(answer_, "missing")) {
      const std::string fields = join(member(gap, "fields").get<Strings>(), ", ");
      blocks_.push_back(fmt::format("**Missing:** there is no data for {}{}. {}",
                                    markdownValue(member(gap, "entity")),
                                    fields.empty() ? "" : " (" + markdownText(fields) + ")",
                                    markdownValue(member(gap, "how_to_fill"))));
    }
  }

  void writeResult(const ResultSet& result) {
    Strings titles;
    for (const Json& panel : tool_.panels) {
      const std::string title = textMember(panel, "title");
      if (member(panel, "result") == result.name && !title.empty() && !contains(titles, title))
        titles.push_back(title);
    }
    blocks_.push_back("## " +
                      markdownText(titles.empty() ? labelFor(result.name) : join(titles, "; ")));
    const Json& value = member(answer_, result.name);
    blocks_.push_back(value.empty() ? "No records."
                      : result.one  ? listOf(result, value)
                                    : tableOf(result, value));
    if (contains(member(answer_, "truncated"), result.name))
      blocks_.emplace_back("This list is truncated: it has more rows than are shown.");
    if (result.paged && answer_.contains("next_cursor"))
      blocks_.push_back(
          fmt::format("More rows remain. Call again with the same arguments, and this next_cursor "
                      "as cursor: `{}`",
                      textMember(answer_, "next_cursor")));
  }

  std::string listOf(const ResultSet& result, const Json& row) const {
    Strings lines;
    for (const Field& field : result.fields)
      lines.push_back(fmt::format("- {}: {}", headingOf(result, field),
                                  markdownValue(member(row, field.name))));
    return join(lines, "\n");
  }

  std::string tableOf(const ResultSet& result, const Json& rows) const {
    std::string table = "|";
    for (const Field& field : result.fields) table += " " + headingOf(result, field) + " |";
    table += "\n|";
    for (const Field& field : result.fields) table += field.isNumeric() ? "--:|" : "---|";
    for (const Json& row : rows) {
      table += "\n|";
      for (const Field& field : result.fields)
        table += " " + markdownValue(member(row, field.name)) + " |";
    }
    return table;
  }

  // A heading is the owner's label, then the field's own name if that differs, and the unit.
  std::string headingOf(const ResultSet& result, const Field& field) const {
    const Json& item = itemFor(result, field);
    std::string label = textMember(item, "label");
    if (label.empty()) label = labelFor(field.name);
    Strings asides;
    if (!equalsIgnoringCase(label, labelFor(field.name))) asides.push_back(field.name);
    if (item.contains("currency")) asides.push_back(textMember(item, "currency"));
    if (member(item, "format") == "percent") asides.emplace_back("%");
    return markdownText(asides.empty() ? label : fmt::format("{} ({})", label, join(asides, ", ")));
  }

  const Json& itemFor(const ResultSet& result, const Field& field) const {
    static const Json none;
    for (const Json& panel : tool_.panels) {
      if (member(panel, "result") != result.name) continue;
      for (const Json& item : member(panel, "items")) {
        if (member(item, "field") == field.name) return item;
      }
    }
    return none;
  }

  const NamedTool& tool_;
  const Json answer_;
  Strings blocks_;
};

}  // namespace

std::string readableAnswer(const NamedTool& tool, const std::string& answer_json) {
  // A record's own JSON may nest too deeply or repeat a key. The answer is then sent as JSON.
  Result<Json> answer = parseJson(answer_json);
  return answer ? ReadableWriter(tool, std::move(*answer)).write() : answer_json;
}

}  // namespace postern
