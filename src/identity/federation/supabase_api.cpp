#include "config/config.h"
#include "identity/federation/supabase.h"

namespace postern {

Result<ProviderReply> askSupabase(const IdentityProvider& provider, const SupabaseCall& call) {
  const auto key = expandEnvironment(provider.publishable_key);
  if (!key) return providerDown(key.error().message);
  if (isSupabaseSecretKey(*key)) {
    return providerDown("publishable_key holds a secret key, which Postern does not send.");
  }
  FetchOptions request{.method = call.method, .headers = {{"apikey", *key}}};
  if (!call.bearer.empty()) request.headers.emplace_back("Authorization", "Bearer " + call.bearer);
  if (call.method == "POST") {
    request.headers.emplace_back("Content-Type", "application/json");
    request.body = call.body.is_null() ? "{}" : toJson(call.body);
  }
  ASSIGN_OR_RETURN(ProviderReply reply,
                   askProvider(provider, provider.issuer + call.path, request));
  if (reply.status == 429) return fail(Code::OverLimit, "Too many attempts. Wait a minute.");
  if (!call.bearer.empty() && (reply.status == 401 || reply.status == 403)) {
    return fail(Code::AuthMissing, "You are signed out. Sign in again.");
  }
  return reply;
}

std::string supabaseErrorCode(const ProviderReply& reply) {
  return textMember(reply.json, reply.json.contains("error_code") ? "error_code" : "code");
}

Failure unexpectedSupabaseReply(std::string_view to_what, const ProviderReply& reply) {
  return providerDown(fmt::format("Supabase answered {} with {} {}. Run \"postern doctor\".",
                                  to_what, reply.status, inQuotes(supabaseErrorCode(reply))));
}

}  // namespace postern
