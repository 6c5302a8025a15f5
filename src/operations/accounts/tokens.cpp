#include "operations/accounts/tokens.h"

#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "identity/accounts/keys.h"
#include "identity/oauth/access_tokens.h"
#include "identity/oauth/redirects.h"
#include "sources/sources.h"
#include "writes/connections.h"

namespace postern {
namespace {

// Returns the SQL that selects the target's rows among connections `c` of people `p`, with its id
// as $1. A client may be named by its host, so `matchesClient` has to narrow those rows.
std::string conditionFor(const IncidentTarget& target) {
  switch (target.kind) {
    case TargetKind::Tenant:
      return "p.tenant = $1";
    case TargetKind::User:
      return "p.account = $1";
    case TargetKind::Connection:
      return "c.id = $1";
    case TargetKind::Everything:
      return "$1 = ''";
    default:
      return "$1 <> ''";
  }
}

bool matchesClient(const IncidentTarget& target, const std::string& client,
                   const std::string& redirect) {
  return target.kind != TargetKind::Client || target.id == client ||
         target.id == hostOfConnection(client, redirect);
}

bool takesWholePeople(const IncidentTarget& target) {
  return target.kind != TargetKind::Client && target.kind != TargetKind::Connection;
}

Status endGrants(Transaction& writing, const IncidentTarget& target, Revoked& revoked) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT c.id, client, redirect_uri FROM grants c JOIN users p ON "
                                 "p.account = c.account WHERE " +
                                     conditionFor(target),
                                 {target.id}));
  for (const StateRow& row : rows) {
    if (!matchesClient(target, row.text(1), row.text(2))) continue;
    RETURN_IF_ERROR(writing.enqueue("DELETE FROM grants WHERE id = $1", {row.text(0)}));
    ++revoked.connections;
  }
  return {};
}

// Connections that had ended before are listed again, so that repeating a revocation reaches a
// database that was down the first time.
Status endOutsideConnections(Transaction& writing, const IncidentTarget& target, Time now,
                             Revoked& revoked) {
  ASSIGN_OR_RETURN(const auto rows,
                   writing.query("SELECT c.id, client, redirect_uri, p.tenant, p.id, disconnected "
                                 "FROM outside_connections c JOIN outside_people p ON p.account = "
                                 "c.account WHERE " +
                                     conditionFor(target),
                                 {target.id}));
  for (const StateRow& row : rows) {
    if (!matchesClient(target, row.text(1), row.text(2))) continue;
    revoked.outside[row.text(3)][row.text(4)].ids.insert(row.text(1));
    if (row.integer(5) != 0) continue;
    RETURN_IF_ERROR(writing.enqueue(
        "UPDATE outside_connections SET disconnected = 1, ended_at = $2 WHERE id = $1",
        {row.text(0), now}));
    ++revoked.connections;
  }
  return {};
}

// An issuer may have given out tokens that Postern has never seen. They are refused by their time
// of issue, which is in whole seconds, so the tokens of this very second end too.
Status endUnseenOutsideTokens(Transaction& writing, const IncidentTarget& target, Time now,
                              Revoked& revoked) {
  if (!takesWholePeople(target)) return {};
  ASSIGN_OR_RETURN(
      const auto people,
      writing.query("SELECT p.tenant, p.id FROM outside_people p WHERE " + conditionFor(target),
                    {target.id}));
  for (const StateRow& row : people)
    revoked.outside[row.text(0)][row.text(1)].and_all_others = true;
  return writing.enqueue(target.kind == TargetKind::User
                             ? "UPDATE outside_people SET removed_at = $2 WHERE account = $1"
                             : "UPDATE tenants SET revoked_at = $2 WHERE $1 IN ('', id)",
                         {target.id, now + std::chrono::seconds(1)});
}

Status endClientCredentialTokens(Transaction& writing, const IncidentTarget& target, Time now) {
  ASSIGN_OR_RETURN(const auto clients, listClients(writing));
  for (const ServiceCredential& client : clients) {
    if (target.kind == TargetKind::Everything ||
        (target.kind == TargetKind::Tenant && target.id == client.tenant) ||
        (target.kind == TargetKind::Client && target.id == client.id))
      RETURN_IF_ERROR(revokeClientTokens(writing, client.id, now));
  }
  return {};
}

Status markInSource(Transaction& tables, const std::string& tenant,
                    const std::map<std::string, Revoked::Clients>& people, Time now) {
  for (const auto& [user, clients] : people) {
    std::set<std::string> ids = clients.ids;
    if (clients.and_all_others) {
      ASSIGN_OR_RETURN(const auto modes, modesOf(tables, {tenant, user}));
      for (const auto& [client, mode] : modes) ids.insert(client);
    }
    for (const std::string& client : ids)
      RETURN_IF_ERROR(markDisconnected(tables, {tenant, user, client}, now));
  }
  return {};
}

}  // namespace

Status endPageSessions(Transaction& writing, const Actor& actor, const IncidentTarget& target) {
  if (!takesWholePeople(target)) return {};
  const std::string spared = secretHash(actor.cookie);
  for (const auto& [sessions, people] :
       {std::pair("sessions", "users"), std::pair("outside_sessions", "outside_people")}) {
    RETURN_IF_ERROR(
        writing.execute(fmt::format("DELETE FROM {} WHERE cookie_hash <> $2 AND account "
                                    "IN (SELECT account FROM {} p WHERE {})",
                                    sessions, people, conditionFor(target)),
                        {target.id, spared}));
  }
  if (target.kind == TargetKind::User) return {};
  return writing.enqueue("DELETE FROM admin_passes WHERE secret_hash <> $2 AND $1 IN ('', tenant)",
                         {target.id, spared});
}

Result<Revoked> endTokens(Transaction& writing, const Actor& actor, const IncidentTarget& target) {
  if (target.kind == TargetKind::Tool)
    return fail(Code::BadRequest, "A tool has no tokens to revoke.");
  Revoked revoked;
  RETURN_IF_ERROR(endGrants(writing, target, revoked));
  RETURN_IF_ERROR(endOutsideConnections(writing, target, actor.now(), revoked));
  RETURN_IF_ERROR(endUnseenOutsideTokens(writing, target, actor.now(), revoked));
  RETURN_IF_ERROR(endClientCredentialTokens(writing, target, actor.now()));
  RETURN_IF_ERROR(endPageSessions(writing, actor, target));
  return revoked;
}

void tellSources(Deployment& deployment, const Revoked& revoked, Time now) {
  PublicationPtr live;
  const auto tell = [&](const std::string& id) -> Status {
    ASSIGN_OR_RETURN(live, deployment.read(livePublication, live));
    ASSIGN_OR_RETURN(const Tenant tenant, deployment.read(findTenant, id));
    if (!live || !canEnforce(*live)) return {};
    return editSource(deployment.folder(), *live, tenant, [&](Editor& editor) {
      return ifProposalTablesExist(editor, [&](Transaction& tables) {
        return markInSource(tables, id, revoked.outside.at(id), now);
      });
    });
  };
  for (const auto& [id, people] : revoked.outside) {
    if (const Status told = tell(id); !told) {
      deployment.warn(
          fmt::format("The database of tenant {} was not told, so its own API may take the tokens "
                      "until they expire. {}",
                      id, told.error().message));
    }
  }
}

}  // namespace postern
