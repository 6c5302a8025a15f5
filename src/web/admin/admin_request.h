#pragma once

#include "identity/accounts/user_list.h"
#include "operations/actor.h"
#include "operations/deployment.h"
#include "web/page_request.h"

namespace postern {

/// One request under /admin from an admin. By the time an action sees it, it is a POST from the
/// admin's own form, and any `tenant` in its query or form is within their reach.
struct AdminRequest {
  const PageRequest& page;
  Deployment& deployment;  ///< What an operation notifies is shown with the action's outcome.
  Actor actor;             ///< Its reason is the form's.
  Json outcome;            ///< What the request's action returned.

  const Settings& settings() const { return page.site.settings; }

  /// Returns a value of the query, without spaces around it.
  std::string queryValue(std::string_view name) const;
  /// Returns a value of the form, without spaces around it.
  std::string formValue(std::string_view name) const;

  /// Returns the tenant that a listing is limited to. It is empty for all tenants.
  std::string shownTenant() const {
    return actor.reach.isWhole() ? queryValue("tenant") : actor.reach.tenant;
  }
  /// Returns the tenant that the form is for.
  std::string formTenant() const {
    return actor.reach.isWhole() ? formValue("tenant") : actor.reach.tenant;
  }

  /// Returns the person whose account the query names, if they are within the admin's reach.
  Result<ListedUser> shownPerson(Transaction& reading) const;

  /// Returns the values of a menu of tenants, or null if the admin has only one.
  Result<Json> tenantChoices(Transaction& reading, const std::string& chosen) const;
};

/// Returns the address of a page under /admin. Empty values are left out of its query.
std::string adminAddress(std::string_view page, Fields query);

/// Serves /admin and everything under it. Blocks.
Result<Response> serveAdmin(PageRequest& page);

// Each view returns the values of its template, admin_NAME.html.
Result<Json> overviewView(const AdminRequest& admin);
Result<Json> tenantsView(const AdminRequest& admin);
Result<Json> peopleView(const AdminRequest& admin);
Result<Json> personView(const AdminRequest& admin);
Result<Json> accessPreviewView(const AdminRequest& admin);
Result<Json> connectionsView(const AdminRequest& admin);
Result<Json> alertsView(const AdminRequest& admin);
Result<Json> auditView(const AdminRequest& admin);
Result<Json> surfaceView(const AdminRequest& admin);
Result<Json> incidentsView(const AdminRequest& admin);
Result<Response> auditDownload(const AdminRequest& admin);

/// Returns the values of admin_connection_rows.html: the active connections of everyone, or of
/// `account` if it is given.
Result<Json> connectionRows(const AdminRequest& admin, Transaction& reading,
                            const std::string& account);

/// Handles a form. It returns `text`, which says what it did, and any `secret` to show this once.
using AdminAction = Result<Json> (*)(const AdminRequest& admin);

/// Returns the action that a form's "action" field names, or null.
AdminAction adminActionNamed(std::string_view name);

Result<Json> countRowsAction(const AdminRequest& admin);

inline Json saying(std::string text) { return {{"text", std::move(text)}}; }

}  // namespace postern
