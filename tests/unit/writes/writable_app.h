#pragma once

#include "approvals/desk.h"
#include "config/history.h"
#include "identity/accounts/accounts.h"
#include "server/engine.h"
#include "support/sample_app.h"
#include "writes/writes.h"

namespace postern {

/// Lists that belong to people, their items, and pins on items. Ann owns lists 1 and 3.
constexpr const char* kListsSchema = R"(
  CREATE TABLE list (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL, title TEXT NOT NULL,
    code TEXT UNIQUE, locked INTEGER NOT NULL DEFAULT 0, contact TEXT, secret TEXT DEFAULT 'sesame',
    CHECK (title <> secret));
  CREATE TABLE item (id INTEGER PRIMARY KEY AUTOINCREMENT,
    list_id INTEGER NOT NULL REFERENCES list ON DELETE CASCADE, name TEXT NOT NULL,
    amount INTEGER CHECK (amount < 10), price NUMERIC(8,2));
  CREATE TABLE pin (id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT NOT NULL,
    item_id INTEGER REFERENCES item ON DELETE SET NULL);
  INSERT INTO list VALUES (1, 'ann', 'Groceries', 'g', 0, 'ann.l@example.com', 'hunter2'),
    (2, 'bo', 'Presents', 'p', 0, NULL, 'swordfish'), (3, 'ann', 'Tools', 't', 1, NULL, 'letmein');
  INSERT INTO item VALUES (1, 1, 'Milk', 2, 1.10), (2, 1, 'Rice', 1, 2.50), (3, 2, 'Kite', 1, 30),
    (4, 3, 'Saw', 1, 12);
  INSERT INTO pin VALUES (1, 'ann', 2);)";

constexpr const char* kListsEntities = R"({
  "list": {"fields": {"*": "show", "contact": "mask", "secret": "hide"},
           "rows": {"read": {"owner": "{{user.id}}"}}},
  "item": {"rows": {"read": {"list.owner": "{{user.id}}"}}},
  "pin": {"rows": {"read": {"owner": "{{user.id}}"}}}})";

constexpr const char* kReachesOthers =
    "NOT_ALLOWED: That would also change records that this person may not change. It has to be "
    "done in the application.";

/// Returns the code of a refusal, or all of any other outcome.
inline std::string codeOf(const std::string& outcome) {
  return outcome.substr(0, outcome.find(':'));
}

/// A published application over an SQLite file. Its users are ann, bo, and lee, who is a "lead".
/// Calls return the status of their answer, or "CODE: message".
class WritableApp : public testing::Test {
 protected:
  enum class Writes { Direct, Proposed };

  /// Each entity takes every operation in the way of `writes`, unless it says otherwise.
  void open(const std::string& schema, const char* entities, Writes writes = Writes::Direct,
            const std::string& settings = "") {
    app_.emplace(schema);
    store_ = must(openSqliteStore(app_->folder() / "state.db"));
    writes_ = writes;
    settings_ = settings;
    entities_ = Json::parse(entities);
    publish("{}");
    addPerson({.name = "ann", .role = "user"});
    addPerson({.name = "bo", .role = "user"});
    addPerson({.name = "lee", .role = "lead"});
    engine_ = must(Engine::open(app_->folder(), *store_, clock_));
  }

  /// Opens the lists. `changes` is a JSON merge patch on their entities.
  void openLists(Writes writes, const char* changes = "{}", const std::string& more_schema = "",
                 const std::string& settings = "") {
    Json entities = Json::parse(kListsEntities);
    entities.merge_patch(Json::parse(changes));
    open(kListsSchema + more_schema, toJson(entities).c_str(), writes, settings);
  }

  /// Publishes the entities that were opened, with a JSON merge patch on them.
  void publish(const std::string& changes) {
    Json entities = entities_;
    entities.merge_patch(Json::parse(changes));
    for (Json& entity : entities) {
      entity.emplace("operations", Strings{"read", "create", "update", "delete"});
      if (writes_ == Writes::Proposed || entity.contains("writes")) continue;
      for (const Json& operation : entity.at("operations")) {
        if (operation != "read") entity["writes"][operation.get<std::string>()] = "direct";
      }
    }
    const Draft draft = must(app_->compile(settings_ + R"("entities": )" + toJson(entities)));
    live_ = must(store_->write(
        [&](Transaction& writing) { return publishDraft(writing, draft, clock_.now()); }));
  }

