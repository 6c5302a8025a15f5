#include "web/render.h"

#include <kainjow/mustache.hpp>

#include "base/assets.h"

namespace postern {
namespace {

namespace mustache = kainjow::mustache;

// There is no form-action: browsers apply it to every hop of a redirect, and the hops after consent
// are the client's own business. Pages run no script and hold no markup but their own.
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

}  // namespace

Response renderPage(int status, std::string_view name, const Json& values) {
  mustache::data data = templateData(values);
  data.set("content", mustache::partial([name] { return templateText(name); }));
  data.set("sign_in_form", mustache::partial([] { return templateText("sign_in_form"); }));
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

Response seeOther(std::string location) {
  Response response{303, {{"Cache-Control", "no-store"}}};
  response.add("Location", std::move(location));
  return response;
}

std::optional<Response> staticAsset(std::string_view path) {
  const auto found = assets().find(fmt::format("web{}", path));
  if (!path.starts_with("/assets/") || found == assets().end()) return {};
  return Response{200,
                  {{"Content-Type", path.ends_with(".css") ? "text/css" : "image/svg+xml"},
                   {"Cache-Control", "max-age=300"},
                   {"X-Content-Type-Options", "nosniff"}},
                  std::string(found->second)};
}

}  // namespace postern
