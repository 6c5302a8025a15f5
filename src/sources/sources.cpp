#include "sources/sources.h"

#include <sys/stat.h>

#include "db/postgres/url.h"
#include "sources/postgres/schema.h"
#include "sources/sqlite/schema.h"

namespace postern {

Source& Sources::of(const Catalog& catalog) {
  if (catalog.dialect == Dialect::Postgres) return postgres_;
  return sqlite_;
}

Failure airtableIsReadOnly() {
  return fail(Code::NotAllowed, "An Airtable source is read-only. Make the change in Airtable.");
}

Status Sources::edit(const Publication& publication, const Caller& caller, const EditWork& work) {
  if (isAirtableUrl(publication.sourceOf(caller.tenant))) return airtableIsReadOnly();
  Status outcome = of(publication.surface().catalog).edit(publication, caller, work);
  if (outcome || outcome.error().code != Code::Timeout) return outcome;
  return fail(
      Code::Timeout,
      "The database took more than {} ms, and nothing was changed. Try again, with fewer records.",
      publication.settings().limits.query_ms);
}

Async<Status> Sources::read(const Plan& plan, const RowReader& reader) {
  Source& source =
      mirrors_ != nullptr && isAirtableUrl(plan.source()) ? *mirrors_ : of(plan.catalog());
  Status outcome = co_await source.read(plan, reader);
  if (!outcome && outcome.error().code == Code::Timeout) {
    outcome =
        fail(Code::Timeout,
             "The query was stopped after {} ms. Narrow it with where, or drop sort and include.",
             plan.limits().query_ms);
  }
  co_return outcome;
}

Result<Catalog> readSourceCatalog(const std::string& url, const Path& folder,
                                  const SchemaChoice& choice) {
  if (isAirtableUrl(url)) return airtableIsReadOnly();
  if (isPostgresUrl(url)) return readPostgresCatalog(url, choice);
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  return readSqliteCatalog(file);
}

SchemaChoice schemaChoiceOf(const Catalog& published) {
  SchemaChoice choice{published.role.empty() ? std::string(kLoginRole) : published.role};
  for (const auto& [name, entity] : published.entities) {
    if (!contains(choice.schemas, entity.schema)) choice.schemas.push_back(entity.schema);
  }
  return choice;
}

Result<std::string> sourceIdentity(const std::string& url, const Path& folder) {
  if (isAirtableUrl(url)) {
    ASSIGN_OR_RETURN(const AirtableUrl parsed, parseAirtableUrl(url));
    return "base " + parsed.base;
  }
  if (isPostgresUrl(url)) {
    Result<std::string> identity = postgresIdentity(url);
    if (!identity && identity.error().code == Code::SourceFault)
      identity.error().code = Code::Unavailable;
    return identity;
  }
  ASSIGN_OR_RETURN(const Path file, sqlitePath(url, folder));
  struct stat status {};
  if (::stat(file.c_str(), &status) != 0) return file.string();
  return fmt::format("file {} {}", status.st_dev, status.st_ino);
}

}  // namespace postern
