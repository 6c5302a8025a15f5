#pragma once

#include <cstdlib>

#include "db/postgres/connection.h"
#include "state/store.h"
#include "support/basics.h"

namespace postern {

/// An empty store: in `folder`, or in the PostgreSQL database that $POSTERN_TEST_STATE names.
inline std::unique_ptr<Store> emptyStore(const TempFolder& folder) {
  const char* url = std::getenv("POSTERN_TEST_STATE");  // NOLINT(concurrency-mt-unsafe)
  if (url == nullptr) return must(openSqliteStore(folder.path() / "state.db"));
  const PgStatement drop{fmt::format("DROP SCHEMA IF EXISTS {} CASCADE", kStateSchema)};
  must(must(PgConnection::open(url))->run({&drop, 1}, secondsFromNow(30)));
  return must(openPostgresStore(url));
}

}  // namespace postern
