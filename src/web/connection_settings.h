#pragma once

#include "web/page_request.h"

// The part of /connect that lives in the source's books: modes, activity and today's usage.
namespace postern {

/// Adds "usage", and to each of "connections" its "modes" and "activity", by its "client_id".
Status addConnectionSettings(const PageRequest& visit, const Caller& person, Json& values);

/// Sets the mode that the form names, for one of these connections.
Status changeMode(const PageRequest& visit, const Caller& person, const Json& connections);

/// Tell the database's own policies, if it has Postern's. `writes` is set where consent decides it.
Status noteDisconnect(const PageRequest& visit, const Caller& person, const std::string& client);
Status noteConsent(const PageRequest& visit, const Caller& person, const std::string& client,
                   std::optional<bool> writes);

}  // namespace postern
