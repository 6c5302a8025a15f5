#pragma once

#include "audit/chain.h"
#include "identity/accounts/accounts.h"
#include "operations/publish/publish.h"
#include "support/sample_app.h"

namespace postern {

constexpr const char* kShopTables = R"(
  CREATE TABLE Customer (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password TEXT, rep INTEGER);
  CREATE TABLE Sale (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES Customer, total NUMERIC);)";

constexpr const char* kShopConfig = R"({"source": "sqlite:app.db", "entities": {
  "Customer": {"operations": ["read"], "fields": {"*": "show", "email": "mask", "password": "hide"},
               "rows": {"read": {"rep": "{{user.data.rep}}"}}},
  "Sale": {"operations": ["read"], "rows": {"read": true}}}})";

constexpr const char* kCloseSales = R"({"entities": {"Sale": {"operations": []}}})";
constexpr const char* kOpenSales = R"({"entities": {"Sale": {"operations": ["read"]}}})";

/// A deployment of a small shop, with a config but nothing published, whose owner is "cli:olga".
struct ShopDeployment {
  ShopDeployment() { configure("{}"); }

  /// Edits the config with a JSON merge patch, in which null removes a member.
  void configure(const std::string& patch) {
    config.merge_patch(must(parseJson(patch)));
    must(writeFile(app.folder() / kConfigName, toJson(config)));
  }

  void sql(const std::string& script) { must(app.database().executeScript(script)); }

  /// Edits the config and publishes it as with --yes. Returns the live number.
  int64_t publishWith(const std::string& patch = "{}") {
    configure(patch);
    return must(publish(deployment, owner, {.accepts_defaults = true})).live->number();
  }

  /// Returns the number of the live publish, or 0.
  int64_t liveNumber() {
    const PublicationPtr live =
        must(deployment.read([](Transaction& reading) { return livePublication(reading); }));
    return live ? live->number() : 0;
  }

  void addPerson(const std::string& name, const std::string& role = "user") {
    must(deployment.write([&](Transaction& writing) {
      return addUser(writing, {.name = name, .tenant = "default", .role = role}, owner.now());
    }));
  }

  /// Adds a tenant without any check. With no `source` it shares the config's.
  void insertTenant(const std::string& id, const std::string& source = "") {
    must(deployment.write(
        [&](Transaction& writing) { return addTenant(writing, id, source, owner.now()); }));
  }

  /// Returns each record of the trail as its values for these members, leaving out nulls.
  Strings trail(const Strings& members = {"event", "by", "reason", "code"}) {
    AuditPlace place;
    Strings lines;
    const auto read_all = [&](Transaction& reading) { return readAudit(reading, place, 100); };
    for (const AuditEntry& entry : must(deployment.read(read_all))) {
      const Json record = must(parseJson(entry.record));
      Strings values;
      for (const std::string& name : members) {
        const Json& value = member(record, name);
        if (!value.is_null())
          values.push_back(value.is_string() ? value.get<std::string>() : toJson(value));
      }
      lines.push_back(join(values, " "));
    }
    return lines;
  }

  /// Closes the state, as the end of a command does.
  void reopen() { deployment = open(); }

  Deployment open() {
    return Deployment(app.folder(), [this](const std::string& text) { notices.push_back(text); });
  }

  SampleApp app{kShopTables};
  Json config = must(parseJson(kShopConfig));
  Strings notices;
  Deployment deployment = open();
  SteppedClock clock{systemClock().now()};
  Actor owner = must(Actor::atTerminal("olga", "", clock));
};

}  // namespace postern
