#include "db/postgres/connection.h"

#include <algorithm>
#include <array>

#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <poll.h>

#include "db/postgres/url.h"

namespace postern {
namespace {

constexpr Oid kBigint = 20;

Error unreachable(const PGconn* handle) {
  const Strings lines = split(PQerrorMessage(handle), '\n');
  return {Code::Unavailable, "The database cannot be reached. Try again later.",
          lines.empty() ? "the connection was lost" : lines[0]};
}

// libpq gives no SQLSTATE for a connection that was refused, so this goes by its words.
Error refusedConnection(const PGconn* handle) {
  Error error = unreachable(handle);
  const std::string words = lowerAscii(PQerrorMessage(handle));
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::any_of(phrases.begin(), phrases.end(), [&](std::string_view phrase) {
      return words.find(phrase) != std::string::npos;
    });
  };
  std::string_view cause;
  if (PQconnectionNeedsPassword(handle) != 0 ||
      says({"authentication failed", "wrong password", "pg_hba.conf", "not permitted to log in",
            "permission denied", "no such user", "user not found"})) {
    cause = "The database refuses Postern's login.";
  } else if (says({"certificate", "does not support ssl", "ssl required", "channel binding"})) {
    cause = "The database and Postern do not agree on TLS.";
  } else if (says({"does not exist", "no such database"})) {
    cause = "The database, or the login that Postern uses, does not exist.";
  } else if (says({"invalid ", "unrecognized configuration", "unsupported startup parameter"})) {
    cause = "The database's address has an option that is not valid.";
  }
  return cause.empty() ? error : sourceFault(cause, std::move(error.detail)).value();
}

bool endsTransaction(const PgStatement& statement) {
  return statement.text == "COMMIT" || statement.text == "ROLLBACK";
}

}  // namespace

// Sends one pipeline and collects its results. Nothing here blocks.
class PgConnection::Exchange {
 public:
  enum class Need { Nothing, Input, InputOrRoom };

  Exchange(PgConnection& connection, std::span<const PgStatement> statements)
      : connection_(connection), handle_(connection.handle_) {
    const auto add = [&](std::span<const PgStatement> some) {
      for (const PgStatement& statement : some) statements_.push_back(&statement);
    };
    if (connection.isIdle()) add(connection.bracket_.before);
    first_own_ = statements_.size();
    add(statements);
    end_of_own_ = statements_.size();
    if (!statements.empty() && endsTransaction(statements.back())) add(connection.bracket_.after);
    results_.resize(statements_.size());
    connection.fault_ = {};
    if (connection.is_lost_) {
      lose(unreachable(handle_));
    } else if (!std::all_of(statements.begin(), statements.end(), canBeSent)) {
      error_ = {Code::InvalidArgument, "Text for this database must be UTF-8, without NUL."};
      is_done_ = true;
    } else {
      // It counts as lost until the last result, in case this exchange is abandoned.
      connection.is_lost_ = true;
      sendAll();
    }
  }

