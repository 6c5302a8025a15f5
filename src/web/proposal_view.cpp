#include "web/proposal_view.h"

#include <boost/algorithm/string/replace.hpp>

#include "web/render.h"

namespace postern {
namespace {

constexpr size_t kMostRowsShownOpen = 8;

// Spells out the characters that reorder text, so that a value cannot pass for another.
std::string inStoredOrder(std::string text) {
  for (const int point : {0x202A, 0x202B, 0x202C, 0x202D, 0x202E, 0x2066, 0x2067, 0x2068, 0x2069}) {
    const std::string bytes{'\xE2', char(0x80 | (point >> 6 & 0x3F)), char(0x80 | (point & 0x3F))};
    boost::replace_all(text, bytes, fmt::format("[U+{:X}]", point));
  }
  return text;
}

Json shownValue(const Json& value) {
  const std::string text =
      inStoredOrder(value.is_string() ? value.get<std::string>() : toJson(value));
  return {{"text", value.is_null() ? "empty"
                   : text.empty()  ? "\"\""
                                   : text},
          {"faint", value.is_null()}};
}

// Returns the fields that any of these rows has, in the entity's own order.
Strings fieldsIn(const std::vector<const Json*>& changes, const Entity* entity) {
  Strings names;
  for (const Json* change : changes) {
    for (const char* side : {"before", "after"}) {
      for (const auto& item : (*change)[side].items()) {
        if (!contains(names, item.key())) names.push_back(item.key());
      }
    }
  }
  const Strings order = entity == nullptr ? Strings() : entity->fieldNames();
  const auto place = [&](const std::string& name) {
    return std::find(order.begin(), order.end(), name);
  };
  std::stable_sort(names.begin(), names.end(),
                   [&](const auto& a, const auto& b) { return place(a) < place(b); });
  return names;
}

// Labels a row by its key and its first text, which is most often a name.
std::string rowLabel(const Json& row, const Entity* entity) {
  if (entity == nullptr) return "A record";
  Strings parts;
  for (const std::string& name : entity->key)
    parts.push_back(textMember(shownValue(member(row, name)), "text"));
  std::string label = "#" + join(parts, ", ");
  for (const Field& field : entity->fields) {
    const std::string text = textMember(row, field.name);
    if (field.type == Type::Text && !field.masked && !text.empty() &&
        !contains(entity->key, field.name) && !snakeCase(field.name).ends_with("_id"))
      return fmt::format("{} {}", label, utf8Prefix(text, 60));
  }
  return label;
}

Json editsOf(const std::vector<const Json*>& changes, const Entity* entity) {
  Json edits = Json::array();
  const Strings names = fieldsIn(changes, entity);
  for (const Json* change : changes) {
    const Json& before = (*change)["before"];
    const Json& after = (*change)["after"];
    Json fields = Json::array();
    for (const std::string& name : names) {
      const bool is_unseen = contains(member(*change, "unseen"), name);
      if (!is_unseen && member(before, name) == member(after, name)) continue;
      fields.push_back(
          {{"field", name},
           {"before", shownValue(member(before, name))},
           {"after", shownValue(is_unseen ? Json("*** (changed)") : member(after, name))}});
    }
    edits.push_back({{"record", rowLabel(before, entity)}, {"fields", std::move(fields)}});
  }
  return edits;
}

Json groupValues(const std::vector<const Json*>& changes, const Catalog& view) {
  const Json& first = *changes.front();
  const std::string operation = textMember(first, "operation");
  const Entity* entity = view.find(textMember(first, "entity"));
  const std::string heading =
      first["cascade"] == true
          ? fmt::format("Also {}s {} in {}", operation, counted(std::ssize(changes), "record"),
                        textMember(first, "entity"))
      : operation == "update" ? "Before and after"
      : operation == "create" ? "What is added"
                              : "What is removed";
  Json group{{"heading", heading},
             {"cascade", first["cascade"]},
             {"open", changes.size() <= kMostRowsShownOpen || first["cascade"] == false}};
  if (operation == "update") {
    group["update"] = {{"edits", editsOf(changes, entity)}};
    return group;
  }
  const Strings names = fieldsIn(changes, entity);
  Json rows = Json::array();
  for (const Json* change : changes) {
    const Json& row = (*change)[operation == "create" ? "after" : "before"];
    Json cells = Json::array();
    for (const std::string& name : names)
      cells.push_back(row.contains(name) ? shownValue(row[name])
                                         : Json{{"text", "default"}, {"faint", true}});
    rows.push_back({{"cells", std::move(cells)}});
  }
  group["listing"] = {{"columns", names}, {"rows", std::move(rows)}};
  return group;
}

Json argumentsGroup(const Json& arguments) {
  Json rows = Json::array();
  for (const auto& item : arguments.items())
    rows.push_back({{"cells", Json::array({shownValue(item.key()), shownValue(item.value())})}});
  return {{"heading", "What it is given"},
          {"open", true},
          {"listing", {{"columns", Strings{"Argument", "Value"}}, {"rows", std::move(rows)}}}};
}

}  // namespace

std::string proposalTitle(const Json& proposal) {
  std::string verb = textMember(proposal, "operation");
  if (verb.empty()) return "A malformed request";
  if (verb == "call") return "Run " + textMember(proposal, "entity");
  verb[0] = char(std::toupper(verb[0]));
  return fmt::format("{} {} in {}", verb, counted(proposal["records"].get<int64_t>(), "record"),
                     textMember(proposal, "entity"));
}

Json proposalCard(const Json& proposal, const Catalog& view) {
  std::map<std::tuple<bool, std::string, std::string>, std::vector<const Json*>> groups;
  for (const Json& change : proposal["changes"])
    groups[{change["cascade"] == true, textMember(change, "entity"),
            textMember(change, "operation")}]
        .push_back(&change);
  Json card = proposal;
  card.erase("changes");
  card["heading"] = proposalTitle(proposal);
  card["pending"] = proposal["status"] == "pending";
  card["applied"] = proposal["status"] == "applied";
  card["by_another"] = proposal["decided_by"] != proposal["user"];
  for (const char* time : {"created_at", "expires_at", "decided_at", "undo_until"})
    card[time] = shownTime(textMember(proposal, time));
  card["groups"] = Json::array();
  card["unconfirmed"] = proposal["status"] == "unconfirmed";
  card.erase("arguments");
  if (!member(proposal, "arguments").empty())
    card["groups"].push_back(argumentsGroup(proposal["arguments"]));
  for (const auto& [kind, changes] : groups) card["groups"].push_back(groupValues(changes, view));
  return card;
}

}  // namespace postern
