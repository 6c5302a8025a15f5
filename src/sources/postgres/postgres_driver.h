#pragma once

#include "db/postgres/url.h"
#include "sources/driver.h"

namespace postern {

/// The driver for "postgres://". Each function is defined in the file that does its work.
class PostgresDriver final : public Driver {
 public:
  bool recognises(std::string_view url) const override { return isPostgresUrl(url); }
  std::string_view description() const override { return "a PostgreSQL database"; }
  const Dialect& dialect() const override { return Dialect::Postgres; }

  std::string databaseName(const std::string& url) const override {
    return postgresDatabaseName(url);
  }

  Result<std::string> identity(const std::string& url, const Path& folder) const override;
  Result<Catalog> readCatalog(const std::string& url, const Path& folder,
                              const SchemaChoice& choice) const override;
  std::unique_ptr<SqlChecker> sqlChecker(const Path& folder) const override;
  Status prepare(const TenantSource& source, Findings& warnings) const override;
  void examine(const TenantSource& source, const std::vector<User>& users,
               Findings& findings) const override;
  std::unique_ptr<Source> openSource(const SourceServices& services) const override;
  Status createProposalTables(Editor& editor) const override;
  const Enforcement* enforcement() const override;
  const Loading* loading() const override;
};

inline const Driver& postgresDriver() {
  static const PostgresDriver driver;
  return driver;
}

}  // namespace postern
