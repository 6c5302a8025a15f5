#include "sources/postgres/session.h"

#include <array>

#include "base/text.h"
#include "query/catalog/catalog.h"

namespace postern {
namespace {

// A hash of the versions of the database's own code. Objects that are not built in have OIDs from
// 16384 on.
constexpr std::string_view kCodeVersion = R"((
SELECT pg_catalog.concat(count(*), ' ', sum(pg_catalog.hashtext(xmin::text))) FROM (
  SELECT xmin FROM pg_catalog.pg_proc WHERE oid >= 16384
  UNION ALL SELECT xmin FROM pg_catalog.pg_rewrite WHERE oid >= 16384
  UNION ALL SELECT xmin FROM pg_catalog.pg_constraint WHERE contypid >= 16384
  UNION ALL SELECT xmin FROM pg_catalog.pg_policy) code))";

// The functions of these extensions keep nothing of a caller in the session, and those that are
// IMMUTABLE read no claims.
constexpr std::string_view kStatelessExtensions =
    "{amcheck,autoinc,bloom,btree_gin,btree_gist,citext,cube,dict_int,earthdistance,file_fdw,"
    "fuzzystrmatch,hstore,insert_username,intarray,isn,lo,ltree,moddatetime,pageinspect,"
    "pg_buffercache,pg_cron,pg_graphql,pg_jsonschema,pg_net,pg_partman,pg_prewarm,pg_repack,"
    "pg_stat_statements,pg_trgm,pgaudit,pgcrypto,pgjwt,pgsodium,pgstattuple,postgis,postgis_raster,"
    "postgis_topology,postgres_fdw,seg,supabase_vault,tablefunc,timescaledb,tsm_system_rows,"
    "unaccent,uuid-ossp,vector}";

// Matches code that may make a setting with a dot in its name, other than those that every call
// sets, or that seeds the random numbers. A name that is not written out counts.
constexpr std::string_view kMakesSetting =
    R"(\mset_config"?\s*\((?!\s*'(\w+|request\.jwt\.claims?|request\.jwt\.claim\.(sub|role|email))'\s*,))"
    R"(|\m(re)?set\s+((local|session)\s+)?"?\w+"?\.|'\s*(re)?set\s+((local|session)\s+)?["%']|\msetseed\M)";

// Three kinds of state survive DISCARD ALL. A domain's check is compiled once, with the value of
// each IMMUTABLE function in it. A custom setting that has once been set is never null again. And
// code in C or in a scripting language has variables of its own. Supabase's functions in its own
// schemas are left out, since only its services call them. In a stored expression, 2078 is
// set_config and 1599 is setseed.
constexpr std::string_view kCausesOfMemory = R"(
WITH own AS MATERIALIZED (
  SELECT p.*, l.lanname FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = prolang
  WHERE p.oid >= 16384
    AND NOT (pronamespace::regnamespace::text = ANY ('{realtime,storage}')
      AND proowner::regrole::text = ANY ('{supabase_admin,supabase_realtime_admin,supabase_storage_admin}'))
    AND p.oid NOT IN (SELECT objid FROM pg_catalog.pg_depend
      JOIN pg_catalog.pg_extension e ON e.oid = refobjid
      WHERE classid = 'pg_catalog.pg_proc'::regclass AND deptype = 'e'
        AND refclassid = 'pg_catalog.pg_extension'::regclass AND extname = ANY ($1::name[]))),
causes(cause) AS (
  SELECT 'domain ' || contypid::regtype::text FROM pg_catalog.pg_constraint
  WHERE contypid >= 16384
    AND EXISTS (SELECT FROM own WHERE conbin::text ~ ('funcid ' || own.oid || ' '))
    AND EXISTS (SELECT FROM own WHERE provolatile = 'i' AND prokind = 'f')
  UNION SELECT 'function ' || proname FROM own
  WHERE lanname NOT IN ('internal', 'sql', 'plpgsql') OR prosrc ~* $2
    OR pg_catalog.array_to_string(proconfig, ',') ~ '(^|,)\w+\.'
    OR pg_catalog.to_jsonb(own) ->> 'prosqlbody' ~ ':funcid (2078|1599) '
  UNION SELECT 'policy ' || polname FROM pg_catalog.pg_policy
  WHERE pg_catalog.concat(polqual, polwithcheck) ~ ':funcid (2078|1599) '
  UNION SELECT 'view ' || ev_class::regclass::text FROM pg_catalog.pg_rewrite
  WHERE oid >= 16384 AND ev_action::text ~ ':funcid (2078|1599) ')
SELECT cause FROM causes ORDER BY 1 LIMIT 10)";

