// Turns the rows of a named tool into its answer.
#include "sources/driver.h"
#include "tools/answer.h"
#include "tools/row_writer.h"

namespace postern {
namespace {

class NamedQueryWriter {
 public:
  NamedQueryWriter(const Plan& plan, const CursorCodec& cursors)
      : plan_(plan),
        named_query_(*plan.namedQuery()),
        tool_(*named_query_.tool),
        cursors_(cursors) {}

  Result<Answer> write(Rows& rows) {
    RETURN_IF_ERROR(rows.next());
    for (size_t i = 0; i < named_query_.probes.size(); ++i) {
      const NamedQuery::Probe& probe = named_query_.probes[i];
      if (copyOf(rows.cell(i)) != Value(int64_t{1})) missing_[probe.entity].push_back(probe.field);
    }
    for (const ToolParameter& parameter : tool_.parameters) {
      if (parameter.defaultsToToday())
        add(parameter.field.name,
            std::get<std::string>(named_query_.arguments.at(parameter.field.name)));
    }
    bool is_whole = true;
    for (size_t i = 0; i < named_query_.parts.size(); ++i) {
      const NamedQuery::Part& part = named_query_.parts[i];
      if (std::ranges::any_of(part.result->needs,
                              [&](const DataRequirement& need) { return isUnmet(need); })) {
        is_whole = false;
        continue;
      }
      // An equal share of the budget is kept for each later list. Single rows are too small to
      // count.
      const auto lists = std::count_if(
          named_query_.parts.begin() + std::ptrdiff_t(i) + 1, named_query_.parts.end(),
          [](const NamedQuery::Part& later) { return !later.result->one; });
      RETURN_IF_ERROR(writePart(part, rows.related(i), size_t(lists) + 1));
    }
    if (is_whole && answer_.rows == 0 && !tool_.not_found.empty() &&
        named_query_.parts[0].after.empty())
      return fail(Code::NotFound, "{}", tool_.not_found);
    finish();
    return std::move(answer_);
  }

 private:
  void startMember(std::string_view name) {
    answer_.json += answer_.json.empty() ? '{' : ',';
    appendJsonString(answer_.json, name);
    answer_.json += ':';
  }

  void add(std::string_view name, const Json& value) {
    startMember(name);
    answer_.json += toJson(value);
  }

  bool isUnmet(const DataRequirement& need) const {
    const auto found = missing_.find(need.entity);
    if (found == missing_.end()) return false;
    return std::ranges::any_of(found->second, [&](const std::string& field) {
      return field.empty() || contains(need.fields, field);
    });
  }

  Status writePart(const NamedQuery::Part& part, Rows& rows, size_t sharers) {
    constexpr size_t kLeastShare = 1000;
    const ResultSet& result = *part.result;
    startMember(result.name);
    if (!result.one) answer_.json += '[';
    const auto budget = size_t(plan_.limits().reply_bytes);
    const size_t left = budget - std::min(budget, answer_.json.size() + closing_bytes_);
    RowWriter writer(result.fields, std::max(left / sharers, kLeastShare), answer_.json);
    ASSIGN_OR_RETURN(const ListedRows listed,
                     listRows(rows, writer, part.limit, result.fields.size(), result.order.size()));
    answer_.json += !result.one ? "]" : listed.count == 0 ? "null" : "";
    answer_.rows += listed.count;
    has_parts_ |= writer.omissions().values;
    if (!listed.has_more) return {};
    const auto cursor = result.paged && !listed.is_tied
                            ? cursors_.encode(listed.last_place, plan_.cursorContext())
                            : std::nullopt;
    if (cursor) {
      add("next_cursor", *cursor);
    } else {
      truncated_.push_back(result.name);
    }
    return {};
  }

  std::string howToFill(const std::string& entity) const {
    if (named_query_.corpus != nullptr)
      return fmt::format(R"(The owner loads it with "postern documents load {} FOLDER".)",
                         tool_.search.corpus);
    const std::string& own = plan_.surface().exposures.at(entity).how_to_fill;
    if (!own.empty()) return own;
    if (driverFor(plan_.source()).isMirrored())
      return R"(The owner fills it in Airtable, and maps it under "airtable" in the config.)";
    return fmt::format(R"(The owner loads it with "postern {}".)",
                       tool_.kind == NamedTool::Kind::Search
                           ? "documents load " + entity + " FOLDER"
                           : "import " + entity + " FILE.csv");
  }

  void finish() {
    Strings notes;
    if (!missing_.empty()) {
      Json list;
      for (auto& [entity, fields] : missing_) {
        std::erase(fields, "");
        list.push_back(
            {{"entity", entity}, {"fields", fields}, {"how_to_fill", howToFill(entity)}});
      }
      add("missing", list);
      notes.emplace_back(
          "There is no data for what missing lists. What depends on it is left out or null: it is "
          "unknown, not zero. Tell the person how to fill it.");
    }
    if (!truncated_.empty()) {
      add("truncated", truncated_);
      notes.emplace_back("The results named in truncated have more rows than are shown.");
    }
    if (has_parts_) notes.emplace_back("A value with next_byte is only the start of a longer one.");
    if (!notes.empty()) add("note", join(notes, " "));
    if (!tool_.method.empty()) add("method", tool_.method);
    if (!tool_.panels.is_null()) {
      add("title", tool_.title);
      add("panels", tool_.panels);
    }
    answer_.json += '}';
  }

  const Plan& plan_;
  const NamedQuery& named_query_;
  const NamedTool& tool_;
  const CursorCodec& cursors_;
  // The size of what `finish` adds to every answer.
  const size_t closing_bytes_ = tool_.method.size() + toJson(tool_.panels).size();
  Answer answer_;
  // The fields that have no data, by entity. An empty name means that the entity has no row at all.
  std::map<std::string, Strings> missing_;
  Strings truncated_;
  bool has_parts_ = false;
};

}  // namespace

Result<Answer> readNamedQuery(const Plan& plan, Rows& rows, const CursorCodec& cursors) {
  return NamedQueryWriter(plan, cursors).write(rows);
}

}  // namespace postern
