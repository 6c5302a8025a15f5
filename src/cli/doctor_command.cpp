#include "cli/commands.h"
#include "cli/terminal.h"
#include "operations/doctor/address.h"
#include "operations/doctor/deployment.h"
#include "operations/doctor/sign_in.h"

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

}  // namespace

Status doctorCommand(const Options& options) {
  Findings findings;
  if (options.url.empty()) {
    checkDeployment(options.folder, findings);
    checkSignIn(options.folder, findings);
  } else {
    RETURN_IF_ERROR(checkAddress(options.url, findings));
  }
  int64_t faults = 0;
  for (const Finding& finding : findings.all) {
    RETURN_IF_ERROR(printFinding(finding, options.json));
    faults += finding.level == Finding::Level::Fault;
  }
  if (faults > 0) return fail(Code::InvalidConfig, "Found {}.", counted(faults, "fault"));
  printNotice("Found no fault.");
  return {};
}

}  // namespace postern
