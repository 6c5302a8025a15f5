// The page that lists what is turned off, above the forms that turn off, revoke and rotate.
#include "tools/tool_names.h"
#include "web/admin/admin_request.h"
#include "web/render.h"

namespace postern {

Result<Json> incidentsView(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(const auto switches, admin.deployment.read(listSwitches));
  const bool is_whole = admin.actor.reach.isWhole();
  Json values{{"switches", Json::array()}, {"all_off", false}};
  for (const SwitchRecord& off : switches) {
    const IncidentTarget& target = off.target;
    const bool is_for_all =
        target.kind == TargetKind::Everything || target.kind == TargetKind::Tool;
    if (!is_for_all && !admin.actor.reach.covers(target.tenant)) continue;
    if (target.kind == TargetKind::Everything) values["all_off"] = true;
    const bool is_theirs = is_whole || !is_for_all;
    values["switches"].push_back({{"kind", nameOf(target.kind)},
                                  {"id", target.id},
                                  {"name", target.name},
                                  {"is_person", target.kind == TargetKind::User},
                                  {"since", shownTime(off.since)},
                                  {"by", is_theirs ? off.by : ""},
                                  {"reason", is_theirs ? off.reason : ""}});
  }
  values["any_off"] = !values["switches"].empty();
  if (is_whole) values["tool_names"] = everyToolName(*admin.page.publication);
  return values;
}

}  // namespace postern
