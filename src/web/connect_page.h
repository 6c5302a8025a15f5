#pragma once

#include "web/page_request.h"

// The parts of /connect: what the proposal tables hold (modes, activity and today's usage), and the
// latest change to the surface.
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

/// Describes the latest change to the surface for /connect, or returns null if there has been none.
/// A person is told only of their own role's part. What was removed is named only to someone who
/// was connected while it was there, because to anyone else hidden must look like absent.
Result<Json> recentChangeValues(const PageRequest& page);

}  // namespace postern
