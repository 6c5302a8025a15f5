#include "query/catalog/sensitivity.h"

namespace postern {
namespace {

// Whether the name, in snake case and with "_" at both ends, holds one of the fragments.
template <typename Fragments = std::initializer_list<std::string_view>>
bool mentions(std::string_view name, const Fragments& fragments) {
  const std::string words = "_" + snakeCase(name) + "_";
  return std::ranges::any_of(fragments, [&](std::string_view fragment) {
    return words.find(fragment) != std::string::npos;
  });
}

// A flag, a time or a foreign key may be named after a secret or an address, but cannot hold one.
bool canHoldDetails(const Field& field) {
  const bool is_reference = (field.type == Type::Integer || field.type == Type::Uuid) &&
                            snakeCase(field.name).ends_with("_id");
  return field.type != Type::Boolean && !field.isTemporal() && !is_reference;
}

}  // namespace

bool looksLikeCredential(const Field& field) {
  static const Strings fragments = split(
      "password passwd passphrase passcode _pwd _pass_ _pw_ secret_ secrets_ secretkey token_ "
      "_refresh_tokens _access_tokens _auth_tokens _api_tokens pwhash passhash credential "
      "apikey _api_key _access_key _private_key privatekey _signing_key _auth_key "
      "_encryption_key _session_key _session_data _license_key _key_hash _hash_ _salt_ "
      "_digest_ _otp_ _totp_ _mfa_ _pin_ _jwt_ _cookie_ _recovery_code _backup_code "
      "_reset_code _auth_code _verification_code _security_answer _ssn_ _social_security "
      "_passport _tax_id _national_id _card_number _credit_card _cvv_ _cvc_ _iban_ "
      "_account_number _routing_number",
      ' ');
  return canHoldDetails(field) && mentions(field.name, fragments);
}

bool looksLikeEmail(const Field& field) { return mentions(field.name, {"email", "_mail_"}); }

bool looksLikeContact(const Field& field) {
  return canHoldDetails(field) &&
         (looksLikeEmail(field) ||
          mentions(field.name, {"phone", "_fax", "_mobile", "_tel_", "_cell_", "address", "_addr_",
                                "_street", "_ip_"}));
}

bool looksLikeId(const Entity& entity, const Field& field) {
  const auto lineage = entity.inputs.fields.find(field.name);
  const bool is_key =
      entity.linksBy(field.name) ||
      (entity.is_view && lineage != entity.inputs.fields.end() && lineage->second.is_copy);
  return is_key && snakeCase(field.name).ends_with("_id") && !looksLikeEmail(field);
}

bool looksLikeDocument(const Field& field) {
  if (field.type != Type::Text && field.type != Type::Any)
    return field.type == Type::Document ||
           (field.type == Type::Array && field.native.starts_with("json"));
  const Strings words = split(snakeCase(field.name), '_');
  const Strings usual{"json",  "jsonb",    "settings", "config",  "configuration", "preferences",
                      "prefs", "metadata", "payload",  "headers", "params"};
  return !words.empty() && contains(usual, words.back());
}

bool looksPersonal(const Field& field) {
  return looksLikeContact(field) ||
         mentions(field.name,
                  {"birth",      "_dob_",   "_first_name",  "_last_name", "_full_name", "firstname",
                   "lastname",   "surname", "_salary",      "_wage",      "_gender",    "_sex_",
                   "_religion",  "_ethnic", "_nationality", "_health_",   "_medical",   "_diagnos",
                   "_disabilit", "_allerg", "_postal_code", "_postcode",  "_zip_"});
}

bool looksLikeCredentialStore(const Entity& entity) {
  return mentions(entity.name, {"password", "credential", "_secret_", "_secrets_", "token_",
                                "tokens_", "_api_key", "apikey", "_oauth", "_user_session",
                                "_auth_session", "_django_session"}) ||
         snakeCase(entity.name) == "sessions" || snakeCase(entity.name) == "session";
}

std::string_view reasonToDecideByName(const Entity& entity) {
  if (looksLikeCredentialStore(entity)) return "It looks like a store of credentials.";
  const bool is_log = mentions(
      entity.name, {"_log_", "_logs_", "_audit_", "_audits_", "auditlog", "audittrail", "accesslog",
                    "activitylog", "errorlog", "eventlog", "syslog", "_login_"});
  return is_log ? "It looks like a log." : "";
}

}  // namespace postern
