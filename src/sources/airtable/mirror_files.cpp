#include "sources/airtable/mirror_files.h"

#include "base/crypto.h"
#include "config/history.h"
#include "db/sqlite/connection.h"
#include "sources/airtable/rule_safety.h"

namespace postern {
namespace {

std::string mirrorNameOf(const Tenant& tenant) {
  return tenant.source.empty() ? std::string(kDefaultTenant) : tenant.id;
}

const Json* storedLayout(const Publication& publication, const Tenant& tenant) {
  const auto& layouts = publication.surface().airtable.layouts;
  const auto found =
      layouts.find(layouts.contains(mirrorNameOf(tenant)) ? mirrorNameOf(tenant) : "");
  return found == layouts.end() ? nullptr : &found->second;
}

// Any change to what is mirrored gives another name, so a newly hidden field does not stay in a
// file.
Path mirrorFile(const Path& folder, const Publication& publication, const Tenant& tenant) {
  const Json* layout = storedLayout(publication, tenant);
  Json contents = Json::array({publication.sourceOf(tenant), publication.surface().airtable.schema,
                               layout != nullptr ? *layout : Json()});
  // The zone decides the day of a time. UTC is left out, so that older mirrors keep their names.
  if (const std::string zone = publication.settings().time_zone.name(); zone != TimeZone().name())
    contents.push_back(zone);
  return mirrorFolder(folder) /
         fmt::format("{}-{}.db", mirrorNameOf(tenant), hex(sha256(toJson(contents))).substr(0, 16));
}

Result<std::vector<StateRow>> askMirror(const Path& file, const std::string& sql) {
  ASSIGN_OR_RETURN(const auto mirror,
                   SqliteConnection::open(file, SqliteConnection::Mode::ReadOnly));
  ASSIGN_OR_RETURN(auto statement, mirror->prepare(sql));
  ASSIGN_OR_RETURN(auto found, statement.rest());
  std::vector<StateRow> rows;
  for (auto& values : found) rows.push_back({std::move(values)});
  return rows;
}

std::vector<Path> filesIn(const Path& folder) {
  std::vector<Path> files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error))
    files.push_back(entry->path());
  return files;
}

bool belongsTo(const Path& file, const Path& mirror) {
  return file.filename().native().starts_with(mirror.filename().native());
}

Status removeFiles(const std::vector<Path>& files) {
  Status outcome;
  for (const Path& file : files) {
    if (std::error_code error; !std::filesystem::remove(file, error) && error)
      outcome = fail(Code::Unavailable, "Cannot delete {}: {}.", file.string(), error.message());
  }
  return outcome;
}

}  // namespace

Result<MirrorSpec> MirrorSpec::of(const Path& folder, const Publication& publication,
                                  const Tenant& tenant) {
  ASSIGN_OR_RETURN(AirtableUrl url, parseAirtableUrl(publication.sourceOf(tenant)));
  const Json* stored = storedLayout(publication, tenant);
  if (stored == nullptr) {
    return fail(Code::InvalidConfig,
                R"(Nothing published says how to read a base for tenant {}. Give the config's )"
                R"("airtable" a "schema" and a mapping, and publish. See docs/how-to/airtable.md.)",
                tenant.id);
  }
  ASSIGN_OR_RETURN(Layout layout, decodeLayout(*stored));
  RETURN_IF_ERROR(checkRulesOnMirror(publication.surface(), layout));
  return MirrorSpec{mirrorNameOf(tenant),
                    std::move(url),
                    publication.settings().airtable,
                    publication.surface().airtable.schema,
                    std::move(layout),
                    mirrorFile(folder, publication, tenant),
                    publication.settings().time_zone,
                    fieldsInRules(publication.surface()).granting};
}

std::optional<MirrorStamp> readStamp(const MirrorSpec& spec) {
  const auto rows = askMirror(spec.file,
                              "SELECT base, as_of, full_as_of, shape, "
                              "(SELECT count(*) FROM postern_misfits) FROM postern_mirror");
  if (!rows || rows->size() != 1 || rows->front().text(0) != spec.url.base) return {};
  const StateRow& row = rows->front();
  return MirrorStamp{row.text(0), row.time(1), row.time(2), row.text(3), row.integer(4)};
}

Result<Strings> describeMisfits(const MirrorSpec& spec) {
  ASSIGN_OR_RETURN(const auto rows, askMirror(spec.file,
                                              "SELECT entity, field, count(*), min(record) FROM "
                                              "postern_misfits GROUP BY 1, 2 ORDER BY 1, 2"));
  Strings lines;
  for (const StateRow& row : rows) {
    lines.push_back(fmt::format("{}{}: {}, such as {}", row.text(0),
                                row.text(1).empty() ? " (whole rows)" : "." + row.text(1),
                                counted(row.integer(2), "record"), row.text(3)));
  }
  return lines;
}

Path mirrorFolder(const Path& deployment) { return deployment / ".postern" / "mirrors"; }

std::vector<Tenant> mirroredTenants(const Publication& publication, std::vector<Tenant> tenants) {
  std::vector<Tenant> mirrored;
  bool has_default = false;
  for (Tenant& tenant : tenants) {
    if (!tenant.enabled || !isAirtableUrl(publication.sourceOf(tenant))) continue;
    if (tenant.source.empty() && std::exchange(has_default, true)) continue;
    mirrored.push_back(std::move(tenant));
  }
  return mirrored;
}

Result<std::vector<Path>> wantedMirrors(const Path& folder, Store& store) {
  return store.read([&](Transaction& reading) -> Result<std::vector<Path>> {
    ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
    ASSIGN_OR_RETURN(const auto rows,
                     reading.query("SELECT id, source FROM tenants WHERE enabled = 1", {}));
    std::vector<Tenant> tenants;
    tenants.reserve(rows.size());
    for (const StateRow& row : rows)
      tenants.push_back({.id = row.text(0), .source = row.text(1), .enabled = true});
    std::vector<Path> files;
    if (!live) return files;
    for (const Tenant& tenant : mirroredTenants(*live, std::move(tenants)))
      files.push_back(mirrorFile(folder, *live, tenant));
    return files;
  });
}

// The files are listed before the state is read, so that no new file is judged by an older state.
Status sweepMirrors(const Path& folder, Store& state) {
  std::vector<Path> files = filesIn(mirrorFolder(folder));
  if (files.empty()) return {};
  ASSIGN_OR_RETURN(const auto wanted, wantedMirrors(folder, state));
  for (const Path& mirror : wanted)
    std::erase_if(files, [&](const Path& file) { return belongsTo(file, mirror); });
  return removeFiles(files);
}

Status removeMirror(const Path& file, bool drafts_only) {
  std::vector<Path> files = filesIn(file.parent_path());
  std::erase_if(files, [&](const Path& one) {
    return !belongsTo(one, file) || (drafts_only && one == file);
  });
  return removeFiles(files);
}

}  // namespace postern
