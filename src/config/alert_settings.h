#pragma once

#include "config/config_node.h"

namespace postern {

/// When a connection's behaviour raises an alert, and what follows.
struct AlertSettings {
  bool enabled = true;
  int64_t times_norm = 5;           ///< A day's rows may be this many times the norm...
  int64_t rows_floor = 5'000;       ///< ...and always this many.
  int64_t rows_when_new = 10'000;   ///< For all of a person's connections that have no norm yet.
  int64_t refusals_per_hour = 100;  ///< For all of a person's connections.
  bool pause = false;
  std::string webhook_url;
  std::string webhook_secret;  ///< "${NAME}", unexpanded.

  bool pauses() const { return enabled && pause; }
};

AlertSettings readAlertSettings(const ConfigNode& node);

}  // namespace postern
