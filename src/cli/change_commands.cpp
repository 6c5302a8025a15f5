#include "cli/deployment.h"
#include "cli/terminal.h"
#include "operations/accounts/user_lookup.h"
#include "operations/publish/candidate.h"
#include "operations/publish/change_requests.h"

namespace postern {
namespace {

Status decideAtTerminal(const Options& options, bool approves) {
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ASSIGN_OR_RETURN(const ChangeRequest request,
                   deploymentOf(options).write([&](Transaction& writing) -> Result<ChangeRequest> {
                     ASSIGN_OR_RETURN(const Caller person,
                                      callerNamed(writing, options.as_user, options.tenant));
                     RETURN_IF_ERROR(decideChange(writing, actor, person, options.name, approves));
                     return findChangeRequest(writing, options.name);
                   }));
  RETURN_IF_ERROR(printDifferences(request.changes, options));
  const std::string command =
      request.restores == 0 ? "publish" : fmt::format("rollback {}", request.restores);
  printNotice(fmt::format("Change request {} is {}.{}", request.number, nameOf(request.status),
                          approves ? fmt::format(" \"postern {}\" makes it live.", command) : ""));
  return {};
}

}  // namespace

Status changeRequestCommand(const Options& options) {
  Deployment deployment = deploymentOf(options);
  ASSIGN_OR_RETURN(const Candidate candidate, prepareCandidate(deployment, options.publication));
  ASSIGN_OR_RETURN(const Actor actor, actorOf(options));
  ASSIGN_OR_RETURN(
      const int64_t number, deployment.write([&](Transaction& writing) -> Result<int64_t> {
        ASSIGN_OR_RETURN(const Caller author,
                         callerNamed(writing, options.as_user, options.tenant));
        return requestChange(writing, actor, author, candidate.draft, options.publication);
      }));
  printNotice(
      fmt::format("{0} A second admin can decide at /changes, or with \"postern change show {1}\" "
                  "and \"postern change approve {1} --as NAME\".",
                  candidate.impact.summary(), number));
  return printResult(std::to_string(number));
}

Status changeListCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto requests, deploymentOf(options).read(listChangeRequests));
  std::vector<Json> rows;
  for (auto request = requests.rbegin(); request != requests.rend(); ++request) {
    rows.push_back({{"number", request->number},
                    {"status", nameOf(request->status)},
                    {"time", formatTime(request->made_at)},
                    {"author", request->author},
                    {"decided_by", textOrNull(request->decider)},
                    {"widening", Impact{request->changes}.widenings()},
                    {"reason", request->reason}});
  }
  return printListing(rows,
                      {"number", "status", "time", "author", "decided_by", "widening", "reason"},
                      options.json);
}

Status changeShowCommand(const Options& options) {
  ASSIGN_OR_RETURN(const ChangeRequest request,
                   deploymentOf(options).read([&](Transaction& reading) {
                     return findChangeRequest(reading, options.name);
                   }));
  printNotice(printable(fmt::format("Change request {} is {}. {} asks, against publish {}: {}",
                                    request.number, nameOf(request.status), request.author,
                                    request.base, request.reason)));
  return printDifferences(request.changes, options);
}

Status changeApproveCommand(const Options& options) { return decideAtTerminal(options, true); }
Status changeRejectCommand(const Options& options) { return decideAtTerminal(options, false); }

}  // namespace postern
