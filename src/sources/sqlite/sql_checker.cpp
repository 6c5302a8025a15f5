#include <sqlite3.h>

#include "sources/sqlite/functions.h"
#include "sources/sqlite/sqlite_driver.h"
#include "sources/sqlite/sqlite_writer.h"

namespace postern {
namespace {

bool isAllowedInSqlite(const std::string& function) {
  static const Strings allowed = split(
      "abs char coalesce concat concat_ws format glob hex ifnull iif instr length like likelihood "
      "likely lower ltrim max min nullif printf quote replace round rtrim sign substr substring "
      "trim "
      "typeof unicode unlikely upper "
      "avg count group_concat string_agg sum total "
      "cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank "
      "row_number "
      "current_date current_time current_timestamp date datetime julianday strftime time timediff "
      "unixepoch "
      "acos asin atan atan2 ceil ceiling cos degrees exp floor ln log log10 log2 mod pi pow power "
      "radians sin sqrt tan trunc "
      "-> ->> json postern_flag postern_fold",
      ' ');
  return contains(allowed, function) || function.starts_with("json_");
}

// Allows only reading and the listed functions, and puts the reason for a denial in `refusal`. The
// database holds no table and no module but JSON's, so only its catalog and pragmas need refusing.
int authorize(void* refusal, int action, const char* table, const char* name,
              const char* /*schema*/, const char* /*view*/) {
  const std::string subject = lowerAscii(action == SQLITE_FUNCTION ? name
                                         : table != nullptr        ? table
                                                                   : "");
  if (action == SQLITE_SELECT || action == SQLITE_RECURSIVE) return SQLITE_OK;
  if (action == SQLITE_FUNCTION && isAllowedInSqlite(subject)) return SQLITE_OK;
  if (action == SQLITE_READ && !subject.starts_with("sqlite_") && !subject.starts_with("pragma_"))
    return SQLITE_OK;
  *static_cast<std::string*>(refusal) =
      action == SQLITE_FUNCTION ? fmt::format("The function {} is not allowed.", subject)
                                : "It reads the database's own catalog.";
  return SQLITE_DENY;
}

// Prepares the owner's SQL in an empty database, so that any table that it names is an error.
class SqliteSqlChecker final : public SqlChecker {
 public:
  explicit SqliteSqlChecker(Path folder) : folder_(std::move(folder)) {}

  Status checkResult(const Plan& plan, const NamedQuery::Part& part) override {
    const auto empty = emptyDatabase();
    std::array<const char*, 3> modules{"json_each", "json_tree", nullptr};
    sqlite3_drop_modules(empty->handle(), modules.data());
    // The first use of these modules declares them, which the authorizer would take for a write.
    RETURN_IF_ERROR(empty->execute("SELECT 1 FROM json_each('[]'), json_tree('[]')"));
    std::string refusal;
    sqlite3_set_authorizer(empty->handle(), authorize, &refusal);
    const auto prepared = empty->prepare(
        SqliteWriter().statementFor(*plan.namedQuery(), part, SqlWriter::Filling::StandIns).text);
    if (prepared) return {};
    const std::string& why = prepared.error().detail;
    if (!refusal.empty()) return fail(Code::NotAllowed, "{}", refusal);
    if (const std::string_view lead = "no such table: "; why.starts_with(lead)) {
      return fail(Code::NotAllowed, "It reaches the table {0} directly. Write {{{{{0}}}}}.",
                  why.substr(lead.size()));
    }
    if (const std::string_view lead = "no such column: g."; why.starts_with(lead))
      return fail(Code::InvalidConfig, "The SQL gives no column {}.", why.substr(lead.size()));
    return fail(Code::InvalidConfig, "{}.", why);
  }

  Status checkSearch(const Plan& plan) override {
    // A mirror does not exist yet. Its index is made with it, at the first call.
    if (!plan.source().starts_with("sqlite:")) return {};
    const SearchTarget& target = plan.namedQuery()->tool->search;
    ASSIGN_OR_RETURN(const Path file, sqlitePath(plan.source(), folder_));
    ASSIGN_OR_RETURN(const auto database,
                     SqliteConnection::open(file, SqliteConnection::Mode::ReadOnly));
    ASSIGN_OR_RETURN(auto columns, database->prepare("SELECT name FROM pragma_table_info(?1)"));
    columns.bind(1, searchIndexName(target.entity));
    ASSIGN_OR_RETURN(const auto names, columns.rest());
    if (names == std::vector<std::vector<Value>>{{target.title}, {target.body}}) return {};
    return fail(Code::InvalidConfig,
                "{} needs a full-text index of {} and {} alone. Make it with:\n{}", target.entity,
                target.title, target.body, sqliteSearchIndex(target));
  }

 private:
  const Path folder_;
};

}  // namespace

std::unique_ptr<SqlChecker> makeSqliteSqlChecker(const Path& folder) {
  return std::make_unique<SqliteSqlChecker>(folder);
}

}  // namespace postern
