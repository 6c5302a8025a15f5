#include "cli/deployment.h"
#include "cli/terminal.h"
#include "operations/draft.h"
#include "sources/sources.h"

namespace postern {
namespace {

// It reads no config, so that it still works once the deployment has been taken down.
Status printRemovalScript() {
  for (const Driver* driver : drivers()) {
    if (const Enforcement* enforcement = driver->enforcement())
      RETURN_IF_ERROR(printResult(enforcement->removalScript()));
  }
  return {};
}

}  // namespace

Status sqlCommand(const Options& options) {
  if (options.down) return printRemovalScript();
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(deployment));
  const Enforcement* enforcement = driverOf(draft.surface.catalog).enforcement();
  if (enforcement == nullptr) {
    return fail(Code::NotAllowed,
                "This is for PostgreSQL. On SQLite, Postern makes its tables itself, and no token "
                "can go round it.");
  }
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(draft));
  Enforcement::Script migration;
  RETURN_IF_ERROR(editSource(
      options.folder, *publication, {.source = options.source}, [&](Editor& editor) -> Status {
        ASSIGN_OR_RETURN(migration, enforcement->script(editor, *publication));
        return {};
      }));
  auto& [script, effects, bypasses] = migration;
  const AuthSettings& auth = publication->settings().auth;
  if (auth.tokens_reach_database && auth.provider.kind == IdentityProvider::Kind::Issuer) {
    effects.warning(
        "clients",
        "Your application's own sessions count as assistants' if their tokens name a client.",
        R"(List its clients in "approvals.first_party_clients". If no token reaches this database, )"
        R"(set "auth": {"tokens_reach_database": false}, and your tables are left alone.)");
  }
  if (!effects.all.empty()) script += "\n";
  for (const Finding& effect : effects.all) {
    const std::string warning = printable("Warning: " + effect.text + " " + effect.fix);
    printNotice(warning);
    script += "\n-- " + warning;
  }
  if (!bypasses.empty()) {
    printNotice("Warning: an assistant's token can read past the policies through these:");
    script += "\n\n-- When this was printed, they were:";
  }
  for (const std::string& bypass : bypasses) {
    printNotice("  " + printable(bypass));
    script += "\n--   " + printable(bypass);
  }
  return printResult(script);
}

}  // namespace postern
