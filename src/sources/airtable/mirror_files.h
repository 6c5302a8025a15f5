#pragma once

#include <optional>
#include <set>

#include "query/policy/publication.h"
#include "sources/airtable/layout.h"
#include "sources/mirrors.h"

// This node's mirrors, in .postern/mirrors. A file is never changed, only replaced, and its name
// tells whose it is and what it holds.
namespace postern {

/// All that is needed to make one tenant's mirror under one publication.
struct MirrorSpec {
  static Result<MirrorSpec> of(const Path& folder, const Publication& publication,
                               const Tenant& tenant);
  static Result<MirrorSpec> of(const TenantSource& source) {
    return of(source.folder, source.publication, source.tenant);
  }

  std::string tenant;  ///< Tenants that share the config's base use the mirror of "default".
  AirtableUrl url;
  AirtableSettings settings;
  std::string schema;
  Layout layout;
  Path file;
  TimeZone time_zone;
  /// The entities whose records grant access, as memberships do. Deleting such a record takes
  /// access away, so every refresh looks for deletions in them.
  std::set<std::string> granting;
};

/// What a mirror's file records about itself.
struct MirrorStamp {
  std::string base;
  Time as_of;         ///< When its last refresh began.
  Time full_as_of;    ///< When its last full pass began.
  std::string shape;  ///< A hash of the ids, types and options of the fields that it was read from.
  int64_t misfits = 0;

  /// The age is positive even if the clock has been set back.
  std::chrono::milliseconds ageAt(Time now) const { return std::chrono::abs(now - as_of); }
};

/// Returns nothing if the file is absent, damaged or of another base.
std::optional<MirrorStamp> readStamp(const MirrorSpec& spec);

/// Returns a line for each field with cells that did not fit, with their number and one record's
/// id.
Result<Strings> describeMisfits(const MirrorSpec& spec);

Path mirrorFolder(const Path& deployment);

/// Returns the mirror files that the live publication and the enabled tenants need.
Result<std::vector<Path>> wantedMirrors(const Path& folder, Store& store);

/// Deletes a mirror's drafts and, unless `drafts_only`, the mirror itself.
Status removeMirror(const Path& file, bool drafts_only);

}  // namespace postern
