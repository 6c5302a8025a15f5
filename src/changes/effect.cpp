#include "changes/effect.h"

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

std::optional<RowImage> storedImage(const Json& json) {
  if (json.is_null()) return {};
  RowImage image;
  for (const auto& item : json.items()) image.cells[item.key()] = storedValue(item.value());
  return image;
}

}  // namespace

std::string encodeCells(const Cells& cells) { return toJson(cellsJson(cells)); }

std::string encodeEffects(const std::vector<Effect>& effects) {
  Json all = Json::array();
  for (const Effect& effect : effects) {
    all.push_back({{"entity", effect.entity},
                   {"before", imageJson(effect.before)},
                   {"after", imageJson(effect.after)},
                   {"cascade", effect.is_cascade}});
  }
  return toJson(all);
}

std::vector<Effect> decodeEffects(const std::string& text) {
  std::vector<Effect> effects;
  for (const Json& one : Json::parse(text)) {
    effects.push_back({one.at("entity").get<std::string>(), storedImage(one.at("before")),
                       storedImage(one.at("after")), one.at("cascade").get<bool>()});
  }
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
                    {"operation", effect.operation()},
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
