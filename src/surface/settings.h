#pragma once

#include <cstdint>
#include <string>

#include "base/text.h"
#include "surface/auth_settings.h"

namespace postern {

struct Limits {
  int64_t calls_per_minute = 60;
  int64_t rows_per_day = 0;  ///< 0: no limit.
  int64_t reply_bytes = 32'000;
  int64_t query_ms = 5'000;
};

/// How each PostgreSQL source is connected to.
struct PostgresSettings {
  int64_t pool = 10;
  bool direct = false;  ///< No pooler stands in between, so statements can be named.
};

/// PostgreSQL's word for "no role but the login's own".
constexpr std::string_view kLoginRole = "none";

/// Which part of a PostgreSQL source is read, and as whom. Empty leaves each to Postern.
struct SchemaChoice {
  std::string role;
  Strings schemas;
};

struct AuditSettings {
  int64_t retention_days = 30;
  bool counts = true;  ///< Whether records hold `rows` and `duration_ms`.
};

/// The part of a publication that can change without ending anyone's token.
struct Settings {
  std::string name = "Postern";
  std::string url;
  std::string mcp_path = "/mcp";
  Strings allowed_origins;
  Strings allowed_hosts;
  bool shared_sources = true;
  Limits limits;
  PostgresSettings postgres;
  AuthSettings auth;
  AuditSettings audit;
};

}  // namespace postern
