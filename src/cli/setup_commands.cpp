// The commands that set a deployment up, check it, and look after its state.
#include <array>

#include "cli/commands.h"
#include "operations/backup/backup.h"
#include "operations/doctor/doctor.h"
#include "operations/init/init.h"
#include "sources/sources.h"

namespace postern {
namespace {

Status printFinding(const Finding& finding, bool as_json) {
  constexpr std::array<const char*, 3> kLevels{"ok", "warning", "fault"};
  const char* level = kLevels.at(size_t(finding.level));
  if (as_json) {
    return printResult(toJson({{"level", level},
                               {"subject", finding.subject},
                               {"text", finding.text},
                               {"fix", textOrNull(finding.fix)}}));
  }
  Strings lines = split(finding.text, '\n');
  if (!finding.fix.empty()) lines.push_back("Fix: " + finding.fix);
  for (std::string& line : lines) line = printable(line);
  return printResult(fmt::format("{:<8}{:<10}{}", level, finding.subject,
                                 join(lines, "\n" + std::string(18, ' '))));
}

// It reads no config, so that it still works once the deployment has been taken down.
Status printRemovalScript() {
  for (const Driver* driver : drivers()) {
    if (const Enforcement* enforcement = driver->enforcement())
      RETURN_IF_ERROR(printResult(enforcement->removalScript()));
  }
  return {};
}

}  // namespace

Status initCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  const InitRequest request{.source = options.source,
                            .app = options.name,
                            .role = options.role,
                            .records = options.records,
                            .exposes_reads = !options.expose.empty(),
                            .with_sample = options.sample};
  ASSIGN_OR_RETURN(const std::string summary, initDeployment(deployment, actor, request));
  printNotice(summary);
  return {};
}

Status doctorCommand(const Options& options) {
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Findings findings, options.url.empty()
                                                ? Result<Findings>(checkDeployment(deployment))
                                                : checkAddress(options.url));
  int64_t faults = 0;
  for (const Finding& finding : findings.all) {
    RETURN_IF_ERROR(printFinding(finding, options.json));
    faults += finding.level == Finding::Level::Fault;
  }
  if (faults > 0) return fail(Code::InvalidConfig, "Found {}.", counted(faults, "fault"));
  printNotice("Found no fault.");
  return {};
}

Status backupCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  RETURN_IF_ERROR(backUpState(deployment, actor, options.input));
  printNotice(fmt::format("Wrote {}. It holds signing keys: keep it private.",
                          printable(options.input.string())));
  return {};
}

Status restoreCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  ASSIGN_OR_RETURN(const Restored restored, restoreState(deployment, actor, options.input));
  printNotice("Restored. Every token, sign-in and invitation has ended.");
  if (!restored.replaced.empty())
    printNotice("The state that it replaced is kept as " + restored.replaced.string() + ".");
  printNotice(
      restored.continues_trail
          ? "That state's trail goes on, and what it had removed or turned off stays so."
          : "What happened after the backup is not known: the trail goes on from there, "
            "and keys that were removed since are valid again. Remove them before serving.");
  printNotice(
      "Assistants are turned off. Check \"diff\", \"user list\" and \"disabled\", and then run "
      "\"postern enable everything\".");
  return {};
}

Status stateMoveCommand(const Options& options, Deployment& deployment, const Actor& actor) {
  return moveStateTo(deployment, actor, options.name);
}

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
