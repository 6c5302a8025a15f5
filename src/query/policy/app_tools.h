#pragma once

#include <string>

#include "base/json.h"
#include "base/text.h"

// Tools that run the application's own code, as they are published. A handler is an address, with
// ${NAME} unexpanded, or a name under `handlers.url`. See docs/reference/functions.md.
namespace postern {

inline bool isHandlerAddress(std::string_view handler) {
  return handler.starts_with("${") || handler.find("://") != std::string_view::npos;
}

/// A function of the application, which a handler runs.
struct AppFunction {
  std::string name;
  std::string title;
  std::string description;
  Json input_schema;
  std::string handler;
  bool read_only = false;
  bool destructive = false;
  bool idempotent = false;
  bool approval = false;  ///< A person decides each call.
  Strings roles;          ///< Who has the function. Empty means everyone.

  bool isFor(const std::string& role) const { return roles.empty() || contains(roles, role); }
  bool operator==(const AppFunction&) const = default;
};

/// An agent of the application, to which assistants can send messages.
struct Agent {
  std::string name;
  std::string tool;
  std::string description;
  std::string file;     ///< Relative to the deployment. It is read anew for each message.
  std::string handler;  ///< If empty, it runs in Postern's own loop.
  Strings roles;        ///< Who has the agent. Empty means everyone.

  bool isFor(const std::string& role) const { return roles.empty() || contains(roles, role); }
  bool operator==(const Agent&) const = default;
};

/// Where handlers that are given by name are found.
struct HandlerSettings {
  std::string url;  ///< With ${NAME} unexpanded.
  int64_t timeout_ms = 15'000;
};

/// The OpenAI-compatible endpoint of Postern's own loop, and the bounds of every conversation.
struct ChatSettings {
  std::string url;  ///< With ${NAME} unexpanded.
  std::string key;  ///< "${NAME}", unexpanded.
  std::string model;
  int64_t timeout_ms = 55'000;  ///< For one message, with all its steps.
  int64_t steps = 8;
  int64_t history_bytes = 100'000;
  int64_t conversations = 50;  ///< How many are kept for each person.
  int64_t expire_days = 30;
  Json parameters;  ///< The owner's own members of each request to the model, or null.
};

}  // namespace postern
