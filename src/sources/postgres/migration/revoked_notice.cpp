#include "sources/postgres/migration/revoked_notice.h"

#include "identity/accounts/accounts.h"
#include "sources/postgres/migration/installation.h"
#include "writes/connections.h"

namespace postern {

Status tellSourcesOf(const Revoked& revoked, Store& store, const Publication& publication, Time now,
                     const std::function<Status(const Tenant&, const EditWork&)>& edit) {
  if (publication.surface().catalog.dialect != Dialect::Postgres) return {};
  std::map<std::string, std::vector<Party>> parties;
  for (const Revoked::Outsider& one : revoked.outsiders)
    parties[one.tenant].push_back({one.tenant, one.user, one.client});
  ASSIGN_OR_RETURN(const auto tenants, store.read(listTenants));
  Status outcome;
  for (const Tenant& tenant : tenants) {
    if (!parties.contains(tenant.id)) continue;
    const auto mark = [&](Transaction& tables) -> Status {
      for (const Party& party : parties.at(tenant.id))
        RETURN_IF_ERROR(markDisconnected(tables, party, now));
      return {};
    };
    const Status told =
        edit(tenant, [&](Editor& editor) { return ifProposalTablesExist(editor, mark); });
    if (told) continue;
    outcome = fail(told.error().code,
                   "The database of tenant {} was not told, so its own API may take the tokens "
                   "until they expire. {}",
                   tenant.id, told.error().message);
  }
  return outcome;
}

}  // namespace postern
