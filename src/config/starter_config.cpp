#include "config/starter_config.h"

#include "base/json.h"
#include "base/time_zone.h"
#include "config/checks/checks.h"
#include "query/catalog/sensitivity.h"
#include "query/catalog/stored_zones.h"

namespace postern {
namespace {

constexpr std::string_view kStarterHead =
    R"(// What assistants may see. An edit has no effect until you run "postern publish".
{{
  "name": {},
  "source": {},{}
  "time_zone": {},  // of days, months, "today" and daily limits
  {}
  // "description": "What this data is about, in your words, for the assistant.",
  // "url": "https://data.example",  // the public address, once there is one
  "tool_style": "per_entity",  // or "compact": a few tools, however many entities there are
  "default_operations": [],    // entities not listed below stay closed
  "limits": {{ "calls_per_minute": 60 }},  // for each person or key; also "rows_per_day"

  // "operations": [] closes an entity, and ["read"] opens it. Add "create", "update" or "delete"
  //   for changes that a person approves.
  // "fields": each is "show", "mask" or "hide", and "*" stands for the rest. The choices below
  //   were guessed from names, so check them. For a note: {{ "access": "show", "description": "..." }}.
  // "rows": {{ "read": {{ "owner_id": "{{{{user.id}}}}" }} }} gives each person their own rows.
  //   What points to such an entity needs a rule too. {{ "$via": "RELATION" }} follows the parent's.
  // "roles": {{ "admin": {{ "rows": {{ "read": {{ "account_id": "{{{{user.data.account}}}}" }} }} }} }} replaces
  //   the rule for one role, so repeat in it any test that keeps accounts apart.
  // "description": your note on the entity, for the assistant.
  "entities": {{
)";

// Lists names in a comment. They are JSON strings, so that no line break in one can end it.
std::string commentListing(const Strings& names) {
  constexpr size_t kWidth = 100;
  std::string text;
  std::string line = "      //";
  for (const std::string& name : names) {
    const std::string word = " " + toJson(name);
    if (line.size() + word.size() > kWidth && line.size() > 8)
      text += std::exchange(line, "      //") + '\n';
    line += word;
  }
  return text + line + '\n';
}

std::string storedZoneLine(const std::optional<TimeZone>& zone) {
  if (!zone)
    return R"(// "stored_time_zone": "UTC",  // set it if the application stores its times in UTC)";
  return fmt::format(
      R"("stored_time_zone": {},  // in which the application stores times that have no offset)",
      toJson(zone->name()));
}

class StarterWriter {
 public:
  StarterWriter(const Catalog& catalog, bool hides_json)
      : catalog_(catalog), hides_json_(hides_json) {
    for (const auto& [name, entity] : catalog.entities) {
      for (const Field& field : entity.fields) guesses_[{name, field.name}] = guess(entity, field);
    }
    Surface all_open;
    for (const auto& entry : catalog.entities)
      all_open.exposures[entry.first].everyone.operations = {"read"};
    for (const Omission& omission : findOmissions(catalog, all_open.exposures, all_open))
      omissions_[omission.entity] = omission;
    // Adding those rules may make more necessary. Under row-level security, `true` is enough.
    for (const auto& [name, omission] : omissions_) {
      if (canFollowParent(*catalog.find(name))) rules_[name] = {{"$via", omission.relation->name}};
    }
    for (const auto& [name, rule] : rules_) all_open.exposures[name].everyone.rows["read"] = rule;
    for (const Omission& omission : findOmissions(catalog, all_open.exposures, all_open)) {
      omissions_[omission.entity] = omission;
      if (catalog.find(omission.entity)->isWhollyUnderRls()) rules_[omission.entity] = true;
    }
  }

  std::string entityText(const Entity& entity, bool expose_reads) const {
    std::string text =
        fmt::format("    {}: {{\n{}", toJson(entity.name), commentListing(entity.fieldNames()));
    if (entity.meetsRls() && entity.obstacle.empty())
      text += "      // Row-level security decides which rows each person gets.\n";
    if (entity.is_view)
      text +=
          "      // A view: it hides and masks what its tables do, and needs a row rule if they "
          "have one.\n";
    if (entity.is_view && entity.key.empty())
      text += "      // It has no key. To page through it, add \"key\": [\"FIELD\"].\n";
    std::string reason_closed = reasonToStartClosed(entity);
    // A name may hold a line break, which would end the comment.
    std::ranges::replace_if(
        reason_closed, [](unsigned char c) { return c < ' '; }, ' ');
    if (!reason_closed.empty()) text += "      // Closed: " + reason_closed + "\n";

    if (rules_.contains(entity.name)) {
      const Json& rule = rules_.at(entity.name);
      if (rule.is_object())
        text += "      // It has no row-level security, so it follows its parent's.\n";
      text += fmt::format("      \"rows\": {{ \"read\": {} }},\n", toJson(rule));
    }

    Strings fields{R"("*": "show")"};
    size_t hidden = 0;
    bool has_json = false;
    for (const Field& field : entity.fields) {
      const Visibility own = guessFor({entity.name, field.name});
      const Visibility inherited = inheritedBy(entity, field);
      if (std::min(own, inherited) == Visibility::Hide) ++hidden;
      // A field that is named no longer follows the columns that it is made from.
      if (own >= inherited) continue;
      has_json |= own == Visibility::Hide && looksLikeDocument(field);
      fields.push_back(toJson(field.name) +
                       (own == Visibility::Hide ? R"(: "hide")" : R"(: "mask")"));
    }
    if (has_json)
      text += "      // JSON can hold anything, so it is hidden until you have looked inside.\n";
    const bool is_open = expose_reads && reason_closed.empty() && hidden < entity.fields.size();
    return text + fmt::format("      \"operations\": {},\n      \"fields\": {{ {} }}\n    }}",
                              is_open ? R"(["read"])" : "[]", join(fields, ", "));
  }

 private:
  Visibility guessByName(const Entity& entity, const Field& field) const {
    if (looksLikeCredential(field) || (hides_json_ && looksLikeDocument(field)))
      return Visibility::Hide;
    return field.masked || (looksLikeContact(field) && !looksLikeId(entity, field))
               ? Visibility::Mask
               : Visibility::Show;
  }

  // Guesses a field's visibility. A foreign key is judged by the key that it points to.
  Visibility guess(const Entity& entity, const Field& field, size_t depth = 0) const {
    for (const Relation& relation : entity.relations) {
      const auto place = std::ranges::find(relation.local, field.name);
      if (relation.origin != Relation::Origin::OwnKey || place == relation.local.end() ||
          field.masked || depth > catalog_.entities.size())
        continue;
      const Entity& parent = *catalog_.find(relation.target);
      const Field& key = *parent.field(relation.remote[place - relation.local.begin()]);
      if (looksLikeCredentialStore(parent) && key.type != Type::Integer) return Visibility::Hide;
      return guess(parent, key, depth + 1);
    }
    return guessByName(entity, field);
  }

  Visibility guessFor(const ColumnName& column) const {
    const auto found = guesses_.find(column);
    return found == guesses_.end() ? Visibility::Show : found->second;
  }

  // Returns the visibility that a field gets from its source columns if the config omits it.
  Visibility inheritedBy(const Entity& entity, const Field& field) const {
    return ceilingOf(entity, field, catalog_,
                     [&](const ColumnName& column) {
                       // Tables that inherit are each other's inputs, and some must name the field.
                       return entity.is_view || column.entity == entity.name ? guessFor(column)
                                                                             : Visibility::Show;
                     })
        .visibility;
  }

  bool mayRevealSecrets(const Entity& view) const {
    const Lineage& rows = view.inputs.rows;
    const auto is_secret = [&](const ColumnName& column) {
      const Entity* behind = catalog_.find(column.entity);
      const Field* field = behind != nullptr ? behind->field(column.field) : nullptr;
      return behind == nullptr || !reasonToDecideByName(*behind).empty() ||
             (field != nullptr && looksLikeCredential(*field) &&
              guessFor(column) == Visibility::Hide);
    };
    const auto is_withheld = [&](const Field& field) {
      const auto lineage = view.inputs.fields.find(field.name);
      return lineage == view.inputs.fields.end() ||
             (!lineage->second.is_copy && inheritedBy(view, field) != Visibility::Show);
    };
    return !rows.is_complete || std::ranges::any_of(rows.columns, is_secret) ||
           std::ranges::any_of(view.fields, is_withheld);
  }

  // Whether a chain of `$via` leads from the entity to a table under row-level security.
  bool canFollowParent(const Entity& entity) const {
    const auto omission = omissions_.find(entity.name);
    if (omission == omissions_.end() || omission->second.relation == nullptr) return false;
    const Entity& parent = *catalog_.find(omission->second.relation->target);
    return parent.obstacle.empty() && (parent.meetsRls() || canFollowParent(parent));
  }

  // Returns why the entity should start closed, or nothing.
  std::string reasonToStartClosed(const Entity& entity) const {
    if (!entity.obstacle.empty()) return entity.obstacle;
    if (const std::string_view reason = reasonToDecideByName(entity); !reason.empty())
      return std::string(reason);
    if (entity.is_view && mayRevealSecrets(entity))
      return "It may show what is hidden or masked in the tables behind it.";
    return omissions_.contains(entity.name) && !rules_.contains(entity.name)
               ? omissions_.at(entity.name).message
               : "";
  }

  const Catalog& catalog_;
  const bool hides_json_;
  std::map<ColumnName, Visibility> guesses_;
  std::map<std::string, Json> rules_;  // By entity.
  // The entities that need a rule because a parent is under row-level security.
  std::map<std::string, Omission> omissions_;
};

}  // namespace

std::string starterConfig(const std::string& name, const std::string& source_url,
                          const Catalog& catalog, bool expose_reads, bool hides_json) {
  const StarterWriter writer(catalog, hides_json);
  Strings entities;
  for (const auto& [key, entity] : catalog.entities)
    entities.push_back(writer.entityText(entity, expose_reads));
  const std::string role =
      catalog.role.empty()
          ? ""
          : fmt::format("\n  \"postgres\": {{ \"role\": {} }},  // the role that reads run as",
                        toJson(catalog.role));
  const TimeZone zone = TimeZone::ofMachine();
  return fmt::format(kStarterHead, toJson(name), toJson(source_url), role, toJson(zone.name()),
                     storedZoneLine(commonStoredZone(catalog, zone))) +
         join(entities, ",\n") + "\n  }\n}\n";
}

}  // namespace postern
