#pragma once

#include "sources/driver.h"

// The commands that only a mirrored source has. Airtable is read through a local SQLite copy of
// each tenant's base, called its mirror. All of these functions block.
namespace postern {

/// The file in a deployment's folder that helps to guess a mapping.
constexpr std::string_view kAirtableHintsName = "airtable-hints.json";

/// The environment variable that replaces the address of Airtable's API.
constexpr const char* kAirtableAddressVariable = "AIRTABLE_ENDPOINT_URL";

struct RefreshOutcome {
  bool was_full = false;
  int64_t calls = 0;
  int64_t records = 0;
};

struct MirrorStatus {
  std::string base;
  std::optional<Time> as_of;       ///< When the last refresh began. Absent if there is no mirror.
  std::optional<Time> full_as_of;  ///< When the last full pass began.
  bool is_refreshing = false;
  int64_t calls = 0;  ///< The calls to Airtable so far this month.
  int64_t monthly_calls = 0;
  std::string fault;  ///< When and why the last refresh failed. Empty if it succeeded.
  Strings misfits;    ///< A line for each field with values that did not fit and were left out.
};

/// A guess at how a base fills the entities of the config's "airtable"."schema".
struct MappingSuggestion {
  std::string text;  ///< The config's members "confirmed" and "tables", with comments.
  int64_t tables = 0;
  int64_t doubts = 0;  ///< The number of comments that are marked CHECK.
};

/// A base as "postern init" finds it, before there is any state in which to count calls.
struct NewBase {
  std::function<std::string()> name;  ///< Asks for the base's name. Empty if Airtable does not say.
  std::function<Result<Catalog>()> catalog;  ///< Returns its tables, for a starter config.
  std::function<Result<MappingSuggestion>(const Config&)> suggest_mapping;
};

Result<NewBase> readNewBase(const std::string& url);

/// Returns the enabled tenants that have a mirror. Those that share a base share one mirror, and
/// only the first of them is returned.
std::vector<Tenant> mirroredTenants(const Publication& publication, std::vector<Tenant> tenants);

/// Returns the tenant that the source's mirror is named after, or fails if the publication does not
/// say how to make that mirror.
Result<std::string> mirrorOwner(const TenantSource& source);

/// Brings this node's mirror up to date. Unless `is_full`, it reads only what has changed.
Result<RefreshOutcome> refreshMirrorNow(const TenantSource& source, bool is_full);

Result<MirrorStatus> mirrorStatus(const TenantSource& source);

Result<MappingSuggestion> suggestMapping(const Config& config, Store& state,
                                         const std::string& url);

/// Fails unless the base can be read. It serves where nothing is published to compare it with.
Status checkBaseIsReadable(const Path& folder, Store& state, const std::string& url);

/// Deletes this node's mirrors that the live publication and the enabled tenants no longer need.
Status sweepMirrors(const Path& folder, Store& state);

}  // namespace postern
