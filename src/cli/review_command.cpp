#include "cli/people.h"
#include "cli/terminal.h"
#include "operations/publish/candidate.h"
#include "operations/publish/global_admins.h"
#include "operations/publish/report.h"
#include "operations/publish/review.h"

namespace postern {
namespace {

Status signOff(Transaction& writing, const Draft& draft, const Options& options) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  if (live && live->settings().governance.governed) {
    if (options.as_user.empty())
      return fail(Code::BadRequest, "In governed mode an admin signs off. Name one with --as.");
    ASSIGN_OR_RETURN(const Caller person, callerNamed(writing, options.as_user, options.tenant));
    RETURN_IF_ERROR(checkGlobalAdmin(writing, live->settings(), person));
  }
  ASSIGN_OR_RETURN(const Attribution by, attributionOf(writing, options));
  return signOffReview(writing, draft, by.author, by.reason, systemClock().now());
}

Status writeReport(Store& store, const std::string& file) {
  ASSIGN_OR_RETURN(const std::string report, store.read([](Transaction& reading) {
    return governanceReport(reading, systemClock().now());
  }));
  if (file == "-") return printResult(report);
  RETURN_IF_ERROR(writeFile(file, report + "\n"));
  printNotice(fmt::format("Wrote {}.", printable(file)));
  return {};
}

Status printReview(Transaction& reading, const Draft& draft, const Options& options) {
  ASSIGN_OR_RETURN(const auto items, reviewDraft(reading, draft, systemClock().now()));
  std::vector<Json> rows;
  int64_t undecided = 0;
  for (const ReviewItem& item : items) {
    undecided += item.needs_decision ? 1 : 0;
    Json& row = rows.emplace_back(Json{{"level", item.needs_decision ? "decide" : "advice"},
                                       {"finding", item.finding},
                                       {"subject", item.subject},
                                       {"advice", item.advice},
                                       {"entity", textOrNull(item.entity)}});
    if (item.finding == "default" && !item.entity.empty())
      row["operations"] = draft.surface.exposures.at(item.entity).everyone.operations;
  }
  if (!rows.empty())
    RETURN_IF_ERROR(printListing(rows, {"level", "finding", "subject", "advice"}, options.json));
  ASSIGN_OR_RETURN(const auto sign_offs, listSignOffs(reading));
  ASSIGN_OR_RETURN(const auto due, reviewDue(reading, draft.settings));
  if (!sign_offs.empty()) {
    const SignOff& last = sign_offs.back();
    printNotice(printable(fmt::format("{} signed off publish {} on {}.", last.signer,
                                      last.publication, dayOfTime(last.time))));
  }
  if (due) printNotice(fmt::format("The next review is due on {}.", dayOfTime(*due)));
  if (undecided > 0)
    return fail(Code::NotAllowed, "{} a decision.",
                counted(undecided, "thing needs", "things need"));
  if (options.strict && !items.empty())
    return fail(Code::NotAllowed, "There is advice, and --strict accepts none.");
  printNotice("Everything that is exposed was decided by name.");
  return {};
}

}  // namespace

Status reviewCommand(const Options& options) {
  if (!options.sign_off && (!options.as_user.empty() || !options.why.empty()))
    return fail(Code::BadRequest, "--as and --reason go with --sign-off.");
  if (!options.sign_off && !options.report.empty()) {
    ASSIGN_OR_RETURN(const auto store, openState(options.folder));
    return writeReport(*store, options.report);
  }
  ASSIGN_OR_RETURN(const Draft draft, compileDraft(options.folder));
  ASSIGN_OR_RETURN(const auto store, openState(options.folder));
  for (const std::string& warning : draft.warnings) printNotice("Warning: " + printable(warning));
  if (options.sign_off)
    RETURN_IF_ERROR(
        store->write([&](Transaction& writing) { return signOff(writing, draft, options); }));
  if (!options.report.empty()) return writeReport(*store, options.report);
  return store->read([&](Transaction& reading) { return printReview(reading, draft, options); });
}

}  // namespace postern
