#include "http/url.h"
#include "web/sign_in.h"

namespace postern {

Result<Response> signInAtSupabase(const PageRequest& visit) {
  const IdentityProvider& provider = visit.site.provider();
  SupabaseSignIn supabase(visit.services.auth, visit.site);
  const auto typed = [&](std::string_view name) {
    return repairUtf8(trim(fieldValue(visit.form, name)));
  };
  const std::string step = typed("sign_in");
  const std::string email = typed("email");
  const std::string here = visit.address();

  if (contains(provider.socialProviders(), typed("provider"))) {
    const HandOver hand_over = HandOver::begin(here);
    return leaveForProvider(visit, hand_over, supabase.socialAddress(typed("provider"), hand_over));
  }
  if (step == "password" && contains(provider.sign_in, "password")) {
    return concludeSignIn(visit, supabase.withPassword(email, fieldValue(visit.form, "password")),
                          here, {{"email", email}});
  }
  if (step == "send_code" && contains(provider.sign_in, "email_code")) {
    const Status sent = supabase.sendCode(email);
    if (sent) return visit.signInAgain(200, "", {{"code_sent_to", email}});
    return concludeSignIn(visit, fail(sent.error()), here, {{"email", email}});
  }
  if (step == "code" && contains(provider.sign_in, "email_code")) {
    return concludeSignIn(visit, supabase.withCode(email, typed("code")), here,
                          {{"code_sent_to", email}});
  }
  if (step == "second_factor") {
    return concludeSignIn(visit, supabase.withSecondFactor(typed("pending"), typed("code")), here,
                          {{"pending", typed("pending")}});
  }
  return visit.signInAgain(400, "This server does not offer that way to sign in.");
}

}  // namespace postern
