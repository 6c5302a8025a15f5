#include "operations/doctor/doctor.h"

#include <map>

#include "audit/chain.h"
#include "base/redaction.h"
#include "config/diff/diff.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "operations/tenant_sources.h"
#include "sources/sources.h"

namespace postern {
namespace {

// What the checks need from the state.
struct StateSummary {
  PublicationPtr live;
  std::vector<Tenant> tenants;
  std::vector<User> users;
  Strings nodes;
  Store* store = nullptr;
};

Result<StateSummary> readStateSummary(Transaction& reading) {
  StateSummary state;
  ASSIGN_OR_RETURN(state.live, livePublication(reading));
  ASSIGN_OR_RETURN(state.tenants, listTenants(reading));
  ASSIGN_OR_RETURN(state.users, listUsers(reading));
  ASSIGN_OR_RETURN(state.nodes, loadNodeList(reading));
  return state;
}

Result<StateSummary> checkState(Deployment& deployment, Findings& findings) {
  ASSIGN_OR_RETURN(Store* const store, deployment.state());
  RETURN_IF_ERROR(store->write([](Transaction& writing) {
    return writing.execute("UPDATE revision SET number = number", {});
  }));
  ASSIGN_OR_RETURN(StateSummary state, store->read(readStateSummary));
  state.store = store;
  if (!store->isShared()) {
    findings.sound("state", "It is in SQLite, for one machine, and can be written.");
    return state;
  }
  findings.sound("state",
                 fmt::format("It is in PostgreSQL and can be written. The trail has {}: {}.",
                             counted(std::ssize(state.nodes), "node"), join(state.nodes, ", ")));
  if (state.live && state.live->settings().url.empty()) {
    findings.warning(
        "state",
        "No public address is published, and a token works only at the address that issued it.",
        R"(Set "url" and publish, or give every node the same --url.)");
  }
  return state;
}

void checkSources(const StateSummary& state, const Path& folder, Findings& findings) {
  std::map<std::string, std::string> owners;  // Maps a database's identity to its first tenant.
  for (const Tenant& tenant : state.tenants) {
    if (!standsForSource(tenant)) continue;
    const std::string& url = state.live->sourceOf(tenant);
    std::vector<User> users = state.users;
    std::erase_if(users, [&](const User& user) { return user.tenant != tenant.id; });
    driverOf(state.live->surface().catalog, url)
        .examine({folder, *state.store, *state.live, tenant}, users, findings);
    if (const auto [owner, is_new] =
            owners.emplace(sourceIdentity(url, folder).value_or(tenant.id), tenant.id);
        !is_new) {
      findings.fault(
          "source",
          fmt::format("Tenants {} and {} have the same database.", owner->second, tenant.id),
          "Disable one now, and correct the ${NAME} or the path in its source.");
    }
  }
}

// Each check runs only if those before it leave it something to look at.
void checkConfigStateAndSources(Deployment& deployment, Findings& findings) {
  const Path& folder = deployment.folder();
  const auto draft = compileDraft(deployment);
  if (draft) {
    findings.sound("config", "It is valid for its source.");
    for (const std::string& warning : draft->warnings)
      findings.warning("config", warning, "Change the config, unless that is what you mean.");
  } else {
    findings.fault("config", draft.error().message, "Correct it, and run \"postern diff\".");
    if (!readConfigFile(folder)) return;
  }
  const auto state = checkState(deployment, findings);
  if (!state) {
    return findings.fault(
        "state", inFull(state.error()),
        R"(Check "state". Its database must be up, and its login must own or be able to create the tables.)");
  }
  if (!state->live)
    return findings.fault("surface", "Nothing is published.", "Run \"postern publish\".");
  if (draft && !diffSurface(state->live.get(), *draft).empty()) {
    findings.warning("surface", "The config or the schema has changes that are not published.",
                     "See \"postern diff\", and publish.");
  } else {
    findings.sound("surface", fmt::format("Surface {} is live.", state->live->number()));
  }
  checkSources(*state, folder, findings);
}

}  // namespace

Findings checkDeployment(Deployment& deployment) {
  Findings findings;
  checkConfigStateAndSources(deployment, findings);
  checkSignIn(deployment.folder(), findings);
  return findings;
}

}  // namespace postern
