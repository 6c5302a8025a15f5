#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "cli/terminal.h"
#include "identity/accounts/accounts.h"
#include "operations/actor.h"
#include "operations/deployment.h"
#include "operations/incidents/incidents.h"

namespace postern {

/// Holds every argument and option that a command line can give. Each command reads its own part.
struct Options {
  Path folder = ".";
  std::string name;  ///< The command's subject: an app, tool, tenant, user, key or client.
  std::string tenant;
  std::string source;
  bool json = false;

  std::string expose;
  std::string records;
  bool sample = false;
  std::string app;
  bool yes = false;
  bool full = false;
  std::string listen = "127.0.0.1:8080";
  std::string url;
  std::optional<Path> tls_cert;
  Path tls_key;
  Strings trusted_proxies;
  std::string metrics;
  std::string log_format = "text";
  bool access_log = false;
  int64_t drain = 5;
  int64_t drain_delay = 0;
  size_t loops = 0;

  bool markdown = false;
  Path against;
  std::string fail_on;
  int64_t publication = 0;
  bool sign_off = false;
  bool strict = false;
  std::string report;

  std::string arguments = "{}";
  std::string as_user;
  std::string role;
  bool new_role = false;
  std::string id;
  std::string email;
  Strings data;
  Strings redirect_uris;

  Strings ids;
  std::string hash;
  bool history = false;
  bool down = false;

  Path input;  ///< The file or folder to load.
  Strings maps;
  Strings only;
  std::string encoding = "UTF-8";
  std::string dates;
  std::string decimal;
  bool new_keys = false;
  bool prune = false;
  std::string as_of;

  bool follow = false;
  Strings after;
  Path drained;
  TrailQuestion question;
  bool csv = false;

  std::string kind;  ///< The kind of target that an incident command acts on.
  std::string why;
  std::string acting;  ///< The value of --by.
  bool revoke = false;
  bool all_tenants = false;
};

/// Returns whoever runs the command, with their --by and --reason.
inline Result<Actor> actorOf(const Options& options) {
  return Actor::atTerminal(options.acting, options.why, systemClock());
}

/// Returns the deployment of -C. Its notices go to standard error.
inline Deployment deploymentOf(const Options& options) {
  return Deployment(options.folder, printNotice);
}

inline std::string tenantOf(const Options& options) {
  return options.tenant.empty() ? std::string(kDefaultTenant) : options.tenant;
}

// Each command prints its result on standard output. If it fails as BadRequest the program exits
// with 2, and with any other error it exits with 1. A command that takes a deployment and an actor
// is given `deploymentOf(options)` and `actorOf(options)`.
Status initCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status demoCommand(const Options& options);
Status diffCommand(const Options& options);
Status reviewCommand(const Options& options);
Status publishCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status historyCommand(const Options& options);
Status rollbackCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status changeRequestCommand(const Options& options);
Status changeListCommand(const Options& options);
Status changeShowCommand(const Options& options);
Status changeApproveCommand(const Options& options);
Status changeRejectCommand(const Options& options);
Status serveCommand(const Options& options);
Status callCommand(const Options& options);
Status doctorCommand(const Options& options);

Status tenantAddCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status tenantListCommand(const Options& options);
Status tenantHostsCommand(const Options& options);

Status alertsListCommand(const Options& options);
Status alertsResumeCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status alertsAcceptCommand(const Options& options, Deployment& deployment, const Actor& actor);

Status userAddCommand(const Options& options);
Status userListCommand(const Options& options);
Status userRotateCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status userRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor);

Status keyAddCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status keyListCommand(const Options& options);
Status keyRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status clientAddCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status clientListCommand(const Options& options);
Status clientRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor);

Status proposalsListCommand(const Options& options);
Status approveCommand(const Options& options);
Status rejectCommand(const Options& options);
Status undoCommand(const Options& options);
Status sqlCommand(const Options& options);

Status importCommand(const Options& options);
Status documentsLoadCommand(const Options& options);
Status jobCommand(const Options& options);

Status stateMoveCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status backupCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status restoreCommand(const Options& options, Deployment& deployment, const Actor& actor);

Status mirrorRefreshCommand(const Options& options);
Status mirrorStatusCommand(const Options& options);
Status mirrorProposeCommand(const Options& options);

Status disableCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status enableCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status disabledCommand(const Options& options);
Status revokeCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status rotateKeysCommand(const Options& options, Deployment& deployment, const Actor& actor);

Status adminLinkCommand(const Options& options);
Status adminAddCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status adminRemoveCommand(const Options& options, Deployment& deployment, const Actor& actor);
Status adminListCommand(const Options& options);

Status auditCommand(const Options& options);
Status auditVerifyCommand(const Options& options);

}  // namespace postern
