#pragma once

#include "config/compiler.h"
#include "query/policy/publication.h"
#include "state/store.h"

// The numbered publications in the store.
namespace postern {

/// Returns the live publication, or null before the first publish. It returns `known` if that is
/// still live.
Result<PublicationPtr> livePublication(Transaction& reading, const PublicationPtr& known = nullptr);

/// Returns the live publication, and fails before the first publish.
Result<PublicationPtr> requirePublication(Store& store, const PublicationPtr& known = nullptr);

/// Who published, and why.
struct Attribution {
  std::string author;
  std::string reason;
  std::string approver;  ///< The second admin, if there was a change request.
  int64_t request = 0;   ///< The number of that request.
  int64_t restores = 0;  ///< For a rollback: the publish that it brought back.
};

struct HistoryEntry {
  int64_t number = 0;
  Time time;
  bool ended_tokens = false;
  Attribution by;
};

/// Returns every publish, oldest first. The last is live.
Result<std::vector<HistoryEntry>> listPublications(Transaction& reading);

/// Returns an earlier publish, to be compared with or made live again. Fails with NotFound if there
/// was none.
Result<Draft> storedDraft(Transaction& reading, int64_t number);

/// Returns the number of the publish that was live at that time, or 0 if none was.
Result<int64_t> publicationAt(Transaction& reading, Time time);

/// Whether publishing the draft would end all tokens, and so start a new epoch.
bool endsTokens(const Publication& live, const Draft& draft);

/// Whether publishing it would change nothing, and so keep the number.
bool isLive(const Publication& live, const Draft& draft);

/// Makes the draft live and records that in the trail. It asks nobody's approval: commands publish
/// through operations/publish/publish.h.
Result<PublicationPtr> publishDraft(Transaction& writing, const Draft& draft, Time now,
                                    const Attribution& by = {});

}  // namespace postern
