#pragma once

#include "http/message.h"
#include "sources/source.h"

// The text of what Postern puts into a PostgreSQL database, from the templates in sql/.
namespace postern {

/// PL/pgSQL that makes the books, closed to all but their owner and those who take dumps.
std::string postgresProposalTables();

/// The books and, where tokens reach the database, the guards: policies and triggers that hold an
/// assistant to one publication there too. `login` is Postern's own in that database.
class Migration {
 public:
  Migration(const Publication& publication, const std::string& login);

  /// Repeatable, and for one transaction. They leave the fingerprint in ai_postern_format.
  std::string statements() const;
  std::string fingerprint() const;  ///< Empty if there are no guards.

  /// Gives the kind and name of each thing that the policies cannot govern. It needs none of them.
  std::string bypassQuery() const;

  /// Gives the subject, text and fix of each thing that the guards stop. It needs none of them.
  std::string effectsQuery() const;

  /// Statements that take out any migration, and the books.
  static std::string removal();

 private:
  std::string body() const;

  bool guards_tables_;
  Fields values_;  // In the order that they are filled in: one may hold the names of later ones.
};

}  // namespace postern
