#pragma once

#include <array>
#include <string_view>

#include "base/result.h"

// What a read needs to know of the proposal tables, which Postern keeps inside a source that it
// writes to. sources/sql/proposal_tables.sql defines them.
namespace postern {

/// These tables are never entities, in any source.
constexpr auto kProposalTables = std::to_array<std::string_view>(
    {"ai_proposals", "ai_connection_settings", "ai_activity_log", "ai_quota_usage",
     "ai_direct_writes", "ai_change_details", "ai_postern_format"});

/// The PostgreSQL schema for those of the tables that the application has no reason to read.
constexpr std::string_view kPrivateSchema = "postern";

/// Finds a pause in ai_connection_settings. Its parameters are the tenant, user and client.
constexpr std::string_view kPauseClause =
    " WHERE tenant = $1 AND user_id = $2 AND client_id = $3 AND mode = 'paused'";

inline Failure connectionPaused() {
  return fail(Code::Paused,
              "The person has paused this connection. They can resume it on the Connect page.");
}

}  // namespace postern
