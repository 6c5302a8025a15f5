#pragma once

#include "admission/admission.h"
#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"
#include "identity/sessions/sessions.h"
#include "tools/tool_runner.h"

namespace postern {

/// What the pages work with.
struct PageServices {
  AuthContext& auth;
  ToolRunner& tools;
  Admission& admission;
  Trail& trail;
  WriteContext& changes;
  const Path& folder;  ///< The deployment's folder.
};

/// Counts one call against the caller's rate limit, or refuses it and records that.
Status admitCall(const PageServices& services, const Site& site, const Caller& caller);

/// One request for a page. By the time a page sees a POST, it is from a signed-in person's own
/// form.
struct PageRequest {
  const PageServices& services;
  const Request& request;
  const Site& site;
  const PublicationPtr& publication;
  Fields query;
  Fields form;
  std::optional<Session> session;
  Json layout = Json::object();  ///< Further values for the layout, whatever the page.
  SnapshotPtr snapshot;          ///< Owns `site` and `publication`.

  bool isPost() const { return request.method == "POST"; }
  /// The path and query, as a form's action or a redirect.
  std::string address() const;

  /// Proves that a form was served to this session.
  std::string formToken() const;
  /// The name of the cookie that holds the session.
  std::string cookieName() const;
  /// The Set-Cookie value that stores a session, or with an empty one removes it.
  std::string cookieHeader(std::string_view session_cookie) const;

  /// The same for another cookie, whose name is the session's followed by `suffix`.
  std::string cookieHeader(std::string_view suffix, std::string_view value,
                           std::chrono::seconds age) const;

  /// Fills `form` from a POST, unless the browser says that it comes from another site.
  Status readForm();
  /// Adds a refusal to the trail. `caller` is null for someone unknown.
  Status recordRefusal(std::string event, const Caller* caller, Code code) const;

  /// The template, with what the layout needs added to `values`.
  Response page(int status, std::string_view name, Json values) const;
  /// A page that only says something.
  Response message(int status, std::string_view title, std::string_view text) const;
  /// The sign-in page, saying what went wrong.
  Response signInAgain(int status, std::string_view problem, Json values = {}) const;
  /// The tools that the person's assistants have, each with `name` and `label`.
  Json toolValues(bool writes = true) const;
};

// One file each. A failure is shown to the person as a message.
Result<Response> tryPage(const PageRequest& visit);
Result<Response> connectPage(const PageRequest& visit);
Result<Response> approvalsPage(const PageRequest& visit);
Result<Response> invitationPage(PageRequest& visit);  ///< Its form needs no sign-in.
Result<Response> changesPage(const PageRequest& visit);
Result<Response> authorizePage(const PageRequest& visit);
Result<Response> consentPage(const PageRequest& visit);
Result<Response> supabaseConsentPage(const PageRequest& visit);

}  // namespace postern
