#include "sources/postgres/postgres_driver.h"

#include "base/redaction.h"
#include "db/postgres/url.h"
#include "sources/postgres/checkup.h"
#include "sources/postgres/migration/checks.h"
#include "sources/postgres/migration/installation.h"
#include "sources/postgres/postgres_source.h"
#include "sources/postgres/schema.h"
#include "sources/sources.h"

namespace postern {
namespace {

class PostgresDriver final : public Driver {
 public:
  bool recognises(std::string_view url) const override { return isPostgresUrl(url); }
  std::string_view description() const override { return "a PostgreSQL database"; }
  const Dialect& dialect() const override { return Dialect::Postgres; }

  std::string databaseName(const std::string& url) const override {
    return postgresDatabaseName(url);
  }

  Result<std::string> identity(const std::string& url, const Path& /*folder*/) const override {
    Result<std::string> found = postgresIdentity(url);
    if (!found && found.error().code == Code::SourceFault) found.error().code = Code::Unavailable;
    return found;
  }

  Result<Catalog> readCatalog(const std::string& url, const Path& /*folder*/,
                              const SchemaChoice& choice) const override {
    return readPostgresCatalog(url, choice);
  }

  std::unique_ptr<SqlChecker> sqlChecker(const Path& /*folder*/) const override {
    return makePostgresSqlChecker();
  }

  // The proposal tables are made now, since every read of a writable surface looks for a pause.
  Status prepare(const TenantSource& source, Findings& warnings) const override {
    const Publication& publication = source.publication;
    return editSource(source.folder, publication, source.tenant, [&](Editor& editor) -> Status {
      RETURN_IF_ERROR(checkBeforePublish(editor, publication, warnings));
      if (!publication.isWritable()) return {};
      return openProposalTables(editor, publication.surface().catalog);
    });
  }

  void examine(const TenantSource& source, const std::vector<User>& users,
               Findings& findings) const override {
    if (!examineSchema(source, findings)) return;
    const Publication& live = source.publication;
    const Status checked = editSource(source.folder, live, source.tenant, [&](Editor& editor) {
      return checkMigrationOfSource(editor, live, findings);
    });
    if (!checked)
      findings.fault("migration", inFull(checked.error()), "See docs/how-to/enforcement.md.");
    checkPostgresSource(source.url(), live, users, findings);
  }

  std::unique_ptr<Source> openSource(const SourceServices& services) const override {
    return std::make_unique<PostgresSource>(services.workers);
  }

  Status createProposalTables(Editor& editor) const override {
    return createPostgresProposalTables(editor);
  }

  const Enforcement* enforcement() const override { return &postgresEnforcement(); }
  const Loading* loading() const override { return &postgresLoading(); }
};

}  // namespace

const Driver& postgresDriver() {
  static const PostgresDriver driver;
  return driver;
}

}  // namespace postern
