#include "postgres/connection.h"

#include <array>
#include <deque>

#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "postgres/url.h"

namespace postern {
namespace {

constexpr size_t kMostNamedStatements = 256;
constexpr Oid kBigint = 20;

Error unreachable(const PGconn* handle) {
  const Strings lines = split(PQerrorMessage(handle), '\n');
  return {Code::Unavailable, "The database cannot be reached. Try again later.",
          lines.empty() ? "the connection was lost" : lines[0]};
}

}  // namespace

// One pipeline, from sending it to its last result. Nothing here blocks.
class PgConnection::Exchange {
 public:
  enum class Need { Nothing, Input, InputOrRoom };

  Exchange(PgConnection& connection, std::span<const PgStatement> statements)
      : connection_(connection),
        handle_(connection.handle_),
        statements_(statements),
        results_(statements.size()) {
    connection.fault_ = {};
    if (connection.is_lost_) {
      lose(unreachable(handle_));
    } else if (!std::all_of(statements.begin(), statements.end(), canBeSent)) {
      error_ = {Code::InvalidArgument, "Text for this database must be UTF-8, without NUL."};
      is_done_ = true;
    } else {
      connection.is_lost_ = true;  // Until the end is seen, in case this is abandoned.
      sendAll();
    }
  }

  // Call it again whenever the socket may be ready.
  Need advance() {
    if (is_done_) return Need::Nothing;
    const int unsent = PQflush(handle_);
    if (unsent < 0) return lose(unreachable(handle_));
    if (std::exchange(is_new_, false) && unsent == 0) return Need::Input;
    do {
      const bool is_open = PQconsumeInput(handle_) != 0;
      while (!is_done_ && is_open && PQisBusy(handle_) == 0) take(PQgetResult(handle_));
      if (!is_open) lose(unreachable(handle_));
    } while (!is_done_ && hasDecryptedInput());
    return is_done_ ? Need::Nothing : unsent > 0 ? Need::InputOrRoom : Need::Input;
  }

  void expire() { lose({Code::Timeout, "The database did not answer in time.", "no answer"}); }

  Result<PgResults> outcome() {
    if (error_) return fail(std::move(*error_));
    return std::move(results_);
  }

 private:
  struct Command {
    size_t statement;
    std::string new_name;  // If it only prepares the statement.
    std::string key;
  };

  static bool canBeSent(const PgStatement& statement) {
    return std::all_of(statement.parameters.begin(), statement.parameters.end(),
                       [](const Value& value) {
                         const auto* text = std::get_if<std::string>(&value);
                         return text == nullptr || isPgText(*text);
                       });
  }

  Need lose(Error error) {
    if (!error_) error_ = std::move(error);
    is_done_ = connection_.is_lost_ = true;
    return Need::Nothing;
  }

  // Such input makes the socket no readier.
  bool hasDecryptedInput() const {
    const auto* tls = static_cast<const SSL*>(PQsslStruct(handle_, "OpenSSL"));
    return tls != nullptr && SSL_pending(tls) > 0;
  }

  void sendAll() {
    bool sent = true;
    for (size_t i = 0; i < statements_.size() && sent; ++i) sent = send(i);
    if (sent && PQpipelineSync(handle_) != 0) return startCommand();
    lose(unreachable(handle_));
  }

  bool send(size_t index) {
    const PgStatement& statement = statements_[index];
    const size_t count = statement.parameters.size();
    Strings texts(count);
    std::vector<const char*> values(count);
    std::vector<Oid> types(count);
    for (size_t i = 0; i < count; ++i) {
      const Value& value = statement.parameters[i];
      if (!std::holds_alternative<Null>(value)) values[i] = (texts[i] = pgText(value)).c_str();
      if (std::holds_alternative<int64_t>(value)) types[i] = kBigint;
    }
    auto& names = connection_.names_;
    std::string key = statement.text;
    for (const Oid type : types) key += type == kBigint ? 'i' : '?';
    const auto known = names.find(key);
    std::string name = known == names.end() ? "" : known->second;
    if (name.empty() && connection_.names_statements_ && names.size() < kMostNamedStatements) {
      name = fmt::format("postern_{}", ++connection_.last_name_);
      commands_.push_back({index, name, std::move(key)});
      if (PQsendPrepare(handle_, name.c_str(), statement.text.c_str(), int(count), types.data()) ==
          0)
        return false;
    }
    commands_.push_back({index});
    return (name.empty() ? PQsendQueryParams(handle_, statement.text.c_str(), int(count),
                                             types.data(), values.data(), nullptr, nullptr, 0)
                         : PQsendQueryPrepared(handle_, name.c_str(), int(count), values.data(),
                                               nullptr, nullptr, 0)) != 0;
  }

