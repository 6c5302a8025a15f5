#include "surface/airtable_config.h"

namespace postern {

void readAirtableConfig(const ConfigNode& /*node*/, const Path& /*folder*/,
                        AirtableSettings& /*settings*/, AirtableMapping& /*mapping*/) {}
std::map<std::string, std::string> airtableFacts(const AirtableMapping& /*mapping*/) { return {}; }
void to_json(Json& json, const AirtableSettings& /*settings*/) { json = Json::object(); }
void from_json(const Json& /*json*/, AirtableSettings& /*settings*/) {}
void to_json(Json& json, const AirtableMapping& /*mapping*/) { json = Json::object(); }
void from_json(const Json& /*json*/, AirtableMapping& /*mapping*/) {}

}  // namespace postern
