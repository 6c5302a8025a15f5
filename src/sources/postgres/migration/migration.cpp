#include "sources/postgres/migration/migration.h"

#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/assets.h"
#include "base/crypto.h"
#include "sources/proposal_tables.h"
#include "state/migrations.h"

namespace postern {
namespace {

constexpr const char* kOwnGuardNames = "'^postern_(open$|ai_)'";
constexpr const char* kCatalogFirst = "SET LOCAL search_path = pg_catalog, pg_temp;\n\n";

constexpr const char* kWithheldFix =
    "'Have it read through a SECURITY DEFINER function whose owner bypasses row-level security.'";

// Tests whether an assistant's role has any right on the pg_class row c.
constexpr const char* kIsInReach =
    "EXISTS (SELECT FROM pg_roles r WHERE rolname = ANY ({{roles}})\n"
    "    AND (has_any_column_privilege(r.oid, c.oid, 'SELECT, INSERT, UPDATE')\n"
    "      OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')))";

// Returns text as SQL. Unusual text is written in hex, which cannot break out of quotes, dollar
// quotes or a template.
std::string sqlText(std::string_view text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) || contains(std::string_view(" _.-+:/"), char(c));
  });
  return is_plain ? fmt::format("'{}'", text)
                  : fmt::format("convert_from(decode('{}', 'hex'), 'UTF8')", hex(text));
}

std::string sqlTexts(const auto& texts) {
  Strings items;
  for (const auto& text : texts) items.push_back(sqlText(text));
  return "ARRAY[" + join(items, ", ") + "]::text[]";
}

std::string proposalTablesCondition() {
  return fmt::format(
      "c.relname = ANY ({}) AND c.relnamespace IN (to_regnamespace('public'), "
      "to_regnamespace('{}'))",
      sqlTexts(kProposalTables), kPrivateSchema);
}

std::string claimSql(const std::string& name) {
  return fmt::format("postern.claim(postern.claims(), {})", sqlText(name));
}

// Returns SQL for a token's tenant, as Postern itself would take it from that token.
std::string tenantSql(const IdentityProvider& provider) {
  if (!provider.issuesTokens())
    return fmt::format("coalesce({}, {})", claimSql("tenant"), sqlText(kDefaultTenant));
  return provider.claims.tenant.empty() ? sqlText(kDefaultTenant) + "::text"
                                        : claimSql(provider.claims.tenant);
}

// Returns SQL for whether `claims` are those of an issuer's token that Postern would take for an
// assistant's.
std::string isForPosternSql(const Publication& publication) {
  const Settings& settings = publication.settings();
  const IdentityProvider& provider = settings.auth.provider;
  if (provider.kind != IdentityProvider::Kind::Issuer) return "false";
  if (provider.scopes.empty()) {
    return fmt::format(
        R"({} = ANY (regexp_split_to_array(coalesce(claims ->> 'scope', claims ->> 'scp'), '[ "]')))",
        sqlText(publication.surface().scope_prefix + ":read"));
  }
  if (!provider.audience.empty())
    return fmt::format("jsonb_exists(claims -> 'aud', {})", sqlText(provider.audience));
  // Without a published address, the audience is known only by its path.
  return fmt::format(
      R"((SELECT bool_or(strpos((claims -> 'aud')::text, address || '"') > 0) FROM unnest({}) address))",
      sqlTexts(Strings{settings.url + settings.mcp_path, settings.url + settings.mcp_path + "/",
                       settings.url + "/sse"}));
}

// Returns a query that has the columns of postern.ai_surface.
std::string entityRows(const Surface& surface) {
  Strings rows{
      "SELECT '' AS entity, '' AS schema_name, '' AS table_name, '{}'::text[] AS writes,\n"
      "  '{}'::text[] AS direct, 0::bigint AS daily_ceiling WHERE false"};
  for (const auto& [name, exposure] : surface.exposures) {
    const Entity& entity = *surface.catalog.find(name);
    Strings writes;
    Strings direct;
    for (const char* operation : {"create", "update", "delete"}) {
      if (!exposure.allows(operation)) continue;
      writes.emplace_back(operation);
      // A write that went straight to the database would bypass its handler.
      if (exposure.isDirect(operation) && !exposure.handlers.contains(operation))
        direct.emplace_back(operation);
    }
    rows.push_back(fmt::format("  UNION ALL SELECT {}, {}, {}, {}, {}, {}", sqlText(name),
                               sqlText(entity.schema), sqlText(entity.table), sqlTexts(writes),
                               sqlTexts(direct), exposure.daily_ceiling));
  }
  return join(rows, "\n");
}

