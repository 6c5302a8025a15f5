#pragma once

#include <set>
#include <thread>

#include "writes/ceilings.h"
#include "writes/context.h"

// A connection's settings live in the source, where its policies and the application can use them.
// A restore of the source would bring older ones back, so the state keeps a copy. Each copy has a
// random stamp, which is also written to the source. While the source has the stamp, its settings
// are the newer; without it, the stricter of the two hold.
namespace postern {

/// Brings the person's settings in the books and their copy into step. Call it before settings are
/// read or changed, and again after a change, and commit even if the call is then refused.
Status reconcileSettings(Store& store, Transaction& tables, const Party& person,
                         const LocalDay& day);

/// The connections whose copy says "paused", as tenant, user and client. The source may know
/// better.
using PausedConnections = std::set<std::array<std::string, 3>>;
Result<PausedConnections> pausedConnections(Transaction& reading);

/// A thread that reconciles everyone's settings once. Where tokens can go straight to the database,
/// and so never give Postern the occasion, it does so again every minute.
std::jthread reconcileInBackground(WriteContext& context);

}  // namespace postern
