#include "query/policy/surface.h"

namespace postern {

// A member that is absent takes its default, so what an earlier version stored still opens.
// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the library's macros.
void to_json(Json& json, Type type) { json = typeName(type); }
void from_json(const Json& json, Type& type) { type = typeNamed(json.get<std::string>()); }
void to_json(Json& json, const TimeZone& zone) { json = zone.name(); }
void from_json(const Json& json, TimeZone& zone) {
  const auto found = TimeZone::named(json.get<std::string>());
  if (!found) throw Json::other_error::create(0, found.error().message, &json);
  zone = *found;
}

NLOHMANN_JSON_SERIALIZE_ENUM(Visibility, {{Visibility::Hide, "hide"},
                                          {Visibility::Mask, "mask"},
                                          {Visibility::Show, "show"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ToolStyle, {{ToolStyle::PerEntity, "per_entity"},
                                         {ToolStyle::Compact, "compact"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Dialect,
                             {{Dialect::Sqlite, "sqlite"}, {Dialect::Postgres, "postgres"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Relation::Origin, {{Relation::Origin::OwnKey, "own_key"},
                                                {Relation::Origin::TargetKey, "target_key"},
                                                {Relation::Origin::Config, "config"}})

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Field, name, type, scale, nullable, description,
                                                native, coerces, choices)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Relation, name, target, local, remote, many, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Safeguard, schema, name, state, inputs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Entity, name, schema, table, description, is_view,
                                                computes, fields, key, row_id, key_is_certain,
                                                unique, relations, safeguards, quoted_strings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Catalog, entities, dialect, role)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Policy, operations, fields, rows, field_rules,
                                                tied_fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FieldInput, fallback, on_create, on_update,
                                                required, schema)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Check, code, message, rule, operations, before,
                                                after)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Exposure, slug, data_class, tenant, everyone, roles,
                                                writes, daily_ceiling, checks, bypass_rls,
                                                how_to_fill, summarizes, inputs, blind_create,
                                                handlers)
NLOHMANN_JSON_SERIALIZE_ENUM(SqlPiece::Kind, {{SqlPiece::Kind::Text, "text"},
                                              {SqlPiece::Kind::Parameter, "parameter"},
                                              {SqlPiece::Kind::UserValue, "user"},
                                              {SqlPiece::Kind::Entity, "entity"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SqlPiece, kind, text, field, parameter)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ToolParameter, field, required, fallback, least,
                                                most)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Need, entity, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ResultSet, name, fields, order, one, paged, limit,
                                                needs, sql)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(SearchTarget, corpus, entity, title, body, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Corpus, source, catalog)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(NamedTool, name, title, description, group, kind,
                                                roles, withheld_from, parameters, results, wants,
                                                not_found, method, search, entity, limit, panels,
                                                example)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AppFunction, name, title, description, input_schema,
                                                handler, read_only, destructive, idempotent,
                                                approval, roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Agent, name, tool, description, file, handler,
                                                roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AirtableMapping, schema, layouts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Surface, source, description, tool_style,
                                                scope_prefix, tools, catalog, exposures,
                                                followed_rules, generated_tools, named_tools,
                                                corpora, airtable, functions, agents)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Limits, calls_per_minute, rows_per_day, reply_bytes,
                                                query_ms, proposals_per_day, proposals_waiting)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ApprovalSettings, roles, see_all_rows,
                                                first_party_clients, require_aal2, expire_hours,
                                                undo_days, review_url, webhook_url, webhook_secret)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PostgresSettings, pool, fresh_connections)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AdminSettings, roles, reserved_roles)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AuditSettings, retention_days, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AlertSettings, enabled, times_norm, rows_floor,
                                                rows_when_new, refusals_per_hour, pause,
                                                webhook_url, webhook_secret)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AirtableSettings, api, refresh_minutes,
                                                full_refresh_hours, max_age_hours, monthly_calls,
                                                calls_per_second, timeout_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HandlerSettings, url, timeout_ms)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ChatSettings, url, key, model, timeout_ms, steps,
                                                history_bytes, conversations, expire_days,
                                                parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(GovernanceSettings, governed,
                                                keep_tokens_on_narrowing, review_days,
                                                closed_classes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Settings, name, url, mcp_path, time_zone,
                                                allowed_origins, allowed_hosts, shared_sources,
                                                limits, postgres, approvals, admin, audit, alerts,
                                                airtable, handlers, chat, governance)
// NOLINTEND(readability-identifier-naming,bugprone-macro-parentheses)

namespace {

template <typename T>
Result<T> decodeStored(const std::string& text, T (*decode)(const Json&)) {
  try {
    return decode(Json::parse(text));
  } catch (const Json::exception& error) {
    return fail({Code::Unavailable, "The published surface cannot be read.", error.what()});
  }
}

}  // namespace

