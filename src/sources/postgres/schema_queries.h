#pragma once

#include "db/postgres/connection.h"

namespace postern {

/// What pg_catalog says, with every cell as text and "t" for true. Each member names its cells.
/// Objects are given by OID, and columns by number.
struct PgSchemaFacts {
  using Table = std::vector<Strings>;

  /// name, is superuser, has BYPASSRLS, the database is Supabase's.
  Strings role;
  /// The four of a Safeguard, relation, schema, kind, comment, is a partition, belongs to an
  /// extension, has children, its schema may be used, its rows' ctid may be read.
  Table relations;
  /// relation, number, name, type, modifier, is not null, comment, may be read, is computed.
  Table columns;
  Table types;         ///< type, name if it is built in, kind, base, modifier, element.
  Table labels;        ///< enumeration, label; in order.
  Table unique;        ///< relation, is primary, columns separated by spaces.
  Table foreign_keys;  ///< relation, columns, parent, its columns.
  Table parents;       ///< relation, parent.
  Table view_reads;    ///< view, relation, column or 0.
  Table view_calls;    ///< view, a function that is SECURITY DEFINER or the application's own.
};

/// The role that reads will run as: `wanted`, or else "authenticated" if the login may become it.
/// Empty for the login's own.
Result<std::string> chooseRole(PgConnection& connection, const std::string& wanted);

Result<PgSchemaFacts> askSchemaFacts(PgConnection& connection, const std::string& role);

}  // namespace postern
