#pragma once

#include <thread>

#include "writes/ceilings.h"
#include "writes/context.h"

// A connection's mode and disconnection are kept in the source, where its policies can read them.
// Restoring a backup of the source would bring back older settings, so the state keeps a copy. Each
// copy has a random stamp, which is also written to the source. If the source has that stamp, its
// settings are the newer. If not, the stricter of the two hold.
namespace postern {

/// Makes the person's settings in the source and in the state agree. Call it before reading or
/// changing them, and again after a change. Commit even if the call is then refused.
Status reconcileSettings(Store& store, Transaction& tables, const ConnectionKey& person,
                         const LocalDay& day);

/// Starts a thread that reconciles everyone's settings. If tokens can reach the database without
/// passing through Postern, it does so again every minute.
std::jthread reconcileInBackground(WriteContext& context);

}  // namespace postern
