#include "writes/context.h"

#include <boost/algorithm/string/replace.hpp>

#include "audit/chain.h"
#include "base/log.h"
#include "sources/sources.h"
#include "state/store.h"
#include "writes/ceilings.h"

namespace postern {

Status WriteContext::withProposalTables(const Publication& publication, const Caller& caller,
                                        const EditWork& work) {
  ASSIGN_OR_RETURN(const Time trusted, trustedTime(store, clock));
  return source.edit(publication, caller, [&](Editor& editor) -> Status {
    RETURN_IF_ERROR(openProposalTables(editor, publication.surface().catalog));
    RETURN_IF_ERROR(work(editor));
    // Purging comes last, so that its locks are held briefly.
    if (caller.user)
      RETURN_IF_ERROR(pruneUsage(editor.proposalTables(), ConnectionKey::of(caller),
                                 {publication.settings().time_zone, trusted}));
    return tidyProposalTables(editor.proposalTables(), trusted);
  });
}

Result<Json> WriteContext::recorded(const Publication& publication, AuditRecord record,
                                    const std::function<Result<Json>(AuditRecord&)>& work) {
  const Deadline started = std::chrono::steady_clock::now();
  const auto append = [&](AuditRecord entry) {
    entry.time = clock.now();
    Status written = store.write([&](Transaction& writing) { return appendAudit(writing, entry); });
    if (!written) logFault("writing the audit trail", written.error());
    return written;
  };
  const Failure unrecorded =
      fail(Code::NotRecorded, "The audit trail cannot be written. Try again later.");
  record.surface = publication.number();
  AuditRecord intent = record;
  intent.event = "intent";
  if (record.method.empty()) intent.method = record.event;
  if (!append(std::move(intent))) return unrecorded;

  Result<Json> answer = work(record);
  if (!answer) record.setRefusal(answer.error());
  if (!answer && !answer.error().detail.empty()) logFault("making a change", answer.error());
  const int64_t rows = std::exchange(record.rows, {}).value_or(0);
  if (publication.settings().audit.counts) record.setCounts(rows, started);
  if (!append(record) && !answer && answer.error().code != Code::OutcomeUnknown) return unrecorded;
  return answer;
}

std::string reviewUrl(const Settings& settings, std::string_view origin, const std::string& id) {
  const std::string& own = settings.approvals.review_url;
  return own.empty() ? fmt::format("{}/approvals?id={}", origin, id)
                     : boost::replace_all_copy(own, "{id}", id);
}

}  // namespace postern
