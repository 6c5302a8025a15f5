#pragma once

#include "web/page_request.h"

// The part of /connect that comes from the proposal tables: modes, activity and today's usage.
namespace postern {

/// Adds "usage" to the page's values, and adds "modes" and "activity" to each of their
/// "connections".
Status addConnectionSettings(const PageRequest& page, const Caller& person, Json& values);

/// Sets the mode that the form names, for one of these connections.
Status changeMode(const PageRequest& page, const Caller& person, const Json& connections);

/// These record a disconnect or a consent in a database whose own policies can enforce it. `writes`
/// is set if the consent decided whether the client may write.
Status noteDisconnect(const PageRequest& page, const Caller& person, const std::string& client);
Status noteConsent(const PageRequest& page, const Caller& person, const std::string& client,
                   std::optional<bool> writes);

}  // namespace postern
