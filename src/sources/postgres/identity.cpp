#include "base/json.h"
#include "query/catalog/catalog.h"
#include "query/policy/settings.h"
#include "sources/postgres/session.h"
#include "sources/proposal_tables.h"

namespace postern {
namespace {

// The older settings of single claims are set too, since auth.uid() and auth.jwt() look at them
// first. Four settings fix the text forms of values, and "jit" keeps short queries from being
// compiled. The migration recognises Postern by postern.gateway. num_nulls makes the answer one
// short cell.
constexpr const char* kIdentitySql =
    "SELECT pg_catalog.num_nulls(set_config('role', $4, true), "
    "set_config('request.jwt.claim', '', true), set_config('request.jwt.claim.role', $5, true), "
    "set_config('statement_timeout', $6, true), "
    "set_config('datestyle', 'ISO', true), set_config('intervalstyle', 'postgres', true), "
    "set_config('extra_float_digits', '3', true), set_config('bytea_output', 'hex', true), "
    "set_config('jit', 'off', true), set_config('postern.gateway', 'on', true), "
    "set_config('request.jwt.claims', $1, true), set_config('request.jwt.claim.sub', $2, true), "
    "set_config('request.jwt.claim.email', $3, true))";

// Writes a JSON object in which the first value given for a name wins. The names must outlive it.
class ClaimsWriter {
 public:
  ClaimsWriter() {
    text_.reserve(kUsualSize);
    taken_.reserve(kUsualClaims);
  }

  // Reserves a name, and returns whether it was free.
  bool take(std::string_view name) {
    if (contains(taken_, name)) return false;
    taken_.push_back(name);
    return true;
  }

  void addText(std::string_view name, std::string_view value) {
    if (!start(name)) return;
    appendRepairedJsonString(text_, value);
    if (name == "email") email = repairUtf8(value);
  }

  void addJson(std::string_view name, std::string_view json) {
    if (start(name)) text_ += json;
  }

  std::string finish() { return std::move(text_ += '}'); }

  std::string email;

 private:
  static constexpr size_t kUsualSize = 256;
  static constexpr size_t kUsualClaims = 12;

  bool start(std::string_view name) {
    if (!take(name)) return false;
    if (text_.size() > 1) text_ += ',';
    appendRepairedJsonString(text_, name);
    text_ += ':';
    return true;
  }

  std::string text_ = "{";
  std::vector<std::string_view> taken_;
};

// Adds the claims of a person with a Postern account. Their data goes where Supabase's policies
// look for it, and at the top level, where PostgREST's do.
void addOwnClaims(ClaimsWriter& claims, const User& user) {
  ClaimsWriter data;
  for (const auto& [name, value] : user.data) data.addText(name, value);
  claims.addJson("app_metadata", data.finish());
  claims.addText("user_role", user.role);
  for (const auto& [name, value] : user.data) claims.addText(name, value);
}

void addIssuersClaims(ClaimsWriter& claims, const Json& issued, const User& user) {
  for (const auto& [name, value] : issued.get_ref<const Json::object_t&>()) {
    value.is_string() ? claims.addText(name, value.get_ref<const std::string&>())
                      : claims.addJson(name, toJson(value));
  }
  claims.addText("user_role", user.role);
}

// Returns the first three parameters of kIdentitySql. The claims that Postern itself has verified
// come first, so that nothing can replace them.
std::vector<Value> claimValues(const Caller& caller, const std::string& role, bool as_assistant) {
  const Json issued = caller.claims.empty() ? Json() : Json::parse(caller.claims);
  ClaimsWriter claims;
  role.empty() ? void(claims.take("role")) : claims.addText("role", role);
  as_assistant ? claims.addText("client_id", caller.assistant()) : void(claims.take("client_id"));
  claims.addText("tenant", caller.tenant.id);
  if (const auto& user = caller.user) {
    claims.addText("sub", user->id);
    if (!user->email.empty()) claims.addText("email", user->email);
    issued.is_null() ? addOwnClaims(claims, *user) : addIssuersClaims(claims, issued, *user);
  }
  std::vector<Value> values(3);
  values[0] = claims.finish();
  values[1] = caller.user ? caller.user->id : std::string();
  values[2] = std::move(claims.email);
  return values;
}

}  // namespace

PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout, bool as_assistant) {
  PgStatement statement{kIdentitySql, claimValues(caller, role, as_assistant)};
  statement.parameters.emplace_back(role.empty() ? std::string(kLoginRole) : role);
  statement.parameters.emplace_back(role);
  statement.parameters.emplace_back(std::to_string(timeout.count()));
  return statement;
}

PgStatement ownRightsStatement(std::chrono::milliseconds timeout) {
  return {
      "SELECT set_config('role', 'none', true), set_config('request.jwt.claims', '', true), "
      "set_config('search_path', $1, true), set_config('statement_timeout', $2, true)",
      {fmt::format("{}, public, pg_temp", kPrivateSchema), std::to_string(timeout.count())}};
}

}  // namespace postern
