#pragma once

#include "sources/airtable/base_rate_limiter.h"
#include "sources/airtable/mirror_files.h"

namespace postern {

struct RefreshOrder {
  enum class Extent {
    IfDue,  ///< Nothing if it is fresh; Paused if the month's calls are ahead of their pace.
    Now,    ///< Incremental, unless a full pass is due.
    Full,
  };

  Extent extent = Extent::IfDue;
  bool patient = true;  ///< See BaseRateLimiter.
  std::stop_token stop;
};

/// Brings this node's mirror up to date, under the base's lease. Blocks. On failure, with the codes
/// of AirtableClient, the mirror stays as it was; but if the token is refused, it is deleted.
Result<RefreshOutcome> refreshMirror(const Path& folder, Store& store, const Clock& clock,
                                    const MirrorSpec& spec, const RefreshOrder& order);

/// Asks Airtable for the base's schema, and keeps the answer in the state.
Result<BaseSchema> fetchBaseSchema(Store& store, BaseRateLimiter& turns, const AirtableUrl& url,
                                   const AirtableSettings& settings);

/// Does the same in one call, and fails instead of waiting if Airtable has asked for a pause.
Result<BaseSchema> fetchBaseSchemaNow(Store& store, const AirtableUrl& url,
                                      const AirtableSettings& settings);

/// The spec's layout with the ids of its base, or SourceChanged. `schema` must outlive it. `others`
/// says how, unless this is the base that was published from.
Result<Layout> bindToBase(Store& store, const MirrorSpec& spec, const BaseSchema& schema,
                          BindBy others);

}  // namespace postern
