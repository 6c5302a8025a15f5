#pragma once

#include "source/source.h"

// Getting the books into a source, and on PostgreSQL the policies and triggers that hold an
// assistant to the surface even when its token goes straight to the database.
namespace postern {

/// Makes the books if they are not there. Refuses a newer format.
Status openBooks(Editor& editor, Dialect dialect);

/// Runs `work` on the books, if they are there. It does not make them.
Status ifBooksExist(Editor& editor, const std::function<Status(Transaction&)>& work);

/// What "postern sql" prints for this publication and source, and for --down. Both are repeatable.
Result<std::string> migrationScript(Editor& editor, const Publication& publication);
std::string removalScript();

/// Runs the first.
Status installMigration(Editor& editor, const Publication& publication);

/// Refuses a PostgreSQL source that has a migration other than this publication's, or that has
/// none although Supabase's tokens could write to it. Says whether it has one.
Result<bool> checkMigration(Editor& editor, const Publication& publication);

/// What an assistant's token can read past the migration, such as "view public.totals".
Result<Strings> migrationBypasses(Editor& editor, const Publication& publication);

}  // namespace postern
