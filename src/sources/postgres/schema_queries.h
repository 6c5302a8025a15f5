#pragma once

#include <map>

#include "db/postgres/connection.h"
#include "sources/postgres/row_security.h"

namespace postern {

/// What pg_catalog says of a database. Relations and types are given by OID, and columns by number.
struct PgSchemaFacts {
  /// A table, a view, a materialized view or a foreign table.
  struct Relation {
    Safeguard safeguard;
    std::string oid;
    std::string schema;
    std::string kind;  ///< As pg_class.relkind has it.
    std::string comment;
    bool is_partition;
    bool is_in_extension;
    bool has_children;
    bool may_use_schema;
    bool may_read_ctid;
  };

  struct Column {
    std::string relation;
    std::string number;
    std::string name;
    std::string type;
    std::string modifier;
    bool is_not_null;
    std::string comment;
    bool may_be_read;
    bool is_computed;
  };

  struct DataType {
    std::string name;  ///< Empty unless the type is built in.
    std::string kind;  ///< As pg_type.typtype has it.
    std::string base;  ///< The base type of a domain.
    std::string modifier;
    std::string element;  ///< The type of an array's elements.
    Strings labels;       ///< An enumeration's values, in order.
  };

  struct UniqueIndex {
    std::string relation;
    bool is_primary;
    std::string columns;  ///< Separated by spaces, as in a foreign key.
  };

  struct Reference {
    std::string child;
    std::string columns;
    std::string parent;
    std::string parent_columns;
  };

  using Pairs = std::vector<std::pair<std::string, std::string>>;

  ReadingRole role;
  bool is_supabase = false;
  std::vector<Relation> relations;
  std::vector<Column> columns;
  std::map<std::string, DataType> types;
  std::vector<UniqueIndex> unique_indexes;
  std::vector<Reference> foreign_keys;
  Pairs parents;     ///< Each relation with a table that it inherits from.
  Pairs view_reads;  ///< Each view with a relation that it reads.
  Pairs view_calls;  ///< Each view with a function of the application's, or a SECURITY DEFINER one.
};

/// Returns the role that reads will run as. That is `wanted`, or else "authenticated" if the login
/// may become it. It is empty for the login's own role.
Result<std::string> chooseRole(PgConnection& connection, const std::string& wanted);

Result<PgSchemaFacts> askSchemaFacts(PgConnection& connection, const std::string& role);

}  // namespace postern
