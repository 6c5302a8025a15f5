#pragma once

#include "operations/import/import.h"
#include "sources/loading.h"

namespace postern {

/// A table that is about to be loaded, with the open transaction and the rules that say which of
/// its rows are the tenant's.
struct Destination {
  Catalog catalog;
  const Entity* table = nullptr;
  TableFacts facts;
  const Loading* loading = nullptr;
  std::unique_ptr<OwnerTransaction> database;

  std::string tenant;
  Strings tenant_fields;     ///< The fields that the tenant rule requires to equal the tenant's id.
  bool is_confined = false;  ///< Other tenants have rows in the table.
  /// The tenant rule of each entity that has one. It is empty unless tenants share the source.
  std::map<std::string, Json> tenant_rules;

  /// Returns an SQL condition for the rows of `entity`, called `alias`, that this tenant may touch.
  std::string owns(const Entity& entity, const std::string& alias) const;

  /// Returns whether the database gives a new row its key.
  bool makesKeys() const;
};

/// Opens a table of the tenant's source, exposed or not. Refuses if tenants could not be kept
/// apart.
Result<Destination> openDestination(const ImportContext& context, const std::string& entity);

/// Opens the table of a corpus, and creates it if it is missing.
Result<Destination> openCorpus(const ImportContext& context, const std::string& url);

/// Returns a random key for a new row, if the field can hold one.
std::optional<std::string> newKey(const Field& field);

}  // namespace postern
