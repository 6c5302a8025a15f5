#include "mcp/resources.h"

#include "config/tools/panels.h"
#include "mcp/rpc.h"
#include "tools/view.h"

namespace postern {
namespace {

constexpr std::string_view kViewType = "text/html;profile=mcp-app";

// The entry names no "csp", so a host applies its default policy, which allows no network.
std::string viewEntry(Json members) {
  members["uri"] = kViewUri;
  members["mimeType"] = kViewType;
  members["_meta"]["ui"]["prefersBorder"] = true;
  return "[" + toJson(members) + "]";
}

}  // namespace

void declareResources(const Toolbox& toolbox, Json& capabilities) {
  if (!hasView(toolbox)) return;
  capabilities["resources"] = Json::object();
  capabilities["extensions"][metaKey("ui")]["mimeTypes"] = Json::array({kViewType});
}

std::string resourceListing(const Toolbox& toolbox) {
  if (!hasView(toolbox)) return "[]";
  return viewEntry(
      {{"name", "panels"},
       {"title", "Panels"},
       {"description",
        "Draws a tool's answer as figures, tables, charts and timelines. It holds no data."}});
}

const std::string* resourceContents(const Toolbox& toolbox, std::string_view uri) {
  if (uri != kViewUri || !hasView(toolbox)) return nullptr;
  static const std::string contents = viewEntry({{"text", viewDocument().html}});
  return &contents;
}

}  // namespace postern
