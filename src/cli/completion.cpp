#include "cli/grammar.h"

namespace postern {
namespace {

// Follows a command line as far as it has been typed.
class TypedLine {
 public:
  explicit TypedLine(const Grammar& program) : program_(program), command_(&program) {}

  void take(const std::string& word) {
    if (std::exchange(awaited_, nullptr) != nullptr) return;
    if (word.size() > 1 && word.starts_with('-')) {
      const Grammar::Parameter* option = optionCalled(word);
      if (option != nullptr && !option->value.empty()) awaited_ = option;
      return;
    }
    for (const Grammar& command : command_->commands) {
      if (command.name != word) continue;
      command_ = &command;
      return;
    }
    ++arguments_;
  }

  Strings offersFor(const std::string& start) const {
    Strings lines;
    const auto offer = [&](const std::string& word, const std::string& help) {
      if (word.starts_with(start)) lines.push_back(word + '\t' + help);
    };
    const auto offer_choices = [&](const Grammar::Parameter* of, const std::string& before) {
      if (of == nullptr) return;
      for (const std::string& choice : of->choices) offer(before + choice, "");
    };
    if (awaited_ != nullptr) {
      offer_choices(awaited_, "");
    } else if (const size_t sign = start.find('='); start.starts_with("--") && sign != start.npos) {
      offer_choices(optionCalled(start.substr(0, sign)), start.substr(0, sign + 1));
    } else if (start.starts_with('-')) {
      for (const Grammar::Parameter& option : command_->options)
        offer(option.flags.back(), option.help);
      if (command_ != &program_) offer("--help", "Describe this command");
    } else if (arguments_ < command_->arguments.size()) {
      offer_choices(&command_->arguments[arguments_], "");
    } else if (arguments_ == 0) {
      for (const Grammar& command : command_->commands) offer(command.name, command.help);
    }
    return lines;
  }

 private:
  // The program's own options may also follow a command.
  const Grammar::Parameter* optionCalled(const std::string& flag) const {
    for (const Grammar* owner : {command_, &program_}) {
      for (const Grammar::Parameter& option : owner->options) {
        if (contains(option.flags, flag)) return &option;
      }
    }
    return nullptr;
  }

  const Grammar& program_;
  const Grammar* command_;
  const Grammar::Parameter* awaited_ = nullptr;  // The option whose value comes next.
  size_t arguments_ = 0;
};

}  // namespace

Strings completions(const Grammar& program, const Strings& words) {
  TypedLine line(program);
  for (size_t i = 0; i + 1 < words.size(); ++i) line.take(words[i]);
  return line.offersFor(words.empty() ? "" : words.back());
}

}  // namespace postern
