#include "sources/job_sql.h"

#include "config/tools/sql_template.h"
#include "sources/driver.h"
#include "sources/loading.h"

namespace postern {
namespace {

Result<std::string> jobParameter(const std::string& name, const std::string& as_of) {
  if (name != "as_of") return fail(Code::InvalidConfig, "A job has :as_of, and no :{}.", name);
  return fmt::format(" ({}) ", as_of);
}

Result<std::string> pieceSql(const SqlPiece& piece, const Catalog& catalog,
                             const std::string& as_of) {
  using Kind = SqlPiece::Kind;
  if (piece.kind == Kind::Text) return piece.text;
  if (piece.kind == Kind::Parameter) return jobParameter(piece.text, as_of);
  if (piece.kind == Kind::UserValue)
    return fail(Code::InvalidConfig, "A job runs for no user, so it has no user.{}.", piece.text);
  const Entity* table = catalog.find(piece.text);
  if (table == nullptr) {
    return fail(Code::InvalidConfig, "The source has no table {}. {}", inQuotes(piece.text),
                suggestion(piece.text, catalog.names()));
  }
  const std::string name = driverOf(catalog).loading()->tableName(*table);
  if (piece.field.empty()) return fmt::format("(SELECT * FROM {})", name);
  ASSIGN_OR_RETURN(const std::string value, jobParameter(piece.parameter, as_of));
  return fmt::format("(SELECT * FROM {} AS t WHERE t.{} = {})", name, quoteIdentifier(piece.field),
                     value);
}

Result<std::string> stepSql(const JobStep& step, const Catalog& catalog, const std::string& as_of) {
  std::string sql;
  for (const SqlPiece& piece : step.sql) {
    ASSIGN_OR_RETURN(const std::string text, pieceSql(piece, catalog, as_of));
    sql += text;
  }
  const Strings words = split(lowerAscii(sql), ' ');
  if (words.empty()) return fail(Code::InvalidConfig, "It has no SQL.");
  if (contains(std::array{"begin", "start", "commit", "end", "rollback", "abort", "prepare"},
               words[0]))
    return fail(Code::InvalidConfig, "A job is one transaction already. Take this step out.");
  return sql;
}

}  // namespace

Failure failureInStep(const Job& job, const std::string& step, const Error& error) {
  return fail(error.code, "{}, step {}: {}", job.sql, step, error.message);
}

Result<std::vector<JobStatement>> jobStatements(const Config& config, const Job& job,
                                                const Catalog& catalog, const std::string& as_of) {
  ASSIGN_OR_RETURN(const auto steps,
                   readJobSteps((config.folder / job.sql).lexically_normal(), catalog.dialect,
                                member(config.file.root, "constants")));
  std::vector<JobStatement> statements;
  for (const JobStep& step : steps) {
    const std::string& name = step.name.empty() ? job.name : step.name;
    auto sql = stepSql(step, catalog, as_of);
    if (!sql) return failureInStep(job, name, sql.error());
    statements.push_back({name, std::move(*sql)});
  }
  return statements;
}

}  // namespace postern
