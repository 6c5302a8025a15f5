#include "identity/accounts/tenant_hosts.h"

#include <boost/algorithm/string/replace.hpp>

#include "audit/chain.h"
#include "identity/accounts/accounts.h"
#include "identity/oauth/redirects.h"

namespace postern {
namespace {

constexpr size_t kMostHostEntries = 100;
constexpr size_t kLongestHostEntry = 520;
constexpr std::string_view kAnyHost = "any";
constexpr std::string_view kServiceEntry = "keys";
constexpr std::string_view kDocumentEntry = "document:";
constexpr std::string_view kClientEntry = "client:";

// Parses the label of a known assistant, or a host with an optional port.
Result<std::string> readHostName(std::string_view typed) {
  const std::string name = lowerAscii(typed);
  const std::set<std::string> labels = assistantLabels();
  if (labels.contains(name)) return name;
  const auto url = parseUrl(name.starts_with("https://") ? name : "https://" + name);
  if (url && url->isLoopback()) {
    return fail(Code::InvalidArgument,
                "Any program on a person's device can use {}, so it names no assistant. Use "
                "document:NAME or client:ID for one that runs there.",
                inQuotes(typed));
  }
  if (url && url->isOrigin() && split(url->host, '.').size() > 1 &&
      join(split(url->host, '.'), ".") == url->host &&
      url->host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos)
    return url->authority();
  return fail(Code::InvalidArgument,
              "{} is neither a known assistant ({}) nor a host such as example.com, in ASCII and "
              "with no path or wildcard.",
              inQuotes(typed), join(Strings(labels.begin(), labels.end()), ", "));
}

Result<std::string> readHostEntry(const std::string& typed) {
  const std::string lowered = lowerAscii(typed);
  if (typed.size() > kLongestHostEntry)
    return fail(Code::InvalidArgument, "{} is too long to name an assistant.", inQuotes(typed));
  if (lowered == kServiceEntry) return lowered;
  if (lowered == "codex") {
    return fail(Code::InvalidArgument,
                "Codex runs on the person's device, where no redirect can be verified. To admit it "
                "by its document alone, give document:codex.");
  }
  if (lowered.starts_with(kClientEntry)) {
    const std::string id = typed.substr(kClientEntry.size());
    if (id.empty() || std::ranges::any_of(id, [](unsigned char c) { return c <= ' ' || c > '~'; }))
      return fail(Code::InvalidArgument, "Give client:ID with the id of a client or an API key.");
    return std::string(kClientEntry) + id;
  }
  const std::string prefix(lowered.starts_with(kDocumentEntry) ? kDocumentEntry : "");
  ASSIGN_OR_RETURN(const std::string name, readHostName(lowered.substr(prefix.size())));
  return prefix + name;
}

// Returns whether an entry with that prefix names exactly the URL's host, or its assistant.
bool listsPlace(const Strings& entries, std::string_view prefix, std::string_view uri) {
  const auto url = parseUrl(uri);
  if (!url || url->scheme != "https" || url->isLoopback()) return false;
  const auto lists = [&](std::string_view name) {
    return !name.empty() && contains(entries, std::string(prefix).append(name));
  };
  // A host such as "claude" or "client:1" must not pass for an entry of another kind.
  return lists(knownAssistant(uri)) || (contains(url->host, '.') && lists(url->authority()));
}

std::string whyNotAdmitted(const Strings& entries, const AssistantProof& proof) {
  if (proof.is_service) return "API keys and client credentials are not among them";
  if (proof.redirect_uri.empty()) return "nothing verifies which one this is";
  if (isOnDevice(proof.redirect_uri))
    return "this one returns to a program on your device, which cannot be verified";
  if (listsPlace(entries, "", proof.redirect_uri))
    return "this one is published by " + redirectHost(proof.client);
  return "this one returns to " + redirectHost(proof.redirect_uri);
}

}  // namespace

Result<Strings> readHostEntries(const Strings& words) {
  const Strings typed = split(boost::replace_all_copy(join(words, " "), ",", " "), ' ');
  if (typed.size() == 1 && equalsIgnoringCase(typed[0], kAnyHost)) return Strings();
  if (typed.empty() || typed.size() > kMostHostEntries) {
    return fail(Code::InvalidArgument, R"(Name 1 to {} assistants, or give "any".)",
                kMostHostEntries);
  }
  Strings entries;
  for (const std::string& word : typed) {
    if (equalsIgnoringCase(word, kAnyHost))
      return fail(Code::InvalidArgument, R"("any" lifts the restriction, so give it alone.)");
    ASSIGN_OR_RETURN(std::string entry, readHostEntry(word));
    if (!contains(entries, entry)) entries.push_back(std::move(entry));
  }
  return entries;
}

bool hostsAdmit(const Strings& entries, const AssistantProof& proof) {
  if (entries.empty() || contains(entries, std::string(kClientEntry) + proof.client)) return true;
  if (proof.is_service) return contains(entries, kServiceEntry);
  if (listsPlace(entries, kDocumentEntry, proof.client)) return true;
  return listsPlace(entries, "", proof.redirect_uri) &&
         (!proof.client.starts_with("https://") || listsPlace(entries, "", proof.client));
}

Result<Strings> tenantHosts(Transaction& reading, const std::string& tenant) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT hosts FROM tenants WHERE id = $1", {tenant}));
  if (!row) return fail(findTenant(reading, tenant).error());
  return split(row->text(0), ' ');
}

Status setTenantHosts(Transaction& writing, const std::string& tenant, const Strings& entries) {
  RETURN_IF_ERROR(findTenant(writing, tenant));
  return writing.enqueue("UPDATE tenants SET hosts = $2 WHERE id = $1",
                         {tenant, join(entries, " ")});
}

Status checkTenantHosts(Transaction& reading, const std::string& tenant,
                        const AssistantProof& proof, const Site& site, Code refusal) {
  if (contains(site.settings.approvals.first_party_clients, proof.client)) return {};
  ASSIGN_OR_RETURN(const Strings entries, tenantHosts(reading, tenant));
  if (hostsAdmit(entries, proof)) return {};
  Strings names = entries;
  std::erase_if(names, [](const std::string& entry) {
    return entry == kServiceEntry || entry.starts_with(kClientEntry) ||
           entry.starts_with(kDocumentEntry);
  });
  return fail(refusal,
              "Your organisation allows only certain assistants, and {}. {} the server's owner to "
              "allow it.",
              whyNotAdmitted(entries, proof),
              names.empty() ? "Ask" : "Use " + join(names, " or ") + ", or ask");
}

Status checkHostsAtConsent(AuthContext& context, const Caller& person, const AssistantProof& proof,
                           const Site& site) {
  Status admitted = context.store.read([&](Transaction& reading) {
    return checkTenantHosts(reading, person.tenant.id, proof, site, Code::NotAllowed);
  });
  if (admitted || admitted.error().code != Code::NotAllowed) return admitted;
  AuditRecord record{.event = "denial", .time = context.clock.now(), .surface = site.surface};
  record.setCaller(person);
  record.setRefusal(Code::NotAllowed);
  record.client = proof.client;
  record.host = hostLabel(proof.redirect_uri, proof.client);
  RETURN_IF_ERROR(
      context.store.write([&](Transaction& writing) { return appendAudit(writing, record); }));
  return admitted;
}

}  // namespace postern
