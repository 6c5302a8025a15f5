#include "query/policy/publication.h"

#include "query/filter/parser.h"
#include "query/filter/rule.h"

namespace postern {
namespace {

// Returns the entity as a role with this policy sees it, among people in `zone`.
Entity visiblePart(Entity entity, const Policy& policy, const TimeZone& zone) {
  std::erase_if(entity.fields,
                [&](const Field& field) { return !policy.fields.contains(field.name); });
  for (Field& field : entity.fields) {
    const bool is_shown = policy.fields.at(field.name) == Visibility::Show;
    field.ruled = is_shown && !policy.fieldRule(field.name, "read").is_null();
    field.masked = !is_shown || field.ruled;
    if (field.type == Type::DateTime && !field.keepsOffset() && field.stored_zone != zone)
      field.shown_zone = zone;
  }
  if (!entity.showsPlainly(entity.key)) entity.key.clear();
  return entity;
}

}  // namespace

Result<PublicationPtr> Publication::make(int64_t number, int64_t epoch, Settings settings,
                                         Surface surface, int64_t edition) {
  // NOLINTNEXTLINE(modernize-make-shared): the constructor is private.
  const std::shared_ptr<Publication> made(new Publication());
  made->number_ = number;
  made->epoch_ = epoch;
  made->edition_ = std::max(epoch, edition);
  made->settings_ = std::move(settings);
  made->surface_ = std::move(surface);
  RETURN_IF_ERROR(made->prepare());
  return PublicationPtr(made);
}

Result<PublicationPtr> Publication::excerpt(
    const Caller& caller,
    const std::function<bool(const std::string&, const std::string&)>& keeps) const {
  // NOLINTNEXTLINE(modernize-make-shared): the constructor is private.
  const std::shared_ptr<Publication> made(new Publication());
  made->number_ = number_;
  made->epoch_ = epoch_;
  made->settings_ = settings_;
  made->surface_ = surface_;
  made->is_writable_ = is_writable_;  // Reads must still check whether the person has paused.
  const RoleView& view = viewFor(caller);
  for (auto& entry : made->surface_.exposures) {
    const auto narrow = [&](Policy& policy) {
      std::erase_if(policy.operations, [&](const std::string& operation) {
        return view.catalog.find(entry.first) == nullptr || !keeps(entry.first, operation);
      });
    };
    narrow(entry.second.everyone);
    for (auto& role : entry.second.roles) narrow(role.second);
  }
  RETURN_IF_ERROR(made->prepare());
  return PublicationPtr(made);
}

Status Publication::prepare() {
  const std::set<std::string> roles = surface_.rolesOfRules();
  for (const std::string& role : roles) views_[role];
  is_writable_ |= surface_.hasWritingFunction();
  for (const auto& [name, exposure] : surface_.exposures) {
    is_writable_ |= exposure.isWritable();
    bool is_fit = true;
    for (const std::string& role : roles) {
      const Policy& policy = exposure.policyFor(role);
      if (policy.operations.empty() || exposure.tenant.is_string()) continue;
      ASSIGN_OR_RETURN(const Filter rule, readRule(name, role));
      is_fit &= confinesToTenant(rule);
      // A blind create is not held to the read rule, so its own rule must keep to the tenant.
      if (exposure.blind_create && exposure.tenant.is_null() &&
          contains(policy.operations, "create") && policy.rows.contains("create")) {
        ASSIGN_OR_RETURN(const Filter creates,
                         surface_.parseRule(policy.rows.at("create"), name, role));
        is_fit &= confinesToTenant(creates);
      }
    }
    if (!is_fit) unfit_for_sharing_.push_back(name);
  }
  for (const NamedTool& tool : surface_.named_tools) {
    for (const std::string& role : tool.roles) views_[role];
  }
  for (const AppFunction& function : surface_.functions) {
    for (const std::string& role : function.roles) views_[role];
  }
  for (const Agent& agent : surface_.agents) {
    for (const std::string& role : agent.roles) views_[role];
  }
  for (auto& [role, views] : views_) {
    ASSIGN_OR_RETURN(views.alone, makeView(role, false));
    ASSIGN_OR_RETURN(views.sharing, makeView(role, true));
  }
  return {};
}

Result<Filter> Publication::readRule(const std::string& entity, const std::string& role) const {
  const Exposure& exposure = surface_.exposures.at(entity);
  const Policy& policy = exposure.policyFor(role);
  std::vector<Filter> parts(2);
  if (exposure.tenant.is_object()) {
    ASSIGN_OR_RETURN(parts[0], surface_.parseRule(exposure.tenant, entity, role));
  }
  if (policy.rows.contains("read")) {
    ASSIGN_OR_RETURN(parts[1], surface_.parseRule(policy.rows.at("read"), entity, role));
  }
  return Filter::all(std::move(parts));
}

bool Publication::hidesWhatItSums(const Exposure& summary, const RoleView& view) const {
  return std::ranges::any_of(summary.summarizes, [&](const auto& entry) {
    const Entity* summed = view.catalog.find(entry.first);
    return summed == nullptr || !summed->showsPlainly(entry.second) || summed->meetsRls() ||
           surface_.exposures.at(entry.first).keepsRowsFrom(summary, view.role);
  });
}

Result<RoleView> Publication::makeView(const std::string& role, bool sharing) const {
  RoleView view{.role = role};
  if (sharing && !settings_.shared_sources) return view;
  for (const auto& [name, exposure] : surface_.exposures) {
    if (sharing && std::ranges::binary_search(unfit_for_sharing_, name)) continue;
    const Policy& policy = exposure.policyFor(role);
    if (policy.writes()) view.writable.push_back(name);
    if (!policy.reads()) continue;
    const Entity& entity = *surface_.catalog.find(name);
    view.catalog.entities[name] = visiblePart(entity, policy, settings_.time_zone);
    ASSIGN_OR_RETURN(view.rules[name], readRule(name, role));
    for (const auto& [field, rules] : policy.field_rules) {
      if (!rules.contains("read")) continue;
      ASSIGN_OR_RETURN(view.field_rules[std::pair(name, field)],
                       surface_.parseRule(rules.at("read"), name, role));
    }
  }
  // Closing one summary may close another, which sums it.
  for (size_t open = 0; std::exchange(open, view.rules.size()) != view.rules.size();) {
    for (const auto& [name, exposure] : surface_.exposures) {
      if (!hidesWhatItSums(exposure, view)) continue;
      view.catalog.entities.erase(name);
      view.rules.erase(name);
      std::erase(view.writable, name);
    }
  }
  for (const NamedTool& tool : surface_.named_tools) {
    if ((tool.roles.empty() || contains(tool.roles, role)) && !contains(tool.withheld_from, role) &&
        tool.fits(view.catalog))
      view.tools.push_back(&tool);
  }
  for (const AppFunction& function : surface_.functions) {
    if (function.isFor(role)) view.functions.push_back(&function);
  }
  for (const Agent& agent : surface_.agents) {
    if (agent.isFor(role)) view.agents.push_back(&agent);
  }
  // Following a relation reveals the fields that it joins, so it needs them shown on both sides.
  for (auto& entry : view.catalog.entities) {
    Entity& entity = entry.second;
    std::erase_if(entity.relations, [&](const Relation& relation) {
      const Entity* target = view.catalog.find(relation.target);
      return target == nullptr || !entity.showsPlainly(relation.local) ||
             !target->showsPlainly(relation.remote);
    });
    entity.nameRelations();
  }
  return view;
}

const RoleView& Publication::viewFor(const Caller& caller) const {
  const auto found = caller.user ? views_.find(caller.user->role) : views_.end();
  const Views& views = found == views_.end() ? views_.at("") : found->second;
  return caller.tenant.shares_source ? views.sharing : views.alone;
}

Strings Publication::roles() const {
  Strings names;
  for (const auto& [role, views] : views_) {
    if (!role.empty()) names.push_back(role);
  }
  return names;
}

}  // namespace postern
