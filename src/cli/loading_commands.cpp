#include <algorithm>
#include <iostream>

#include <unistd.h>

#include "cli/commands.h"
#include "operations/import/load_operations.h"

namespace postern {
namespace {

// Draws a bar on standard error, if that is a terminal, and erases it when it is done.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(std::string_view stage, double fraction) {
    constexpr int kWidth = 30;
    if (!is_on_terminal_) return;
    const int percent = std::clamp(int(fraction * 100), 0, 100);
    std::string line = fmt::format("{:<8} [{:<{}}] {:>3}%", stage,
                                   std::string(percent * kWidth / 100, '#'), kWidth, percent);
    if (line == shown_) return;
    std::cerr << "\r" + line;
    shown_ = std::move(line);
  }

  void clear() {
    if (!shown_.empty()) std::cerr << "\r" + std::string(shown_.size(), ' ') + "\r";
    shown_.clear();
  }

 private:
  const bool is_on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string shown_;
};

// Calls one of the load operations with a progress bar, which is erased before each notice.
template <typename Outcome, typename Request>
Outcome loadWithProgress(const Options& options,
                         Outcome (*operation)(Deployment&, const Actor&, const LoadTarget&,
                                              const Request&),
                         const Request& request) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ProgressBar bar;
  Deployment deployment(options.folder, [&](const std::string& notice) {
    bar.clear();
    printNotice(notice);
  });
  const LoadTarget target{
      options.tenant, options.role,
      [&](std::string_view stage, double fraction) { bar.show(stage, fraction); }};
  return operation(deployment, actor, target, request);
}

std::string tallyWords(const LoadTally& tally) {
  return fmt::format("{} added, {} updated, {} unchanged", tally.added, tally.updated,
                     tally.unchanged);
}

Convention conventionNamed(const std::string& word, std::string_view first) {
  if (word.empty()) return Convention::Unknown;
  return word == first ? Convention::First : Convention::Second;
}

Status printJobOutcome(const Tenant& tenant, const std::vector<StepOutcome>& steps) {
  Strings counts;
  for (const StepOutcome& step : steps)
    counts.push_back(fmt::format("{} {}", printable(step.name), counted(step.changed, "row")));
  return printResult(fmt::format("{}{}: {}.", tenant.id,
                                 tenant.shares_source ? " and all who share its source" : "",
                                 join(counts, ", ")));
}

}  // namespace

Status importCommand(const Options& options) {
  const ImportRequest request{.entity = options.name,
                              .file = options.input,
                              .maps = options.maps,
                              .only = options.only,
                              .encoding = options.encoding,
                              .dates = conventionNamed(options.dates, "day-first"),
                              .numbers = conventionNamed(options.decimal, "point"),
                              .makes_keys = options.new_keys};
  ASSIGN_OR_RETURN(const LoadTally tally, loadWithProgress(options, importRecords, request));
  return printResult(fmt::format("{}: {}.", printable(options.name), tallyWords(tally)));
}

Status documentsLoadCommand(const Options& options) {
  const DocumentsRequest request{.name = options.name,
                                 .folder = options.input,
                                 .encoding = options.encoding,
                                 .prunes = options.prune,
                                 .names_tenant = !options.tenant.empty()};
  ASSIGN_OR_RETURN(const DocumentsTally tally, loadWithProgress(options, importDocuments, request));
  return printResult(fmt::format("{}: {}, in parts: {}, {} removed.", printable(options.name),
                                 counted(tally.files, "file"), tallyWords(tally.parts),
                                 tally.parts.removed));
}

Status jobCommand(const Options& options) {
  return loadWithProgress(options, runConfiguredJob,
                          JobRequest{options.name, options.as_of, printJobOutcome});
}

}  // namespace postern
