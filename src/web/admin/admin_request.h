#pragma once

#include "audit/search.h"
#include "identity/accounts/user_list.h"
#include "web/page_request.h"

namespace postern {

/// One request under /admin, from someone who is an admin. By the time an action sees it, it is a
/// POST from their own form, and any `tenant` in its query or form is one of theirs.
struct AdminRequest {
  const PageRequest& page;
  AdminReach reach;
  std::string cookie;
  std::string by;                   ///< As the trail names them.
  const Session* person = nullptr;  ///< Null for someone who came by a link.
  Json outcome;                     ///< What the request's action gave.

  Store& store() const { return page.services.auth.store; }
  const Settings& settings() const { return page.site.settings; }
  Time now() const { return page.services.auth.clock.now(); }

  /// A value of the query, and of the form, without spaces around it.
  std::string asked(std::string_view name) const;
  std::string sent(std::string_view name) const;
  /// The tenant that a listing is kept to; empty for all.
  std::string shownTenant() const { return reach.isWhole() ? asked("tenant") : reach.tenant; }
  /// The tenant that a form is for.
  std::string sentTenant() const { return reach.isWhole() ? sent("tenant") : reach.tenant; }

  /// This admin, now, with the form's reason.
  AdminAct act() const;
  /// Refuses a tenant's admin.
  Status requireWhole() const;

  /// Someone of another tenant is NotFound, as nobody is.
  Result<ListedUser> findPerson(Transaction& reading, const std::string& account) const;
  /// Refuses if this admin, by taking over that account, would reach further than they do.
  Status checkManages(const ListedUser& other) const;

  /// For a choice of tenant: each has `id` and `chosen`. Null if there is nothing to choose.
  Result<Json> tenantChoices(Transaction& reading, const std::string& chosen) const;
};

/// The address of a page under /admin. Empty values are left out.
std::string adminAddress(std::string_view page, Fields query);

/// Serves /admin and all under it. Blocks.
Result<Response> serveAdmin(PageRequest& visit);

// Each view gives the values of the template admin_NAME.html.
Result<Json> overviewView(const AdminRequest& visit);
Result<Json> tenantsView(const AdminRequest& visit);
Result<Json> peopleView(const AdminRequest& visit);
Result<Json> personView(const AdminRequest& visit);
Result<Json> accessPreviewView(const AdminRequest& visit);
Result<Json> connectionsView(const AdminRequest& visit);
Result<Json> alertsView(const AdminRequest& visit);
Result<Json> auditView(const AdminRequest& visit);
Result<Json> surfaceView(const AdminRequest& visit);
Result<Json> incidentsView(const AdminRequest& visit);
Result<Response> auditDownload(const AdminRequest& visit);

/// For admin_trail_rows.html: a page of records, and the address of the next.
Result<Json> trailRows(const AdminRequest& visit, Transaction& reading, const AuditFilter& filter,
                       std::string_view page, Fields query);
/// For admin_connection_rows.html: the standing connections, of one account if that is given.
Result<Json> connectionRows(const AdminRequest& visit, Transaction& reading,
                            const std::string& account);

// Each action gives `text` to say what it did, and any `secret` to be shown this once.
Result<Json> inviteAction(const AdminRequest& visit);
Result<Json> inviteAgainAction(const AdminRequest& visit);
Result<Json> changeRoleAction(const AdminRequest& visit);
Result<Json> suspendAction(const AdminRequest& visit);
Result<Json> reinstateAction(const AdminRequest& visit);
Result<Json> newKeyAction(const AdminRequest& visit);
Result<Json> removePersonAction(const AdminRequest& visit);
Result<Json> setAdminAction(const AdminRequest& visit);
Result<Json> addApiKeyAction(const AdminRequest& visit);
Result<Json> removeApiKeyAction(const AdminRequest& visit);
Result<Json> countRowsAction(const AdminRequest& visit);
Result<Json> addTenantAction(const AdminRequest& visit);
Result<Json> setHostsAction(const AdminRequest& visit);
Result<Json> resumeAction(const AdminRequest& visit);
Result<Json> acceptAction(const AdminRequest& visit);
Result<Json> turnOffAction(const AdminRequest& visit);
Result<Json> turnOnAction(const AdminRequest& visit);
Result<Json> revokeAction(const AdminRequest& visit);
Result<Json> rotateKeysAction(const AdminRequest& visit);

inline Json saying(std::string text) { return {{"text", std::move(text)}}; }

}  // namespace postern
