#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/caller.h"
#include "query/filter/filter.h"
#include "query/policy/surface.h"

namespace postern {

/// What one role can read. Requests are resolved against `catalog`, in which a hidden entity,
/// field or relation does not exist, so that hidden and absent cannot be told apart.
struct RoleView {
  Catalog catalog;
  /// Each entity's read rule, parsed against the surface's catalog.
  std::map<std::string, Filter> rules;
  /// Empty for callers whose role has no settings of its own.
  std::string role;
  Strings writable;  ///< The entities on which the role has a write operation.
  std::vector<const NamedTool*> tools;
  /// The rows in which a field may be read, by entity and field.
  std::map<std::pair<std::string, std::string>, Filter> field_rules;
  std::vector<const AppFunction*> functions;
  std::vector<const Agent*> agents;
};

/// One numbered publish, ready to serve. Immutable.
class Publication {
 public:
  static Result<std::shared_ptr<const Publication>> make(int64_t number, int64_t epoch,
                                                         Settings settings, Surface surface,
                                                         int64_t edition = 0);
  Publication(const Publication&) = delete;

  /// Publishes are numbered from 1.
  int64_t number() const { return number_; }
  /// Returns the number of the last publish that ended all tokens. A token is valid only in the
  /// epoch in which it was issued.
  int64_t epoch() const { return epoch_; }
  /// Returns the number of the last publish that changed the surface or ended all tokens. It is
  /// later than the epoch after a narrowing that kept tokens. A cursor lasts for one edition.
  int64_t edition() const { return edition_; }
  const Settings& settings() const { return settings_; }
  const Surface& surface() const { return surface_; }
  bool isWritable() const { return is_writable_; }

  /// Returns the URL of a tenant's source.
  const std::string& sourceOf(const Tenant& tenant) const {
    return tenant.source.empty() ? surface_.source : tenant.source;
  }

  /// Whether the caller is a person whose credential has the write scope.
  bool mayWrite(const Caller& caller) const {
    return is_writable_ && caller.user &&
           contains(split(caller.scope, ' '), surface_.scope_prefix + ":write");
  }

  const RoleView& viewFor(const Caller& caller) const;

  /// Returns a copy for this caller alone. It has only those of the caller's operations for which
  /// `keeps(entity, operation)` is true.
  Result<std::shared_ptr<const Publication>> excerpt(
      const Caller& caller,
      const std::function<bool(const std::string&, const std::string&)>& keeps) const;

  /// Returns the roles that have rules, fields or tools of their own.
  Strings roles() const;

  /// Returns the entities that some role reads without a tenant rule. Tenants that share a source
  /// never see these.
  const Strings& unfitForSharing() const { return unfit_for_sharing_; }

 private:
  struct Views {
    RoleView alone;    ///< For a tenant that has its source to itself.
    RoleView sharing;  ///< For a tenant that shares its source with others.
  };

  Publication() = default;
  Status prepare();
  Result<RoleView> makeView(const std::string& role, bool sharing) const;
  bool hidesWhatItSums(const Exposure& summary, const RoleView& view) const;
  Result<Filter> readRule(const std::string& entity, const std::string& role) const;

  int64_t number_ = 0;
  int64_t epoch_ = 0;
  int64_t edition_ = 0;
  Settings settings_;
  Surface surface_;
  bool is_writable_ = false;
  Strings unfit_for_sharing_;
  std::map<std::string, Views> views_;
};

using PublicationPtr = std::shared_ptr<const Publication>;

}  // namespace postern
