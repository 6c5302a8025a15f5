#include "config/alert_settings.h"

#include "config/webhook_config.h"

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

}  // namespace postern