std::string sqlTemplate(const std::string& name) {
  return "\n" + std::string(asset("sources/postgres/migration/sql/" + name + ".sql"));
}

std::string filledTemplates(const Strings& names, const Fields& values) {
  Strings parts;
  for (const std::string& name : names)
    parts.emplace_back(asset("sources/postgres/migration/sql/" + name + ".sql"));
  std::string script = join(parts, "\n");
  for (const auto& [name, value] : values) boost::replace_all(script, "{{" + name + "}}", value);
  return script;
}

}  // namespace

std::string postgresProposalTables() {
  return fmt::format(
      "IF to_regnamespace('{0}') IS NULL THEN CREATE SCHEMA {0}; END IF;\n{1}\n{2}\n{3}",
      kPrivateSchema, asset("sources/sql/proposal_tables.sql"),
      revokeDefaultGrantsScript(proposalTablesCondition()),
      filledTemplates({"keep_dumps"}, {{"dump_logins", sqlTemplate("dump_logins")},
                                       {"is_proposal_table", proposalTablesCondition()}}));
}

Migration::Migration(const Publication& publication, const std::string& login)
    : guards_tables_(publication.settings().auth.tokens_reach_database) {
  const Settings& settings = publication.settings();
  const Surface& surface = publication.surface();
  const IdentityProvider& provider = settings.auth.provider;
  std::set<std::string> schemas{"public"};
  for (const auto& [name, entity] : surface.catalog.entities) schemas.insert(entity.schema);
  std::set<std::string> roles{surface.catalog.role.empty() ? login : surface.catalog.role};
  if (provider.isSupabase()) roles.insert("authenticated");
  values_ = {{"guarded_tables", sqlTemplate("guarded_tables")},
             {"reads", sqlTemplate("reads")},
             {"app_tables", sqlTemplate("app_tables")},
             {"keep_dumps", sqlTemplate("keep_dumps")},
             {"dump_logins", sqlTemplate("dump_logins")},
             {"withheld_fix", kWithheldFix},
             {"is_in_reach", kIsInReach},
             {"our_names", kOwnGuardNames},
             {"create_proposal_tables", postgresProposalTables()},
             {"close_proposal_tables",
              revokeDefaultGrantsScript(fmt::format("(c.relnamespace = '{}'::regnamespace OR {})",
                                                    kPrivateSchema, proposalTablesCondition()))},
             {"is_proposal_table", proposalTablesCondition()},
             {"login", sqlText(login)},
             {"roles", sqlTexts(roles)},
             {"schemas", sqlTexts(schemas)},
             {"entities", entityRows(surface)},
             {"user", claimSql(provider.issuesTokens() ? provider.claims.id : "sub")},
             {"tenant", tenantSql(provider)},
             {"first_party_clients", sqlTexts(settings.approvals.first_party_clients)},
             {"is_supabase", fmt::to_string(provider.isSupabase())},
             {"is_for_postern", isForPosternSql(publication)},
             {"time_zone", sqlText(settings.time_zone.name())},
             {"approved_only", fmt::to_string(provider.approved_only)},
             {"proposals_per_day", fmt::to_string(settings.limits.proposals_per_day)},
             {"proposals_waiting", fmt::to_string(settings.limits.proposals_waiting)},
             {"expire_hours", fmt::to_string(settings.approvals.expire_hours)}};
}

std::string Migration::body() const {
  if (!guards_tables_)
    return filledTemplates({"clear", "drop_guards", "make_proposal_tables", "login_rights"},
                           values_);
  return filledTemplates({"clear", "make_proposal_tables", "surface", "callers", "triggers",
                          "guards", "seals", "login_rights", "rights"},
                         values_);
}

std::string Migration::fingerprint() const {
  return guards_tables_ ? hex(sha256(body())).substr(0, 32) : "";
}

std::string Migration::statements() const {
  return fmt::format("{}{}UPDATE postern.ai_postern_format SET migration = '{}';\n", kCatalogFirst,
                     body(), fingerprint());
}

std::string Migration::bypassQuery() const { return filledTemplates({"bypasses"}, values_); }

std::string Migration::effectsQuery() const { return filledTemplates({"effects"}, values_); }

std::string Migration::removal() {
  return kCatalogFirst +
         filledTemplates({"clear", "drop_guards", "drop"}, {{"our_names", kOwnGuardNames}});
}

}  // namespace postern
