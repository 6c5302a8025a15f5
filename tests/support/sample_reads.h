#pragma once

#include "base/json.h"
#include "query/catalog/wire_value.h"
#include "query/plan/planner.h"
#include "sources/sqlite/reading/reader.h"
#include "support/sample_app.h"

namespace postern {

/// Parses JSON5, in which a test needs no double quotes.
inline Json json5(std::string_view text) {
  return must(parseJson5File("test", std::string(text))).root;
}

constexpr const char* kShopSchema = R"(
  CREATE TABLE Customer (id INTEGER PRIMARY KEY, name TEXT, email TEXT, password TEXT, rep INTEGER);
  CREATE TABLE Sale (id INTEGER PRIMARY KEY, customer INTEGER REFERENCES Customer,
                     total NUMERIC(10,2));
  INSERT INTO Customer VALUES (1, 'Ada', 'ada.l@example.com', 'hunter2', 3),
    (2, 'Bo', 'bo.b@example.com', 'swordfish', 4), (3, 'Cy', NULL, 'letmein', 3);
  INSERT INTO Sale VALUES (1, 1, 10.10), (2, 2, 20.20), (3, 1, 0.70);)";

/// Each person reads the customers whose rep they are, and every sale.
constexpr const char* kShopConfig = R"({entities: {
  Customer: {operations: ['read'], fields: {'*': 'show', email: 'mask', password: 'hide'},
             rows: {read: {rep: '{{user.data.rep}}'}}},
  Sale: {operations: ['read'], rows: {read: true}}}})";

/// A sample application whose configs and requests are written in JSON5, and whose plans run on its
/// SQLite file. The caller is "u1", whose data.rep is 3, until `as` names another.
class SampleReads {
 public:
  explicit SampleReads(const std::string& schema = kShopSchema,
                       std::string_view config = kShopConfig)
      : app(schema), base_(json5(config)) {}

  /// Compiles the first config with a JSON merge patch applied, in which null removes a key.
  Result<Draft> compile(std::string_view patch = "{}") {
    Json config = base_;
    config.merge_patch(json5(patch));
    const std::string text = toJson(config);
    return app.compile(std::string_view(text).substr(1, text.size() - 2));
  }

  /// Returns the mistakes in that config without their positions, one to a line, or "ok".
  std::string mistakes(std::string_view patch) {
    const auto draft = compile(patch);
    if (draft) return "ok";
    Strings lines = split(draft.error().message, '\n');
    for (std::string& line : lines) line.erase(0, line.find(": ") + 2);
    return join(lines, "\n");
  }

  SampleReads& publish(std::string_view patch = "{}") {
    Draft draft = must(compile(patch));
    live_ = must(Publication::make(1, 1, std::move(draft.settings), std::move(draft.surface)));
    return *this;
  }

  SampleReads& as(const std::string& id, const std::string& role = "user",
                  std::map<std::string, std::string> data = {}) {
    caller = assistantOf(*live(), id, role, std::move(data));
    return *this;
  }

  const PublicationPtr& live() { return live_ ? live_ : publish().live_; }
  const RoleView& view() { return live()->viewFor(caller); }
  Planner planner() { return {live(), caller, cursors}; }

  /// Plans a call of `query`, or of `aggregate` if it has group_by or measures.
  Result<Plan> plan(const std::string& entity, std::string_view arguments = "{}") {
    const Json given = json5(arguments);
    const auto list = [&](const char* key) { return given.value(key, Strings()); };
    const ReadRequest common{entity, member(given, "where"), list("sort"),
                             given.value("limit", kDefaultLimit), textMember(given, "cursor")};
    if (!given.contains("group_by") && !given.contains("measures"))
      return planner().query({common, member(given, "id"), list("fields"), list("include")});
    AggregateRequest request{common, list("group_by")};
    for (const Json& one : member(given, "measures")) {
      request.measures.push_back(
          {textMember(one, "op"), textMember(one, "field"), textMember(one, "as")});
    }
    return planner().aggregate(request);
  }

  /// Runs a plan. Returns its rows as "1,Ada; 3,Cy", with included rows in [ ], or "CODE: message".
  std::string run(const Result<Plan>& planned) {
    if (!planned) return refusal(planned);
    std::string text;
    const auto reader = must(SqliteReader::open(app.folder() / "app.db"));
    const Deadline deadline = std::chrono::steady_clock::now() + 60s;
    const Status done = reader->read(*planned, deadline, [&](Rows& found) {
      const Aggregation* totals = planned->aggregation();
      text =
          totals != nullptr ? spell(found, totals->outputs) : spell(found, *planned->selection());
      return Status();
    });
    return done ? text : refusal(done);
  }

  std::string rows(const std::string& entity, std::string_view arguments = "{}") {
    return run(plan(entity, arguments));
  }

  /// Returns the ids of the rows that pass `where`, as "1; 3".
  std::string ids(const std::string& entity, std::string_view where = "{}") {
    return rows(entity, fmt::format("{{fields: ['id'], where: {}}}", where));
  }

  /// Returns the fields that the caller has, as "id email*" with a star on each masked one, or
  /// "closed".
  std::string fields(const std::string& name) {
    const Entity* entity = view().catalog.find(name);
    if (entity == nullptr) return "closed";
    Strings names;
    for (const Field& field : entity->fields)
      names.push_back(field.name + (field.masked ? "*" : ""));
    return join(names, " ");
  }

  SampleApp app;
  const CursorCodec cursors{std::string(32, 'k')};
  Caller caller{.tenant = {std::string(kDefaultTenant)},
                .user = User{.id = "u1", .role = "user", .data = {{"rep", "3"}}},
                .subject = "u1"};

 private:
  static std::string spell(Rows& found, const std::vector<Field>& fields,
                           const std::vector<Selection>& includes = {}) {
    Strings lines;
    while (must(found.next())) {
      Strings cells;
      for (const Field& field : fields) {
        std::string json;
        appendCellJson(json, found.cell(cells.size()), field);
        cells.push_back(json.starts_with('"') ? Json::parse(json).get<std::string>() : json);
      }
      for (size_t i = 0; i < includes.size(); ++i)
        cells.push_back("[" + spell(found.related(i), includes[i]) + "]");
      lines.push_back(join(cells, ","));
    }
    return join(lines, "; ");
  }

  static std::string spell(Rows& found, const Selection& selection) {
    std::vector<Field> fields;
    fields.reserve(selection.columns.size());
    for (const Column& column : selection.columns) fields.push_back(*column.field);
    return spell(found, fields, selection.includes);
  }

  const Json base_;
  PublicationPtr live_;
};

/// Returns `item` that many times, separated by commas, with each "#" replaced by a count from 0.
inline std::string repeated(std::string_view item, size_t times) {
  Strings items(times);
  for (size_t i = 0; i < times; ++i) {
    for (const char c : item) items[i] += c == '#' ? std::to_string(i) : std::string(1, c);
  }
  return join(items, ",");
}

}  // namespace postern
