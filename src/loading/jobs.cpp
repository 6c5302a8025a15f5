#include "loading/jobs.h"

#include "loading/owner_database.h"
#include "source/sources.h"
#include "surface/sql_template.h"

namespace postern {
namespace {

Result<std::string> jobParameter(const std::string& name, const OwnerDatabase& database,
                                 const std::string& as_of) {
  if (name != "as_of") return fail(Code::InvalidConfig, "A job has :as_of, and no :{}.", name);
  return fmt::format(" ({}'{}') ", database.isPostgres() ? "DATE " : "", as_of);
}

Result<std::string> pieceSql(const SqlPiece& piece, const Catalog& catalog,
                             const OwnerDatabase& database, const std::string& as_of) {
  using Kind = SqlPiece::Kind;
  if (piece.kind == Kind::Text) return piece.text;
  if (piece.kind == Kind::Parameter) return jobParameter(piece.text, database, as_of);
  if (piece.kind == Kind::UserValue)
    return fail(Code::InvalidConfig, "A job runs for no user, so it has no user.{}.", piece.text);
  const Entity* table = catalog.find(piece.text);
  if (table == nullptr) {
    return fail(Code::InvalidConfig, "The source has no table {}. {}", inQuotes(piece.text),
                suggestion(piece.text, catalog.names()));
  }
  if (piece.field.empty()) return fmt::format("(SELECT * FROM {})", database.nameOf(*table));
  ASSIGN_OR_RETURN(const std::string value, jobParameter(piece.parameter, database, as_of));
  return fmt::format("(SELECT * FROM {} AS t WHERE t.{} = {})", database.nameOf(*table),
                     quoteIdentifier(piece.field), value);
}

Result<int64_t> runStep(const SqlStep& step, const Catalog& catalog, OwnerDatabase& database,
                        const std::string& as_of) {
  std::string sql;
  for (const SqlPiece& piece : step.sql) {
    ASSIGN_OR_RETURN(const std::string text, pieceSql(piece, catalog, database, as_of));
    sql += text;
  }
  const Strings words = split(lowerAscii(sql), ' ');
  if (words.empty()) return fail(Code::InvalidConfig, "It has no SQL.");
  if (contains(std::array{"begin", "start", "commit", "end", "rollback", "abort", "prepare"},
               words[0]))
    return fail(Code::InvalidConfig, "A job is one transaction already. Take this step out.");
  return database.run(sql);
}

}  // namespace

Result<std::vector<StepOutcome>> runJob(const Errand& errand, const Job& job,
                                        const std::string& as_of) {
  const Config& config = errand.config;
  ASSIGN_OR_RETURN(const Catalog catalog,
                   readSourceCatalog(errand.source(), config.folder, errand.schemaChoice()));
  ASSIGN_OR_RETURN(const auto steps,
                   readSqlSteps((config.folder / job.sql).lexically_normal(), catalog.dialect,
                                member(config.file.root, "constants")));
  ASSIGN_OR_RETURN(const auto database,
                   OwnerDatabase::open(errand.source(), config.folder, errand.role));
  std::vector<StepOutcome> outcomes;
  for (const SqlStep& step : steps) {
    const std::string& name = step.name.empty() ? job.name : step.name;
    const Result<int64_t> changed = runStep(step, catalog, *database, as_of);
    if (!changed) {
      return fail(changed.error().code, "{}, step {}: {}", job.sql, name, changed.error().message);
    }
    outcomes.push_back({name, *changed});
  }
  RETURN_IF_ERROR(database->commit());
  return outcomes;
}

}  // namespace postern
