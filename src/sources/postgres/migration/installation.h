#pragma once

#include "base/findings.h"
#include "sources/source.h"

// Getting the books into a source, and on PostgreSQL the policies and triggers that hold an
// assistant to the surface even when its token goes straight to the database.
namespace postern {

/// Makes the books if they are not there. Refuses a newer format.
Status openProposalTables(Editor& editor, Dialect dialect);

/// Runs `work` on the books, if they are there. It does not make them.
Status ifProposalTablesExist(Editor& editor, const std::function<Status(Transaction&)>& work);

/// What "postern sql" prints for this publication and source, and for --down. Both are repeatable.
Result<std::string> migrationScript(Editor& editor, const Publication& publication);
std::string removalScript();

/// Runs the first.
Status installMigration(Editor& editor, const Publication& publication);

/// Refuses a PostgreSQL source that tokens reach, if it has guards other than this publication's,
/// or none although Supabase's tokens could write to it. Says whether it has guards.
Result<bool> checkMigration(Editor& editor, const Publication& publication);

/// What an assistant's token can read past the guards, such as "view public.totals". Empty where no
/// token reaches the database.
Result<Strings> migrationBypasses(Editor& editor, const Publication& publication);

/// Warnings of what the guards stop besides: backups, COPY, and what tokens can do only through
/// Postern. Where no token reaches the database, a warning if it has guards nonetheless.
Result<Findings> migrationEffects(Editor& editor, const Publication& publication);

}  // namespace postern
