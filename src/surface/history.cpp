#include "surface/history.h"

#include "audit/chain.h"

namespace postern {

Result<PublicationPtr> livePublication(Transaction& reading, const PublicationPtr& known) {
  ASSIGN_OR_RETURN(const auto latest, reading.queryOne("SELECT max(number) FROM publications", {}));
  const int64_t number = latest.value().integer(0);
  if (number == 0) return PublicationPtr();
  if (known && known->number() == number) return known;
  ASSIGN_OR_RETURN(
      const auto row,
      reading.queryOne("SELECT epoch, settings, surface FROM publications WHERE number = $1",
                       {number}));
  ASSIGN_OR_RETURN(Settings settings, decodeSettings(row.value().text(1)));
  ASSIGN_OR_RETURN(Surface surface, decodeSurface(row->text(2)));
  return Publication::make(number, row->integer(0), std::move(settings), std::move(surface));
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

bool hasSameSignIn(const Settings& before, const Settings& after) {
  const auto essence = [](const IdentityProvider& provider) {
    return std::tuple(provider.kind, provider.issuer, provider.match_by_id,
                      provider.takesAccessKeys(), provider.claims.id, provider.claims.tenant);
  };
  return essence(before.auth.provider) == essence(after.auth.provider);
}

Result<PublicationPtr> publishDraft(Transaction& writing, const Draft& draft, Time now,
                                    const Attribution& by) {
  ASSIGN_OR_RETURN(PublicationPtr live, livePublication(writing));
  const bool same_sign_in = !live || hasSameSignIn(live->settings(), draft.settings);
  const bool same_surface = live && live->surface() == draft.surface && same_sign_in;
  if (!same_sign_in) {
    RETURN_IF_ERROR(writing.execute("DELETE FROM sessions", {}));
    RETURN_IF_ERROR(writing.execute("DELETE FROM outside_sessions", {}));
  }
  const Json settings = encodeSettings(draft.settings);
  if (!same_surface || encodeSettings(live->settings()) != settings) {
    const int64_t number = live ? live->number() + 1 : 1;
    RETURN_IF_ERROR(writing.execute(
        "INSERT INTO publications (number, epoch, published_at, settings, surface, author, reason, "
        "approver, request, restores) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
        {number, same_surface ? live->epoch() : number, now, toJson(settings),
         toJson(encodeSurface(draft.surface)), by.author, by.reason, by.approver, by.request,
         by.restores}));
    // Read back, so that what cannot be served is never committed.
    ASSIGN_OR_RETURN(live, livePublication(writing));
  }
  RETURN_IF_ERROR(appendAudit(
      writing, {.event = "publish", .time = now, .auth = "cli", .surface = live->number()}));
  return live;
}

}  // namespace postern
