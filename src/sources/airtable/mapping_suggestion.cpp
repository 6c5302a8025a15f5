#include "sources/airtable/mapping.h"

namespace postern {
namespace {

constexpr size_t kLargestHints = 1 << 20;
constexpr double kForTableName = 6;
constexpr double kForInboundLink = 0.4;
constexpr double kAgainstStrayLink = 0.7;

class MappingSuggester {
 public:
  MappingSuggester(const Catalog& catalog, const Json& hints, const BaseSchema& schema)
      : catalog_(catalog), hints_(hints), schema_(schema) {
    for (const auto& [name, entity] : catalog.entities) {
      if (!entity.is_view && (hints.is_null() || hints.contains(name)))
        entities_.push_back(&entity);
    }
  }

  MappingSuggestion suggest() {
    while (takeBestTable()) {
    }
    Strings blocks;
    Strings empty;
    for (const Entity* entity : entities_) {
      std::string block = tables_.contains(entity->name) ? tableText(*entity) : pairsText(*entity);
      block.empty() ? empty.push_back(entity->name) : blocks.push_back(std::move(block));
    }
    Strings unused;
    for (const BaseTable& table : schema_.tables) {
      if (entityFrom(table.id) == nullptr) unused.push_back(toJson(table.name));
    }
    const std::string indent(4, ' ');
    return {
        fmt::format(
            "    // A guess. Check it, above all where it says CHECK, and then make this true.\n"
            "    \"confirmed\": false,\n{}{}    \"tables\": {{\n{}\n    }}\n",
            comment(indent, "Nothing was found for these, which stay empty", empty),
            comment(indent, "These tables of the base are not read", unused), join(blocks, ",\n")),
        std::ssize(blocks), doubts_};
  }

 private:
  const Json& hintsOf(const Entity& entity) const { return member(hints_, entity.name); }

  double nameLikeness(const Entity& entity, const BaseTable& table) const {
    return likenessOf(table.name, entity.name, member(hintsOf(entity), "names"));
  }

  const Entity* entityFrom(const std::string& table_id) const {
    for (const auto& [name, table] : tables_) {
      if (table->id == table_id) return catalog_.find(name);
    }
    return nullptr;
  }

  // Returns each field of `child` that holds another entity's key, with that entity.
  std::vector<std::pair<std::string, std::string>> linksOf(const Entity& child) const {
    std::vector<std::pair<std::string, std::string>> links;
    for (const Field& field : child.fields) {
      if (std::string target = linkTargetOf(catalog_, child, field.name); !target.empty())
        links.emplace_back(field.name, std::move(target));
    }
    return links;
  }

  bool pointsTo(const Entity& child, const Entity& parent) const {
    const auto links = linksOf(child);
    return std::any_of(links.begin(), links.end(),
                       [&](const auto& link) { return link.second == parent.name; });
  }

  // Each of the hint's "needs" names a field, or several alternatives with "|" between them.
  bool hasWhatItNeeds(const Entity& entity, const std::vector<FieldGuess>& fields) const {
    const Json& needs = member(hintsOf(entity), "needs");
    return needs.is_array() && std::all_of(needs.begin(), needs.end(), [&](const Json& need) {
             const Strings names = split(need.is_string() ? need.get<std::string>() : "", '|');
             return std::any_of(fields.begin(), fields.end(), [&](const FieldGuess& guess) {
               return contains(names, guess.column->name);
             });
           });
  }

  // An entity that many others point to is likely to be the table that many others link.
  double structureScore(const Entity& entity, const BaseTable& table) const {
    auto children = std::count_if(entities_.begin(), entities_.end(),
                                  [&](const Entity* child) { return pointsTo(*child, entity); });
    double score = 0;
    for (const BaseField& field : table.fields) {
      if (field.kind() != CellKind::Link) continue;
      const Entity* other = entityFrom(field.linkedTable());
      if (other != nullptr && pointsTo(entity, *other)) continue;
      if (other != nullptr) {
        score += pointsTo(*other, entity) ? kForInboundLink : -kAgainstStrayLink;
      } else if (!field.linksToOne() && children-- > 0) {
        score += kForInboundLink;
      }
    }
    return score;
  }

  // Pairs the entity and the table that match best. Links to that table then count in the next
  // choice.
  bool takeBestTable() {
    std::pair<const Entity*, const BaseTable*> best;
    double best_score = 0;
    for (const Entity* entity : entities_) {
      for (const BaseTable& table : schema_.tables) {
        if (tables_.contains(entity->name) || entityFrom(table.id) != nullptr) continue;
        const auto fields = guessFields(catalog_, *entity, hintsOf(*entity), table, tables_);
        const double likeness = nameLikeness(*entity, table);
        if (likeness < 1 && !hasWhatItNeeds(*entity, fields) &&
            (likeness == 0 || fields.empty() || hintsOf(*entity).contains("needs")))
          continue;
        double score = kForTableName * likeness * likeness + structureScore(*entity, table);
        for (const FieldGuess& guess : fields) score += guess.score;
        if (score <= best_score) continue;
        best_score = score;
        best = {entity, &table};
      }
    }
    if (best.first != nullptr) tables_[best.first->name] = best.second;
    return best.first != nullptr;
  }

