#include "db/postgres/url.h"

#include <memory>

#include <libpq-fe.h>

#include "base/text.h"

namespace postern {
namespace {

using ParsedOptions = std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)>;

ParsedOptions parseOptions(const std::string& url) {
  return {PQconninfoParse(url.c_str(), nullptr), PQconninfoFree};
}

}  // namespace

bool isPostgresUrl(std::string_view url) {
  const std::string expanded = expandEnvironment(url).value_or(std::string(url));
  return expanded.starts_with("postgres://") || expanded.starts_with("postgresql://");
}

Result<std::string> checkedPostgresUrl(std::string_view url) {
  ASSIGN_OR_RETURN(std::string expanded, expandEnvironment(url));
  if (!isPostgresUrl(url)) return fail(Code::InvalidConfig, "The URL must start with postgres://.");
  // libpq would take the rest of such a password for a host, and name it in its error.
  const std::string_view rest = std::string_view(expanded).substr(expanded.find("//") + 2);
  const size_t stray = rest.find('@', std::min(rest.find_first_of("@/"), rest.size()) + 1);
  const bool is_in_query = stray != std::string_view::npos && rest.find('?') < stray &&
                           rest.find('=', rest.find('?')) < stray;
  if ((stray != std::string_view::npos && !is_in_query) || !parseOptions(expanded)) {
    return fail(Code::InvalidConfig,
                "The URL is not one that PostgreSQL reads. Write it as "
                "postgres://USER:PASSWORD@HOST:PORT/DATABASE with only libpq's own parameters, and "
                "percent-encode any @, /, ? or % in the password (%40, %2F, %3F, %25).");
  }
  return expanded;
}

std::string postgresDatabaseName(std::string_view url) {
  const ParsedOptions options = parseOptions(expandEnvironment(url).value_or(""));
  for (const auto* option = options.get(); option != nullptr && option->keyword != nullptr;
       ++option) {
    if (option->val != nullptr && std::string_view(option->keyword) == "dbname") return option->val;
  }
  return {};
}

}  // namespace postern
