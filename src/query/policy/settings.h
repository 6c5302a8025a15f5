#pragma once

#include <cstdint>
#include <string>

#include "base/text.h"
#include "base/time_zone.h"
#include "config/airtable_config.h"
#include "config/alert_settings.h"
#include "config/auth_settings.h"
#include "query/policy/app_tools.h"

namespace postern {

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
  bool fresh_connections = false;  ///< None serves a second call.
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
  Strings roles;                ///< These decide for everyone in their tenant.
  bool see_all_rows = false;    ///< Also for rows that their own rules keep from them.
  Strings first_party_clients;  ///< Their tokens may decide, and are never an assistant's.
  bool require_aal2 = false;
  int64_t expire_hours = 72;
  int64_t undo_days = 7;
  std::string review_url;  ///< With {id} in it. If empty, Postern's own desk.
  std::string webhook_url;
  std::string webhook_secret;  ///< "${NAME}", unexpanded.
};

/// Whom a role makes an admin. See identity/accounts/admins.h.
struct AdminSettings {
  Strings roles;           ///< Their holders are admins of their own tenant.
  Strings reserved_roles;  ///< A tenant's admin can neither give these nor manage their holders.
};

struct AuditSettings {
  int64_t retention_days = 30;
  bool counts = true;  ///< Whether records hold `rows` and `duration_ms`.
};

/// How a change goes live. See docs/governance.md.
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
  TimeZone time_zone;  ///< Of days, months, "today" and daily limits.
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
