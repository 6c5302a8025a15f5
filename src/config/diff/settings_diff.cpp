#include "config/diff/facts.h"
#include "http/url.h"

namespace postern {
namespace {

std::map<std::string, Json> settingsByKey(const Settings& settings) {
  std::map<std::string, Json> flat;
  const Json encoded = encodeSettings(settings);
  for (const auto& [key, value] : encoded.items()) {
    if (!value.is_object()) {
      flat[key] = value;
      continue;
    }
    for (const auto& inner : value.items()) flat[key + "." + inner.key()] = inner.value();
  }
  flat.erase("governance.closed_classes");
  return flat;
}

bool settingNarrows(const std::string& key, const Json& before, const Json& after) {
  static const Strings ceilings{"approvals.expire_hours", "auth.refresh_reuse_seconds",
                                "alerts.times_norm",      "alerts.rows_floor",
                                "alerts.rows_when_new",   "alerts.refusals_per_hour",
                                "governance.review_days", "chat.steps",
                                "chat.history_bytes",     "chat.conversations",
                                "chat.expire_days",       "chat.timeout_ms",
                                "handlers.timeout_ms"};
  static const Strings permissions{"shared_sources", "approvals.see_all_rows", "auth.api_keys",
                                   "auth.client_credentials",
                                   "governance.keep_tokens_on_narrowing"};
  static const Strings safeguards{"approvals.require_aal2",
                                  "alerts.enabled",
                                  "alerts.pause",
                                  "audit.counts",
                                  "auth.provider.approved_only",
                                  "governance.governed",
                                  "postgres.fresh_connections"};
  static const Strings allow_lists{"allowed_origins", "allowed_hosts", "approvals.roles",
                                   "admin.roles", "auth.trusted_document_hosts"};
  if (key.starts_with("limits."))
    return isTighterLimit(before.get<int64_t>(), after.get<int64_t>());
  if (contains(ceilings, key)) return after < before;
  if (key == "audit.retention_days") return after > before;
  if (contains(permissions, key)) return after == false;
  if (contains(safeguards, key)) return after == true;
  if (key == "admin.reserved_roles") return isSubset(before, after);
  return contains(allow_lists, key) && isSubset(after, before);
}

// Returns a setting's value for a diff. A webhook's path is left out, since it is often a secret.
std::string withoutSecret(const std::string& key, const Json& value) {
  if (value.is_null()) return "";
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  if (text.empty() || isPlaceholder(text)) return toJson(value);
  if (key.ends_with("secret") || key.ends_with("key")) return "***";
  const auto url = parseUrl(text);
  if (key.ends_with("webhook_url")) return toJson((url ? url->origin() : "") + "/***");
  const size_t query = key.ends_with("url") ? text.find('?') : std::string::npos;
  return query == std::string::npos ? toJson(value) : toJson(text.substr(0, query) + "?***");
}

}  // namespace

void compareSettings(const Settings& before, const Settings& after, Differences& changes) {
  std::map<std::string, std::pair<Json, Json>> paired;
  for (const auto& [key, value] : settingsByKey(before)) paired[key].first = value;
  for (const auto& [key, value] : settingsByKey(after)) paired[key].second = value;
  for (const auto& [key, values] : paired) {
    const auto& [was, is] = values;
    if (was == is) continue;
    Difference change{"",
                      key,
                      withoutSecret(key, was),
                      withoutSecret(key, is),
                      settingNarrows(key, was, is),
                      "setting"};
    if (change.before == change.after) change.after += " (another)";
    changes.push_back(std::move(change));
  }
}

}  // namespace postern
