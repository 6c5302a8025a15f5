#pragma once

#include "sources/postgres/postgres_source.h"
#include "sources/sqlite/sqlite_source.h"

// Every kind of source, chosen by its URL.
namespace postern {

/// Runs each plan on the kind of database that its surface was published from.
class Sources final : public Source {
 public:
  /// `mirrors` reads Airtable, for whoever needs that.
  Sources(Path folder, WorkerPool& workers, Source* mirrors = nullptr)
      : sqlite_(std::move(folder)), postgres_(workers), mirrors_(mirrors) {}

  Async<Status> read(const Plan& plan, const RowReader& reader) override;
  Status edit(const Publication& publication, const Caller& caller, const EditWork& work) override;

 private:
  Source& of(const Catalog& catalog);

  SqliteSource sqlite_;
  PostgresSource postgres_;
  Source* mirrors_;
};

/// The refusal of any change to an Airtable source.
Failure airtableIsReadOnly();

/// What a database holds now. Blocks.
Result<Catalog> readSourceCatalog(const std::string& url, const Path& folder,
                                  const SchemaChoice& choice);

/// The choice under which another source is read as this one was.
SchemaChoice schemaChoiceOf(const Catalog& published);

/// Text that is the same for all URLs of one database. Unavailable if that cannot be asked. Blocks.
Result<std::string> sourceIdentity(const std::string& url, const Path& folder);

}  // namespace postern