  // Row by row, libpq never holds what will be dropped.
  void startCommand() {
    if (!commands_.empty() && commands_.front().new_name.empty() &&
        statements_[commands_.front().statement].most_bytes > 0) {
      PQsetSingleRowMode(handle_);
    }
  }

  void take(PGresult* received) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(received, PQclear);
    const ExecStatusType status = PQresultStatus(received);
    if (status == PGRES_PIPELINE_SYNC) {
      is_done_ = true;
      connection_.is_lost_ = has_stale_plan_;
    } else if (commands_.empty()) {
      lose(received == nullptr ? unreachable(handle_) : pgError(received, {}));
    } else if (received == nullptr) {
      commands_.pop_front();
      startCommand();
    } else if (status != PGRES_PIPELINE_ABORTED) {
      takeResult(commands_.front(), received);
    }
  }

  void takeResult(const Command& command, PGresult* result) {
    const PgStatement& statement = statements_[command.statement];
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) {
      if (!error_) {
        error_ = pgError(result, statement);
        connection_.fault_ = pgFault(result);
      }
      // A named statement outlives a change of the schema, and would go on failing.
      const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
      has_stale_plan_ |=
          connection_.names_statements_ && state != nullptr &&
          contains(std::array<std::string_view, 4>{"0A000", "26000", "42P05", "42883"}, state);
    } else if (command.new_name.empty()) {
      results_[command.statement].add(result, statement.most_bytes);
    } else {
      connection_.names_[command.key] = command.new_name;
    }
  }

  PgConnection& connection_;
  PGconn* const handle_;
  const std::span<const PgStatement> statements_;
  PgResults results_;
  std::deque<Command> commands_;
  std::optional<Error> error_;
  bool is_new_ = true;
  bool is_done_ = false;
  bool has_stale_plan_ = false;
};

Deadline secondsFromNow(int seconds) {
  return std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
}

Result<std::unique_ptr<PgConnection>> PgConnection::open(const std::string& url) {
  ASSIGN_OR_RETURN(const std::string expanded, checkedPostgresUrl(url));
  // The URL overrides what comes before it, and not what follows. Poolers accept all of these.
  const std::array<const char*, 7> keys{"connect_timeout",
                                        "keepalives_idle",
                                        "tcp_user_timeout",
                                        "fallback_application_name",
                                        "dbname",
                                        "client_encoding",
                                        nullptr};
  const std::array<const char*, 7> values{"5", "30", "30000", "postern", expanded.c_str(), "UTF8"};
  PGconn* handle = PQconnectdbParams(keys.data(), values.data(), 1);
  auto connection = std::make_unique<PgConnection>(handle);
  if (PQstatus(handle) != CONNECTION_OK || PQsetnonblocking(handle, 1) != 0 ||
      PQenterPipelineMode(handle) == 0) {
    return fail(unreachable(handle));
  }
  // A function's notices may quote records.
  PQsetNoticeReceiver(
      handle, [](void* /*unused*/, const PGresult* /*notice*/) {}, nullptr);
  return connection;
}

PgConnection::~PgConnection() { PQfinish(handle_); }

void PgConnection::collectNotices(std::string& details) {
  const auto keep = [](void* kept, const PGresult* notice) {
    if (const char* detail = PQresultErrorField(notice, PG_DIAG_MESSAGE_DETAIL))
      static_cast<std::string*>(kept)->append(detail).append(" ");
  };
  PQsetNoticeReceiver(handle_, keep, &details);
}

Result<PgResults> PgConnection::run(std::span<const PgStatement> statements, Deadline deadline) {
  using Need = Exchange::Need;
  Exchange exchange(*this, statements);
  for (Need need = exchange.advance(); need != Need::Nothing; need = exchange.advance()) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    pollfd socket{PQsocket(handle_), short(need == Need::Input ? POLLIN : POLLIN | POLLOUT)};
    if (left.count() <= 0 || ::poll(&socket, 1, int(left.count())) == 0) exchange.expire();
  }
  return exchange.outcome();
}

Async<Result<PgResults>> PgConnection::runAsync(std::span<const PgStatement> statements,
                                                Deadline deadline) {
  using Need = Exchange::Need;
  Exchange exchange(*this, statements);
  for (Need need = exchange.advance(); need != Need::Nothing; need = exchange.advance()) {
    const bool in_time = co_await waitForSocket(PQsocket(handle_), need != Need::Input, deadline);
    if (!in_time) exchange.expire();
  }
  co_return exchange.outcome();
}

bool PgConnection::isIdle() const {
  return !is_lost_ && PQtransactionStatus(handle_) == PQTRANS_IDLE;
}

bool PgConnection::inTransaction() const { return !is_lost_ && !isIdle(); }

int PgConnection::announcedProcess() const { return PQbackendPID(handle_); }

bool PgConnection::wasClosed() const {
  pollfd socket{PQsocket(handle_), POLLIN};
  return ::poll(&socket, 1, 0) != 0;
}

}  // namespace postern
