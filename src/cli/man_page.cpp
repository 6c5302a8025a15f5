#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "cli/grammar.h"

namespace postern {
namespace {

std::string roff(std::string text) {
  boost::replace_all(text, "\\", "\\e");
  boost::replace_all(text, "-", "\\-");
  return text.starts_with('.') || text.starts_with('\'') ? "\\&" + text : text;
}

std::string roffValue(const Grammar::Parameter& parameter) {
  return parameter.choices.empty() ? fmt::format("\\fI{}\\fR", roff(parameter.value))
                                   : fmt::format("\\fB{}\\fR", roff(join(parameter.choices, "|")));
}

std::string roffEntry(const Grammar::Parameter& parameter) {
  Strings term;
  if (!parameter.flags.empty())
    term.push_back(fmt::format("\\fB{}\\fR", roff(join(parameter.flags, ", "))));
  if (!parameter.value.empty()) term.push_back(roffValue(parameter));
  Strings words;
  if (!parameter.help.empty()) words.push_back(parameter.help);
  if (!parameter.fallback.empty()) words.push_back("(default: " + parameter.fallback + ")");
  if (parameter.required && !parameter.flags.empty()) words.emplace_back("(required)");
  return fmt::format(".TP\n{}\n{}\n", join(term, " "),
                     words.empty() ? "\\&" : roff(join(words, " ")));
}

std::string roffParameters(const Grammar& command) {
  std::string text;
  for (const Grammar::Parameter& argument : command.arguments) {
    if (!argument.help.empty()) text += roffEntry(argument);
  }
  for (const Grammar::Parameter& option : command.options) text += roffEntry(option);
  return text;
}

// Lists the commands of a group, each followed by its parameters and its own commands.
std::string roffCommands(const Grammar& group, const std::string& path) {
  std::string text;
  for (const Grammar& command : group.commands) {
    const std::string name = path + " " + command.name;
    std::string usage = fmt::format("\\fB{}\\fR", roff(name));
    for (const Grammar::Parameter& argument : command.arguments) {
      usage += argument.required ? " " + roffValue(argument) : " [" + roffValue(argument) + "]";
      if (argument.repeats) usage += "...";
    }
    text += fmt::format(".TP\n{}{}\n{}.\n", usage, command.runs ? "" : " \\fICOMMAND\\fR",
                        roff(command.help));
    if (const std::string inner = roffParameters(command) + roffCommands(command, name);
        !inner.empty())
      text += ".RS\n" + inner + ".RE\n";
  }
  return text;
}

}  // namespace

std::string manPage(const Grammar& program) {
  std::string page(asset("cli/assets/postern.1.in"));
  boost::replace_all(page, "@VERSION@", POSTERN_VERSION);
  boost::replace_all(page, "@OPTIONS@\n", roffParameters(program));
  boost::replace_all(page, "@COMMANDS@\n", roffCommands(program, program.name));
  return page;
}

}  // namespace postern
