#include "web/render.h"

#include <kainjow/mustache.hpp>

#include "base/assets.h"
#include "base/crypto.h"
#include "tools/view.h"

namespace postern {
namespace {

namespace mustache = kainjow::mustache;

// The policy has no form-action, because browsers apply that to every hop of a redirect, and the
// hops after consent belong to the client. Pages run no script unless they draw a view.
constexpr const char* kContentPolicy =
    "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'";

mustache::data templateData(const Json& value) {
  if (value.is_null() || (value.is_string() && value.get_ref<const std::string&>().empty())) {
    return {false};
  }
  if (value.is_boolean()) return {value.get<bool>()};
  if (value.is_primitive()) return {value.is_string() ? value.get<std::string>() : toJson(value)};
  mustache::data data(value.is_array() ? mustache::data::type::list : mustache::data::type::object);
  for (const auto& item : value.items()) {
    value.is_array() ? data.push_back(templateData(item.value()))
                     : data.set(item.key(), templateData(item.value()));
  }
  return data;
}

std::string templateText(std::string_view name) {
  return std::string(asset(fmt::format("web/templates/{}.html", name)));
}

Response assetResponse(std::string type, std::string_view body) {
  return {200,
          {{"Content-Type", std::move(type)},
           {"Cache-Control", "max-age=300"},
           {"X-Content-Type-Options", "nosniff"}},
          std::string(body)};
}

// The sandbox gives the view an origin of its own, even if it is opened outside a frame.
Response viewResponse() {
  const ViewDocument& view = viewDocument();
  static const std::string policy = fmt::format(
      "default-src 'none'; script-src 'sha256-{}'; style-src 'sha256-{}'; base-uri 'none'; "
      "form-action 'none'; frame-ancestors 'self'; sandbox allow-scripts",
      base64(sha256(view.script)), base64(sha256(view.style)));
  return assetResponse("text/html; charset=utf-8", view.html)
      .add("Content-Security-Policy", policy);
}

}  // namespace

Response renderPage(int status, std::string_view name, const Json& values) {
  mustache::data data = templateData(values);
  data.set("content", mustache::partial([name] { return templateText(name); }));
  data.set("inner", mustache::partial(
                        [&values] { return templateText(textMember(values, "inner_template")); }));
  for (const char* part : {"sign_in_form", "try_form", "welcome", "admin_connection_rows",
                           "admin_trail_rows", "admin_tenant_filter"})
    data.set(part, mustache::partial([part] { return templateText(part); }));
  return {status,
          {{"Content-Type", "text/html; charset=utf-8"},
           {"Cache-Control", "no-store"},
           {"Content-Security-Policy", kContentPolicy},
           {"X-Frame-Options", "DENY"},
           {"X-Content-Type-Options", "nosniff"},
           // Under no-referrer a form's own POST would carry "Origin: null".
           {"Referrer-Policy", "same-origin"}},
          mustache::mustache(templateText("layout")).render(data)};
}

void allowView(Response& page) {
  for (auto& [name, value] : page.headers) {
    if (name == "Content-Security-Policy") value += "; script-src 'self'; frame-src 'self'";
  }
}

std::string shownTime(const std::string& time) {
  return time.empty() ? "" : fmt::format("{} {} UTC", time.substr(0, 10), time.substr(11, 5));
}

Response seeOther(std::string location) {
  Response response{303, {{"Cache-Control", "no-store"}}};
  response.add("Location", std::move(location));
  return response;
}

std::optional<Response> staticAsset(std::string_view path) {
  if (path == "/assets/view.html") return viewResponse();
  const auto found = assets().find(fmt::format("web{}", path));
  if (!path.starts_with("/assets/") || found == assets().end()) return {};
  return assetResponse(path.ends_with(".css")  ? "text/css"
                       : path.ends_with(".js") ? "text/javascript"
                                               : "image/svg+xml",
                       found->second);
}

}  // namespace postern
