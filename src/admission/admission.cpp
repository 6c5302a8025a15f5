#include "admission/admission.h"

#include "base/log.h"
#include "identity/accounts/switches.h"

namespace postern {
namespace {

constexpr size_t kMostAdmissionThreads = 32;
constexpr size_t kAdmissionThreadsInLane = 8;

// Whatever is accepted as a bearer is an assistant, and the token that may decide proposals must
// never be an assistant's.
bool isFirstParty(const Caller& caller, const Site& site) {
  return contains(site.settings.approvals.first_party_clients, caller.client);
}

bool haveSameRights(const Caller& one, const Caller& other) {
  const auto rights = [](const Caller& caller) {
    const User user = caller.user.value_or(User());
    return std::tuple(caller.tenant.id, caller.tenant.source, caller.tenant.shares_source,
                      user.role, user.email, user.data);
  };
  return rights(one) == rights(other);
}

Status statusOf(const std::optional<Refusal>& refusal) {
  return refusal ? fail(refusal->error) : Status();
}

}  // namespace

AuditRecord Admitted::auditRecord() const {
  AuditRecord record{.event = "request", .surface = publication()->number()};
  if (caller_) record.setCaller(*caller_);
  if (channel_ == Channel::Mcp && publication()->settings().audit.counts)
    record.setCounts(0, started_);
  return record;
}

Admission::Admission(Store& store, const Clock& clock, Trail& trail, AlertListener on_alert,
                     const Server* server)
    : store_(store),
      clock_(clock),
      trail_(trail),
      authority_(server != nullptr ? &server->authority : nullptr),
      snapshots_(store, workers_, server != nullptr ? server->address : Address{"127.0.0.1", 80}),
      rows_(store, clock),
      detector_(store, clock, workers_, std::move(on_alert)),
      workers_(kMostAdmissionThreads, kAdmissionThreadsInLane) {
  if (server == nullptr) return;
  credentials_ = std::make_unique<CredentialCache>(server->authority, clock, workers_);
  calls_ = std::make_unique<CallLimiter>(store, clock);
}

Async<tl::expected<Admitted, Refusal>> Admission::admitBearer(SnapshotPtr snapshot,
                                                              std::string_view host,
                                                              Result<std::string_view> bearer) {
  Admitted admitted(Channel::Mcp, std::move(snapshot));
  const Snapshot& now = *admitted.snapshot_;
  const Site& site = now.siteFor(host);

  // Step 1. A token that was seen lately is verified without leaving the event loop.
  Result<CallerPtr> caller =
      bearer ? Result<CallerPtr>(credentials_->atHand(*bearer, now, site)) : fail(bearer.error());
  if (caller && (*caller == nullptr || isFirstParty(**caller, site)))
    caller = co_await verifyBearer(now, site, *bearer);
  if (!caller) {
    const Code code = caller.error().code;
    AuditRecord record = admitted.auditRecord();
    record.auth = codeName(code == Code::AuthMissing ? code : Code::AuthInvalid);
    Refusal refusal{caller.error()};
    std::string origin(codeName(code));
    co_return tl::make_unexpected(
        co_await refuse(std::move(record), std::move(origin), std::move(refusal)));
  }
  admitted.caller_ = std::move(*caller);
  admitted.origin_ = site.origin;
  admitted.host_ = host;
  admitted.secret_ = *bearer;
  const std::string& subject = admitted.caller().subject;

  // Step 2.
  if (const Status on = now.switches().checkAssistant(admitted.caller()); !on) {
    AuditRecord record = admitted.auditRecord();
    Refusal refusal{on.error()};
    std::string origin = "off " + subject;
    co_return tl::make_unexpected(
        co_await refuse(std::move(record), std::move(origin), std::move(refusal)));
  }

  // Step 3.
  if (!calls_->admitAtOnce(subject, site.settings.limits.calls_per_minute)) {
    std::optional<Refusal> over = co_await countCalls(admitted, 1);
    if (over) co_return tl::make_unexpected(std::move(*over));
  }
  co_return admitted;
}

Async<Result<CallerPtr>> Admission::verifyBearer(const Snapshot& snapshot, const Site& site,
                                                 std::string_view bearer) {
  Result<CallerPtr> caller = co_await credentials_->callerFor(bearer, snapshot, site);
  if (!caller || !isFirstParty(**caller, site)) co_return caller;
  co_return fail(
      Code::AuthInvalid,
      "The token is that of the application itself. Connect the assistant with its own.");
}

Result<std::optional<Session>> Admission::findSession(const Site& site, std::string_view cookie) {
  if (cookie.empty()) return std::nullopt;
  if (site.provider().issuesTokens())
    return findOutsideSession(authority_->context(), cookie, site);
  return store_.read(
      [&](Transaction& reading) { return postern::findSession(reading, cookie, clock_.now()); });
}

Result<Admitted> Admission::admitSession(SnapshotPtr snapshot, std::string_view host,
                                         const Session& session) {
  Admitted admitted(Channel::Page, std::move(snapshot));
  const Site& site = admitted.snapshot_->siteFor(host);
  Caller caller = session.caller;
  caller.scope = site.allScopes();
  admitted.caller_ = std::make_shared<const Caller>(std::move(caller));
  admitted.origin_ = site.origin;
  admitted.host_ = host;
  admitted.secret_ = session.cookie;
  RETURN_IF_ERROR(statusOf(blockOn(countCalls(admitted, 1))));
  return admitted;
}

Result<Admitted> Admission::admitCommand(Caller person, std::string_view origin) {
  ASSIGN_OR_RETURN(SnapshotPtr snapshot, blockOn(snapshots_.current()));
  Admitted admitted(Channel::Command, std::move(snapshot));
  person.auth = "cli";
  person.scope = admitted.snapshot_->siteFor("").allScopes();
  admitted.command_session_ = std::make_shared<CommandSession>(store_, person);
  admitted.caller_ = std::make_shared<const Caller>(std::move(person));
  admitted.origin_ = origin;
  return admitted;
}

Result<Admitted> Admission::admitAgentCall(const Admitted& outer, std::string_view agent,
                                           PublicationPtr excerpt) {
  RETURN_IF_ERROR(recheck(outer, agent));
  if (const std::optional<Refusal> over = blockOn(countCalls(outer, 1))) {
    if (over->retry_after.count() == 0)
      return fail(Code::Unavailable, "The server cannot count calls now.");
    return fail(Code::RateLimited,
                "The limit is {} a minute, and an agent's calls count. Try later.",
                counted(outer.publication()->settings().limits.calls_per_minute, "call"));
  }
  Admitted inner = outer;
  inner.channel_ = Channel::Agent;
  inner.agent_ = agent;
  inner.excerpt_ = std::move(excerpt);
  return inner;
}

Status Admission::recheck(const Admitted& admitted, std::string_view agent) {
  ASSIGN_OR_RETURN(const SnapshotPtr snapshot, blockOn(snapshots_.current()));
  // Turning a user off also ends their sessions. The switch comes first, as it is the reason.
  RETURN_IF_ERROR(snapshot->switches().checkAssistant(admitted.caller(), agent));
  ASSIGN_OR_RETURN(const Caller caller, verifyAgain(admitted, *snapshot));
  const Publication& now = *snapshot->publication();
  const Publication& then = *admitted.publication();
  if (!haveSameRights(caller, admitted.caller()) ||
      (now.number() != then.number() && now.surface() != then.surface()))
    return fail(Code::Conflict, "What this connection may do has just changed. Ask again.");
  return {};
}

Result<Caller> Admission::verifyAgain(const Admitted& admitted, const Snapshot& snapshot) {
  const Site& site = snapshot.siteFor(admitted.host_);
  switch (admitted.channel_) {
    case Channel::Mcp: {
      ASSIGN_OR_RETURN(const CallerPtr caller,
                       blockOn(verifyBearer(snapshot, site, admitted.secret_)));
      return *caller;
    }
    case Channel::Page: {
      ASSIGN_OR_RETURN(const auto session, findSession(site, admitted.secret_));
      if (session) return session->caller;
      return fail(Code::AuthInvalid, "You are signed out. Sign in again.");
    }
    case Channel::Command: {
      ASSIGN_OR_RETURN(const auto person,
                       admitted.command_session_->person(site.provider(), clock_.now()));
      if (person) return *person;
      return fail(Code::AuthInvalid, "This person's access was ended while the command ran.");
    }
    case Channel::Agent:
      break;
  }
  return fail(Code::NotAllowed, "An agent cannot message an agent.");
}

Async<bool> Admission::mayKeepStream(const Snapshot& snapshot, std::string_view host,
                                     std::string_view bearer) {
  const Result<CallerPtr> caller = co_await verifyBearer(snapshot, snapshot.siteFor(host), bearer);
  co_return caller.has_value() && snapshot.switches().checkAssistant(**caller).has_value();
}

Async<std::optional<Refusal>> Admission::countCalls(const Admitted& admitted, int64_t calls) {
  if (admitted.channel_ == Channel::Command) co_return std::nullopt;
  const std::string& subject = admitted.caller().subject;
  const int64_t limit = admitted.publication()->settings().limits.calls_per_minute;
  const Result<std::chrono::seconds> wait = co_await calls_->admit(subject, limit, calls);
  if (wait && wait->count() == 0) co_return std::nullopt;

  Refusal refusal{{Code::Unavailable, "The server cannot answer now. Try again shortly."}};
  std::string origin = "limiter";
  if (wait) {
    refusal = {
        {Code::RateLimited, fmt::format("The limit is {} a minute. Try again in {}.",
                                        counted(limit, "call"), counted(wait->count(), "second"))},
        *wait};
    origin = "rate " + subject;
    if (admitted.channel_ == Channel::Mcp) co_await countForAlerts(admitted, Code::RateLimited);
  } else {
    logFault("refusing a request", wait.error());
  }
  AuditRecord record = admitted.auditRecord();
  co_return co_await refuse(std::move(record), std::move(origin), std::move(refusal));
}

Async<Result<Admission::Clearance>> Admission::checkCall(const Admitted& admitted,
                                                         std::string_view tool) {
  // An earlier call of the same batch or agent may have raised an alert since admission.
  const Snapshot* now = admitted.snapshot_.get();
  Result<SnapshotPtr> newer;
  if (!snapshots_.isCurrent(*now)) {
    newer = co_await snapshots_.current();
    if (!newer) co_return fail(newer.error());
    now = newer->get();
  }
  const Caller& caller = admitted.caller();
  if (const Status on = now->switches().checkAssistant(caller, tool); !on)
    co_return fail(on.error());
  if (now->isPausedByAlert(caller)) {
    co_return fail(Code::Paused,
                   "Access is paused because of unusual activity. Connecting again does not help: "
                   "tell the person to ask the server's owner to resume it.");
  }
  co_return Clearance{now->isListedAsPaused(caller)};
}

Status Admission::chargeRows(const Admitted& admitted, int64_t rows) {
  const Settings& settings = admitted.publication()->settings();
  const int64_t per_day = settings.limits.rows_per_day;
  if (per_day == 0) return {};
  return rows_.charge(admitted.caller().subject, rows, per_day, settings.time_zone);
}

bool Admission::chargeRowsAtOnce(const Admitted& admitted, int64_t rows) {
  const Settings& settings = admitted.publication()->settings();
  const int64_t per_day = settings.limits.rows_per_day;
  const std::string& subject = admitted.caller().subject;
  return per_day == 0 || rows_.payFromReserve(subject, rows, per_day, settings.time_zone) ||
         rows_.chargeAtOnce(subject, rows, per_day, settings.time_zone);
}

Status Admission::checkPerson(const Caller& person) {
  return snapshots_.latest()->switches().checkPerson(person);
}

Status Admission::checkAssistant(const Caller& caller, std::string_view tool) {
  return snapshots_.latest()->switches().checkAssistant(caller, tool);
}

Status Admission::checkProposer(Caller proposer, std::string_view tool) {
  return store_.read([&](Transaction& reading) -> Status {
    ASSIGN_OR_RETURN(const Switches switches, Switches::read(reading));
    ASSIGN_OR_RETURN(const Strings hosts, hostsOfClient(reading, proposer.client));
    for (const std::string& host : hosts) {
      proposer.host = host;
      RETURN_IF_ERROR(switches.checkPerson(proposer));
    }
    return switches.checkAssistant(proposer, tool);
  });
}

Status Admission::countDeskRequest(Caller person) {
  person.subject.insert(0, "desk ");
  Admitted counted_apart(Channel::Page, snapshots_.latest());
  counted_apart.caller_ = std::make_shared<const Caller>(std::move(person));
  return statusOf(blockOn(countCalls(counted_apart, 1)));
}

// `origin` names the budget of records that the refusal draws on: see Trail::writeRefusal.
Async<Refusal> Admission::refuse(AuditRecord record, std::string origin, Refusal refusal) {
  record.setRefusal(refusal.error.code);
  const Status recorded = co_await trail_.writeRefusal(std::move(record), std::move(origin));
  if (!recorded) refusal = {recorded.error()};
  co_return refusal;
}

}  // namespace postern
