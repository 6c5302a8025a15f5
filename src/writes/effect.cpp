#include "writes/effect.h"

#include <bit>

#include "base/crypto.h"

namespace postern {
namespace {

Json cellsJson(const Cells& cells) {
  Json json = Json::object();
  for (const auto& [name, value] : cells) {
    json[name] = std::visit(
        Overloaded{[](Null) { return Json(); }, [](int64_t integer) { return Json(integer); },
                   [](double real) {
                     return Json{{"real", std::bit_cast<int64_t>(real)}};
                   },
                   [](const Blob& blob) {
                     return Json{{"blob", base64(blob.bytes)}};
                   },
                   [](const std::string& text) {
                     return isUtf8(text) ? Json(text) : Json{{"text", base64(text)}};
                   }},
        value);
  }
  return json;
}

Value storedValue(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_number()) return json.get<int64_t>();
  if (json.is_string()) return json.get<std::string>();
  if (json.contains("real")) return std::bit_cast<double>(json.at("real").get<int64_t>());
  std::string bytes = decodeBase64(json.front().get<std::string>()).value();
  return json.contains("blob") ? Value(Blob{std::move(bytes)}) : Value(std::move(bytes));
}

Json imageJson(const std::optional<RowImage>& image) {
  return image ? cellsJson(image->cells) : Json();
}

Cells storedCells(const Json& json) {
  Cells cells;
  for (const auto& item : json.items()) cells[item.key()] = storedValue(item.value());
  return cells;
}

std::optional<RowImage> storedImage(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(RowImage{storedCells(json)});
}

Json fingerprintJson(const Fingerprint& print) {
  return {{"table", print.table}, {"key", cellsJson(print.key)}, {"columns", print.columns}};
}

Fingerprint storedFingerprint(const Json& json) {
  return {textMember(json, "table"), storedCells(json.at("key")),
          json.at("columns").get<std::map<std::string, std::string>>()};
}

// Empty members are left out, so effects that the first release stored have the same form.
Json effectJson(const Effect& effect) {
  Json json{{"entity", effect.entity},
            {"before", imageJson(effect.before)},
            {"after", imageJson(effect.after)},
            {"cascade", effect.is_cascade}};
  if (effect.before && !effect.before->home.empty()) json["home"] = effect.before->home;
  if (!effect.types.empty()) json["types"] = effect.types;
  for (const ParentFingerprint& parent : effect.parents) {
    json["parents"].push_back(fingerprintJson(parent.row));
    if (parent.later) json["parents"].back()["later"] = fingerprintJson(*parent.later);
  }
  for (const Fingerprint& base : effect.bases_before)
    json["bases_before"].push_back(fingerprintJson(base));
  for (const Fingerprint& base : effect.bases_after)
    json["bases_after"].push_back(fingerprintJson(base));
  return json;
}

Effect storedEffect(const Json& json) {
  Effect effect{json.at("entity").get<std::string>(), storedImage(json.at("before")),
                storedImage(json.at("after")), json.at("cascade").get<bool>()};
  if (effect.before) effect.before->home = textMember(json, "home");
  if (json.contains("types")) json.at("types").get_to(effect.types);
  for (const Json& parent : member(json, "parents")) {
    effect.parents.push_back({storedFingerprint(parent)});
    if (parent.contains("later")) effect.parents.back().later = storedFingerprint(parent["later"]);
  }
  for (const Json& base : member(json, "bases_before"))
    effect.bases_before.push_back(storedFingerprint(base));
  for (const Json& base : member(json, "bases_after"))
    effect.bases_after.push_back(storedFingerprint(base));
  return effect;
}

}  // namespace

Fingerprint Fingerprint::of(std::string table, Cells key, const Cells& row) {
  constexpr size_t kHashDigits = 16;
  Fingerprint print{std::move(table), std::move(key)};
  for (const auto& [name, value] : row)
    print.columns[name] = hex(sha256(encodeCells({{name, value}}))).substr(0, kHashDigits);
  return print;
}

std::string encodeCells(const Cells& cells) { return toJson(cellsJson(cells)); }

std::string encodeEffects(const std::vector<Effect>& effects) {
  Json all = Json::array();
  for (const Effect& effect : effects) all.push_back(effectJson(effect));
  return toJson(all);
}

std::vector<Effect> decodeEffects(const std::string& text) {
  std::vector<Effect> effects;
  for (const Json& one : Json::parse(text)) effects.push_back(storedEffect(one));
  return effects;
}

std::string basisOf(const std::vector<Effect>& effects) {
  std::string rows;
  for (const Effect& effect : effects)
    rows += toJson(Json::array({effect.entity, imageJson(effect.before)}));
  return hex(sha256(rows));
}

Json diffOf(const std::vector<Effect>& effects, bool is_trial) {
  Json diff = Json::array();
  for (const Effect& effect : effects) {
    Json after = effect.after ? effect.after->shown : Json();
    if (is_trial && !effect.before) {
      const Json whole = std::exchange(after, Json::object());
      for (const std::string& name : effect.given) {
        if (whole.contains(name)) after[name] = whole[name];
      }
    }
    diff.push_back({{"entity", effect.entity},
                    {"operation", operationName(effect.operation())},
                    {"cascade", effect.is_cascade},
                    {"before", effect.before ? effect.before->shown : Json()},
                    {"after", std::move(after)}});
  }
  return diff;
}

Json diffSeenThrough(Json diff, const Catalog& view, bool is_writers) {
  const auto may_see = [&](const Field* field, const Json& value) {
    if (field == nullptr) return false;
    if (field->ruled) return is_writers;
    return !field->masked || value.is_null() ||
           (value.is_string() && value.get<std::string>().find("***@") <= 1);
  };
  for (Json& change : diff) {
    const Entity* entity = view.find(textMember(change, "entity"));
    Strings changed;
    for (const auto& item : change["after"].items()) {
      if (change["before"].is_object() && member(change["before"], item.key()) != item.value())
        changed.push_back(item.key());
    }
    for (const char* side : {"before", "after"}) {
      for (auto&& item : change[side].items()) {
        if (!may_see(entity == nullptr ? nullptr : entity->field(item.key()), item.value()))
          item.value() = "***";
      }
    }
    std::erase_if(changed, [&](const std::string& name) {
      return member(change["before"], name) != member(change["after"], name);
    });
    if (!changed.empty()) change["unseen"] = changed;
  }
  return diff;
}

}  // namespace postern
