#pragma once

#include <optional>
#include <set>

#include "query/policy/publication.h"
#include "sources/airtable/layout.h"
#include "sources/mirrors.h"

// This node's mirrors, in .postern/mirrors. A file is never changed, only replaced, and its name
// tells whose it is and what it holds.
namespace postern {

/// One tenant's mirror under one publication.
struct MirrorSpec {
  static Result<MirrorSpec> of(const Path& folder, const Publication& publication,
                               const Tenant& tenant);
  static Result<MirrorSpec> of(const TenantSource& source) {
    return of(source.folder, source.publication, source.tenant);
  }

  std::string tenant;  ///< Those that share the config's base have the mirror of "default".
  AirtableUrl url;
  AirtableSettings settings;
  std::string schema;
  Layout layout;
  Path file;
  TimeZone time_zone;
  /// The entities in which a rule looks for rows that point to its own, as memberships do. Deleting
  /// such a record takes access away, so each refresh looks for deletions in them.
  std::set<std::string> granting;
};

/// What a mirror says of itself.
struct MirrorStamp {
  std::string base;
  Time as_of;         ///< When its last refresh began.
  Time full_as_of;    ///< When its last full pass began.
  std::string shape;  ///< A hash of the ids, types and options of the fields that it was read from.
  int64_t misfits = 0;

  /// Also if the clock has been set back.
  std::chrono::milliseconds ageAt(Time now) const { return std::chrono::abs(now - as_of); }
};

/// Nothing if the file is absent, damaged or of another base.
std::optional<MirrorStamp> readStamp(const MirrorSpec& spec);

/// A line for each field with cells that did not fit it: how many, and the id of one's record.
Result<Strings> describeMisfits(const MirrorSpec& spec);

Path mirrorFolder(const Path& deployment);

/// The files that the live publication and the enabled tenants call for.
Result<std::vector<Path>> wantedMirrors(const Path& folder, Store& store);

/// Deletes the mirror's drafts, and unless `drafts_only` the mirror.
Status removeMirror(const Path& file, bool drafts_only);

}  // namespace postern
