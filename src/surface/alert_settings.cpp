#include "surface/alert_settings.h"

namespace postern {

AlertSettings readAlertSettings(const ConfigNode& /*node*/) { return {}; }
void to_json(Json& json, const AlertSettings& /*settings*/) { json = Json::object(); }
void from_json(const Json& /*json*/, AlertSettings& /*settings*/) {}

}  // namespace postern
