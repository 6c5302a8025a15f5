#include "sources/loading.h"

#include <fmt/format.h>

#include "base/crypto.h"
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

std::string loadedText(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<int64_t>(&value)) return fmt::to_string(*integer);
  if (const auto* real = std::get_if<double>(&value)) return fmt::to_string(*real);
  const auto* blob = std::get_if<Blob>(&value);
  return blob == nullptr ? "" : "\\x" + hex(blob->bytes);
}

}  // namespace postern
