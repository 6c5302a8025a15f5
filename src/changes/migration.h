#pragma once

#include "http/message.h"
#include "source/source.h"

// The text of what Postern puts into a PostgreSQL database, from the templates in changes/sql.
namespace postern {

/// PL/pgSQL that makes the books, closed to all but their owner.
std::string postgresBooks();

/// The policies and triggers that hold an assistant to one publication even when its token goes
/// straight to the database. `login` is Postern's own there.
class Migration {
 public:
  Migration(const Publication& publication, const std::string& login);

  /// Repeatable, and for one transaction. They leave the fingerprint in ai_postern_format.
  std::string statements() const;
  std::string fingerprint() const;

  /// Gives the kind and name of each thing that the policies cannot govern. It needs none of them.
  std::string bypassQuery() const;

  /// Statements that take out any migration, and the books.
  static std::string removal();

 private:
  std::string body() const;

  Fields values_;  // In the order that they are filled in: one may hold the names of later ones.
};

}  // namespace postern
