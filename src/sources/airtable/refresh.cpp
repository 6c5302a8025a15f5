#include "sources/airtable/refresh.h"

#include "base/crypto.h"
#include "sources/airtable/client.h"
#include "sources/airtable/mirror_draft.h"

namespace postern {
namespace {

// Each refresh reads this far back, since Airtable's clock and this one may differ.
constexpr std::chrono::minutes kRefreshOverlap{5};

std::vector<const BaseField*> fieldsRead(const TableLayout& table) {
  std::vector<const BaseField*> fields;
  if (table.each.field != nullptr) fields.push_back(table.each.field);
  for (const ColumnLayout& column : table.columns) {
    for (const BaseName& source : column.fields) fields.push_back(source.field);
  }
  return fields;
}

Strings fieldsToList(const Layout& bound, const BaseTable& source) {
  Strings fields;
  for (const TableLayout& table : bound.tables) {
    if (table.table.id != source.id) continue;
    for (const BaseField* field : fieldsRead(table)) {
      if (!contains(fields, field->id)) fields.push_back(field->id);
    }
  }
  // A listing that names no field returns them all.
  if (fields.empty()) fields.push_back(source.primary_field);
  return fields;
}

// Returns a hash of the fields' definitions. Renaming an option or editing a formula changes cells
// without marking their records as changed.
std::string shapeOf(const Layout& bound) {
  std::string text;
  for (const TableLayout& table : bound.tables) {
    text += table.table.id;
    for (const BaseField* field : fieldsRead(table))
      text += field->id + field->type + toJson(field->options);
  }
  return hex(sha256(text));
}

class Refresher {
 public:
  Refresher(const Path& folder, Store& store, const Clock& clock, const MirrorSpec& spec,
            const RefreshRequest& request)
      : folder_(folder),
        store_(store),
        clock_(clock),
        spec_(spec),
        extent_(request.extent),
        limiter_(store, clock, spec.url.base, spec.settings, request.waits, request.stop) {}

  Result<RefreshOutcome> run() {
    ASSIGN_OR_RETURN(AirtableClient client,
                     AirtableClient::open(spec_.url, spec_.settings, &limiter_));
    RETURN_IF_ERROR(limiter_.takeLease());
    ASSIGN_OR_RETURN(const auto wanted, wantedMirrors(folder_, store_));
    if (!contains(wanted, spec_.file))
      return fail(Code::Conflict, "The tenant was disabled, or there is a new publish.");
    last_ = readStamp(spec_);
    started_ = clock_.now();
    if (extent_ == Extent::IfDue && last_ &&
        last_->ageAt(started_) < std::chrono::minutes(spec_.settings.refresh_minutes))
      return report_;
    RETURN_IF_ERROR(checkBudget());

    const Status copied = copy(client);
    report_.calls = limiter_.callsMade();
    if (!copied && copied.error().code == Code::AuthInvalid)
      RETURN_IF_ERROR(removeMirror(spec_.file, false));
    RETURN_IF_ERROR(record(copied));
    // The mirror may have become unwanted meanwhile.
    RETURN_IF_ERROR(sweepMirrors(folder_, store_));
    if (!copied) return fail(copied.error());
    return report_;
  }

 private:
  using Extent = RefreshRequest::Extent;

  bool isFullPassDue() const {
    return !last_ || last_->as_of > started_ ||
           started_ - last_->full_as_of >= std::chrono::hours(spec_.settings.full_refresh_hours);
  }

  Status checkBudget() const {
    if (extent_ != Extent::IfDue) return {};
    const AirtableSettings& settings = spec_.settings;
    ASSIGN_OR_RETURN(const BaseLedger ledger, readLedger(store_, spec_.url.base, started_));
    if (isFullPassDue() && ledger.calls + ledger.full_calls > settings.monthly_calls) {
      return fail(Code::OverLimit,
                  R"(The month's calls to Airtable are too few for a full pass: {} of {} are )"
                  R"(spent. "monthly_calls" sets how many.)",
                  ledger.calls, settings.monthly_calls);
    }
    if (!last_ || isFullPassDue() ||
        2 * last_->ageAt(started_) >= std::chrono::hours(settings.max_age_hours) ||
        ledger.calls < callsAllowedBy(started_, settings.monthly_calls))
      return {};
    return fail(Code::Paused, "Refreshes are spaced out, so that the month's calls last.");
  }

  Status copy(AirtableClient& client) {
    ASSIGN_OR_RETURN(const BaseSchema schema,
                     fetchBaseSchema(store_, limiter_, spec_.url, spec_.settings));
    ASSIGN_OR_RETURN(const Layout layout, bindToBase(store_, spec_, schema, BindBy::Pinned));
    MirrorStamp stamp{spec_.url.base, started_, started_, shapeOf(layout)};
    std::optional<Time> since;
    if (last_ && !isFullPassDue() && extent_ != Extent::Full && !layout.hasComputedFieldInRule() &&
        last_->shape == stamp.shape) {
      since = last_->as_of - kRefreshOverlap;
      stamp.full_as_of = last_->full_as_of;
    }
    report_.was_full = !since;

    RETURN_IF_ERROR(removeMirror(spec_.file, true));
    MirrorDraft draft(spec_);
    RETURN_IF_ERROR(since ? draft.startFromMirror() : draft.startEmpty());
    Strings done;
    for (const TableLayout& table : layout.tables) {
      if (contains(done, table.table.id)) continue;
      done.push_back(table.table.id);
      const BaseTable& source = *withId(schema.tables, table.table.id);
      const Status copied = copyTable(client, layout, source, since, draft);
      if (!copied && copied.error().code == Code::AuthInvalid)
        return explainRefusal(client, source);
      RETURN_IF_ERROR(copied);
    }
    if (!since) RETURN_IF_ERROR(draft.runJobs(started_));
    return draft.finish(stamp);
  }

