#pragma once

#include "sources/airtable/ledger.h"
#include "sources/airtable/mirror_files.h"

namespace postern {

struct RefreshRequest {
  enum class Extent {
    /// Does nothing if the mirror is fresh. Fails as Paused if calls are being spent too fast.
    IfDue,
    Now,  ///< Reads only what has changed, unless a full pass is due.
    Full,
  };

  Extent extent = Extent::IfDue;
  bool waits = true;  ///< See BaseRateLimiter.
  std::stop_token stop;
};

/// Brings this node's mirror up to date, under the base's lease. Blocks. It fails with the codes of
/// AirtableClient. The mirror then stays as it was, unless the token is refused, which deletes it.
Result<RefreshOutcome> refreshMirror(const Path& folder, Store& store, const Clock& clock,
                                     const MirrorSpec& spec, const RefreshRequest& request);

/// Asks Airtable for the base's schema, and keeps the answer in the state.
Result<BaseSchema> fetchBaseSchema(Store& store, BaseRateLimiter& limiter, const AirtableUrl& url,
                                   const AirtableSettings& settings);

/// Does the same in one call, and fails instead of waiting if Airtable has asked for a pause.
Result<BaseSchema> fetchBaseSchemaNow(Store& store, const AirtableUrl& url,
                                      const AirtableSettings& settings);

/// Returns the spec's layout bound to its base, or fails as SourceChanged. `schema` must outlive
/// it. `others` says how to bind any base but the one that was published from.
Result<Layout> bindToBase(Store& store, const MirrorSpec& spec, const BaseSchema& schema,
                          BindBy others);

}  // namespace postern
