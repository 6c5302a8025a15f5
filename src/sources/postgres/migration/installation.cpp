#include "base/assets.h"
#include "sources/postgres/migration/migration.h"
#include "sources/postgres/postgres_driver.h"

namespace postern {
namespace {

constexpr std::string_view kMigrate =
    R"(Run "postern sql", apply what it prints as the owner of the tables, and try again.)";

Result<Migration> migrationFor(Editor& editor, const Publication& publication) {
  ASSIGN_OR_RETURN(const auto session,
                   editor.proposalTables().queryOne("SELECT session_user::text", {}));
  return Migration(publication, session.value().text(0));
}

std::string inOneTransaction(const std::string& statements) {
  return fmt::format("BEGIN;\nSET LOCAL client_min_messages = warning;\n{}\nCOMMIT;", statements);
}

class PostgresEnforcement final : public Enforcement {
 public:
  Result<Script> script(Editor& editor, const Publication& publication) const override {
    ASSIGN_OR_RETURN(const Migration migration, migrationFor(editor, publication));
    const std::string body = inOneTransaction(migration.statements());
    Script made{
        publication.settings().auth.tokens_reach_database
            ? fmt::format("{}\n{}\n\n{};", asset("sources/postgres/migration/sql/preface.sql"),
                          body, trim(migration.bypassQuery()))
            : fmt::format("{}\n{}", asset("sources/postgres/migration/sql/preface_unguarded.sql"),
                          body)};
    ASSIGN_OR_RETURN(made.bypasses, migrationBypasses(editor, publication));
    ASSIGN_OR_RETURN(made.effects, migrationEffects(editor, publication));
    return made;
  }

  std::string removalScript() const override {
    return "-- Takes out all that \"postern sql\" put in, with every proposal and what undo "
           "needs.\n\n" +
           inOneTransaction(Migration::removal());
  }

  Status install(Editor& editor, const Publication& publication) const override {
    ASSIGN_OR_RETURN(const Migration migration, migrationFor(editor, publication));
    return editor.runScript(migration.statements());
  }

  Status check(Editor& editor, const Publication& publication) const override {
    RETURN_IF_ERROR(checkMigration(editor, publication));
    return {};
  }
};

}  // namespace

const Enforcement* PostgresDriver::enforcement() const {
  static const PostgresEnforcement instance;
  return &instance;
}

Status PostgresDriver::createProposalTables(Editor& editor) const {
  Status made = editor.runScript(postgresProposalTables());
  if (made || isTransient(made.error())) return made;
  return fail(
      {Code::SourceFault,
       fmt::format("Postern cannot make its tables, such as ai_proposals, in the database. {}",
                   kMigrate),
       made.error().detail});
}

Result<bool> checkMigration(Editor& editor, const Publication& publication) {
  ASSIGN_OR_RETURN(const bool has_proposal_tables, editor.hasProposalTables());
  std::string installed;
  if (has_proposal_tables) {
    const auto row =
        editor.proposalTables().queryOne("SELECT migration FROM ai_postern_format", {});
    if (!row && row.error().code != Code::NotAllowed) return fail(row.error());
    if (!row || !*row)
      return fail(Code::NotAllowed, "This login may not use Postern's tables in the database. {}",
                  kMigrate);
    installed = (*row)->text(0);
  }
  if (!publication.settings().auth.tokens_reach_database) return !installed.empty();
  if (installed.empty()) {
    if (!publication.isWritable() || !publication.settings().auth.provider.isSupabase())
      return false;
    return fail(Code::NotAllowed,
                "An assistant's Supabase token also works on the project's own API, so the "
                "database must enforce proposals and ceilings itself. {}",
                kMigrate);
  }
  ASSIGN_OR_RETURN(const Migration migration, migrationFor(editor, publication));
  if (installed != migration.fingerprint())
    return fail(Code::NotAllowed,
                "The migration in the database is for another surface, other limits or another "
                "login or version of Postern. {}",
                kMigrate);
  ASSIGN_OR_RETURN(const auto bare, editor.proposalTables().query(
                                        "SELECT name FROM postern.unguarded_tables()", {}));
  if (bare.empty()) return true;
  Strings names;
  for (const StateRow& row : bare) names.push_back(row.text(0));
  return fail(Code::NotAllowed, "The migration in the database does not cover {}. {}",
              join(names, ", "), kMigrate);
}

Result<Strings> migrationBypasses(Editor& editor, const Publication& publication) {
  if (!publication.settings().auth.tokens_reach_database) return Strings();
  ASSIGN_OR_RETURN(const Migration migration, migrationFor(editor, publication));
  ASSIGN_OR_RETURN(const auto rows, editor.proposalTables().query(migration.bypassQuery(), {}));
  Strings bypasses;
  for (const StateRow& row : rows) bypasses.push_back(row.text(0) + " " + row.text(1));
  return bypasses;
}

Result<Findings> migrationEffects(Editor& editor, const Publication& publication) {
  Findings effects;
  if (!publication.settings().auth.tokens_reach_database) {
    ASSIGN_OR_RETURN(const auto guards,
                     editor.proposalTables().queryOne(
                         "SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace "
                         "WHERE nspname = 'postern' AND relname = 'ai_surface'",
                         {}));
    if (!guards) return effects;
    effects.warning(
        "guards",
        "An earlier migration put policies and triggers on your tables, which can stop pg_dump "
        "and COPY. No token reaches this database, so they are not kept current.",
        R"(Apply what "postern sql" prints, which takes them out. If the database's own API does )"
        R"(take Postern's tokens, first set "auth": {"tokens_reach_database": true}.)");
    return effects;
  }
  ASSIGN_OR_RETURN(const Migration migration, migrationFor(editor, publication));
  RETURN_IF_ERROR(editor.proposalTables().execute("SET LOCAL jit = off", {}));
  ASSIGN_OR_RETURN(const auto rows, editor.proposalTables().query(migration.effectsQuery(), {}));
  for (const StateRow& row : rows) effects.warning(row.text(0), row.text(1), row.text(2));
  return effects;
}

}  // namespace postern
