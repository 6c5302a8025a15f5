#pragma once

#include "admission/admission.h"
#include "http/message.h"
#include "identity/oauth/context.h"
#include "identity/oauth/site.h"
#include "identity/sessions/sessions.h"
#include "tools/tool_runner.h"

namespace postern {

/// The parts of the server that the pages use.
struct PageServices {
  AuthContext& auth;
  ToolRunner& tools;
  Admission& admission;
  Trail& trail;
  WriteContext& changes;
  const Path& folder;  ///< The deployment's folder.
};

/// One request for a page. A page sees a POST only after servePage has checked that it comes from a
/// signed-in person's own form.
struct PageRequest {
  const PageServices& services;
  const Request& request;
  const Site& site;
  const PublicationPtr& publication;
  Fields query;
  Fields form;
  std::optional<Session> session;
  Json layout = Json::object();  ///< Values that every page's layout gets.
  SnapshotPtr snapshot;          ///< Owns `site` and `publication`.

  bool isPost() const { return request.method == "POST"; }
  /// Returns the path and query, for use as a form's action or a redirect.
  std::string address() const;

  /// Returns the token which proves that a form was served to this session.
  std::string formToken() const;
  /// Returns the name of the cookie that holds the session.
  std::string cookieName() const;
  /// Returns the Set-Cookie value that stores a session. An empty cookie removes it.
  std::string cookieHeader(std::string_view session_cookie) const;

  /// Does the same for another cookie, whose name is the session's followed by `suffix`.
  std::string cookieHeader(std::string_view suffix, std::string_view value,
                           std::chrono::seconds age) const;

  /// Fills `form` from a POST, unless the browser says that it comes from another site.
  Status readForm();
  /// Adds a refusal to the trail. `caller` is null for someone unknown.
  Status recordRefusal(std::string event, const Caller* caller, Code code) const;

  /// Renders the template `name` with `values`, and with what the layout needs.
  Response render(int status, std::string_view name, Json values) const;
  /// Renders a page that holds only a message.
  Response message(int status, std::string_view title, std::string_view text) const;
  /// Renders the sign-in page, saying what went wrong.
  Response signInAgain(int status, std::string_view problem, Json values = {}) const;
  /// Returns the tools that the person's assistants have, each with `name` and `label`.
  Json toolValues(bool writes = true) const;
};

// These are the pages. A failure that one returns is shown to the person as a message.
Result<Response> tryPage(const PageRequest& page);
Result<Response> connectPage(const PageRequest& page);
Result<Response> approvalsPage(const PageRequest& page);
Result<Response> invitationPage(PageRequest& page);  ///< Its form needs no sign-in.
Result<Response> changesPage(const PageRequest& page);
Result<Response> authorizePage(const PageRequest& page);
Result<Response> consentPage(const PageRequest& page);
Result<Response> supabaseConsentPage(const PageRequest& page);
Result<Response> callbackPage(
    const PageRequest& page);  ///< A provider sends the browser back here.

// These handle the forms that sign in and out. Every page accepts them, and is then shown again.
bool isSignInForm(const Fields& form);
Result<Response> signIn(const PageRequest& page);
Result<Response> signOut(const PageRequest& page);

}  // namespace postern
