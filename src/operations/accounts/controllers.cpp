#include "operations/accounts/controllers.h"

#include <algorithm>

#include "base/text.h"

namespace postern {
namespace {

const char* storedName(ControlMeans means) { return means == ControlMeans::Key ? "key" : "admin"; }

}  // namespace

Controllers identifiersOf(const User& user) {
  Controllers identifiers{"id:" + foldCase(user.id)};
  if (!user.email.empty()) identifiers.insert("email:" + foldCase(user.email));
  return identifiers;
}

Result<Controllers> controllersOf(Transaction& reading, const std::string& account,
                                  const User& user) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT controller FROM account_controllers WHERE account = $1", {account}));
  Controllers controllers = identifiersOf(user);
  for (const StateRow& row : rows) controllers.insert(row.text(0));
  return controllers;
}

Result<Controllers> controllersOf(Transaction& reading, const Actor& actor) {
  if (actor.user) return controllersOf(reading, actor.account, *actor.user);
  Controllers controllers{"login:" + actor.login};
  if (!actor.givenName().empty()) controllers.merge(identifiersOf({.id = actor.givenName()}));
  return controllers;
}

std::string sharedController(const Controllers& one, const Controllers& other) {
  const auto shared = std::ranges::find_first_of(one, other);
  return shared == one.end() ? "" : *shared;
}

std::string describeController(const std::string& controller) {
  return fmt::format("The {} {}", controller.starts_with("login:") ? "login" : "person",
                     inQuotes(controller.substr(controller.find(':') + 1)));
}

Status recordControl(Transaction& writing, const Settings& settings, const Actor& actor,
                     const std::string& account, ControlMeans means) {
  RETURN_IF_ERROR(forgetControl(writing, account, means));
  if (actor.kind != Actor::Kind::Person && !settings.governance.governed) return {};
  ASSIGN_OR_RETURN(const Controllers controllers, controllersOf(writing, actor));
  for (const std::string& controller : controllers) {
    // A login is not passed on by a person. Otherwise, once the deploy job had replaced every
    // admin's key, no admin could make another fit to approve its requests.
    if (actor.kind == Actor::Kind::Person && controller.starts_with("login:")) continue;
    RETURN_IF_ERROR(writing.execute("INSERT INTO account_controllers VALUES ($1, $2, $3)",
                                    {account, storedName(means), controller}));
  }
  return {};
}

Status forgetControl(Transaction& writing, const std::string& account, ControlMeans means) {
  return writing.enqueue("DELETE FROM account_controllers WHERE account = $1 AND means = $2",
                         {account, storedName(means)});
}

}  // namespace postern