  // A line break in a name would end the comment that it is written in.
  static std::string oneLine(std::string text) {
    std::replace_if(
        text.begin(), text.end(), [](unsigned char c) { return c < ' '; }, ' ');
    return text;
  }

  static std::string comment(const std::string& indent, std::string_view lead,
                             const Strings& names) {
    if (names.empty()) return {};
    return fmt::format("{}// {}: {}\n", indent, lead, oneLine(join(names, ", ")));
  }

  std::string check(const Strings& doubts) {
    if (doubts.empty()) return {};
    ++doubts_;
    return "  // CHECK: " + oneLine(join(doubts, "; "));
  }

  static std::string sourceText(const FieldGuess& guess) {
    std::string name = toJson(guess.field->name);
    if (guess.values.is_null() && guess.divide_by == 1 && !guess.field->name.starts_with('$'))
      return name;
    Strings members{R"("from": )" + name};
    if (guess.divide_by != 1) members.push_back(fmt::format(R"("divide_by": {})", guess.divide_by));
    Strings values;
    for (const auto& item : guess.values.items())
      values.push_back(toJson(item.key()) + ": " + toJson(item.value()));
    if (!values.empty()) members.push_back(R"("values": { )" + join(values, ", ") + " }");
    return "{ " + join(members, ", ") + " }";
  }

  std::string tableText(const Entity& entity) {
    const BaseTable& table = *tables_.at(entity.name);
    const auto guesses = guessFields(catalog_, entity, hintsOf(entity), table, tables_);
    Strings doubts;
    if (nameLikeness(entity, table) < 1) doubts.emplace_back("matched by its fields and links");
    std::string text =
        fmt::format("      {}: {{\n        \"table\": {},{}\n        \"fields\": {{\n",
                    toJson(entity.name), toJson(table.name), check(doubts));
    Strings unknown = entity.fieldNames();
    if (entity.key.size() == 1) std::erase(unknown, entity.key[0]);
    Strings unread;
    for (const BaseField& field : table.fields) unread.push_back(toJson(field.name));
    for (const FieldGuess& guess : guesses) {
      text += fmt::format("          {}: {}{}{}\n", toJson(guess.column->name), sourceText(guess),
                          &guess == &guesses.back() ? "" : ",", check(guess.doubts));
      std::erase(unknown, guess.column->name);
      std::erase(unread, toJson(guess.field->name));
    }
    const std::string indent(10, ' ');
    return text + comment(indent, "Not found, and so null", unknown) +
           comment(indent, "Not read", unread) + "        }\n      }";
  }

  // An entity that only joins two others may be a link between their tables.
  std::string pairsText(const Entity& entity) {
    const Json& names = member(hintsOf(entity), "link_names");
    const auto links = linksOf(entity);
    if (!names.is_array() || links.size() < 2 || !tables_.contains(links[0].second) ||
        !tables_.contains(links[1].second))
      return {};
    const BaseTable& table = *tables_.at(links[1].second);
    const BaseField* best = nullptr;
    for (const BaseField& field : table.fields) {
      if (field.linkedTable() != tables_.at(links[0].second)->id || field.linksToOne()) continue;
      if (best == nullptr || likenessOf(field.name, "", names) > likenessOf(best->name, "", names))
        best = &field;
    }
    if (best == nullptr) return {};
    return fmt::format(
        "      {}: {{\n        \"table\": {},\n        \"each\": {},{}\n"
        "        \"fields\": {{ {}: \"$record\", {}: \"$linked\" }}\n      }}",
        toJson(entity.name), toJson(table.name), toJson(best->name),
        check({"a row for each record that this field links"}), toJson(links[1].first),
        toJson(links[0].first));
  }

  const Catalog& catalog_;
  const Json& hints_;
  const BaseSchema& schema_;
  std::vector<const Entity*> entities_;
  TableGuesses tables_;
  int64_t doubts_ = 0;
};

}  // namespace

Result<MappingSuggestion> guessMapping(const Config& config, const BaseSchema& schema) {
  ASSIGN_OR_RETURN(const MirrorBlueprint blueprint, blueprintOf(config));
  JsonFile hints;
  const Path file = (config.folder / kAirtableHintsName).lexically_normal();
  if (std::error_code error; std::filesystem::exists(file, error)) {
    ASSIGN_OR_RETURN(std::string text, readFile(file, kLargestHints));
    ASSIGN_OR_RETURN(hints, parseJsonFile(file.string(), std::move(text)));
  }
  return MappingSuggester(blueprint.catalog, hints.root, schema).suggest();
}

}  // namespace postern
