#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"

namespace postern {

/// Collects a config's mistakes, so that one run reports them all.
class ConfigProblems {
 public:
  explicit ConfigProblems(const JsonFile& file) : file_(file) {}

  void add(const std::string& pointer, std::string_view message);

  /// Fails with InvalidConfig and a line for each mistake, if there were any.
  Status status() const;
  size_t offsetOf(const std::string& pointer) const {
    return file_.offsets.contains(pointer) ? file_.offsets.at(pointer) : 0;
  }

 private:
  const JsonFile& file_;
  Strings lines_;
};

/// A value in the config, present or not. Readers record a mistake at its position and then carry
/// on as if the value were absent, so check ConfigProblems::status before using what they gave.
class ConfigNode {
 public:
  ConfigNode(const JsonFile& file, ConfigProblems& problems)
      : json_(&file.root), problems_(&problems) {}

  explicit operator bool() const { return json_ != nullptr; }
  const Json& json() const { return *json_; }
  const std::string& key() const { return key_; }
  ConfigNode operator[](std::string_view key) const;

  /// Records a mistake at this value, or at the JSON pointer `within` below it.
  void complain(std::string_view message, std::string_view within = {}) const;

  /// Records a mistake unless the value is absent, or an object with no other keys than these.
  void allowKeys(const Strings& keys) const;

  std::vector<ConfigNode> members() const;
  std::vector<ConfigNode> membersAsWritten() const;  ///< In the file's order, not by name.
  std::vector<ConfigNode> items() const;

  /// Each leaves `target` alone if the value is absent.
  void read(std::string& target) const;
  void read(bool& target) const;
  void read(Strings& target) const;
  void read(int64_t& target, int64_t least, int64_t most) const;

  /// Returns the value as text, which is empty if the value is absent.
  std::string text() const;

  /// Returns the value if it is one of `choices`. Any other is a mistake.
  std::optional<std::string> choice(const Strings& choices) const;

 private:
  ConfigNode child(const Json* json, std::string key, std::string_view step) const;
  bool expect(bool holds, std::string_view what) const;

  const Json* json_;
  ConfigProblems* problems_;
  std::string pointer_;
  std::string key_;
};

}  // namespace postern