  // Does what the socket allows now, and returns what to wait for before the next call.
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
    if (statements_.size() > end_of_own_)
      connection_.is_retired_ = has_failed_ || results_.back().size() > 0;
    if (error_) return fail(std::move(*error_));
    results_.resize(end_of_own_);
    results_.erase(results_.begin(), results_.begin() + std::ptrdiff_t(first_own_));
    return std::move(results_);
  }

 private:
  static bool canBeSent(const PgStatement& statement) {
    return std::all_of(statement.parameters.begin(), statement.parameters.end(),
                       [](const Value& value) {
                         const auto* text = std::get_if<std::string>(&value);
                         return text == nullptr || isPgText(*text);
                       });
  }

  // Keeps the error, and returns true, if it is the first and is not from the bracket's `after`.
  bool noteFailure(Error error) {
    has_failed_ = true;
    if (error_ || (answered_ >= end_of_own_ && statements_.size() > end_of_own_)) return false;
    error_ = std::move(error);
    return true;
  }

  Need lose(Error error) {
    noteFailure(std::move(error));
    is_done_ = connection_.is_lost_ = true;
    return Need::Nothing;
  }

  // Input that TLS has already decrypted does not make the socket readable.
  bool hasDecryptedInput() const {
    const auto* tls = static_cast<const SSL*>(PQsslStruct(handle_, "OpenSSL"));
    return tls != nullptr && SSL_pending(tls) > 0;
  }

  void sendAll() {
    bool sent = true;
    for (size_t i = 0; i < statements_.size() && sent; ++i) sent = send(*statements_[i]);
    if (sent && PQpipelineSync(handle_) != 0) return startStatement();
    lose(unreachable(handle_));
  }

  bool send(const PgStatement& statement) {
    spell(statement.parameters);
    return PQsendQueryParams(handle_, statement.text.c_str(), int(statement.parameters.size()),
                             types_.data(), values_.data(), nullptr, nullptr, 0) != 0;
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

  // In single-row mode libpq never holds the rows that will be dropped.
  void startStatement() {
    if (answered_ < statements_.size() && statements_[answered_]->most_bytes > 0)
      PQsetSingleRowMode(handle_);
  }

  void take(PGresult* received) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(received, PQclear);
    const ExecStatusType status = PQresultStatus(received);
    if (status == PGRES_PIPELINE_SYNC) {
      is_done_ = true;
      connection_.is_lost_ = false;
    } else if (answered_ == statements_.size()) {
      lose(received == nullptr ? unreachable(handle_) : pgError(received, {}));
    } else if (received == nullptr) {
      ++answered_;
      startStatement();
    } else if (status == PGRES_FATAL_ERROR) {
      if (noteFailure(pgError(received, *statements_[answered_])))
        connection_.fault_ = pgFault(received);
    } else if (status != PGRES_PIPELINE_ABORTED) {
      results_[answered_].add(received, statements_[answered_]->most_bytes);
    }
  }

  PgConnection& connection_;
  PGconn* const handle_;
  // The user's own statements lie between those of the bracket.
  std::vector<const PgStatement*> statements_;
  size_t first_own_ = 0;
  size_t end_of_own_ = 0;
  PgResults results_;
  size_t answered_ = 0;
  // These three hold the parameters of the statement that is being sent.
  Strings texts_;
  std::vector<const char*> values_;
  std::vector<Oid> types_;
  std::optional<Error> error_;
  bool is_new_ = true;
  bool is_done_ = false;
  bool has_failed_ = false;
};

Deadline secondsFromNow(int seconds) {
  return std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
}

Result<std::unique_ptr<PgConnection>> PgConnection::open(const std::string& url) {
  ASSIGN_OR_RETURN(const std::string expanded, checkedPostgresUrl(url));
  // The URL, given as dbname, overrides the keys before it but not those after it. Poolers accept
  // all of these keys.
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
    return fail(refusedConnection(handle));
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

Result<std::vector<Strings>> PgConnection::query(const PgStatement& statement, Deadline deadline) {
  ASSIGN_OR_RETURN(const PgResults results, run({&statement, 1}, deadline));
  return results[0].texts();
}

bool PgConnection::isIdle() const {
  return !is_lost_ && PQtransactionStatus(handle_) == PQTRANS_IDLE;
}

std::string PgConnection::applicationName() const {
  const char* name = PQparameterStatus(handle_, "application_name");
  return name == nullptr ? "" : name;
}

bool PgConnection::inTransaction() const { return !is_lost_ && !isIdle(); }

// A pooler makes up the process number that it announces.
Result<bool> PgConnection::isDirect(Deadline deadline) {
  ASSIGN_OR_RETURN(const auto rows, query({"SELECT pg_catalog.pg_backend_pid()"}, deadline));
  return rows.at(0).at(0) == std::to_string(PQbackendPID(handle_));
}

bool PgConnection::wasClosed() const {
  pollfd socket{PQsocket(handle_), POLLIN};
  return ::poll(&socket, 1, 0) != 0;
}

}  // namespace postern
