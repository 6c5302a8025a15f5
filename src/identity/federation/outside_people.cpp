#include "identity/federation/outside_people.h"

#include "base/crypto.h"
#include "identity/accounts/accounts.h"
#include "identity/federation/claims.h"

namespace postern {
namespace {

constexpr size_t kAccountBytes = 16;

std::string stableClaims(Json claims) {
  for (const char* per_token : {"iat", "exp", "nbf", "jti", "sid", "session_id", "amr", "auth_time",
                                "nonce", "client_id", "azp", "cid", "appid", "scope", "scp"}) {
    claims.erase(per_token);
  }
  return toJson(claims);
}

// People whose claims no longer fit the config cannot sign in, and are left out.
Result<std::vector<OutsidePerson>> selectOutsidePeople(Transaction& reading,
                                                       const IdentityProvider& provider,
                                                       const std::string& clause,
                                                       Parameters parameters) {
  std::vector<OutsidePerson> people;
  if (!provider.issuesTokens()) return people;
  ASSIGN_OR_RETURN(const auto rows,
                   reading.query("SELECT claims FROM outside_people WHERE listed = 1 AND " +
                                     clause + " ORDER BY tenant, name",
                                 parameters));
  for (const StateRow& row : rows) {
    auto person = outsidePersonOf(parseJson(row.text(0)).value_or(Json()), provider);
    if (person) people.push_back(std::move(*person));
  }
  return people;
}

}  // namespace

Result<OutsidePerson> outsidePersonOf(const Json& claims, const IdentityProvider& provider) {
  Json trusted = withoutUnverified(claims);
  ASSIGN_OR_RETURN(User user, userFromClaims(trusted, provider));
  const std::string digest = sha256(provider.issuer + "\n" + textMember(claims, "sub"));
  return OutsidePerson{hex(digest.substr(0, kAccountBytes)), std::move(user), std::move(trusted)};
}

Result<Caller> outsideCaller(Transaction& reading, const OutsidePerson& person) {
  ASSIGN_OR_RETURN(auto tenant, activeTenant(reading, person.user.tenant));
  if (!tenant) return fail(Code::AuthInvalid, "Your organisation has no access to this server.");
  return Caller{.tenant = std::move(*tenant),
                .user = person.user,
                .subject = fmt::format("user:{}:{}", person.account, person.user.tenant),
                .claims = toJson(person.claims)};
}

Result<bool> isRemembered(Transaction& reading, const OutsidePerson& person) {
  const User& user = person.user;
  return reading.hasRow(
      "SELECT 1 FROM outside_people WHERE account = $1 AND tenant = $2 AND "
      "id = $3 AND name = $4 AND claims = $5 AND listed = 1",
      {person.account, user.tenant, user.id, user.name, stableClaims(person.claims)});
}

Status rememberPerson(Transaction& writing, const OutsidePerson& person) {
  const User& user = person.user;
  const std::string issuer = textMember(person.claims, "iss");
  // Ids must differ by more than case, because a rule may compare them with a column that ignores
  // it.
  ASSIGN_OR_RETURN(
      const auto clashing,
      writing.queryOne("SELECT 1 FROM outside_people WHERE tenant = $1 AND lower(id) = lower($2) "
                       "AND id <> $2 AND account <> $3 AND issuer = $4 AND listed = 1",
                       {user.tenant, user.id, person.account, issuer}));
  if (clashing) return fail(Code::AuthInvalid, "Your id differs from someone else's only by case.");
  return writing.run(
      "INSERT INTO outside_people (account, issuer, tenant, id, name, claims, listed, removed_at) "
      "VALUES ($1, $2, $3, $4, $5, $6, 1, 0) ON CONFLICT (account) DO UPDATE SET "
      "tenant = $3, id = $4, name = $5, claims = $6, listed = 1",
      {person.account, issuer, user.tenant, user.id, user.name, stableClaims(person.claims)});
}

Result<std::vector<OutsidePerson>> listOutsidePeople(Transaction& reading,
                                                     const IdentityProvider& provider) {
  return selectOutsidePeople(reading, provider, "issuer = $1", {provider.issuer});
}

Result<std::optional<OutsidePerson>> findOutsidePerson(Transaction& reading,
                                                       const IdentityProvider& provider,
                                                       const std::string& name,
                                                       const std::string& tenant) {
  ASSIGN_OR_RETURN(
      auto people,
      selectOutsidePeople(reading, provider,
                          "issuer = $1 AND $2 IN (name, id, account) AND $3 IN ('', tenant)",
                          {provider.issuer, name, tenant}));
  if (people.empty()) return std::nullopt;
  if (people.size() == 1) return std::move(people.front());
  Strings accounts;
  for (const OutsidePerson& one : people) {
    accounts.push_back(fmt::format("{} (sub {}, tenant {})", one.account,
                                   inQuotes(textMember(one.claims, "sub")), one.user.tenant));
  }
  return fail(Code::Conflict, "Several people go by {}. Give one of these in its place: {}.",
              inQuotes(name), join(accounts, ", "));
}

Status unlistOutsidePerson(Transaction& writing, const std::string& account, Time now) {
  // A revocation may have set a later time already, and lowering that would revive tokens.
  return writing.enqueue(
      "UPDATE outside_people SET listed = 0, removed_at = CASE WHEN removed_at > $2 THEN "
      "removed_at ELSE $2 END WHERE account = $1",
      {account, now});
}

}  // namespace postern
