#include "identity/federation/claims.h"

#include "identity/accounts/accounts.h"

namespace postern {
namespace {

// Follows a dotted path. A claim's own name may hold dots, as "https://app.example/team" does, so
// the longest name wins.
const Json& claimAt(const Json& claims, std::string_view path) {
  const Json& whole = member(claims, path);
  for (size_t dot = path.rfind('.'); whole.is_null() && dot != 0 && dot != std::string_view::npos;
       dot = path.rfind('.', dot - 1)) {
    const Json& outer = member(claims, path.substr(0, dot));
    if (outer.is_object()) return claimAt(outer, path.substr(dot + 1));
  }
  return whole;
}

// Some providers send a boolean claim as text.
bool isTrueClaim(const Json& claims, std::string_view name) {
  const Json& value = member(claims, name);
  return value == true || value == "true" || value == "1";
}

// Microsoft Entra ID has no email_verified. Its xms_edov says that the domain's owner is verified.
const char* emailFlagOf(const Json& claims) {
  return claims.contains("email_verified") ? "email_verified" : "xms_edov";
}

bool isDenied(const Json& claims, const char* flag) {
  return claims.contains(flag) && !isTrueClaim(claims, flag);
}

std::string claimText(const Json& value) {
  if (value.is_number_integer() || value.is_boolean()) return toJson(value);
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  return contains(text, '\0') ? "" : text;
}

// Returns a claim as a value of `user.data`, or an empty text if that would be ambiguous. Rules
// split any value at commas and trim the parts, so an item with a comma would pass for two, and one
// with outer space for another.
std::string claimData(const Json& value) {
  if (value.is_object()) return {};
  Strings items;
  for (const Json& item : value) {
    const std::string& text = items.emplace_back(claimText(item));
    if (text.empty() || contains(text, ',') || trim(text) != text) return {};
  }
  return join(items, ",");
}

Result<std::string> claimLabel(const Json& value, const std::string& name) {
  std::string text = claimText(value);
  if (!text.empty() && checkLabel("", text)) return text;
  return fail(Code::AuthInvalid, "The token's claim {} is missing, or is not one plain value.",
              inQuotes(name));
}

Result<std::string> claimedRole(const Json& claims, const ClaimNames& names) {
  const Json& value = claimAt(claims, names.role);
  if (names.role.empty() || value.empty()) return kDefaultRole;
  if (!value.is_array()) return claimLabel(value, names.role);
  if (names.role_order.empty()) return claimLabel(value.size() == 1 ? value[0] : value, names.role);
  for (const std::string& role : names.role_order) {
    if (contains(value, role)) return role;
  }
  return kDefaultRole;
}

std::string claimedEmail(const Json& claims, const IdentityProvider& provider) {
  const std::string& name = provider.claims.email;
  // Supabase has no email_verified claim: it changes an address once the new one is confirmed.
  if (name.empty() && !provider.isSupabase()) return verifiedEmail(claims);
  if (isDenied(claims, emailFlagOf(claims))) return {};
  return claimLabel(claimAt(claims, name.empty() ? "email" : name), name).value_or("");
}

}  // namespace

std::string verifiedEmail(const Json& claims) {
  if (!isTrueClaim(claims, emailFlagOf(claims))) return {};
  return claimLabel(member(claims, "email"), "email").value_or("");
}

Json withoutUnverified(Json claims) {
  if (isDenied(claims, emailFlagOf(claims))) claims.erase("email");
  if (isDenied(claims, "phone_number_verified")) claims.erase("phone_number");
  return claims;
}

Status checkClaimedRole(const Json& claims, const IdentityProvider& provider,
                        const RoleNames& roles) {
  ASSIGN_OR_RETURN(const std::string role, claimedRole(claims, provider.claims));
  if (role != kDefaultRole && roles.knows(role)) return {};
  // The loop sees the claim's one value, or each item of a list in which role_order found nothing.
  for (const Json& item : claimAt(claims, provider.claims.role)) {
    const std::string claimed = claimText(item);
    const std::string meant = roles.restrictedRoleLike(claimed);
    if (meant.empty() || (claimed != meant && roles.knows(claimed)) || claimed == kDefaultRole)
      continue;
    return fail(Code::AuthInvalid,
                "The token's role {} would escape the limits of role {}. Whoever runs this server "
                "can correct it at the issuer, or list it in \"claims.role_order\".",
                inQuotes(claimed), inQuotes(meant));
  }
  return {};
}

Result<User> userFromClaims(const Json& claims, const IdentityProvider& provider) {
  const ClaimNames& names = provider.claims;
  User user{.tenant = std::string(kDefaultTenant), .email = claimedEmail(claims, provider)};
  ASSIGN_OR_RETURN(user.id, claimLabel(claimAt(claims, names.id), names.id));
  if (!names.tenant.empty()) {
    ASSIGN_OR_RETURN(user.tenant, claimLabel(claimAt(claims, names.tenant), names.tenant));
  }
  ASSIGN_OR_RETURN(user.role, claimedRole(claims, names));
  user.name = user.email.empty() ? user.id : user.email;
  for (const auto& [key, name] : names.data) {
    if (std::string text = claimData(claimAt(claims, name)); !text.empty()) {
      user.data[key] = std::move(text);
    }
  }
  return user;
}

}  // namespace postern
