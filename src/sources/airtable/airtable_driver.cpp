#include "sources/airtable/airtable_driver.h"

#include "sources/airtable/client.h"
#include "sources/airtable/mapping.h"
#include "sources/airtable/mirror_source.h"
#include "sources/airtable/refresh.h"
#include "sources/mirrors.h"
#include "sources/sqlite/sqlite_driver.h"

namespace postern {
namespace {

// Falls back on the schema that was last seen, since a fault at Airtable must not keep the owner
// from closing something.
Result<BaseSchema> schemaToCompile(const Config& config, const StateOpener& open_state,
                                   Strings& warnings) {
  ASSIGN_OR_RETURN(const AirtableUrl url, parseAirtableUrl(config.surface.source));
  ASSIGN_OR_RETURN(const auto store, open_state());
  auto schema = fetchBaseSchemaNow(*store, url, config.settings.airtable);
  if (schema) return schema;
  ASSIGN_OR_RETURN(const KnownBase known, readKnownBase(*store, url.base));
  if (known.schema.is_null()) return schema;
  warnings.push_back(schema.error().message + " Going on with the base as it was last seen.");
  return parseBaseSchema(known.schema);
}

Status checkBaseFits(const TenantSource& source) {
  ASSIGN_OR_RETURN(const MirrorSpec spec, MirrorSpec::of(source));
  ASSIGN_OR_RETURN(const BaseSchema schema,
                   fetchBaseSchemaNow(source.state, spec.url, spec.settings));
  RETURN_IF_ERROR(bindToBase(source.state, spec, schema, BindBy::Names));
  return {};
}

class AirtableDriver final : public Driver {
 public:
  bool recognises(std::string_view url) const override { return isAirtableUrl(url); }
  std::string_view description() const override { return "a local copy of an Airtable base"; }
  const Dialect& dialect() const override { return sqliteDriver().dialect(); }
  bool isMirrored() const override { return true; }

  Result<std::string> identity(const std::string& url, const Path& /*folder*/) const override {
    ASSIGN_OR_RETURN(const AirtableUrl parsed, parseAirtableUrl(url));
    return "base " + parsed.base;
  }

  // A base has a catalog only once a config has said how to mirror it.
  Result<Catalog> readCatalog(const std::string& /*url*/, const Path& /*folder*/,
                              const SchemaChoice& /*choice*/) const override {
    return mirrorIsReadOnly();
  }

  Result<Draft> compile(const Config& config, const StateOpener& open_state) const override {
    Strings warnings;
    const auto schema = schemaToCompile(config, open_state, warnings);
    if (!schema) {
      return fail({Code::InvalidConfig,
                   fmt::format("{}: {}", config.file.position("/source"), schema.error().message),
                   schema.error().detail});
    }
    ASSIGN_OR_RETURN(Draft draft, compileForBase(config, *schema));
    draft.warnings.insert(draft.warnings.begin(), warnings.begin(), warnings.end());
    return draft;
  }

  Status extendDraft(const Config& config, Draft& draft) const override {
    return recognises(config.surface.source) ? Status() : addTenantMappings(config, draft);
  }

  std::unique_ptr<SqlChecker> sqlChecker(const Path& folder) const override {
    return sqliteDriver().sqlChecker(folder);
  }

  Status prepare(const TenantSource& source, Findings& /*warnings*/) const override {
    if (source.tenant.source.empty()) return {};  // The publication was compiled from this base.
    Status fits = checkBaseFits(source);
    if (!fits && fits.error().code == Code::SourceChanged) {
      fits.error().message +=
          "\nGive the base those names or, where the config has a mapping, give the tenant its "
          "own with \"postern mirror propose URL\".";
    }
    return fits;
  }

  void examine(const TenantSource& source, const std::vector<User>& /*users*/,
               Findings& findings) const override {
    examineBase(source, findings);
  }

  std::unique_ptr<Source> openSource(const SourceServices& services) const override {
    return std::make_unique<MirrorSource>(services.folder, *services.state, services.clock);
  }
};

}  // namespace

const Driver& airtableDriver() {
  static const AirtableDriver driver;
  return driver;
}

// The rest of this file implements sources/mirrors.h.

Result<NewBase> readNewBase(const std::string& url) {
  ASSIGN_OR_RETURN(const AirtableUrl parsed, parseAirtableUrl(url));
  ASSIGN_OR_RETURN(AirtableClient client, AirtableClient::open(parsed, {}, nullptr));
  ASSIGN_OR_RETURN(const Json answer, client.schema());
  ASSIGN_OR_RETURN(const BaseSchema schema, parseBaseSchema(answer));
  return NewBase{[client]() mutable { return client.baseName(); },
                 [schema] { return starterCatalogOf(schema); },
                 [schema](const Config& config) { return guessMapping(config, schema); }};
}

Result<std::string> mirrorOwner(const TenantSource& source) {
  ASSIGN_OR_RETURN(MirrorSpec spec, MirrorSpec::of(source));
  return std::move(spec.tenant);
}

Result<RefreshOutcome> refreshMirrorNow(const TenantSource& source, bool is_full) {
  ASSIGN_OR_RETURN(const MirrorSpec spec, MirrorSpec::of(source));
  return refreshMirror(source.folder, source.state, systemClock(), spec,
                       {is_full ? RefreshRequest::Extent::Full : RefreshRequest::Extent::Now});
}

Result<MirrorStatus> mirrorStatus(const TenantSource& source) {
  ASSIGN_OR_RETURN(const MirrorSpec spec, MirrorSpec::of(source));
  const Time now = systemClock().now();
  ASSIGN_OR_RETURN(const BaseLedger ledger, readLedger(source.state, spec.url.base, now));
  MirrorStatus status{.base = spec.url.base,
                      .is_refreshing = ledger.held_until > now,
                      .calls = ledger.calls,
                      .monthly_calls = spec.settings.monthly_calls,
                      .fault = ledger.fault,
                      .misfits = describeMisfits(spec).value_or(Strings())};
  if (const auto stamp = readStamp(spec)) {
    status.as_of = stamp->as_of;
    status.full_as_of = stamp->full_as_of;
  }
  return status;
}

Result<MappingSuggestion> suggestMapping(const Config& config, Store& state,
                                         const std::string& url) {
  ASSIGN_OR_RETURN(const AirtableUrl parsed, parseAirtableUrl(url));
  const AirtableSettings& settings = config.settings.airtable;
  BaseRateLimiter limiter(state, systemClock(), parsed.base, settings, true);
  ASSIGN_OR_RETURN(const BaseSchema schema, fetchBaseSchema(state, limiter, parsed, settings));
  return guessMapping(config, schema);
}

Status checkBaseIsReadable(const Path& folder, Store& state, const std::string& url) {
  ASSIGN_OR_RETURN(const AirtableUrl parsed, parseAirtableUrl(url));
  ASSIGN_OR_RETURN(const Config config, readConfig(folder));
  RETURN_IF_ERROR(fetchBaseSchemaNow(state, parsed, config.settings.airtable));
  return {};
}

}  // namespace postern