  // Airtable gives the same 403 for a table that has gone as for a token that may not read it. The
  // token is to blame, and the mirror deleted, only if the schema or all records are refused too.
  Status explainRefusal(AirtableClient& client, const BaseTable& refused) {
    ASSIGN_OR_RETURN(const BaseSchema schema,
                     fetchBaseSchema(store_, limiter_, spec_.url, spec_.settings));
    ASSIGN_OR_RETURN(const Layout layout, bindToBase(store_, spec_, schema, BindBy::Pinned));
    const auto other =
        std::find_if(layout.tables.begin(), layout.tables.end(),
                     [&](const TableLayout& table) { return table.table.id != refused.id; });
    const BaseTable& tried =
        *withId(schema.tables, (other == layout.tables.end() ? layout.tables[0] : *other).table.id);
    RETURN_IF_ERROR(client.listRecords(tried.id, fieldsToList(layout, tried), clock_.now(),
                                       [](const Json& /*record*/) { return Status(); }));
    return fail(Code::Unavailable, "Airtable refused table {}, though the token reads the base.",
                inQuotes(refused.name));
  }

  // One listing fills every entity that comes from the table.
  Status copyTable(AirtableClient& client, const Layout& layout, const BaseTable& source,
                   std::optional<Time> since, MirrorDraft& draft) {
    std::vector<const TableLayout*> filled;
    for (const TableLayout& table : layout.tables) {
      if (table.table.id == source.id) filled.push_back(&table);
    }
    // Only a whole listing shows a deletion. Removing a link edits its record, so pairs need none.
    const bool finds_deletions =
        since && std::ranges::any_of(filled, [&](const TableLayout* table) {
          return table->each.name.empty() && spec_.granting.contains(table->entity);
        });
    Strings listed;
    const auto take = [&](const Json& record) -> Status {
      ++report_.records;
      if (finds_deletions) listed.push_back(textMember(record, "id"));
      for (const TableLayout* table : filled) RETURN_IF_ERROR(draft.put(*table, record));
      return {};
    };
    RETURN_IF_ERROR(client.listRecords(source.id, fieldsToList(layout, source),
                                       finds_deletions ? std::nullopt : since, take));
    if (!finds_deletions) return {};
    for (const TableLayout* table : filled) RETURN_IF_ERROR(draft.keepOnly(*table, listed));
    return {};
  }

  Status record(const Status& copied) {
    if (!copied && copied.error().code == Code::Conflict) return {};
    return changeLedger(store_, spec_.url.base, clock_.now(), [&](BaseLedger& ledger) {
      ledger.fault = copied ? "" : formatTime(started_) + ": " + copied.error().message;
      if (!copied && !copied.error().detail.empty())
        ledger.fault += " (" + copied.error().detail + ")";
      if (copied && report_.was_full) ledger.full_calls = report_.calls;
      return Status();
    });
  }

  const Path& folder_;
  Store& store_;
  const Clock& clock_;
  const MirrorSpec& spec_;
  const Extent extent_;
  BaseRateLimiter limiter_;
  std::optional<MirrorStamp> last_;
  Time started_;
  RefreshOutcome report_;
};

}  // namespace

Result<RefreshOutcome> refreshMirror(const Path& folder, Store& store, const Clock& clock,
                                     const MirrorSpec& spec, const RefreshRequest& request) {
  return Refresher(folder, store, clock, spec, request).run();
}

Result<BaseSchema> fetchBaseSchema(Store& store, BaseRateLimiter& limiter, const AirtableUrl& url,
                                   const AirtableSettings& settings) {
  ASSIGN_OR_RETURN(AirtableClient client, AirtableClient::open(url, settings, &limiter));
  ASSIGN_OR_RETURN(Json answer, client.schema());
  ASSIGN_OR_RETURN(BaseSchema schema, parseBaseSchema(answer));
  ASSIGN_OR_RETURN(KnownBase known, readKnownBase(store, url.base));
  if (known.schema == answer) return schema;
  known.schema = std::move(answer);
  RETURN_IF_ERROR(saveKnownBase(store, url.base, known));
  return schema;
}

Result<BaseSchema> fetchBaseSchemaNow(Store& store, const AirtableUrl& url,
                                      const AirtableSettings& settings) {
  BaseRateLimiter limiter(store, systemClock(), url.base, settings, false);
  return fetchBaseSchema(store, limiter, url, settings);
}

Result<Layout> bindToBase(Store& store, const MirrorSpec& spec, const BaseSchema& schema,
                          BindBy others) {
  ASSIGN_OR_RETURN(KnownBase known, readKnownBase(store, spec.url.base));
  const Pins before = known.pins;
  Layout layout = spec.layout;
  const auto mismatches =
      bindLayout(layout, schema, layout.base == spec.url.base ? BindBy::Ids : others, known.pins);
  if (!mismatches.empty()) {
    return fail(Code::SourceChanged, "Base {} does not fit what is published:\n{}", spec.url.base,
                describeMismatches(mismatches));
  }
  if (known.pins != before) RETURN_IF_ERROR(saveKnownBase(store, spec.url.base, known));
  return layout;
}

}  // namespace postern
