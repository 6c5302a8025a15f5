#pragma once

#include "identity/federation/outside_people.h"
#include "operations/accounts/accounts.h"
#include "operations/accounts/user_lookup.h"
#include "shop_deployment.h"

namespace postern {

/// The shop, published, with tenants "default" and "north". Ann is an admin of every tenant, and
/// Nora of north. Dan and Nina are ordinary people, in "default" and in "north".
struct StaffedShop : ShopDeployment {
  explicit StaffedShop(const std::string& patch = "{}") {
    configure(R"({"admin": {"roles": ["manager"], "reserved_roles": ["auditor"]}, "entities":
                  {"Customer": {"tenant": "common"}, "Sale": {"tenant": "common"}}})");
    publishWith(patch);
    insertTenant("north");
    for (const char* name : {"ann", "dan"}) hire(name);
    for (const char* name : {"nora", "nina"}) hire(name, "north");
    must(appointAdmin(deployment, owner, account("ann"), true));
    must(appointAdmin(deployment, owner, account("nora"), false));
    notices.clear();
  }

  /// Adds a person at the terminal, and returns their key.
  std::string hire(const std::string& name, const std::string& tenant = "default") {
    return must(postern::addPerson(deployment, owner, {.name = name, .tenant = tenant}));
  }

  ListedUser person(const std::string& name) {
    return must(
        deployment.read([&](Transaction& reading) { return personNamed(reading, name, ""); }));
  }
  std::string account(const std::string& name) { return person(name).account; }

  Caller caller(const std::string& name) {
    return must(
        deployment.read([&](Transaction& reading) { return callerNamed(reading, name, ""); }));
  }

  /// Returns that admin, signed in to the pages.
  Actor admin(const std::string& name) {
    const Settings settings = must(deployment.read(liveSettings));
    return Actor::ofPerson(caller(name), person(name).reach(settings).value(), clock);
  }

  /// Returns whoever opens a link that the owner has printed.
  Actor linkHolder(const std::string& tenant = "") {
    const std::string secret = must(createAdminLink(deployment, owner, tenant));
    const std::string cookie = must(enterByAdminLink(store(), secret, clock)).value();
    const auto find = [&](Transaction& reading) {
      return actorOfLinkCookie(reading, cookie, clock);
    };
    return must(deployment.read(find)).value();
  }

  /// Gives the person a connection, whose id is "NAME CLIENT".
  void connect(const std::string& name, const std::string& client = "client_1") {
    stateSql(
        "INSERT INTO grants (id, account, client, client_name, host, redirect_uri, scope, "
        "audience, epoch, code_hash, code_challenge, created_at, expires_at, ends_at) VALUES "
        "($1, $2, $3, '', '', 'https://app.example/', '', '', 1, $1, '', 0, $4, $4)",
        {name + " " + client, account(name), client, owner.now() + 1h});
  }
  std::string connections() { return stateSql("SELECT id FROM grants ORDER BY id"); }

  /// Returns the name of the person whom an access key opens, or "nobody".
  std::string holderOfKey(const std::string& key) {
    const auto user =
        must(deployment.read([&](Transaction& reading) { return findUserByKey(reading, key); }));
    return user ? user->name : "nobody";
  }

  /// Runs SQL on the state, and returns the first column of its rows, joined by commas.
  std::string stateSql(const std::string& statement, Parameters parameters = {}) {
    const auto run = [&](Transaction& writing) { return writing.query(statement, parameters); };
    Strings values;
    for (const StateRow& row : must(deployment.write(run))) values.push_back(row.text(0));
    return join(values, ", ");
  }

  std::string lastRecord() {
    return trail({"event", "tenant", "user", "client", "auth", "by", "reason"}).back();
  }

  Store& store() { return *must(deployment.state()); }
};

inline Actor withReason(Actor actor, std::string reason) {
  actor.reason = std::move(reason);
  return actor;
}

constexpr const char* kOnlyGlobalAdmins = "NOT_ALLOWED: Only an admin of every tenant can do that.";
constexpr const char* kOnlyTerminal = "NOT_ALLOWED: Only a command on the server can do that.";
constexpr const char* kNoSuchPerson = "NOT_FOUND: There is no such person.";

}  // namespace postern
