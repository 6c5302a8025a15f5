#include "source/postgres/identity.h"

#include "base/json.h"
#include "source/books.h"
#include "surface/settings.h"

namespace postern {
namespace {

// Of a person whom Postern itself knows. Their data stands where Supabase's policies look for it,
// and at the top, where PostgREST's do.
Json ownClaims(const User& user) {
  Json claims = user.data;
  claims["app_metadata"] = user.data;
  claims["user_role"] = user.role;
  return claims;
}

Json claimsOf(const Caller& caller, const std::string& role) {
  Json claims = Json::object();
  if (caller.user) {
    claims = caller.claims.empty() ? ownClaims(*caller.user) : Json::parse(caller.claims);
    claims["sub"] = caller.user->id;
    claims.emplace("user_role", caller.user->role);
    if (!caller.user->email.empty()) claims["email"] = caller.user->email;
  }
  claims.erase("role");
  if (!role.empty()) claims["role"] = role;
  claims["tenant"] = caller.tenant.id;
  claims["client_id"] = caller.assistant();
  return claims;
}

}  // namespace

PgStatement identityStatement(const Caller& caller, const std::string& role,
                              std::chrono::milliseconds timeout, bool as_assistant) {
  Json claims = claimsOf(caller, role);
  if (!as_assistant) claims.erase("client_id");
  // auth.uid() and auth.jwt() look first at the older settings, one for each claim. Then four
  // fix the text forms of values, and spare short queries the compiler. "postern sql" keys on
  // postern.gateway.
  return {
      "SELECT set_config('role', $1, true), set_config('request.jwt.claims', $2, true), "
      "set_config('request.jwt.claim', '', true), set_config('request.jwt.claim.sub', $3, "
      "true), set_config('request.jwt.claim.role', $4, true), "
      "set_config('request.jwt.claim.email', $5, true), set_config('statement_timeout', $6, "
      "true), set_config('datestyle', 'ISO', true), set_config('intervalstyle', 'postgres', "
      "true), set_config('extra_float_digits', '3', true), set_config('bytea_output', 'hex', "
      "true), set_config('jit', 'off', true), set_config('postern.gateway', 'on', true)",
      {role.empty() ? std::string(kLoginRole) : role, toJson(claims), textMember(claims, "sub"),
       role, textMember(claims, "email"), std::to_string(timeout.count())}};
}

PgStatement bookkeeperStatement(std::chrono::milliseconds timeout) {
  return {
      "SELECT set_config('role', 'none', true), set_config('request.jwt.claims', '', true), "
      "set_config('search_path', $1, true), set_config('statement_timeout', $2, true)",
      {fmt::format("{}, public, pg_temp", kBooksSchema), std::to_string(timeout.count())}};
}

}  // namespace postern
