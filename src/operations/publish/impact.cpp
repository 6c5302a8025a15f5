#include "operations/publish/impact.h"

#include "config/history.h"
#include "operations/deployment.h"
#include "operations/publish/markdown.h"

namespace postern {
namespace {

// Marks the differences that this schema drift caused, and returns whether there were any.
bool attributeToDrift(const SchemaChange& drift, Differences& changes) {
  bool found = false;
  for (Difference& change : changes) {
    const std::string subject = drift.field.empty() ? "operations" : "field " + drift.field;
    if (change.entity != drift.entity ||
        (change.subject != subject && !change.subject.ends_with(": " + subject)))
      continue;
    change.kind = "drift";
    found = true;
  }
  return found;
}

// An outside issuer's connection is counted once for each person and client, whatever its sessions.
Result<int64_t> countActiveConnections(Transaction& reading, int64_t epoch, Time now) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT (SELECT count(*) FROM grants WHERE epoch = $1 AND renewed_at IS NOT "
                       "NULL AND expires_at > $2) + "
                       "(SELECT count(*) FROM (SELECT DISTINCT account, client FROM "
                       "outside_connections WHERE epoch = $1 AND disconnected = 0) AS pairs)",
                       {epoch, now}));
  return row.value().integer(0);
}

// `before` is what the source held when `live` was published.
Impact impactAgainst(const Publication& live, const Inventory& before, const Draft& draft) {
  Impact impact{diffSurface(&live, draft)};
  // A token names the address that it is for, so a new address ends it too.
  impact.ends_connections = endsTokens(live, draft) || live.settings().url != draft.settings.url ||
                            live.settings().mcp_path != draft.settings.mcp_path;
  for (const SchemaChange& drift : schemaDrift(before, draft.inventory)) {
    if (attributeToDrift(drift, impact.changes)) continue;
    const auto& exposures = draft.surface.exposures;
    // A new field that the diff does not list may belong to an entity or role that is being opened.
    const bool is_shown = drift.is_new && exposures.contains(drift.entity) &&
                          draft.surface.catalog.find(drift.entity)->field(drift.field) != nullptr;
    impact.unseen_drift.push_back(fmt::format("{}{}{} {}.", drift.entity,
                                              drift.field.empty() ? "" : ".", drift.field,
                                              !drift.is_new ? "is gone"
                                              : is_shown    ? "is new"
                                                            : "is new, and stays hidden"));
  }
  return impact;
}

}  // namespace

int64_t Impact::widenings() const {
  return std::count_if(changes.begin(), changes.end(),
                       [](const Difference& one) { return !one.narrows; });
}

std::string Impact::summary() const {
  if (changes.empty()) return "No changes.";
  const std::string who = !ends_connections ? "No connection"
                          : connections     ? counted(*connections, "connection")
                                            : "Every connection";
  return fmt::format("{}: {} widening, {} narrowing. {} must re-authorize.",
                     counted(std::ssize(changes), "change"), widenings(),
                     std::ssize(changes) - widenings(), who);
}

std::string Impact::markdown(const Strings& warnings) const {
  std::string text = fmt::format("## Changes to what assistants can reach\n\n{}\n\n", summary());
  for (const bool narrows : {false, true}) {
    std::vector<Strings> rows{{"Kind", "Where", "What", "Before", "After"}};
    for (const Difference& change : changes) {
      if (change.narrows == narrows)
        rows.push_back({change.kind, markdownCode(change.entity), markdownCode(change.subject),
                        markdownCode(change.before), markdownCode(change.after)});
    }
    if (rows.size() == 1) continue;
    text += narrows ? "### Narrowing\n\n"
                    : "### Widening\n\nThis includes whatever could not be proved narrowing.\n\n";
    text += markdownTable(rows);
  }
  for (const auto& [heading, lines] :
       {std::pair("Other schema drift", &unseen_drift), std::pair("Warnings", &warnings)}) {
    if (lines->empty()) continue;
    text += fmt::format("### {}\n\n", heading);
    for (const std::string& line : *lines) text += "- " + markdownCode(line) + "\n";
    text += "\n";
  }
  return std::string(trim(text));
}

Result<Impact> impactBetween(const Draft& before, const Draft& after) {
  ASSIGN_OR_RETURN(const PublicationPtr publication, publicationOf(before));
  return impactAgainst(*publication, before.inventory, after);
}

Result<Impact> impactOfPublish(Transaction& reading, int64_t number) {
  ASSIGN_OR_RETURN(const Draft after, storedDraft(reading, number));
  if (number == 1) return Impact{diffSurface(nullptr, after)};
  ASSIGN_OR_RETURN(const Draft before, storedDraft(reading, number - 1));
  return impactBetween(before, after);
}

Result<Impact> impactOf(Transaction& reading, const Publication* live, const Draft& draft,
                        Time now) {
  if (live == nullptr) return Impact{diffSurface(nullptr, draft)};
  ASSIGN_OR_RETURN(const Draft published, storedDraft(reading, live->number()));
  Impact impact = impactAgainst(*live, published.inventory, draft);
  ASSIGN_OR_RETURN(impact.connections, countActiveConnections(reading, live->epoch(), now));
  return impact;
}

Json differenceAsJson(const Difference& change) {
  return {{"entity", textOrNull(change.entity)}, {"subject", change.subject},
          {"before", textOrNull(change.before)}, {"after", textOrNull(change.after)},
          {"effect", change.effect()},           {"kind", change.kind}};
}

}  // namespace postern
