#include "sources/driver.h"

#include "base/redaction.h"
#include "sources/sources.h"

namespace postern {

Result<std::optional<Path>> Driver::file(const std::string& /*url*/, const Path& /*folder*/) const {
  return std::nullopt;
}

Result<Draft> Driver::compile(const Config& config, const StateOpener& /*open_state*/) const {
  auto catalog = readCatalog(config.surface.source, config.folder, config.schema_choice);
  if (!catalog) {
    return fail(Code::InvalidConfig, "{}: {}", config.file.position("/source"),
                catalog.error().message);
  }
  return compileSurface(config, std::move(*catalog));
}

void Driver::examine(const TenantSource& source, const std::vector<User>& /*users*/,
                     Findings& findings) const {
  examineSchema(source, findings);
}

bool Driver::examineSchema(const TenantSource& source, Findings& findings) const {
  const Catalog& published = source.publication.surface().catalog;
  const std::string whose = fmt::format("The source of tenant {}", source.tenant.id);
  const auto catalog = readSourceCatalog(source.url(), source.folder, schemaChoiceOf(published));
  if (!catalog) {
    findings.fault("source", fmt::format("{} cannot be read. {}", whose, inFull(catalog.error())),
                   fmt::format("Check that {} is right and can be reached from here.",
                               withoutPassword(source.url())));
    return false;
  }
  if (const Strings changed = driftFrom(published, *catalog); !changed.empty()) {
    findings.fault(
        "source",
        fmt::format("{} differs from what was published in: {}.", whose, join(changed, ", ")),
        "Bring the database up to date, or run \"postern publish\".");
    return false;
  }
  findings.sound("source", whose + " has what was published.");
  return catalog->dialect == dialect();
}

Status Driver::createProposalTables(Editor& /*editor*/) const { return mirrorIsReadOnly(); }

Failure mirrorIsReadOnly() {
  return fail(Code::NotAllowed, "An Airtable source is read-only. Make the change in Airtable.");
}

const Driver& driverFor(std::string_view url) {
  for (const Driver* driver : drivers()) {
    if (driver->recognises(url)) return *driver;
  }
  return *drivers().back();
}

const Driver& driverOf(const Catalog& published, std::string_view url) {
  for (const Driver* driver : drivers()) {
    if (driver->isMirrored() ? driver->recognises(url) : driver->dialect() == published.dialect)
      return *driver;
  }
  return *drivers().back();
}

}  // namespace postern
