#pragma once

#include "http/message.h"
#include "sources/source.h"

// The text of what Postern puts into a PostgreSQL database, from the templates in sql/.
namespace postern {

/// Returns PL/pgSQL that creates the proposal tables, closed to all but their owner and the logins
/// that take dumps.
std::string postgresProposalTables();

/// The SQL for one publication: the proposal tables and, where tokens reach the database, the
/// guards. Those are the policies and triggers that hold an assistant to the publication there too.
/// `login` is Postern's own login in that database.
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

}  // namespace postern
