#pragma once

#include "operations/import/import_context.h"
#include "sources/loading.h"

namespace postern {

/// A table that is about to be loaded, in an open transaction, and which of its rows are the
/// tenant's.
struct Destination {
  Catalog catalog;
  const Entity* table = nullptr;
  TableFacts facts;
  const Loading* loading = nullptr;
  std::unique_ptr<OwnerTransaction> database;

  std::string tenant;
  Strings tenant_fields;     ///< The tenant rule makes each equal the tenant's id.
  bool is_confined = false;  ///< Other tenants have rows in it.
  /// While tenants share the source: the tenant rule of each entity that has one.
  std::map<std::string, Json> tenant_rules;

  /// SQL that holds for the rows of `entity`, called `alias`, that this tenant may touch.
  std::string owns(const Entity& entity, const std::string& alias) const;

  /// Whether the database gives a new row its key.
  bool makesKeys() const;
};

/// A table of the tenant's source, exposed or not. Refuses if it cannot keep tenants apart.
Result<Destination> openDestination(const ImportContext& context, const std::string& entity);

/// The table of a corpus, which is made if need be.
Result<Destination> openCorpus(const ImportContext& context, const std::string& url);

/// A random key for a new row, if the field can hold one.
std::optional<std::string> newKey(const Field& field);

}  // namespace postern
