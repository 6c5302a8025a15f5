#include <array>
#include <climits>
#include <cstdlib>

#include <unistd.h>

#include "db/postgres/pool.h"
#include "db/postgres/url.h"
#include "state/migrations.h"
#include "state/postgres_transaction.h"
#include "state/revision_lease.h"

namespace postern {
namespace {

constexpr size_t kStateConnections = 10;
constexpr size_t kLongestNodeName = 255;

constexpr std::chrono::milliseconds kSharedLease{200};

Result<std::string> nodeName() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  const char* chosen = std::getenv("POSTERN_NODE");  // NOLINT(concurrency-mt-unsafe): never set.
  std::string name = chosen != nullptr ? chosen : host.data();
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) || contains(std::string_view("._-"), c);
  };
  if (!name.empty() && name.size() <= kLongestNodeName && std::ranges::all_of(name, is_plain))
    return name;
  return fail(Code::InvalidConfig,
              R"({} cannot name a node. Set POSTERN_NODE to letters, digits, ".", "_" and "-".)",
              inQuotes(name));
}

Result<int64_t> revisionSeenBy(Transaction& transaction) {
  ASSIGN_OR_RETURN(const auto row, transaction.queryOne("SELECT number FROM revision", {}));
  if (!row) return stateFailure({.detail = "the revision is missing"});
  return row->integer(0);
}

// Returns the state's format, or 0 if there are no tables yet.
Result<int64_t> formatSeenBy(Transaction& transaction) {
  ASSIGN_OR_RETURN(
      const auto tables,
      transaction.query("SELECT relname FROM pg_class c JOIN pg_namespace n ON n.oid = "
                        "relnamespace WHERE nspname = $1 ORDER BY relname <> 'format' LIMIT 1",
                        {kStateSchema}));
  if (tables.empty()) return 0;
  if (tables[0].text(0) != "format") {
    return fail(Code::InvalidConfig, "Schema {} holds another program's data.", kStateSchema);
  }
  ASSIGN_OR_RETURN(
      const auto row,
      transaction.queryOne(fmt::format("SELECT max(number) FROM {}.format", kStateSchema), {}));
  RETURN_IF_ERROR(checkStateFormat(row.value().integer(0), "The state in PostgreSQL"));
  return row->integer(0);
}

Status migrateSchema(Transaction& writing) {
  ASSIGN_OR_RETURN(const int64_t format, formatSeenBy(writing));
  if (format == kStateFormat) return {};
  // CREATE SCHEMA IF NOT EXISTS would ask for a right that the owner of an empty one need not have.
  const std::string first = fmt::format(
      "IF to_regnamespace('{0}') IS NULL THEN CREATE SCHEMA {0}; END IF; "
      "CREATE TABLE format (number BIGINT PRIMARY KEY); INSERT INTO format VALUES (0);",
      kStateSchema);
  return writing.enqueue(
      fmt::format("DO $migration$ BEGIN {} {} UPDATE format SET number = {}; {} END $migration$",
                  format == 0 ? first : "", postgresMigration(format), kStateFormat,
                  revokeDefaultGrantsScript(
                      fmt::format("relnamespace = '{}'::regnamespace", kStateSchema))),
      {});
}

class PostgresStore final : public Store {
 public:
  PostgresStore(std::string url, std::string node) : url_(std::move(url)), node_(std::move(node)) {}

  Status migrate() {
    ASSIGN_OR_RETURN(const int64_t format, read(formatSeenBy));
    return format == kStateFormat ? Status() : runOnce(Access::Write, migrateSchema);
  }

  Status transact(Access access, const std::function<Status(Transaction&)>& work) override {
    if (access != Access::Write) return runOnce(access, work);
    bool is_revised = false;
    Status outcome = runOnce(access, [&](Transaction& writing) -> Status {
      ASSIGN_OR_RETURN(const int64_t before, revisionSeenBy(writing));
      RETURN_IF_ERROR(work(writing));
      ASSIGN_OR_RETURN(const int64_t after, revisionSeenBy(writing));
      is_revised = before != after;
      return {};
    });
    if (is_revised) lease_.waitForExpiry();
    return outcome;
  }

  Result<int64_t> revision() override { return lease_.revision(); }
  std::optional<Result<int64_t>> revisionIfCached() override { return lease_.cachedRevision(); }

  bool isShared() const override { return true; }
  Status flush() override { return {}; }  // PostgreSQL flushes by itself, within a second.

 private:
  Status runOnce(Access access, const std::function<Status(Transaction&)>& work) {
    const PgPool::LeasePtr lease = pool_->leaseBlocking(std::to_string(int(access)));
    if (!lease->connection) {
      auto opened = PgConnection::open(url_);
      if (!opened) return stateFailure(opened.error());
      lease->connection = std::move(*opened);
    }
    PostgresTransaction transaction(*lease->connection, access, node_);
    RETURN_IF_ERROR(work(transaction));
    return transaction.commit();
  }

  const std::string url_;
  const std::string node_;
  const std::shared_ptr<PgPool> pool_ = std::make_shared<PgPool>(kStateConnections);
  RevisionLease lease_{kSharedLease, [this] { return read(revisionSeenBy); }};
};

}  // namespace

Result<std::unique_ptr<Store>> openPostgresStore(const std::string& url) {
  RETURN_IF_ERROR(checkedPostgresUrl(url));
  ASSIGN_OR_RETURN(std::string node, nodeName());
  auto store = std::make_unique<PostgresStore>(url, std::move(node));
  RETURN_IF_ERROR(store->migrate());
  return std::unique_ptr<Store>(std::move(store));
}

}  // namespace postern
