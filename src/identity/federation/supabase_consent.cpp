#include <cctype>
#include <set>

#include "identity/accounts/tenant_hosts.h"
#include "identity/federation/outside_connections.h"
#include "identity/federation/supabase.h"
#include "identity/oauth/protocol.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr size_t kLongestAuthorizationId = 128;
constexpr size_t kLongestSupabaseClientName = 100;

// Supabase does not ask again while an earlier consent lasts. So the consent of a client whose
// connections have all ended is withdrawn first, and the person sees what it would get now.
Status withdrawEndedGrants(AuthContext& context, const Session& session, const Site& site) {
  ASSIGN_OR_RETURN(const auto connections, context.store.read([&](Transaction& reading) {
    return listOutsideConnections(reading, session.account);
  }));
  std::set<std::string> clients;
  for (const OutsideConnection& one : connections) {
    // A client that has never called Postern may be another app of the same project.
    if (!one.withdrawn && (!one.session.empty() || one.disconnected)) clients.insert(one.client);
  }
  for (const OutsideConnection& one : connections) {
    if (one.isActive(site)) clients.erase(one.client);
  }
  for (const std::string& client : clients) {
    RETURN_IF_ERROR(withdrawSupabaseGrant(context, client, session, site));
  }
  return {};
}

Result<Json> askAboutAuthorization(const SupabaseCall& call, const Site& site) {
  ASSIGN_OR_RETURN(ProviderReply reply, askSupabase(site.provider(), call));
  if (reply.status == 200) return std::move(reply.json);
  if (reply.status != 400 && reply.status != 404) {
    return unexpectedSupabaseReply("a question about consent", reply);
  }
  return fail(kInvalidRequest,
              "This request has expired, was answered already, or is someone else's. Start "
              "connecting again from your assistant.");
}

Result<std::string> safeClientRedirect(const Json& answer, std::string_view name) {
  std::string url = textMember(answer, name);
  if (isSafeRedirect(url.substr(0, url.find('?')))) return url;
  return fail(kInvalidRedirectUri, "This client's redirect URI is not safe. {}", kRedirectRule);
}

// When Supabase does not ask again it names no client, and the redirect may differ from the one
// that the person approved. So the tenant's list of assistants is checked again.
Status checkRepeatedConsent(AuthContext& context, const std::string& redirect,
                            const Session& session, const Site& site) {
  ASSIGN_OR_RETURN(const auto connections, context.store.read([&](Transaction& reading) {
    return listOutsideConnections(reading, session.account);
  }));
  const auto without_query = [](const std::string& uri) { return uri.substr(0, uri.find('?')); };
  AssistantProof proof{.redirect_uri = without_query(redirect)};
  const auto approved = std::ranges::find_if(connections, [&](const OutsideConnection& one) {
    return one.isConsent() && without_query(one.redirect_uri) == proof.redirect_uri;
  });
  if (approved != connections.end()) proof.client = approved->client;
  return checkHostsAtConsent(context, session.caller, proof, site);
}

}  // namespace

bool isAuthorizationId(std::string_view id) {
  return !id.empty() && id.size() <= kLongestAuthorizationId &&
         std::ranges::all_of(
             id, [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_'; });
}

Result<SupabaseAuthorization> openSupabaseConsent(AuthContext& context, const std::string& id,
                                                  const Session& session, const Site& site) {
  RETURN_IF_ERROR(withdrawEndedGrants(context, session, site));
  ASSIGN_OR_RETURN(const Json details,
                   askAboutAuthorization(
                       {"GET", "/oauth/authorizations/" + id, {}, session.provider_token}, site));
  const Json& client = member(details, "client");
  if (textMember(client, "id").empty()) {
    ASSIGN_OR_RETURN(std::string redirect, safeClientRedirect(details, "redirect_url"));
    RETURN_IF_ERROR(checkRepeatedConsent(context, redirect, session, site));
    return SupabaseAuthorization{.redirect = std::move(redirect)};
  }
  ConsentRequest request{.id = id, .client_id = textMember(client, "id"), .asks_to_write = true};
  ASSIGN_OR_RETURN(request.redirect_uri, safeClientRedirect(details, "redirect_uri"));
  RETURN_IF_ERROR(checkHostsAtConsent(context, session.caller,
                                      {request.client_id, request.redirect_uri}, site));
  std::string name = textMember(client, "name");
  std::erase_if(name, [](unsigned char c) { return c < ' '; });
  request.client_name = utf8Prefix(trim(name), kLongestSupabaseClientName);
  if (request.client_name.empty()) request.client_name = redirectHost(request.redirect_uri);
  return SupabaseAuthorization{std::move(request)};
}

Result<std::string> decideSupabaseConsent(AuthContext& context, const ConsentRequest& request,
                                          const Session& session, Decision decision,
                                          const Site& site) {
  const bool approved = decision != Decision::Deny;
  ASSIGN_OR_RETURN(const Json answer,
                   askAboutAuthorization({"POST",
                                          "/oauth/authorizations/" + request.id + "/consent",
                                          {{"action", approved ? "approve" : "deny"}},
                                          session.provider_token},
                                         site));
  const OutsideConnection asked{.client = request.client_id,
                                .client_name = request.client_name,
                                .redirect_uri = request.redirect_uri,
                                .writes = decision == Decision::AllowWriting};
  RETURN_IF_ERROR(context.store.write([&](Transaction& writing) {
    return recordOutsideConsent(writing, session, asked, approved, site, context.clock.now());
  }));
  return safeClientRedirect(answer, "redirect_url");
}

Status withdrawSupabaseGrant(AuthContext& context, const std::string& client,
                             const Session& session, const Site& site) {
  const std::string path = withParameters("/user/oauth/grants", {{"client_id", client}});
  ASSIGN_OR_RETURN(const ProviderReply reply,
                   askSupabase(site.provider(), {"DELETE", path, {}, session.provider_token}));
  // A 404 means that the person has deleted the grant elsewhere.
  if (reply.status / 100 != 2 && reply.status != 404) {
    return unexpectedSupabaseReply("the deletion of a grant", reply);
  }
  return context.store.write([&](Transaction& writing) {
    return markWithdrawn(writing, session.account, client, context.clock.now());
  });
}

}  // namespace postern
