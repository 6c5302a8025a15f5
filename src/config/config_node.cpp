#include "config/config_node.h"

namespace postern {
namespace {

constexpr size_t kMostShown = 100;

}  // namespace

void ConfigProblems::add(const std::string& pointer, std::string_view message) {
  if (lines_.size() == kMostShown) return;
  std::string line = fmt::format("{}: {}", file_.position(pointer), message);
  if (!contains(lines_, line)) lines_.push_back(std::move(line));
}

Status ConfigProblems::status() const {
  if (lines_.empty()) return {};
  return fail(Code::InvalidConfig, "{}{}", join(lines_, "\n"),
              lines_.size() == kMostShown ? "\nThere may be more." : "");
}

ConfigNode ConfigNode::child(const Json* json, std::string key, std::string_view step) const {
  ConfigNode node = *this;
  node.json_ = json;
  node.pointer_ = childPointer(pointer_, step);
  node.key_ = std::move(key);
  return node;
}

ConfigNode ConfigNode::operator[](std::string_view key) const {
  const bool present = json_ != nullptr && json_->contains(key);
  return child(present ? &member(*json_, key) : nullptr, std::string(key), key);
}

void ConfigNode::complain(std::string_view message, std::string_view within) const {
  problems_->add(pointer_ + std::string(within), message);
}

bool ConfigNode::expect(bool holds, std::string_view what) const {
  if (!holds)
    complain(fmt::format("{} must be {}.", pointer_.empty() ? "The config" : inQuotes(key_), what));
  return holds;
}

void ConfigNode::allowKeys(const Strings& keys) const {
  for (const ConfigNode& node : members()) {
    if (contains(keys, node.key())) continue;
    const std::string best = nearest(node.key(), keys);
    // If the nearest key starts with another letter it is a poor guess, so all are listed.
    const bool is_far = !best.starts_with(lowerAscii(node.key().substr(0, 1)));
    node.complain(fmt::format("Unknown key {}. The nearest valid key is {}.{}",
                              inQuotes(node.key()), inQuotes(best),
                              is_far ? " All are: " + join(keys, ", ") + "." : ""));
  }
}

std::vector<ConfigNode> ConfigNode::members() const {
  std::vector<ConfigNode> nodes;
  if (json_ == nullptr || !expect(json_->is_object(), "an object in { }")) return nodes;
  for (const auto& item : json_->items()) nodes.push_back((*this)[item.key()]);
  return nodes;
}

std::vector<ConfigNode> ConfigNode::membersAsWritten() const {
  std::vector<ConfigNode> nodes = members();
  std::ranges::stable_sort(nodes, [&](const ConfigNode& a, const ConfigNode& b) {
    return problems_->offsetOf(a.pointer_) < problems_->offsetOf(b.pointer_);
  });
  return nodes;
}

std::vector<ConfigNode> ConfigNode::items() const {
  std::vector<ConfigNode> nodes;
  if (json_ == nullptr || !expect(json_->is_array(), "a list in [ ]")) return nodes;
  for (const Json& item : *json_) nodes.push_back(child(&item, key_, std::to_string(nodes.size())));
  return nodes;
}

void ConfigNode::read(std::string& target) const {
  if (json_ != nullptr && expect(json_->is_string(), "text in double quotes"))
    json_->get_to(target);
}

void ConfigNode::read(bool& target) const {
  if (json_ != nullptr && expect(json_->is_boolean(), "true or false, without quotes"))
    json_->get_to(target);
}

void ConfigNode::read(Strings& target) const {
  if (json_ != nullptr) target.clear();
  for (const ConfigNode& item : items()) item.read(target.emplace_back());
}

void ConfigNode::read(int64_t& target, int64_t least, int64_t most) const {
  if (json_ == nullptr) return;
  if (expect(json_->is_number_integer() && *json_ >= least && *json_ <= most,
             fmt::format("a whole number from {} to {}, without quotes", least, most))) {
    json_->get_to(target);
  }
}

std::string ConfigNode::text() const {
  std::string value;
  read(value);
  return value;
}

std::optional<std::string> ConfigNode::choice(const Strings& choices) const {
  if (json_ == nullptr) return {};
  const std::string given = json_->is_string() ? json_->get<std::string>() : toJson(*json_);
  if (contains(choices, given)) return given;
  complain(fmt::format("{} cannot be {}. Use one of: {}.", inQuotes(key_), inQuotes(given),
                       join(choices, ", ")));
  return {};
}

}  // namespace postern
