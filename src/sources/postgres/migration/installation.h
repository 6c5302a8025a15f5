#pragma once

#include "sources/driver.h"

// Puts the proposal tables and the migration into a PostgreSQL database, and looks at what is
// there. The migration's guards are the policies and triggers that hold an assistant to the surface
// even when its token goes straight to the database.
namespace postern {

/// Returns whether the database has guards. If tokens reach it, this fails when the guards are
/// those of another publication, or when there are none although Supabase's tokens could write.
Result<bool> checkMigration(Editor& editor, const Publication& publication);

/// Returns what an assistant's token can read past the guards, such as "view public.totals". It is
/// empty where no token reaches the database.
Result<Strings> migrationBypasses(Editor& editor, const Publication& publication);

/// Returns warnings of what else the guards stop: backups, COPY, and what tokens can then do only
/// through Postern. Where no token reaches the database, it warns of any guards that are left.
Result<Findings> migrationEffects(Editor& editor, const Publication& publication);

/// Adds the findings of "doctor" on the source's grants, policies and migration. Fails if "publish"
/// would refuse the source.
Status checkMigrationOfSource(Editor& editor, const Publication& live, Findings& findings);

}  // namespace postern
