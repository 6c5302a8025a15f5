#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/text.h"
#include "base/time_zone.h"
#include "query/policy/app_tools.h"
#include "query/policy/auth_settings.h"

namespace postern {

/// The config's "limits": how much one person or key may ask for.
struct Limits {
  int64_t calls_per_minute = 60;
  int64_t rows_per_day = 0;      ///< 0: no limit.
  int64_t reply_bytes = 11'000;  ///< Some clients cut a reply at 12 KB.
  int64_t query_ms = 5'000;
  int64_t proposals_per_day = 50;
  int64_t proposals_waiting = 20;
};

/// How each PostgreSQL source is connected to.
struct PostgresSettings {
  int64_t pool = 10;
  bool fresh_connections = false;  ///< No connection serves a second call.
};

/// PostgreSQL's word for "no role but the login's own".
constexpr std::string_view kLoginRole = "none";

/// Which part of a PostgreSQL source is read, and as whom. Empty leaves each to Postern.
struct SchemaChoice {
  std::string role;
  Strings schemas;
};

/// Who decides proposals, and where.
struct ApprovalSettings {
  Strings roles;                ///< People with these roles decide for everyone in their tenant.
  bool see_all_rows = false;    ///< They also decide on rows that their own rules hide from them.
  Strings first_party_clients;  ///< Their tokens may decide, and are never an assistant's.
  bool require_aal2 = false;
  int64_t expire_hours = 72;
  int64_t undo_days = 7;
  std::string review_url;  ///< It contains {id}. If it is empty, Postern's own desk is used.
  std::string webhook_url;
  std::string webhook_secret;  ///< "${NAME}", unexpanded.
};

/// Which roles make a person an admin.
struct AdminSettings {
  Strings roles;           ///< Their holders are admins of their own tenant.
  Strings reserved_roles;  ///< A tenant's admin can neither give these nor manage their holders.
};

/// What the audit trail records, and for how long.
struct AuditSettings {
  int64_t retention_days = 30;
  bool counts = true;  ///< Whether records hold `rows` and `duration_ms`.
};

/// When a connection's behaviour raises an alert, and what follows.
struct AlertSettings {
  bool enabled = true;
  int64_t times_norm = 5;           ///< A day's rows may be this many times the norm.
  int64_t rows_floor = 5'000;       ///< A day may always have this many rows.
  int64_t rows_when_new = 10'000;   ///< For all of a person's connections that have no norm yet.
  int64_t refusals_per_hour = 100;  ///< For all of a person's connections.
  bool pause = false;
  std::string webhook_url;
  std::string webhook_secret;  ///< "${NAME}", unexpanded.

  bool pauses() const { return enabled && pause; }
};

/// How the local mirrors of Airtable bases are refreshed.
struct AirtableSettings {
  std::string api;  ///< An origin. If empty, $AIRTABLE_ENDPOINT_URL or else Airtable's own.
  int64_t refresh_minutes = 15;
  int64_t full_refresh_hours = 24;
  int64_t max_age_hours = 72;
  int64_t monthly_calls = 900;  ///< For each base.
  int64_t calls_per_second = 4;
  int64_t timeout_ms = 20'000;
};

/// How a change goes live. See docs/how-to/governance.md.
struct GovernanceSettings {
  bool governed = false;
  bool keep_tokens_on_narrowing = false;
  int64_t review_days = 90;
  /// The classes of closed entities, which the surface does not hold. The compiler fills it.
  std::map<std::string, std::string> closed_classes;
};

/// The part of a publication that can change without ending anyone's token.
struct Settings {
  std::string name = "Postern";
  std::string url;
  std::string mcp_path = "/mcp";
  TimeZone time_zone;  ///< The people's zone, for days, months, "today" and daily limits.
  Strings allowed_origins;
  Strings allowed_hosts;
  bool shared_sources = true;
  Limits limits;
  PostgresSettings postgres;
  ApprovalSettings approvals;
  AuthSettings auth;
  AdminSettings admin;
  AuditSettings audit;
  AlertSettings alerts;
  AirtableSettings airtable;
  HandlerSettings handlers;
  ChatSettings chat;
  GovernanceSettings governance;
};

}  // namespace postern
