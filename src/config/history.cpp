#include "config/history.h"

#include "audit/chain.h"
#include "config/diff/diff.h"

namespace postern {
namespace {

// Whether sign-in admits the same people. If not, a publish ends every token and page session.
bool hasSameSignIn(const Settings& before, const Settings& after) {
  const auto identity = [](const IdentityProvider& provider) {
    return std::tuple(provider.kind, provider.issuer, provider.match_by_id,
                      provider.takesAccessKeys(), provider.claims.id, provider.claims.tenant);
  };
  return identity(before.auth.provider) == identity(after.auth.provider);
}

}  // namespace

Result<PublicationPtr> livePublication(Transaction& reading, const PublicationPtr& known) {
  ASSIGN_OR_RETURN(const auto latest, reading.queryOne("SELECT max(number) FROM publications", {}));
  const int64_t number = latest.value().integer(0);
  if (number == 0) return PublicationPtr();
  if (known && known->number() == number) return known;
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne(
          "SELECT epoch, settings, surface, edition FROM publications WHERE number = $1",
          {number}));
  ASSIGN_OR_RETURN(Settings settings, decodeSettings(row.value().text(1)));
  ASSIGN_OR_RETURN(Surface surface, decodeSurface(row->text(2)));
  return Publication::make(number, row->integer(0), std::move(settings), std::move(surface),
                           row->integer(3));
}

Result<PublicationPtr> requirePublication(Store& store, const PublicationPtr& known) {
  ASSIGN_OR_RETURN(PublicationPtr live, store.read([&](Transaction& reading) {
    return livePublication(reading, known);
  }));
  if (!live) return fail(Code::Unavailable, "Nothing is published yet. Run \"postern publish\".");
  return live;
}

Result<std::vector<HistoryEntry>> listPublications(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows,
                   reading.query("SELECT number, published_at, epoch, author, reason, approver, "
                                 "request, restores FROM publications ORDER BY number",
                                 {}));
  std::vector<HistoryEntry> entries;
  entries.reserve(rows.size());
  for (const StateRow& row : rows) {
    const int64_t number = row.integer(0);
    entries.push_back({number,
                       row.time(1),
                       number > 1 && row.integer(2) == number,
                       {row.text(3), row.text(4), row.text(5), row.integer(6), row.integer(7)}});
  }
  return entries;
}

Result<Draft> storedDraft(Transaction& reading, int64_t number) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT settings, surface, inventory FROM publications WHERE number = $1",
                       {number}));
  if (!row)
    return fail(Code::NotFound, "There is no publish {}. \"postern history\" lists them.", number);
  Draft draft;
  ASSIGN_OR_RETURN(draft.settings, decodeSettings(row->text(0)));
  ASSIGN_OR_RETURN(draft.surface, decodeSurface(row->text(1)));
  ASSIGN_OR_RETURN(draft.inventory, decodeInventory(row->text(2)));
  return draft;
}

Result<int64_t> publicationAt(Transaction& reading, Time time) {
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT max(number) FROM publications WHERE published_at <= $1", {time}));
  return row.value().integer(0);
}

bool endsTokens(const Publication& live, const Draft& draft) {
  if (!hasSameSignIn(live.settings(), draft.settings)) return true;
  if (live.surface() == draft.surface) return false;
  return live.settings().governance.governed ||
         !draft.settings.governance.keep_tokens_on_narrowing ||
         !onlyNarrows(live.surface(), draft.surface);
}

bool isLive(const Publication& live, const Draft& draft) {
  return live.surface() == draft.surface &&
         encodeSettings(live.settings()) == encodeSettings(draft.settings);
}

Result<PublicationPtr> publishDraft(Transaction& writing, const Draft& draft, Time now,
                                    const Attribution& by) {
  ASSIGN_OR_RETURN(PublicationPtr live, livePublication(writing));
  if (live && !hasSameSignIn(live->settings(), draft.settings)) {
    RETURN_IF_ERROR(writing.execute("DELETE FROM sessions", {}));
    RETURN_IF_ERROR(writing.execute("DELETE FROM outside_sessions", {}));
  }
  const std::string inventory = encodeInventory(draft.inventory);
  if (live && isLive(*live, draft)) {
    RETURN_IF_ERROR(writing.execute("UPDATE publications SET inventory = $1 WHERE number = $2",
                                    {inventory, live->number()}));
  } else {
    const int64_t number = live ? live->number() + 1 : 1;
    const int64_t epoch = live && !endsTokens(*live, draft) ? live->epoch() : number;
    const int64_t edition = live && live->surface() == draft.surface ? live->edition() : number;
    RETURN_IF_ERROR(writing.execute(
        "INSERT INTO publications (number, epoch, published_at, settings, surface, author, reason, "
        "approver, request, restores, edition, inventory) "
        "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
        {number, epoch, now, toJson(encodeSettings(draft.settings)),
         toJson(encodeSurface(draft.surface)), by.author, by.reason, by.approver, by.request,
         by.restores, edition, inventory}));
    // The publication is read back, so that one that cannot be served is never committed.
    ASSIGN_OR_RETURN(live, livePublication(writing));
  }
  RETURN_IF_ERROR(appendAudit(writing, {.event = by.restores == 0 ? "publish" : "rollback",
                                        .time = now,
                                        .auth = "cli",
                                        .surface = live->number(),
                                        .by = by.author,
                                        .reason = by.reason}));
  return live;
}

}  // namespace postern
