#include "config/history.h"
#include "identity/federation/outside_connections.h"
#include "identity/oauth/grants.h"
#include "web/connect_page.h"
#include "web/render.h"

namespace postern {
namespace {

// Returns when the person last connected an assistant before `change`.
Result<std::optional<Time>> lastConnectedBefore(Transaction& reading, const Session& session,
                                                Time change, Time now) {
  ASSIGN_OR_RETURN(const auto grants, listConnections(reading, session.account, now));
  ASSIGN_OR_RETURN(const auto outside, listOutsideConnections(reading, session.account));
  std::optional<Time> last;
  const auto note = [&](Time time) {
    if (time < change) last = std::max(time, last.value_or(time));
  };
  for (const Grant& grant : grants) note(grant.created_at);
  for (const OutsideConnection& one : outside) {
    if (one.epoch != 0) note(one.created_at);
  }
  return last;
}

// The tools, entities and rules that one person's assistants have under one publication.
struct RoleAccess {
  RoleAccess(const Publication& publication, const Caller& person) {
    const RoleView& view = publication.viewFor(person);
    const Toolbox toolbox(publication, view, true);
    for (const Tool& tool : toolbox.tools()) tools.push_back(tool.name);
    for (const auto& [name, entity] : view.catalog.entities) {
      const Exposure& exposure = publication.surface().exposures.at(name);
      const Policy& policy = exposure.policyFor(view.role);
      Strings& own = parts[name];
      for (const std::string& operation : policy.operations) {
        if (operation != "read")
          own.push_back(operation +
                        (exposure.isDirect(operation) ? " without approval" : " with approval"));
      }
      for (const Field& field : entity.fields)
        own.push_back(field.name + (field.masked && !field.ruled ? " (masked)" : ""));
      rules[name] = Json::array({policy.rows, exposure.tenant});
      if (toJson(policy.rows).find("\"$via\"") != std::string::npos)
        rules[name].push_back(publication.surface().followed_rules);
    }
  }

  // Returns a line for each thing that this has and `other` lacks.
  Strings beyond(const RoleAccess& other) const {
    const auto lacking = [](Strings names, const Strings& others) {
      std::erase_if(names, [&](const std::string& name) { return contains(others, name); });
      return join(names, ", ");
    };
    Strings lines;
    if (const std::string names = lacking(tools, other.tools); !names.empty())
      lines.push_back("Tools: " + names);
    for (const auto& [entity, own] : parts) {
      const std::string names =
          other.parts.contains(entity) ? lacking(own, other.parts.at(entity)) : "its records";
      if (!names.empty()) lines.push_back(fmt::format("{}: {}", entity, names));
    }
    return lines;
  }

  Strings tools;
  std::map<std::string, Strings> parts;  // Each entity's writes and fields.
  std::map<std::string, Json> rules;
};

Json personalChanges(const RoleAccess& before, const RoleAccess& after, bool was_connected) {
  Json lines = Json::array();
  const auto add = [&](const char* label, const std::string& text) {
    lines.push_back({{"label", label}, {"text", text}});
  };
  for (const std::string& text : after.beyond(before)) add("New", text);
  for (const auto& [entity, rules] : after.rules) {
    if (before.rules.contains(entity) && before.rules.at(entity) != rules)
      add("Changed", entity + ": which records it can reach");
  }
  for (const std::string& text : was_connected ? before.beyond(after) : Strings())
    add("Removed", text);
  return lines;
}

}  // namespace

Result<Json> recentChangeValues(const PageRequest& page) {
  const Publication& live = *page.publication;
  if (live.edition() <= 1) return Json();
  AuthContext& auth = page.services.auth;
  return auth.store.read([&](Transaction& reading) -> Result<Json> {
    ASSIGN_OR_RETURN(const auto history, listPublications(reading));
    const Time time = history.at(size_t(live.edition() - 1)).time;
    Json values{{"time", shownTime(time)}, {"kept", live.edition() != live.epoch()}};
    if (!page.session) return values;
    ASSIGN_OR_RETURN(const auto connected,
                     lastConnectedBefore(reading, *page.session, time, auth.clock.now()));
    int64_t since = live.edition() - 1;
    if (connected) {
      ASSIGN_OR_RETURN(const int64_t then, publicationAt(reading, *connected));
      since = std::clamp<int64_t>(then, 1, since);
    }
    ASSIGN_OR_RETURN(Draft earlier, storedDraft(reading, since));
    ASSIGN_OR_RETURN(
        const PublicationPtr before,
        Publication::make(since, since, std::move(earlier.settings), std::move(earlier.surface)));
    const Caller& person = page.session->caller;
    const Json lines = personalChanges(RoleAccess(*before, person), RoleAccess(live, person),
                                       connected.has_value());
    values["yours"] = lines.empty() ? Json() : Json{{"lines", lines}};
    return values;
  });
}

}  // namespace postern
