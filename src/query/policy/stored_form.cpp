// The JSON in which a publication is stored. A member that is absent takes its default, so what an
// earlier version stored still opens.
#include "query/policy/surface.h"

namespace postern {

// NOLINTBEGIN(readability-identifier-naming,bugprone-macro-parentheses): the library's macros.
void to_json(Json& json, Type type) { json = typeName(type); }
void from_json(const Json& json, Type& type) { type = typeNamed(json.get<std::string>()); }
void to_json(Json& json, NamedTool::Kind kind) { json = NamedTool::kKindNames.at(size_t(kind)); }
void from_json(const Json& json, NamedTool::Kind& kind) {
  kind = NamedTool::kindNamed(json.get<std::string>());
}
void to_json(Json& json, Safeguard::State state) {
  json = Safeguard::kStateNames.at(size_t(state));
}
void from_json(const Json& json, Safeguard::State& state) {
  state = Safeguard::stateNamed(json.get<std::string>());
}
void to_json(Json& json, const TimeZone& zone) { json = zone.name(); }
void from_json(const Json& json, TimeZone& zone) {
  const auto found = TimeZone::named(json.get<std::string>());
  if (!found) throw Json::other_error::create(0, found.error().message, &json);
  zone = *found;
}
// These give every member of a Dialect and a Field, whose own stored forms are shorter.
struct PlainDialect : Dialect {};
struct PlainField : Field {};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlainDialect, name, product, has_flexible_types,
                                   has_loose_collations, has_row_security, has_exact_decimals,
                                   text_may_hold_nul, keys_can_run_out, has_backslash_escapes,
                                   reserved_marks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(PlainField, name, type, scale, nullable,
                                                description, native, coerces, choices, stored_zone)

void to_json(Json& json, const Dialect& dialect) {
  const bool is_known_by_name = dialect == Dialect::Sqlite || dialect == Dialect::Postgres;
  json = is_known_by_name ? Json(dialect.name) : Json(PlainDialect{dialect});
}
void from_json(const Json& json, Dialect& dialect) {
  if (json == Dialect::Sqlite.name) {
    dialect = Dialect::Sqlite;
  } else if (json == Dialect::Postgres.name) {
    dialect = Dialect::Postgres;
  } else {
    const auto plain = json.get<PlainDialect>();
    dialect = static_cast<const Dialect&>(plain);
  }
}
void to_json(Json& json, const Field& field) {
  json = PlainField{field};
  if (field.stored_zone == TimeZone()) json.erase("stored_zone");
}
void from_json(const Json& json, Field& field) {
  const auto plain = json.get<PlainField>();
  field = static_cast<const Field&>(plain);
}

NLOHMANN_JSON_SERIALIZE_ENUM(Visibility, {{Visibility::Hide, "hide"},
                                          {Visibility::Mask, "mask"},
                                          {Visibility::Show, "show"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ToolStyle, {{ToolStyle::PerEntity, "per_entity"},
                                         {ToolStyle::Compact, "compact"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Relation::Origin, {{Relation::Origin::OwnKey, "own_key"},
                                                {Relation::Origin::TargetKey, "target_key"},
                                                {Relation::Origin::Config, "config"}})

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DataRequirement, entity, fields)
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
NLOHMANN_JSON_SERIALIZE_ENUM(IdentityProvider::Kind,
                             {{IdentityProvider::Kind::None, "none"},
                              {IdentityProvider::Kind::Oidc, "oidc"},
                              {IdentityProvider::Kind::Issuer, "issuer"},
                              {IdentityProvider::Kind::Supabase, "supabase"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ClaimNames, id, email, tenant, role, role_order,
                                                data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(IdentityProvider, kind, issuer, name, ca_file,
                                                client_id, client_secret, match_by_id, access_keys,
                                                audience, scopes, claims, approved_only,
                                                publishable_key, authorization_path, sign_in)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AuthSettings, api_keys, client_credentials,
                                                advertise_iss, client_documents,
                                                refresh_reuse_seconds, trusted_document_hosts,
                                                ca_file)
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

// The provider's values are stored as "provider.KEY", and only where they differ from the defaults,
// so that a diff has one short line for each.
Json encodeAuthSettings(const AuthSettings& auth) {
  Json json = auth;
  if (auth.tokens_reach_database != auth.provider.issuesTokens())
    json["tokens_reach_database"] = auth.tokens_reach_database;
  const Json unset = IdentityProvider();
  const Json provider = auth.provider;
  for (const auto& [key, value] : provider.items()) {
    if (value != unset.at(key)) json["provider." + key] = value;
  }
  return json;
}

AuthSettings decodeAuthSettings(const Json& json) {
  auto auth = json.get<AuthSettings>();
  Json provider = IdentityProvider();
  for (const auto& item : provider.items()) {
    item.value() = json.value("provider." + item.key(), item.value());
  }
  provider.get_to(auth.provider);
  auth.tokens_reach_database = json.value("tokens_reach_database", auth.provider.issuesTokens());
  return auth;
}

}  // namespace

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
