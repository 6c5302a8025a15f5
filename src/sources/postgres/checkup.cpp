#include "base/redaction.h"
#include "db/postgres/connection.h"
#include "query/catalog/wire_value.h"
#include "sources/postgres/migration/migration.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/postgres/session.h"
#include "sources/sources.h"

namespace postern {
namespace {

constexpr int kCheckupSeconds = 10;

constexpr const char* kSessionQuery = R"(
SELECT current_user, session_user,
  (SELECT rolsuper FROM pg_catalog.pg_roles WHERE rolname = session_user),
  EXISTS (SELECT FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = pronamespace
    WHERE nspname = 'auth' AND proname = 'uid' AND prorettype = 'uuid'::regtype),
  inet_client_addr() IS NOT NULL AND NOT inet_client_addr() << '127.0.0.0/8'
    AND inet_client_addr() <> '::1'
    AND NOT (SELECT ssl FROM pg_catalog.pg_stat_ssl WHERE pid = pg_backend_pid()))";

constexpr const char* kUnreadableTablesQuery = R"(
SELECT c.relnamespace::regnamespace::text, c.relname FROM pg_catalog.pg_class c
WHERE c.relrowsecurity AND NOT EXISTS (
  SELECT FROM pg_catalog.pg_policy p, unnest(p.polroles) r WHERE p.polrelid = c.oid
    AND p.polpermissive AND p.polcmd IN ('r', '*')
    AND CASE WHEN r = 0 THEN true ELSE pg_has_role(r, 'USAGE') END))";

void checkPolicies(const PgResult& unreadable_tables, const Publication& live,
                   const std::string& role, Findings& findings) {
  Strings unreadable;
  for (const Strings& row : unreadable_tables.texts()) {
    for (const auto& [name, entity] : live.surface().catalog.entities) {
      const auto is_it = [&](const Safeguard& one) {
        return one.schema == row[0] && one.name == row[1] && one.state == Safeguard::State::Guarded;
      };
      if (std::any_of(entity.safeguards.begin(), entity.safeguards.end(), is_it))
        unreadable.push_back(name);
    }
  }
  if (unreadable.empty()) return;
  findings.warning(
      "postgres",
      fmt::format("No policy lets role {} read any row of: {}.", role, join(unreadable, ", ")),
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

// Looks for what would make reads fail, or come back empty, although the schema is as published.
Status examineReads(const std::string& url, const Publication& live, const std::vector<User>& users,
                    Findings& findings) {
  ASSIGN_OR_RETURN(const auto connection, PgConnection::open(url));
  PgPipeline pipeline;
  pipeline.add({"BEGIN READ ONLY"});
  pipeline.add(identityStatement({.auth = "cli"}, live.surface().catalog.role,
                                 std::chrono::seconds(kCheckupSeconds)));
  const size_t session = pipeline.add({kSessionQuery});
  const size_t unreadable_tables = pipeline.add({kUnreadableTablesQuery});
  pipeline.add({"ROLLBACK"});
  ASSIGN_OR_RETURN(const PgResults results,
                   connection->run(pipeline.statements, secondsFromNow(kCheckupSeconds)));
  PgCells cells(results[session], 0);
  const std::string role = cells.text();
  const std::string login = cells.text();
  const bool is_superuser = cells.flag();
  const bool needs_uuids = cells.flag();
  const bool is_unencrypted = cells.flag();
  ASSIGN_OR_RETURN(const bool is_direct, connection->isDirect(secondsFromNow(kCheckupSeconds)));
  findings.sound("postgres", fmt::format("Reads run as role {}, {}.", role,
                                         is_direct ? "on direct connections" : "through a pooler"));
  if (const auto memory = sessionMemoryOf(*connection, secondsFromNow(kCheckupSeconds));
      memory && !memory->causes.empty()) {
    findings.sound("postgres",
                   fmt::format("Each call gets a new session, which is slower, since one could "
                               "remember its caller through: {}.",
                               join(memory->causes, ", ")));
  }
  if (is_superuser) {
    findings.warning("postgres", fmt::format("The login {} is a superuser.", login),
                     "Give Postern a login of its own that may only become the role that reads.");
  }
  if (is_unencrypted && is_direct) {
    findings.warning("postgres", "The connection crosses a network unencrypted.",
                     "Turn TLS on at the server, and add ?sslmode=verify-full to the URL.");
  }
  if (needs_uuids) checkUserIds(users, findings);
  checkPolicies(results[unreadable_tables], live, role, findings);
  return {};
}

}  // namespace

void PostgresDriver::examine(const TenantSource& source, const std::vector<User>& users,
                             Findings& findings) const {
  if (!examineSchema(source, findings)) return;
  const Publication& live = source.publication;
  const Status checked = editSource(source.folder, live, source.tenant, [&](Editor& editor) {
    return checkMigrationOfSource(editor, live, findings);
  });
  if (!checked)
    findings.fault("migration", inFull(checked.error()), "See docs/how-to/enforcement.md.");
  if (const Status examined = examineReads(source.url(), live, users, findings); !examined) {
    findings.fault("postgres", "A trial read failed: " + examined.error().detail,
                   "Check that the login may become the role that reads.");
  }
}

}  // namespace postern
