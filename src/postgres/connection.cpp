#include "postgres/connection.h"

#include <array>

#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "base/crypto.h"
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
    connection.trusted_plans.reset();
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
    bool prepares = false;  // And does not run it.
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
    const int count = int(statement.parameters.size());
    const char* text = statement.text.c_str();
    spell(statement.parameters);
    auto& names = connection_.names_;
    auto named = names.find(keyOf(statement));
    if (named == names.end() && connection_.names_statements_ &&
        names.size() < kMostNamedStatements) {
      // By its content, so that a name can never stand for another statement.
      named = names.emplace(key_, "postern_" + base64Url(sha256(key_))).first;
      commands_.push_back({index, true});
      if (PQsendPrepare(handle_, named->second.c_str(), text, count, types_.data()) == 0)
        return false;
    }
    commands_.push_back({index});
    if (named != names.end()) {
      return PQsendQueryPrepared(handle_, named->second.c_str(), count, values_.data(), nullptr,
                                 nullptr, 0) != 0;
    }
    return PQsendQueryParams(handle_, text, count, types_.data(), values_.data(), nullptr, nullptr,
                             0) != 0;
  }

  void spell(const std::vector<Value>& parameters) {
    texts_.resize(std::max(texts_.size(), parameters.size()));
    values_.assign(parameters.size(), nullptr);
    types_.assign(parameters.size(), 0);
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Value& value = parameters[i];
      if (const auto* text = std::get_if<std::string>(&value)) {
        values_[i] = text->c_str();
      } else if (!std::holds_alternative<Null>(value)) {
        values_[i] = (texts_[i] = pgText(value)).c_str();
      }
      if (std::holds_alternative<int64_t>(value)) types_[i] = kBigint;
    }
  }

  const std::string& keyOf(const PgStatement& statement) {
    key_.assign(statement.text) += '\0';
    for (const Value& value : statement.parameters)
      key_ += std::holds_alternative<int64_t>(value) ? 'i' : '?';
    return key_;
  }

  // Row by row, libpq never holds what will be dropped.
  void startCommand() {
    if (answered_ == commands_.size() || commands_[answered_].prepares) return;
    const PgStatement& statement = statements_[commands_[answered_].statement];
    if (statement.most_bytes > 0 && !statement.is_brief) PQsetSingleRowMode(handle_);
  }

  void take(PGresult* received) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(received, PQclear);
    const ExecStatusType status = PQresultStatus(received);
    if (status == PGRES_PIPELINE_SYNC) {
      is_done_ = true;
      connection_.is_lost_ = has_stale_plan_;
    } else if (answered_ == commands_.size()) {
      lose(received == nullptr ? unreachable(handle_) : pgError(received, {}));
    } else if (received == nullptr) {
      ++answered_;
      startCommand();
    } else {
      takeResult(commands_[answered_], received);
    }
  }

  void takeResult(const Command& command, PGresult* result) {
    const PgStatement& statement = statements_[command.statement];
    const ExecStatusType status = PQresultStatus(result);
    const bool has_run = status != PGRES_FATAL_ERROR && status != PGRES_PIPELINE_ABORTED;
    if (command.prepares && !has_run) connection_.names_.erase(keyOf(statement));
    if (status == PGRES_FATAL_ERROR) {
      if (!error_) {
        error_ = pgError(result, statement);
        connection_.fault_ = pgFault(result);
      }
      // A named statement outlives a change of the schema, and would go on failing.
      const char* state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
      has_stale_plan_ |=
          connection_.names_statements_ && state != nullptr &&
          contains(std::array<std::string_view, 4>{"0A000", "26000", "42P05", "42883"}, state);
    } else if (has_run && !command.prepares && !statement.is_unread) {
      results_[command.statement].add(result, statement.most_bytes);
    }
  }

  PgConnection& connection_;
  PGconn* const handle_;
  const std::span<const PgStatement> statements_;
  PgResults results_;
  std::vector<Command> commands_;
  size_t answered_ = 0;
  // Of the statement that is being sent.
  Strings texts_;
  std::vector<const char*> values_;
  std::vector<Oid> types_;
  std::string key_;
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

// A pooler makes up the process number that it announces.
Result<bool> PgConnection::isDirect(Deadline deadline) {
  const PgStatement ask{"SELECT pg_catalog.pg_backend_pid()"};
  ASSIGN_OR_RETURN(const PgResults results, run(std::span(&ask, 1), deadline));
  return results[0].cell(0, 0) == std::to_string(PQbackendPID(handle_));
}

bool PgConnection::wasClosed() const {
  pollfd socket{PQsocket(handle_), POLLIN};
  return ::poll(&socket, 1, 0) != 0;
}

}  // namespace postern
