#include "sources/postgres/checkup.h"

#include <array>

#include "db/postgres/connection.h"
#include "query/catalog/wire_value.h"
#include "sources/postgres/identity.h"
#include "sources/postgres/session.h"

namespace postern {
namespace {

constexpr int kCheckupSeconds = 10;
constexpr std::chrono::seconds kCheckupTime{kCheckupSeconds};

constexpr const char* kSessionQuery = R"(
SELECT current_user, session_user,
  (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = session_user),
  EXISTS (SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
    WHERE nspname = 'auth' AND proname = 'uid' AND prorettype = 'uuid'::regtype),
  inet_client_addr() IS NOT NULL AND NOT inet_client_addr() << '127.0.0.0/8'
    AND inet_client_addr() <> '::1'
    AND NOT (SELECT ssl FROM pg_catalog.pg_stat_ssl WHERE pid = pg_backend_pid()))";

constexpr const char* kShutTablesQuery = R"(
SELECT c.relnamespace::regnamespace::text, c.relname FROM pg_catalog.pg_class c
WHERE c.relrowsecurity AND NOT EXISTS (
  SELECT FROM pg_catalog.pg_policy p, unnest(p.polroles) r WHERE p.polrelid = c.oid
    AND p.polpermissive AND p.polcmd IN ('r', '*')
    AND CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END))";

void checkPolicies(const PgResult& shut_tables, const Publication& live, const std::string& role,
                   Findings& findings) {
  Strings shut;
  for (const Strings& row : shut_tables.texts()) {
    for (const auto& [name, entity] : live.surface().catalog.entities) {
      const auto is_it = [&](const Safeguard& one) {
        return one.schema == row[0] && one.name == row[1] && one.state == "guarded";
      };
      if (std::any_of(entity.safeguards.begin(), entity.safeguards.end(), is_it))
        shut.push_back(name);
    }
  }
  if (shut.empty()) return;
  findings.warning(
      "postgres",
      fmt::format("No policy lets role {} read any row of: {}.", role, join(shut, ", ")),
      "Add a policy FOR SELECT to that role, or close them.");
}

void checkUserIds(const std::vector<User>& users, Findings& findings) {
  Strings names;
  for (const User& user : users) {
    if (!valueFromJson(user.id, {"id", Type::Uuid})) names.push_back(user.name);
  }
  if (names.empty()) return;
  findings.warning("postgres",
                   fmt::format("auth.uid() needs a UUID, and these users have another id: {}.",
                               join(names, ", ")),
                   "Add each again with --id and their id in the application.");
}

Status examine(const std::string& url, const Publication& live, const std::vector<User>& users,
               Findings& findings) {
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  const std::array<PgStatement, 5> statements{
      PgStatement{"BEGIN READ ONLY"},
      identityStatement({.auth = "cli"}, live.surface().catalog.role, kCheckupTime),
      {kSessionQuery},
      {kShutTablesQuery},
      {"ROLLBACK"}};
  ASSIGN_OR_RETURN(const PgResults results,
                   connection->run(statements, std::chrono::steady_clock::now() + kCheckupTime));
  const Strings session = results[2].texts().at(0);
  ASSIGN_OR_RETURN(const bool is_direct,
                   connection->isDirect(std::chrono::steady_clock::now() + kCheckupTime));
  findings.sound("postgres", fmt::format("Reads run as role {}, {}.", session[0],
                                         is_direct ? "on direct connections" : "through a pooler"));
  if (const auto memory = sessionMemoryOf(*connection, secondsFromNow(kCheckupSeconds));
      memory && !memory->causes.empty()) {
    findings.sound("postgres",
                   fmt::format("Each call gets a new session, which is slower, since one could "
                               "remember its caller through: {}.",
                               join(memory->causes, ", ")));
  }
  if (session[2] == "t") {
    findings.warning("postgres", fmt::format("The login {} is a superuser.", session[1]),
                     "Give Postern a login of its own that may only become the role that reads.");
  }
  if (session[4] == "t" && is_direct) {
    findings.warning("postgres", "The connection crosses a network unencrypted.",
                     "Turn TLS on at the server, and add ?sslmode=verify-full to the URL.");
  }
  if (session[3] == "t") checkUserIds(users, findings);
  checkPolicies(results[3], live, session[0], findings);
  return {};
}

}  // namespace

void checkPostgresSource(const std::string& url, const Publication& live,
                         const std::vector<User>& users, Findings& findings) {
  if (const Status examined = examine(url, live, users, findings); !examined) {
    findings.fault("postgres", "A trial read failed: " + examined.error().detail,
                   "Check that the login may become the role that reads.");
  }
}

}  // namespace postern
