#pragma once

#include <set>
#include <string>

#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "state/store.h"

// Tracks who could be behind an account, so that governed mode never counts one admin as two.
//
// An account's controllers are its own person, whoever issued its key or invitation, and whoever
// made it an admin. Those others may themselves have been under someone's control, so their
// controllers are copied too. Two accounts that share a controller may be one person.
namespace postern {

/// Each controller is "id:ID" or "email:ADDRESS" for a person, or "login:LOGIN" for a terminal.
using Controllers = std::set<std::string>;

enum class ControlMeans { Key, AdminRight };

/// Returns the controllers by which a person is known in any tenant: their id and e-mail address.
Controllers identifiersOf(const User& user);

Result<Controllers> controllersOf(Transaction& reading, const std::string& account,
                                  const User& user);

/// Returns everyone who could be acting as `actor`.
Result<Controllers> controllersOf(Transaction& reading, const Actor& actor);

/// Returns a controller that both sets hold, or an empty text if there is none.
std::string sharedController(const Controllers& one, const Controllers& other);

/// Returns a controller as the subject of a sentence, such as `The login "deploy"`.
std::string describeController(const std::string& controller);

/// Records that the actor gave the account its key or its admin right, in place of whoever gave the
/// last one. Until the mode is governed, a terminal or a link is only setting up, and is not kept.
Status recordControl(Transaction& writing, const Settings& settings, const Actor& actor,
                     const std::string& account, ControlMeans means);

Status forgetControl(Transaction& writing, const std::string& account, ControlMeans means);

}  // namespace postern