const Json& Policy::fieldRule(const std::string& field, const std::string& operation) const {
  static const Json none;
  const auto found = field_rules.find(field);
  return found != field_rules.end() && found->second.contains(operation)
             ? found->second.at(operation)
             : none;
}

Visibility Policy::visibilityOf(const std::string& field) const {
  return fields.contains(field) && fieldRule(field, "read").is_null() ? fields.at(field)
                                                                      : Visibility::Hide;
}

bool Policy::limitsRows() const {
  return rows.contains("read") && rows.at("read") != true && rows.at("read") != Json::object();
}

bool Exposure::letsSet(const std::string& role, const Field& shown,
                       const std::string& operation) const {
  const bool is_stamped = inputs.contains(shown.name) && inputs.at(shown.name).isStamped();
  return (!shown.masked || shown.ruled) && !is_stamped &&
         policyFor(role).fieldRule(shown.name, operation) != false;
}

const Policy& Exposure::policyFor(const std::string& role) const {
  const auto found = roles.find(role);
  return found == roles.end() ? everyone : found->second;
}

bool Exposure::allows(std::string_view operation) const {
  return contains(everyone.operations, operation) ||
         std::any_of(roles.begin(), roles.end(),
                     [&](const auto& role) { return contains(role.second.operations, operation); });
}

std::vector<const Json*> Exposure::rulesFor(const std::string& role) const {
  std::vector<const Json*> rules;
  const Policy& policy = policyFor(role);
  if (policy.operations.empty()) return rules;
  if (tenant.is_object()) rules.push_back(&tenant);
  for (const auto& [operation, rule] : policy.rows) rules.push_back(&rule);
  for (const auto& [field, by_operation] : policy.field_rules) {
    for (const auto& [operation, rule] : by_operation) rules.push_back(&rule);
  }
  for (const Check& check : checks) {
    if (!check.rule.is_null()) rules.push_back(&check.rule);
  }
  return rules;
}

bool Exposure::isReadable() const { return allows("read"); }

bool Exposure::isWritable() const {
  return everyone.writes() || std::any_of(roles.begin(), roles.end(),
                                          [](const auto& role) { return role.second.writes(); });
}

std::vector<std::pair<std::string, const Policy*>> Exposure::policies() const {
  std::vector<std::pair<std::string, const Policy*>> all{{"", &everyone}};
  for (const auto& [role, policy] : roles) all.emplace_back(role, &policy);
  return all;
}

Result<Filter> Surface::parseRule(const Json& rule, const std::string& entity,
                                  const std::string& role, const NameObserver& observer) const {
  const ReadRuleLookup lookup = [&](const Entity& parent) -> Result<Json> {
    const auto found = followed_rules.find(parent.name);
    if (found == followed_rules.end())
      return fail(Code::InvalidConfig, "{} has no rule to follow.", parent.name);
    return found->second.at(found->second.contains(role) ? role : "");
  };
  return postern::parseRule(rule, *catalog.find(entity), catalog, observer, lookup);
}

std::set<std::string> rolesIn(const Declarations& declared) {
  std::set<std::string> roles{""};
  for (const auto& [name, exposure] : declared) {
    for (const auto& entry : exposure.roles) roles.insert(entry.first);
  }
  return roles;
}

std::string roleInWords(const std::string& role) {
  return role.empty() ? "everyone without a role of their own" : "role " + role;
}

std::set<std::string> Surface::rolesOfRules() const {
  std::set<std::string> roles = rolesIn(exposures);
  for (const auto& [name, by_role] : followed_rules) {
    for (const auto& entry : by_role) roles.insert(entry.first);
  }
  return roles;
}

std::string Surface::toolName(const std::string& operation, const std::string& entity) const {
  const std::string verb = operation == "read" ? "query" : operation;
  return tool_style == ToolStyle::Compact ? verb : verb + "_" + exposures.at(entity).slug;
}

const AppFunction* Surface::function(std::string_view name) const {
  const auto found = std::find_if(functions.begin(), functions.end(),
                                  [&](const AppFunction& one) { return one.name == name; });
  return found == functions.end() ? nullptr : &*found;
}

bool Surface::hasWritingFunction() const {
  return std::any_of(functions.begin(), functions.end(),
                     [](const AppFunction& one) { return !one.read_only; });
}

Json encodeSurface(const Surface& surface) { return surface; }
Json encodeSettings(const Settings& settings) {
  Json json = settings;
  json["auth"] = encodeAuthSettings(settings.auth);
  return json;
}

Result<Surface> decodeSurface(const std::string& text) {
  return decodeStored<Surface>(text, [](const Json& json) { return json.get<Surface>(); });
}
Result<Settings> decodeSettings(const std::string& text) {
  return decodeStored<Settings>(text, [](const Json& json) {
    auto settings = json.get<Settings>();
    settings.auth = decodeAuthSettings(json.at("auth"));
    return settings;
  });
}

}  // namespace postern
