#include "sources/loading.h"

#include "db/postgres/statement.h"
#include "sources/driver.h"

namespace postern {

Status OwnerTransaction::attempt(const std::function<Status()>& work, bool keeps) {
  RETURN_IF_ERROR(run("SAVEPOINT attempt"));
  Status outcome = work();
  if (!outcome || !keeps) {
    const std::string named = failed_constraint_;
    if (const auto undone = run("ROLLBACK TO attempt"); !undone) {
      // A trigger can end the whole transaction, and the savepoint with it.
      failed_constraint_ = named;
      return fail(Code::Unavailable, "{}", (outcome ? undone.error() : outcome.error()).message);
    }
  }
  RETURN_IF_ERROR(run("RELEASE attempt"));
  return outcome;
}

Result<const Loading*> loadingFor(std::string_view url) {
  if (const Loading* loading = driverFor(url).loading()) return loading;
  return notADatabaseUrl();
}

Result<std::unique_ptr<OwnerTransaction>> beginAsOwner(const std::string& url, const Path& folder,
                                                       const std::string& role, bool creates) {
  ASSIGN_OR_RETURN(const Loading* loading, loadingFor(url));
  return loading->begin(url, folder, role, creates);
}

std::string loadedText(const Value& value) { return pgText(value); }

}  // namespace postern
