#include "cli/source_setup.h"

#include "changes/installation.h"
#include "cli/deployment.h"
#include "cli/terminal.h"
#include "source/sources.h"

namespace postern {

Status editSource(const Path& folder, const Publication& publication, const Tenant& tenant,
                  const EditWork& work) {
  WorkerPool unused(1, 1);
  return Sources(folder, unused).edit(publication, {.tenant = tenant}, work);
}

Status prepareSource(const Path& folder, const Publication& publication, const Tenant& tenant) {
  if (publication.surface().catalog.dialect != Dialect::Postgres) return {};
  Status prepared = editSource(folder, publication, tenant, [&](Editor& editor) -> Status {
    RETURN_IF_ERROR(checkMigration(editor, publication));
    return publication.isWritable() ? openBooks(editor, Dialect::Postgres) : Status();
  });
  if (!prepared && !tenant.source.empty())
    prepared.error().message = fmt::format("Tenant {}: {}", tenant.id, prepared.error().message);
  return prepared;
}

Status sqlCommand(const Options& options) {
  if (options.down) return printResult(removalScript());
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(options.folder));
  if (draft.surface.catalog.dialect != Dialect::Postgres)
    return fail(Code::NotAllowed,
                "This is for PostgreSQL. On SQLite, Postern makes its tables itself, and no token "
                "can go round it.");
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  std::string script;
  RETURN_IF_ERROR(editSource(options.folder, *publication, {.source = options.source},
                             [&](Editor& editor) -> Status {
                               ASSIGN_OR_RETURN(script, migrationScript(editor, *publication));
                               return {};
                             }));
  return printResult(script);
}

}  // namespace postern
