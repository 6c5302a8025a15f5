#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "base/files.h"
#include "base/findings.h"
#include "base/worker_pool.h"
#include "config/compiler.h"
#include "sources/source.h"

// All that differs between kinds of database. To add one, implement Driver in a folder of its own
// under sources/, and name it in drivers.cpp. A driver for an SQL database also derives from the
// classes in sources/sql/: SqlWriter turns every kind of Plan into its SQL, and SqlEditor writes.
namespace postern {

class Loading;

/// Opens Postern's own state. Only a driver that keeps something there calls it.
using StateOpener = std::function<Result<std::unique_ptr<Store>>()>;

/// What a driver may use while it serves calls. The references must outlive its Source.
struct SourceServices {
  Path folder;  ///< The deployment's folder, against which relative URLs are resolved.
  WorkerPool& workers;
  Store* state;  ///< Null for a command that only edits a database.
  const Clock& clock;
};

/// One tenant's source, together with the publication that it is to serve.
struct TenantSource {
  const Path& folder;
  Store& state;
  const Publication& publication;
  const Tenant& tenant;

  const std::string& url() const { return publication.sourceOf(tenant); }
};

/// Has the database judge the SQL of an owner's named tools, without running it.
class SqlChecker {
 public:
  virtual ~SqlChecker() = default;

  /// Parses one result with stand-ins for its entities. Fails as NotAllowed if the SQL reaches a
  /// table directly or calls a function that is not allowed.
  virtual Status checkResult(const Plan& plan, const NamedQuery::Part& part) = 0;

  /// Fails, and says how to make it, if the table that the plan searches lacks a needed index.
  virtual Status checkSearch(const Plan& /*plan*/) { return {}; }
};

/// The migration: policies and triggers with which a database itself holds an assistant to the
/// surface, for tokens that also work on the database's own API.
class Enforcement {
 public:
  struct Script {
    std::string sql;   ///< It can be applied more than once.
    Findings effects;  ///< Warnings of what else it will stop, such as backups.
    Strings bypasses;  ///< What a token can still read past it, such as "view public.totals".
  };

  virtual ~Enforcement() = default;

  /// Returns the migration for this publication, as "postern sql" prints it.
  virtual Result<Script> script(Editor& editor, const Publication& publication) const = 0;

  /// Returns SQL that removes any migration, and the proposal tables.
  virtual std::string removalScript() const = 0;

  virtual Status install(Editor& editor, const Publication& publication) const = 0;

  /// Fails if the database needs the migration and lacks it, or has that of another publication.
  virtual Status check(Editor& editor, const Publication& publication) const = 0;
};

/// One kind of source. A driver has no state, and its calls block. Code outside sources/ asks a
/// driver what it can do, and never which one it is.
class Driver {
 public:
  virtual ~Driver() = default;

  // What it is.

  virtual bool recognises(std::string_view url) const = 0;

  /// Returns words for a sentence, such as "a PostgreSQL database".
  virtual std::string_view description() const = 0;

  /// Returns the dialect of the catalogs that it reads.
  virtual const Dialect& dialect() const = 0;

  /// Returns whether calls are answered from a local copy. Such a source is read-only, and asking
  /// for its schema costs a call to the service. See mirrors.h.
  virtual bool isMirrored() const { return false; }

  // One database, by its URL.

  /// Returns a name for the application in a starter config. It may be empty.
  virtual std::string databaseName(const std::string& /*url*/) const { return {}; }

  /// Returns text that is the same for all URLs of one database. Fails as Unavailable if the
  /// database has to be asked and cannot be.
  virtual Result<std::string> identity(const std::string& url, const Path& folder) const = 0;

  /// Returns the file that holds the whole database, if it is one. The file need not exist.
  virtual Result<std::optional<Path>> file(const std::string& url, const Path& folder) const;

  /// Returns the tables and views that the database has now.
  virtual Result<Catalog> readCatalog(const std::string& url, const Path& folder,
                                      const SchemaChoice& choice) const = 0;

  // Publishing.

  /// Applies a config to the schema of its own source, which is of this kind.
  virtual Result<Draft> compile(const Config& config, const StateOpener& open_state) const;

  /// Adds to any draft what tenants with a source of this kind will need.
  virtual Status extendDraft(const Config& /*config*/, Draft& /*draft*/) const { return {}; }

  virtual std::unique_ptr<SqlChecker> sqlChecker(const Path& folder) const = 0;

  /// Readies a source for a publication, or fails if it cannot serve it.
  virtual Status prepare(const TenantSource& /*source*/, Findings& /*warnings*/) const {
    return {};
  }

  /// Makes the checks of "postern doctor". `users` are those of the source's tenant.
  virtual void examine(const TenantSource& source, const std::vector<User>& users,
                       Findings& findings) const;

  // Serving.

  /// Returns the object that reads and edits every source of this kind in one deployment.
  virtual std::unique_ptr<Source> openSource(const SourceServices& services) const = 0;

  /// Creates the tables of proposal_tables.h, which do not exist yet.
  virtual Status createProposalTables(Editor& editor) const;

  // Optional parts. Each is null where the database has no such thing.

  virtual const Enforcement* enforcement() const { return nullptr; }
  virtual const Loading* loading() const { return nullptr; }

 protected:
  /// Adds a finding on whether the source still has what was published, and returns whether it has.
  bool examineSchema(const TenantSource& source, Findings& findings) const;
};

/// Returns every driver, in the order in which they are asked to recognise a URL.
std::span<const Driver* const> drivers();

/// Returns the refusal of a URL that names no database. It lists the forms that do.
Failure notADatabaseUrl();

/// Returns the refusal of any change to a mirrored source.
Failure mirrorIsReadOnly();

/// Returns the driver of a URL. One that none recognises gets the last, whose calls then say how to
/// write a URL.
const Driver& driverFor(std::string_view url);

/// Returns the driver that runs SQL for a published catalog. Given the URL of a mirrored source, it
/// returns that source's driver instead. This is quick enough for every call.
const Driver& driverOf(const Catalog& published, std::string_view url = {});

}  // namespace postern
