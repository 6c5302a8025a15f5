#include "config/webhook_config.h"

#include <boost/algorithm/string/replace.hpp>

#include "http/url.h"

namespace postern {

void readProtectedUrl(const ConfigNode& node, std::string& url) {
  node.read(url);
  const auto parsed = parseUrl(boost::replace_all_copy(url, "{id}", "id"));
  if (node && (!parsed || !parsed->isProtected() || parsed->has_userinfo))
    node.complain("Give an https:// address, or http:// on loopback, with no password in it.");
}

void readWebhook(const ConfigNode& node, std::string& url, std::string& secret) {
  node.allowKeys({"url", "secret"});
  readProtectedUrl(node["url"], url);
  node["secret"].read(secret);
  if (node && (!node["url"] || !secret.starts_with("${") || secret.find('}') != secret.size() - 1))
    node.complain(
        R"(A webhook is {"url": "https://...", "secret": "${NAME}"}, with its secret in the environment.)");
}

}  // namespace postern
