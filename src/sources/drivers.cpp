// The one list of drivers.
#include <array>

#include "sources/airtable/airtable_driver.h"
#include "sources/driver.h"
#include "sources/postgres/postgres_driver.h"
#include "sources/sqlite/sqlite_driver.h"

namespace postern {

std::span<const Driver* const> drivers() {
  static const std::array all{&airtableDriver(), &postgresDriver(), &sqliteDriver()};
  return all;
}

Failure notADatabaseUrl() {
  return fail(Code::InvalidConfig,
              "Write the URL as sqlite:PATH or postgres://USER@HOST/DATABASE.");
}

}  // namespace postern
