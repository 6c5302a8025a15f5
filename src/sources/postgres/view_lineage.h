#pragma once

#include <string_view>

#include "query/catalog/view_inputs.h"

// Reads the parse trees that PostgreSQL stores (pg_node_tree). Its catalog says only which columns
// a view uses at all, and nothing for a whole row; the tree says which go into each field.
namespace postern {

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

/// Returns the inputs of the view `oid`, from its tree in pg_rewrite.ev_action.
ViewInputs inputsOfPgView(const std::string& oid, std::string_view tree, const PgNames& names);

/// Returns the lineage of a generated column of the table `oid`, from its tree in pg_attrdef.adbin.
Lineage lineageOfPgExpression(const std::string& oid, std::string_view tree, const PgNames& names);

}  // namespace postern
