#include "db/sqlite/missing_collations.h"

#include <string>
#include <string_view>
#include <utility>

#include <sqlite3.h>

#include "db/sqlite/errors.h"

namespace postern {
namespace {

// Names the missing collation that a step has used, until the check after that step.
thread_local const std::string* used_collation = nullptr;

// Equal bytes are equal under any collation, so only a difference counts as using it.
int compareWithoutCollation(void* name, int left_size, const void* left, int right_size,
                            const void* right) {
  const int order = std::string_view(static_cast<const char*>(left), size_t(left_size))
                        .compare({static_cast<const char*>(right), size_t(right_size)});
  if (order != 0) used_collation = static_cast<const std::string*>(name);
  return order;
}

void defineStandIn(void* /*unused*/, sqlite3* handle, int encoding, const char* name) {
  const auto destroy = [](void* kept) { delete static_cast<std::string*>(kept); };
  auto* kept = new std::string(name);
  if (sqlite3_create_collation_v2(handle, name, encoding, kept, compareWithoutCollation, destroy) !=
      SQLITE_OK)
    destroy(kept);
}

}  // namespace

void tolerateMissingCollations(sqlite3* handle) {
  sqlite3_collation_needed(handle, nullptr, defineStandIn);
  sqlite3_commit_hook(
      handle, [](void* /*unused*/) { return int(used_collation != nullptr); }, nullptr);
}

Status checkNoMissingCollationWasUsed(sqlite3* handle) {
  const std::string* name = std::exchange(used_collation, nullptr);
  if (name == nullptr) return {};
  Failure failure = sqlFailure("no such collation sequence: " + *name);
  if (sqlite3_txn_state(handle, nullptr) == SQLITE_TXN_WRITE)
    sqlite3_exec(handle, "ROLLBACK", nullptr, nullptr, nullptr);
  return failure;
}

}  // namespace postern
