#pragma once

#include <string_view>

#include "db/postgres/connection.h"
#include "query/catalog/catalog.h"
#include "query/catalog/view_inputs.h"

namespace postern {

/// Returns the name of a table's entity. One outside "public" is named "schema.table".
std::string entityName(const std::string& schema, const std::string& table);

/// Records in the catalog what each view, generated column and inheriting table is made from, and
/// which writes each view accepts.
Status describePostgresViews(PgConnection& connection, Catalog& catalog);

/// Notes in each table's fields what shows the zone of its times: Field::default_zone and
/// Field::is_as_written. It samples rows as `catalog.role`.
Status findPostgresTimeEvidence(PgConnection& connection, Catalog& catalog);

// Reads the parse trees that PostgreSQL stores (pg_node_tree). Its catalog says only which columns
// a view uses at all, and nothing for a whole row; the tree says which go into each field.

/// What the trees refer to by OID.
struct PgNames {
  struct Relation {
    std::string entity;                      ///< A partition has the name of its table.
    std::map<int64_t, std::string> columns;  ///< By number.
  };

  std::map<std::string, Relation> relations;
  std::set<std::string> opaque_functions;  ///< These may read any table.
  std::set<std::string> equality_operators;
};

/// Returns the inputs of the view `oid`, from its tree in pg_rewrite.ev_action. Adds to
/// `computed_times` each field whose times the view works out, and does not just pass on.
ViewInputs inputsOfPgView(const std::string& oid, std::string_view tree, const PgNames& names,
                          std::set<ColumnName>& computed_times);

/// Returns the lineage of a generated column of the table `oid`, from its tree in pg_attrdef.adbin.
Lineage lineageOfPgExpression(const std::string& oid, std::string_view tree, const PgNames& names);

}  // namespace postern
