#pragma once

#include <functional>

#include <CLI/CLI.hpp>

#include "cli/grammar.h"
#include "operations/init/init.h"

// Reads CLI11's definitions into a Grammar. The functions are inline because CLI11 is slow to
// compile, so only main.cpp includes it.
namespace postern {

/// The type name of a value that names a built-in app.
constexpr const char* kAppValue = "APP";

inline Grammar::Parameter parameterOf(const CLI::Option& option) {
  Grammar::Parameter parameter{.help = option.get_description(),
                               .fallback = option.get_default_str(),
                               .required = option.get_required(),
                               .repeats = option.get_expected_max() > 1};
  for (const std::string& name : option.get_snames()) parameter.flags.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) parameter.flags.push_back("--" + name);
  if (option.get_items_expected_max() == 0) return parameter;

  // CLI11 appends each check to the type's name, as in "TEXT:{a,b}" or "INT:POSITIVE".
  const std::string type = option.get_type_name();
  parameter.value = option.get_positional() ? option.get_name(true) : type;
  if (const size_t brace = type.find(":{"); brace != std::string::npos)
    parameter.choices = split(type.substr(brace + 2, type.find('}') - brace - 2), ',');
  if (type == kAppValue) parameter.choices = builtInAppNames();
  for (const char* check : {":POSITIVE", ":INT in "})
    parameter.value = parameter.value.substr(0, parameter.value.find(check));
  return parameter;
}

inline Grammar grammarOf(const CLI::App& app, const std::function<bool(const CLI::App*)>& runs) {
  Grammar grammar{app.get_name(), app.get_description(), runs(&app)};
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr() && app.get_parent() != nullptr) continue;
    (option->get_positional() ? grammar.arguments : grammar.options)
        .push_back(parameterOf(*option));
  }
  for (const CLI::App* child : app.get_subcommands([](const CLI::App*) { return true; })) {
    Grammar command = grammarOf(*child, runs);
    if (command.name.empty()) {  // An option group has no name.
      grammar.options.insert(grammar.options.end(), command.options.begin(), command.options.end());
    } else {
      grammar.commands.push_back(std::move(command));
    }
  }
  return grammar;
}

}  // namespace postern
