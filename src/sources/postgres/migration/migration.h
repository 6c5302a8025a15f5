#pragma once

#include "http/message.h"
#include "sources/driver.h"

// What Postern puts into a PostgreSQL database, from the templates in sql/, and the checks of what
// is there. The migration's guards are the policies and triggers that hold an assistant to the
// surface even when its token goes straight to the database.
namespace postern {

/// Returns PL/pgSQL that creates the proposal tables, closed to all but their owner and the logins
/// that take dumps.
std::string postgresProposalTables();

/// The SQL for one publication: the proposal tables and, where tokens reach the database, the
/// guards. `login` is Postern's own login in that database.
class Migration {
 public:
  Migration(const Publication& publication, const std::string& login);

  /// Returns the statements, which can be run again and belong in one transaction. They leave the
  /// fingerprint in ai_postern_format.
  std::string statements() const;
  std::string fingerprint() const;  ///< Empty if there are no guards.

  /// Returns a query for the kind and name of each thing that the policies cannot govern. It also
  /// works before they exist.
  std::string bypassQuery() const;

  /// Returns a query for the subject, text and fix of each thing that the guards stop. It also
  /// works before they exist.
  std::string effectsQuery() const;

  /// Returns statements that remove any migration, and the proposal tables.
  static std::string removal();

 private:
  std::string body() const;

  bool guards_tables_;
  // The templates' values, in the order in which they are filled in. One may hold the names of
  // later ones.
  Fields values_;
};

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
