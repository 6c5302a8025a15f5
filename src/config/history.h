#pragma once

#include "config/compiler.h"
#include "query/policy/publication.h"
#include "state/store.h"

// The numbered publications in the store.
namespace postern {

/// The live publication, or null before the first publish. Gives back `known` if it is still live.
Result<PublicationPtr> livePublication(Transaction& reading, const PublicationPtr& known = nullptr);

/// As livePublication, but refuses before the first publish.
Result<PublicationPtr> requirePublication(Store& store, const PublicationPtr& known = nullptr);

/// Who published, and why.
struct Attribution {
  std::string author;
  std::string reason;
  std::string approver;  ///< The second admin, if there was a change request...
  int64_t request = 0;   ///< ...of this number.
  int64_t restores = 0;  ///< For a rollback: the publish that it brought back.
};

struct HistoryEntry {
  int64_t number = 0;
  Time time;
  bool ended_tokens = false;
  Attribution by;
};

/// Every publish, oldest first. The last is live.
Result<std::vector<HistoryEntry>> listPublications(Transaction& reading);

/// That publish, to be compared with or made live again. NotFound if there was none.
Result<Draft> storedDraft(Transaction& reading, int64_t number);

/// The number of the publish that was live at that time; 0 if none was.
Result<int64_t> publicationAt(Transaction& reading, Time time);

/// Whether publishing the draft would start a new epoch.
bool endsTokens(const Publication& live, const Draft& draft);

/// Whether publishing it would change nothing, and so keep the number.
bool isLive(const Publication& live, const Draft& draft);

/// Makes the draft live and records that in the trail. It asks nobody's approval: commands publish
/// through operations/publish/publishing.h.
Result<PublicationPtr> publishDraft(Transaction& writing, const Draft& draft, Time now,
                                    const Attribution& by = {});

}  // namespace postern