  void addPerson(User user) {
    if (user.tenant.empty()) user.tenant = kDefaultTenant;
    must(store_->write([&](Transaction& writing) { return addUser(writing, user, clock_.now()); }));
  }

  Caller person(const std::string& name) {
    return must(store_->read([&](Transaction& reading) {
      return callerOf(reading, must(findUser(reading, name, "")));
    }));
  }

  /// Admits the assistant of `user_`, which is the client `client_`.
  Admitted assistant() {
    Caller caller = person(user_);
    caller.client = client_;
    return must(engine_->admission().admitCommand(caller, "https://postern.example"));
  }

  std::string outcomeOf(const Result<Json>& result) {
    if (!result) return fmt::format("{}: {}", result.error().label(), result.error().message);
    answer_ = *result;
    return textMember(answer_, "status");
  }

  std::string write(const char* operation, const char* entity, const std::string& records) {
    const WriteCall call{
        must(WriteRequest::decode(
            {{"entity", entity}, {"operation", operation}, {"records", Json::parse(records)}})),
        "", idempotency_key_};
    return outcomeOf(writeOrPropose(engine_->changes(), assistant(), call, change_));
  }
  std::string create(const char* entity, const std::string& record) {
    return write("create", entity, "[" + record + "]");
  }
  std::string update(const char* entity, int id, const std::string& set) {
    return write("update", entity, fmt::format(R"([{{"id": {}, "set": {}}}])", id, set));
  }
  std::string remove(const char* entity, int id) {
    return write("delete", entity, fmt::format(R"([{{"id": {}}}])", id));
  }

  /// Returns the id of the change whose outcome is given. That change must have been accepted.
  std::string idOf(const std::string& outcome) {
    if (outcome != "applied" && outcome != "proposed") throw std::runtime_error(outcome);
    return change_;
  }

  std::string decide(DeskDecision decision, const std::string& id, const char* by = "ann",
                     const std::optional<std::string>& hash = {}) {
    const Caller decider = person(by);
    return outcomeOf(
        Desk(engine_->changes(), engine_->admission(), *live_, decider).decide(decision, id, hash));
  }
  std::string approve(const std::string& id, const char* by = "ann") {
    return decide(DeskDecision::Approve, id, by);
  }
  std::string undo(const std::string& id, const char* by = "ann") {
    return decide(DeskDecision::Undo, id, by);
  }

  /// Returns the first page of what the desk lists for a person.
  Json desk(const char* by = "ann", RecordQuery::Stage stage = RecordQuery::Stage::Waiting) {
    const Caller decider = person(by);
    return must(Desk(engine_->changes(), engine_->admission(), *live_, decider).list(stage, "", 0))
        .at("proposals");
  }

  std::string statusOf(const std::string& id) {
    const Result<Json> own = ownProposals(engine_->changes(), assistant(), id);
    return outcomeOf(own.map([](const Json& list) { return list.at("proposals").at(0); }));
  }

  /// Runs statements as the application itself.
  void execute(const std::string& script) { must(app_->database().executeScript(script)); }

  /// Returns a query's rows, with "|" between cells and a space between rows.
  std::string select(const std::string& query) {
    Strings lines;
    for (const auto& row : must(must(app_->database().prepare(query)).rest())) {
      Strings cells;
      for (const Value& value : row) {
        cells.push_back(
            std::visit(Overloaded{[](Null) { return std::string(); },
                                  [](const Blob& blob) { return hex(blob.bytes); },
                                  [](const auto& plain) { return fmt::format("{}", plain); }},
                       value));
      }
      lines.push_back(join(cells, "|"));
    }
    return join(lines, " ");
  }

  std::string allLists() {
    return select("SELECT * FROM list") + select("SELECT * FROM item") +
           select("SELECT * FROM pin");
  }

  SteppedClock clock_;
  std::optional<SampleApp> app_;
  std::unique_ptr<Store> store_;
  std::unique_ptr<Engine> engine_;
  PublicationPtr live_;
  std::string user_ = "ann";
  std::string client_ = "first";
  std::string idempotency_key_;
  Json answer_;  ///< The latest answer that was not a refusal.

 private:
  Writes writes_ = Writes::Direct;
  std::string settings_;
  Json entities_;
  std::string change_;
};

}  // namespace postern