constexpr std::string_view kEndSession =
    "SELECT pg_catalog.pg_terminate_backend(pg_catalog.pg_backend_pid())";

// After DISCARD ALL, this holds in a session that has ever had a caller's claims.
constexpr std::string_view kIfUsed =
    " WHERE '' IN (pg_catalog.current_setting('request.jwt.claims', true), "
    "pg_catalog.current_setting('request.jwt.claim.sub', true))";
constexpr int kMostSessionsEnded = 25;

// A pooler applies a client's encoding and name with SET, which DISCARD ALL takes back.
std::vector<PgStatement> pooledDiscardSteps(const PgConnection& connection) {
  std::vector<PgStatement> steps{{"DISCARD ALL"}, {"SET client_encoding = 'UTF8'"}};
  if (const std::string name = connection.applicationName(); !name.empty())
    steps.push_back({"SET application_name = " + quoteIdentifier(name)});
  return steps;
}

// Returns a statement that runs `select` unless the database's code is still the version that was
// found to keep no state. It runs after the caller's transaction, so it sees all the code that the
// transaction may have run.
PgStatement unlessStillStateless(std::string_view select, const std::string& stateless_version) {
  if (stateless_version.empty()) return {std::string(select)};
  return {concat(select, " WHERE $1 <> ", kCodeVersion), {stateless_version}};
}

Result<std::unique_ptr<PgConnection>> connectInTime(const std::string& url, Deadline deadline) {
  if (std::chrono::steady_clock::now() >= deadline) return fail(Error{Code::Timeout});
  auto opened = PgConnection::open(url);
  if (opened || contains(std::array{Code::Unavailable, Code::SourceFault}, opened.error().code))
    return opened;
  return sourceFault("The database's address is not valid.", opened.error().message);
}

}  // namespace

// The version is read first, so that a change between the two makes it out of date.
Result<SessionMemory> sessionMemoryOf(PgConnection& connection, Deadline deadline) {
  PgPipeline pipeline;
  const size_t version = pipeline.add({concat("SELECT ", kCodeVersion)});
  const size_t causes =
      pipeline.add({std::string(kCausesOfMemory),
                    {std::string(kStatelessExtensions), std::string(kMakesSetting)}});
  ASSIGN_OR_RETURN(const PgResults results, connection.run(pipeline.statements, deadline));
  SessionMemory memory{.code_version = PgCells(results[version], 0).text()};
  for (Strings& row : results[causes].texts()) memory.causes.push_back(std::move(row[0]));
  return memory;
}

Result<std::unique_ptr<PgConnection>> openSourceSession(const std::string& url,
                                                        const PostgresSettings& settings,
                                                        Deadline deadline) {
  ASSIGN_OR_RETURN(auto connection, connectInTime(url, deadline));
  ASSIGN_OR_RETURN(const bool is_direct, connection->isDirect(deadline));

  std::string stateless_version;
  if (!settings.fresh_connections) {
    const Result<SessionMemory> memory = sessionMemoryOf(*connection, deadline);
    // A login that may not read the catalog gets a new session for each call.
    if (!memory && !connection->isIdle()) return fail(memory.error());
    if (memory && memory->causes.empty()) stateless_version = memory->code_version;
  }
  if (is_direct) {
    connection->setBracket(
        {.after = {{"DISCARD ALL"}, unlessStillStateless("SELECT 1", stateless_version)}});
    return connection;
  }

  // A pooler's session outlives the connection and serves its other clients too. So it is also
  // cleared before each transaction, and ended if it could remember a caller of theirs.
  const std::vector<PgStatement> discard = pooledDiscardSteps(*connection);
  PgConnection::Bracket bracket{discard, discard};
  bracket.after.push_back(unlessStillStateless(kEndSession, stateless_version));
  std::vector<PgStatement> trial{{concat(kEndSession, " WHERE pg_catalog.pg_backend_pid() < 0")}};
  if (stateless_version.empty()) {
    trial = discard;
    trial.push_back({concat(kEndSession, kIfUsed)});
    // This needs a transaction of its own, since the caller's must choose its isolation before any
    // query.
    bracket.before.insert(bracket.before.end(), {{"BEGIN"}, trial.back(), {"COMMIT"}});
  }
  // The trial shows that the login may end a session, and gets the used ones out of the way.
  for (int ended = 0;; ++ended) {
    const Result<PgResults> tried = connection->run(trial, deadline);
    if (tried) break;
    if (connection->isIdle() || ended == kMostSessionsEnded) return fail(tried.error());
    ASSIGN_OR_RETURN(connection, connectInTime(url, deadline));
  }
  connection->setBracket(std::move(bracket));
  return connection;
}

}  // namespace postern
