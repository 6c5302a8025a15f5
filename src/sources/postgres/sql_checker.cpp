#include "db/postgres/connection.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/postgres/postgres_writer.h"
#include "sources/postgres/session.h"

namespace postern {
namespace {

constexpr int kCheckSeconds = 30;

// Gives a row for each table in $1, and for each function in $2 that is not allowed. An immutable
// function that is built in or written in C is allowed, since it depends on its arguments alone.
constexpr const char* kForbiddenUseQuery = R"(
SELECT 'It reaches ' || t::regclass || ' directly. Name an entity as {{Entity}}.' FROM unnest($1::oid[]) t
UNION ALL
SELECT 'The function ' || p.proname || ' is not allowed.'
FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = p.prolang
WHERE p.oid = ANY($2::oid[]) AND (p.proname ~ '^pg_' OR p.prosecdef OR NOT CASE
  WHEN p.oid >= 16384 THEN p.prokind = 'f' AND p.provolatile = 'i' AND l.lanname IN ('c', 'internal')
  ELSE p.provolatile = 'i' OR p.provolatile = 's' AND p.proname ~ ('^(age|now|date_(part|trunc|bin)|'
    'extract|generate_series|make_timestamptz|timezone|overlaps|to_(char|date|number|timestamp)|'
    '(date|time|timetz|timestamp|timestamptz|interval|numeric|money)(_.*)?|'
    'concat(_ws)?|format|anytextcat|textanycat|array_to_(string|json)|row_to_json|to_jsonb?|jsonb?_.*|'
    '(to|plainto|phraseto|websearch_to)_tsquery|to_tsvector|ts_(headline|match_.*))$') END))";

// Returns the numbers, other than zero, that follow any of these labels.
Strings numbersAfter(const Strings& tree, const Strings& labels) {
  Strings numbers;
  for (size_t i = 1; i < tree.size(); ++i) {
    const std::string number = tree[i].substr(0, tree[i].find_first_not_of("0123456789"));
    if (contains(labels, tree[i - 1]) && !number.empty() && number != "0")
      numbers.push_back(number);
  }
  return numbers;
}

// Judges the owner's SQL by the server's own parse tree of it, in which every table and function
// appears by number, however it was spelled.
class PostgresSqlChecker final : public SqlChecker {
 public:
  Status checkResult(const Plan& plan, const NamedQuery::Part& part) override {
    if (!connection_) {
      ASSIGN_OR_RETURN(connection_, PgConnection::open(plan.source()));
      connection_->collectNotices(notices_);
    }
    ASSIGN_OR_RETURN(std::string text, parseTree(plan, part));
    std::replace(text.begin(), text.end(), '\n', ' ');
    const Strings tree = split(text, ' ');
    if (!contains(tree, ":aliasname"))
      return fail(Code::NotAllowed,
                  "The server did not show how it reads the SQL, so it cannot be checked.");
    if (text.find("{COERCETODOMAIN") != std::string::npos)
      return fail(Code::NotAllowed, "A cast to a domain runs its checks, which is not allowed.");
    const PgStatement question{
        kForbiddenUseQuery,
        {pgArray(numbersAfter(tree, {":relid"})),
         pgArray(numbersAfter(tree, {":funcid", ":opfuncid", ":aggfnoid", ":winfnoid"}))}};
    ASSIGN_OR_RETURN(const auto found, connection_->query(question, secondsFromNow(kCheckSeconds)));
    if (found.empty()) return {};
    return fail(Code::NotAllowed, "{}", found[0][0]);
  }

 private:
  Result<std::string> parseTree(const Plan& plan, const NamedQuery::Part& part) {
    const SqlStatement sql =
        PostgresWriter(plan.settings().time_zone, plan.namedQuery())
            .statementFor(*plan.namedQuery(), part, SqlWriter::Filling::StandIns);
    const std::array<PgStatement, 6> steps{
        {{"BEGIN READ ONLY"},
         identityStatement(plan.caller(), plan.catalog().role, std::chrono::seconds(kCheckSeconds)),
         {"SELECT set_config('client_min_messages', 'log', true), set_config('debug_print_parse', "
          "'on', true), set_config('debug_pretty_print', 'off', true)"},
         // PREPARE parses without planning. A planner would run the functions that claim to be
         // immutable.
         {"PREPARE postern_trial AS " + sql.text},
         {"DEALLOCATE postern_trial"},
         {"ROLLBACK"}}};
    notices_.clear();
    const auto ran = connection_->run(steps, secondsFromNow(kCheckSeconds));
    if (ran) return notices_;
    const std::string why = connection_->fault().words;
    if (!connection_->inTransaction()) return fail(ran.error());
    RETURN_IF_ERROR(connection_->run(std::span(steps).last(1), secondsFromNow(kCheckSeconds)));
    return fail(Code::InvalidConfig, "{}.", why);
  }

  std::string notices_;
  std::unique_ptr<PgConnection> connection_;
};

}  // namespace

std::unique_ptr<SqlChecker> PostgresDriver::sqlChecker(const Path& /*folder*/) const {
  return std::make_unique<PostgresSqlChecker>();
}

}  // namespace postern
