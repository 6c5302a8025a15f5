#include "cli/source_setup.h"

#include "cli/deployment.h"
#include "cli/terminal.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "operations/base44/definition.h"
#include "sources/postgres/migration/revoked_notice.h"
#include "sources/sources.h"
#include "writes/connections.h"

namespace postern {

Status prepareSource(const Path& folder, const Publication& publication, const Tenant& tenant) {
  RETURN_IF_ERROR(keepBase44Tables(folder, tenant.source));
  return fitSource(folder, publication, tenant);
}

Status fitSource(const Path& folder, const Publication& publication, const Tenant& tenant) {
  if (!canEnforce(publication)) return {};
  ASSIGN_OR_RETURN(const auto store, openState(folder));
  Findings warnings;
  Status prepared = prepareTenantSource({folder, *store, publication, tenant}, warnings);
  for (const Finding& warning : warnings.all)
    printNotice(printable("Warning: " + warning.text + " " + warning.fix));
  return prepared;
}

void disconnectInSource(const Options& options, const User& user) {
  const auto tell = [&]() -> Status {
    ASSIGN_OR_RETURN(const auto store, openState(options.folder));
    ASSIGN_OR_RETURN(const PublicationPtr live,
                     store->read([](Transaction& reading) { return livePublication(reading); }));
    if (!live || !canEnforce(*live)) return {};
    ASSIGN_OR_RETURN(const Tenant tenant, store->read([&](Transaction& reading) {
      return findTenant(reading, user.tenant);
    }));
    const auto mark = [&](Transaction& books) -> Status {
      ASSIGN_OR_RETURN(const auto modes, modesOf(books, {user.tenant, user.id}));
      for (const auto& [client, mode] : modes)
        RETURN_IF_ERROR(
            markDisconnected(books, {user.tenant, user.id, client}, systemClock().now()));
      return {};
    };
    return editSource(options.folder, *live, tenant,
                      [&](Editor& editor) { return ifProposalTablesExist(editor, mark); });
  };
  if (const Status told = tell(); !told) {
    printNotice(
        "Warning: the database was not told, so its own API may take their assistants' tokens "
        "until those expire. " +
        printable(told.error().message));
  }
}

Status tellSourcesOrWarn(const Path& folder, Store& store, const Revoked& revoked) {
  if (revoked.outsiders.empty()) return {};
  ASSIGN_OR_RETURN(const PublicationPtr live, requirePublication(store));
  const Status told = tellSourcesOf(revoked, store, *live, systemClock().now(),
                                    [&](const Tenant& tenant, const EditWork& work) {
                                      return editSource(folder, *live, tenant, work);
                                    });
  if (!told) printNotice("Warning: " + printable(told.error().message));
  return {};
}

}  // namespace postern
