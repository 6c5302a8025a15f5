#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// Format N is reached by running, in name order, the files of state/sql whose names start "vN_".
// They are written for SQLite, in a part of it that translates: TEXT and INTEGER columns, STRICT
// tables, indexes, and triggers of the form
//   CREATE TRIGGER name AFTER event ON table [WHEN condition] BEGIN statements END;
namespace postern {

constexpr int64_t kStateFormat = 2;

/// Return the script that brings the state from format `from` to the current one.
std::string sqliteMigration(int64_t from);
std::string postgresMigration(int64_t from);

/// Returns PL/pgSQL that revokes whatever default privileges granted on some tables. `condition`
/// picks those tables from pg_class.
std::string revokeDefaultGrantsScript(std::string_view condition);

/// Refuses a format that is newer than this program. `place` names the state.
Status checkStateFormat(int64_t format, std::string_view place);

}  // namespace postern
