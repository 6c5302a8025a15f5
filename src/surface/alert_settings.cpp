#include "surface/alert_settings.h"

#include "surface/webhook_config.h"

namespace postern {

AlertSettings readAlertSettings(const ConfigNode& node) {
  constexpr int64_t kMostCounted = 1'000'000'000'000;
  AlertSettings alerts;
  node.allowKeys({"enabled", "times_norm", "rows_floor", "rows_when_new", "refusals_per_hour",
                  "pause", "webhook"});
  node["enabled"].read(alerts.enabled);
  node["times_norm"].read(alerts.times_norm, 2, 1000);
  node["rows_floor"].read(alerts.rows_floor, 1, kMostCounted);
  alerts.rows_when_new = 2 * alerts.rows_floor;
  node["rows_when_new"].read(alerts.rows_when_new, 1, kMostCounted);
  node["refusals_per_hour"].read(alerts.refusals_per_hour, 1, kMostCounted);
  node["pause"].read(alerts.pause);
  readWebhook(node["webhook"], alerts.webhook_url, alerts.webhook_secret);
  return alerts;
}

void to_json(Json& json, const AlertSettings& settings) {
  json = {{"enabled", settings.enabled},
          {"times_norm", settings.times_norm},
          {"rows_floor", settings.rows_floor},
          {"rows_when_new", settings.rows_when_new},
          {"refusals_per_hour", settings.refusals_per_hour},
          {"pause", settings.pause},
          {"webhook_url", settings.webhook_url},
          {"webhook_secret", settings.webhook_secret}};
}

void from_json(const Json& json, AlertSettings& settings) {
  const auto take = [&](const char* name, auto& target) { target = json.value(name, target); };
  take("enabled", settings.enabled);
  take("times_norm", settings.times_norm);
  take("rows_floor", settings.rows_floor);
  take("rows_when_new", settings.rows_when_new);
  take("refusals_per_hour", settings.refusals_per_hour);
  take("pause", settings.pause);
  take("webhook_url", settings.webhook_url);
  take("webhook_secret", settings.webhook_secret);
}

}  // namespace postern
