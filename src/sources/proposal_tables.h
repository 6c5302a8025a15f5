#pragma once

#include <array>
#include <string_view>

#include "base/result.h"

// What reading needs to know of the books: the tables that Postern keeps inside a writable source.
// sources/sql/proposal_tables.sql defines them.
namespace postern {

/// Never entities, in any source.
constexpr auto kProposalTables = std::to_array<std::string_view>(
    {"ai_proposals", "ai_connection_settings", "ai_activity_log", "ai_quota_usage",
     "ai_direct_writes", "ai_change_details", "ai_postern_format"});

/// On PostgreSQL, where those are that the application has no business with.
constexpr std::string_view kPrivateSchema = "postern";

/// What follows the name of ai_connection_settings to find a pause, by tenant, user and client.
constexpr std::string_view kPauseClause =
    " WHERE tenant = $1 AND user_id = $2 AND client_id = $3 AND mode = 'paused'";

inline Failure connectionPaused() {
  return fail(Code::Paused,
              "The person has paused this connection. They can resume it on the Connect page.");
}

}  // namespace postern
