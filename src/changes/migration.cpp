#include "changes/migration.h"

#include <set>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "base/assets.h"
#include "base/crypto.h"
#include "source/books.h"
#include "state/migrations.h"

namespace postern {
namespace {

constexpr const char* kOwnGuardNames = "'^postern_(open$|ai_)'";
constexpr const char* kCatalogFirst = "SET LOCAL search_path = pg_catalog, pg_temp;\n\n";

// Of the table c.
constexpr const char* kIsInReach =
    "EXISTS (SELECT FROM pg_roles r WHERE rolname = ANY ({{roles}})\n"
    "    AND (has_any_column_privilege(r.oid, c.oid, 'SELECT, INSERT, UPDATE')\n"
    "      OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE')))";

// An unusual name goes as hex, which cannot break out of quotes, dollar quotes or a template.
std::string sqlText(std::string_view text) {
  const bool is_plain = std::all_of(text.begin(), text.end(), [](unsigned char c) {
    return std::isalnum(c) || contains(std::string_view(" _.-:/"), char(c));
  });
  return is_plain ? fmt::format("'{}'", text)
                  : fmt::format("convert_from(decode('{}', 'hex'), 'UTF8')", hex(text));
}

std::string sqlTexts(const auto& texts) {
  Strings items;
  for (const auto& text : texts) items.push_back(sqlText(text));
  return "ARRAY[" + join(items, ", ") + "]::text[]";
}

std::string booksCondition() {
  return fmt::format(
      "c.relname = ANY ({}) AND c.relnamespace IN (to_regnamespace('public'), "
      "to_regnamespace('{}'))",
      sqlTexts(kBookTables), kBooksSchema);
}

std::string claimSql(const std::string& name) {
  return fmt::format("postern.claim(postern.claims(), {})", sqlText(name));
}

// As Postern itself would take it from the same token.
std::string tenantSql(const IdentityProvider& provider) {
  if (!provider.issuesTokens())
    return fmt::format("coalesce({}, {})", claimSql("tenant"), sqlText(kDefaultTenant));
  return provider.claims.tenant.empty() ? sqlText(kDefaultTenant) + "::text"
                                        : claimSql(provider.claims.tenant);
}

std::string entityRows(const Surface& surface) {
  Strings rows;
  for (const auto& [name, exposure] : surface.exposures) {
    const Entity& entity = *surface.catalog.find(name);
    Strings writes;
    Strings direct;
    for (const char* operation : {"create", "update", "delete"}) {
      if (!exposure.allows(operation)) continue;
      writes.emplace_back(operation);
      // Straight at the database, a write would go round its handler.
      if (exposure.isDirect(operation) && !exposure.handlers.contains(operation))
        direct.emplace_back(operation);
    }
    rows.push_back(fmt::format("INSERT INTO postern.ai_surface VALUES ({}, {}, {}, {}, {}, {});",
                               sqlText(name), sqlText(entity.schema), sqlText(entity.table),
                               sqlTexts(writes), sqlTexts(direct), exposure.daily_ceiling));
  }
  return join(rows, "\n");
}

std::string filledTemplates(const Strings& names, const Fields& values) {
  Strings parts;
  for (const std::string& name : names) parts.emplace_back(asset("changes/sql/" + name + ".sql"));
  std::string script = join(parts, "\n");
  for (const auto& [name, value] : values) boost::replace_all(script, "{{" + name + "}}", value);
  return script;
}

}  // namespace

std::string postgresBooks() {
  return fmt::format("IF to_regnamespace('{0}') IS NULL THEN CREATE SCHEMA {0}; END IF;\n{1}\n{2}",
                     kBooksSchema, asset("changes/sql/books.sql"), closingScript(booksCondition()));
}

Migration::Migration(const Publication& publication, const std::string& login) {
  const Settings& settings = publication.settings();
  const Surface& surface = publication.surface();
  const IdentityProvider& provider = settings.auth.provider;
  std::set<std::string> schemas{"public"};
  for (const auto& [name, entity] : surface.catalog.entities) schemas.insert(entity.schema);
  std::set<std::string> roles{surface.catalog.role.empty() ? login : surface.catalog.role};
  if (provider.isSupabase()) roles.insert("authenticated");
  values_ = {
      {"app_tables", "\n" + std::string(asset("changes/sql/app_tables.sql"))},
      {"is_in_reach", kIsInReach},
      {"our_names", kOwnGuardNames},
      {"books", postgresBooks()},
      {"close_books", closingScript(fmt::format("(c.relnamespace = '{}'::regnamespace OR {})",
                                                kBooksSchema, booksCondition()))},
      {"book_tables", booksCondition()},
      {"login", sqlText(login)},
      {"roles", sqlTexts(roles)},
      {"schemas", sqlTexts(schemas)},
      {"entities", entityRows(surface)},
      {"user", claimSql(provider.issuesTokens() ? provider.claims.id : "sub")},
      {"tenant", tenantSql(provider)},
      {"first_party_clients", sqlTexts(settings.approvals.first_party_clients)},
      {"is_supabase", fmt::to_string(provider.isSupabase())},
      {"approved_only", fmt::to_string(provider.approved_only)},
      {"proposals_per_day", fmt::to_string(settings.limits.proposals_per_day)},
      {"proposals_waiting", fmt::to_string(settings.limits.proposals_waiting)},
      {"expire_hours", fmt::to_string(settings.approvals.expire_hours)}};
}

std::string Migration::body() const {
  return filledTemplates(
      {"clear", "surface", "callers", "triggers", "policy_reads", "guards", "seals", "rights"},
      values_);
}

std::string Migration::fingerprint() const { return hex(sha256(body())).substr(0, 32); }

std::string Migration::statements() const {
  return fmt::format("{}{}UPDATE postern.ai_postern_format SET migration = '{}';\n", kCatalogFirst,
                     body(), fingerprint());
}

std::string Migration::bypassQuery() const { return filledTemplates({"bypasses"}, values_); }

std::string Migration::removal() {
  return kCatalogFirst + filledTemplates({"clear", "drop"}, {{"our_names", kOwnGuardNames}});
}

}  // namespace postern
