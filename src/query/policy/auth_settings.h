#pragma once

#include <map>
#include <string>

#include "base/text.h"

namespace postern {

/// The `aud` of a Supabase token, unless a hook of the project changes it.
constexpr const char* kSupabaseAudience = "authenticated";

/// Which claim holds each of a user's values. A dot reaches into an object, and an empty name means
/// no claim.
struct ClaimNames {
  std::string id = "sub";
  std::string email;  ///< If empty, "email" is taken where the issuer vouches for it.
  std::string tenant;
  std::string role;
  Strings role_order;  ///< Which role counts when the claim lists several.
  std::map<std::string, std::string> data;
};

/// An outside service through which people sign in.
struct IdentityProvider {
  enum class Kind {
    None,
    Oidc,      ///< It says who a person is. Accounts and tokens are Postern's own.
    Issuer,    ///< It issues the tokens, and their claims stand in for accounts.
    Supabase,  ///< An issuer, for which Postern serves sign-in and consent.
  };

  Kind kind = Kind::None;
  std::string issuer;  ///< Exactly as tokens spell it.
  std::string name;    ///< For the sign-in button.
  std::string ca_file;

  std::string client_id;      ///< The client with which Postern's pages sign people in.
  std::string client_secret;  ///< "${NAME}", unexpanded, or empty for a public client.
  bool match_by_id = false;   ///< For Oidc: match people by `sub` or `oid`, not by e-mail address.
  bool access_keys = false;   ///< For Oidc: access keys sign people in too.

  std::string audience;  ///< If empty, this server's address.
  Strings scopes;        ///< What clients are told to ask for. If empty, Postern's own.
  ClaimNames claims;
  bool approved_only = false;  ///< A new connection waits for approval on Postern's own pages.

  std::string publishable_key;  ///< Supabase's, with any ${NAME} unexpanded.
  std::string authorization_path = "/oauth/consent";
  /// The ways to sign in: these two, and the names of social providers. A stored publication that
  /// names none has both of these, and a config that names none has only "password".
  Strings sign_in{"password", "email_code"};

  bool issuesTokens() const { return kind == Kind::Issuer || kind == Kind::Supabase; }
  bool isSupabase() const { return kind == Kind::Supabase; }
  bool takesAccessKeys() const { return kind == Kind::None || access_keys; }
  Strings socialProviders() const {
    Strings names = sign_in;
    std::erase_if(names, [](const auto& way) { return way == "password" || way == "email_code"; });
    return names;
  }
};

/// The config's "auth": who may sign in, and how.
struct AuthSettings {
  bool api_keys = true;
  bool client_credentials = true;
  bool advertise_iss = true;
  bool client_documents = true;  ///< Whether a client_id may be the URL of a metadata document.
  /// Whether the source's own API takes assistants' tokens. By default an outside issuer's do.
  bool tokens_reach_database = false;
  int64_t refresh_reuse_seconds = 600;
  /// "host" or "host:port" of client documents that may be fetched although they are private.
  Strings trusted_document_hosts;
  std::string ca_file;  ///< An absolute path to the root certificates for those hosts, or empty.
  IdentityProvider provider;
};

}  // namespace postern
