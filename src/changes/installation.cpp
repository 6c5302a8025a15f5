#include "changes/installation.h"

#include <set>

#include <boost/algorithm/string/replace.hpp>

#include "base/assets.h"
#include "base/crypto.h"
#include "source/books.h"
#include "state/migrations.h"

namespace postern {
namespace {

constexpr int64_t kBooksFormat = 1;
constexpr std::string_view kMigrate =
    R"(Run "postern sql", apply what it prints as the owner of the tables, and try again.)";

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
      "c.relname = ANY ({}) AND c.relnamespace::regnamespace::text IN ('public', '{}')",
      sqlTexts(kBookTables), kBooksSchema);
}

// PL/pgSQL.
std::string postgresBooks() {
  return fmt::format("IF to_regnamespace('{0}') IS NULL THEN CREATE SCHEMA {0}; END IF;\n{1}\n{2}",
                     kBooksSchema, asset("changes/sql/books.sql"), closingScript(booksCondition()));
}

// A name stands for a claim if there is one that has it, and otherwise for a path.
std::string claimSql(const std::string& name) {
  return fmt::format("coalesce(postern.claims() ->> {}, postern.claims() #>> {})", sqlText(name),
                     sqlTexts(split(name, '.')));
}

std::string tableRules(const Surface& surface) {
  Strings rows;
  for (const auto& [name, exposure] : surface.exposures) {
    const Entity& entity = *surface.catalog.find(name);
    Strings direct;
    for (const char* operation : {"create", "update", "delete"}) {
      if (exposure.allows(operation) && exposure.isDirect(operation))
        direct.emplace_back(operation);
    }
    if (entity.is_view) continue;
    rows.push_back(fmt::format("INSERT INTO postern.tables VALUES ({}, {}, {}, {}, {});",
                               sqlText(entity.schema), sqlText(entity.table), sqlText(name),
                               sqlTexts(direct), exposure.daily_ceiling));
  }
  return join(rows, "\n");
}

// Without its fingerprint, of which it is the subject.
Result<std::string> migrationBody(Editor& editor, const Publication& publication) {
  const Settings& settings = publication.settings();
  const Surface& surface = publication.surface();
  const IdentityProvider& provider = settings.auth.provider;
  ASSIGN_OR_RETURN(const auto session, editor.books().queryOne("SELECT session_user::text", {}));
  const std::string login = session.value().text(0);
  std::set<std::string> schemas{"public"};
  for (const auto& [name, entity] : surface.catalog.entities) schemas.insert(entity.schema);
  const bool names_tenant = provider.issuesTokens() && !provider.claims.tenant.empty();
  const std::map<std::string, std::string> values{
      {"login", sqlText(login)},
      {"role", sqlText(surface.catalog.role.empty() ? login : surface.catalog.role)},
      {"schemas", sqlTexts(schemas)},
      {"user", claimSql(provider.issuesTokens() ? provider.claims.id : "sub")},
      {"tenant", names_tenant ? claimSql(provider.claims.tenant)
                              : "coalesce(postern.claims() ->> 'tenant', 'default')"},
      {"takes_proposals", publication.isWritable() ? "true" : "false"},
      {"proposals_per_day", std::to_string(settings.limits.proposals_per_day)},
      {"proposals_waiting", std::to_string(settings.limits.proposals_waiting)},
      {"expire_hours", std::to_string(settings.approvals.expire_hours)},
      {"tables", tableRules(surface)},
      {"books", postgresBooks()},
      {"close_books",
       closingScript("(c.oid = 'postern.tables'::regclass OR " + booksCondition() + ")")},
      {"book_tables", booksCondition()},
      {"clear", std::string(asset("changes/sql/clear.sql"))}};
  std::string script(asset("changes/sql/enforce.sql"));
  for (const auto& [name, value] : values) boost::replace_all(script, "{{" + name + "}}", value);
  return script;
}

std::string fingerprintOf(const std::string& body) { return hex(sha256(body)).substr(0, 32); }

std::string withFingerprint(const std::string& body) {
  return fmt::format("{}\nUPDATE postern.ai_postern_format SET migration = '{}';\n", body,
                     fingerprintOf(body));
}

}  // namespace

Status openBooks(Editor& editor, Dialect dialect) {
  ASSIGN_OR_RETURN(const bool has_books, editor.hasBooks());
  if (has_books) {
    ASSIGN_OR_RETURN(const auto format,
                     editor.books().queryOne("SELECT max(number) FROM ai_postern_format", {}));
    if (format.value().integer(0) <= kBooksFormat) return {};
    return fail(Code::Unavailable,
                "A newer Postern keeps its proposals in this database. Use that one.");
  }
  std::string script(asset("changes/sql/books.sql"));
  for (const char* schema : {" public.", " postern."}) boost::replace_all(script, schema, " ");
  Status made = editor.runScript(dialect == Dialect::Postgres ? postgresBooks() : script);
  if (made || made.error().code == Code::Timeout) return made;
  return fail(
      {Code::Unavailable,
       fmt::format("Postern cannot make its tables, such as ai_proposals, in the database. {}",
                   dialect == Dialect::Postgres ? kMigrate : "Tell its owner."),
       made.error().detail});
}

Result<std::string> migrationScript(Editor& editor, const Publication& publication) {
  ASSIGN_OR_RETURN(const std::string body, migrationBody(editor, publication));
  return fmt::format("{}\nBEGIN;\n\n{}\nCOMMIT;\n\n{}", asset("changes/sql/preface.sql"),
                     withFingerprint(body), asset("changes/sql/bypasses.sql"));
}

std::string removalScript() {
  return fmt::format(
      "-- Takes out all that \"postern sql\" put in, with every proposal and what undo "
      "needs.\n\nBEGIN;\n\n{}\n{}\nCOMMIT;",
      asset("changes/sql/clear.sql"), asset("changes/sql/drop.sql"));
}

Status installMigration(Editor& editor, const Publication& publication) {
  ASSIGN_OR_RETURN(const std::string body, migrationBody(editor, publication));
  return editor.runScript(withFingerprint(body));
}

Result<bool> checkMigration(Editor& editor, const Publication& publication) {
  ASSIGN_OR_RETURN(const bool has_books, editor.hasBooks());
  std::string installed;
  if (has_books) {
    const auto row = editor.books().queryOne("SELECT migration FROM ai_postern_format", {});
    if (!row || !*row)
      return fail(Code::NotAllowed, "This login may not use Postern's tables in the database. {}",
                  kMigrate);
    installed = (*row)->text(0);
  }
  if (installed.empty()) {
    if (!publication.isWritable() || !publication.settings().auth.provider.isSupabase())
      return false;
    return fail(Code::NotAllowed,
                "An assistant's Supabase token also works on the project's own API, so the "
                "database must enforce proposals and ceilings itself. {}",
                kMigrate);
  }
  ASSIGN_OR_RETURN(const std::string body, migrationBody(editor, publication));
  if (installed != fingerprintOf(body))
    return fail(Code::NotAllowed, "The migration in the database is for another surface. {}",
                kMigrate);
  ASSIGN_OR_RETURN(const auto bare,
                   editor.books().query("SELECT name FROM postern.unguarded_tables()", {}));
  if (bare.empty()) return true;
  Strings names;
  for (const StateRow& row : bare) names.push_back(row.text(0));
  return fail(Code::NotAllowed, "The migration in the database does not cover {}. {}",
              join(names, ", "), kMigrate);
}

}  // namespace postern
