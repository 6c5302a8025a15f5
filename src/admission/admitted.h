#pragma once

#include <memory>
#include <string_view>

#include "admission/snapshot.h"
#include "audit/record.h"
#include "base/caller.h"

namespace postern {

class CommandSession;

/// The way by which a call reaches Postern.
enum class Channel {
  Mcp,      ///< An assistant, with a bearer token or an API key.
  Page,     ///< A signed-in person who tries a tool in the browser.
  Command,  ///< The operator, with `postern call`.
  Agent,    ///< An agent's model, for a caller who came by one of the others.
};

using CallerPtr = std::shared_ptr<const Caller>;

/// Proof that Admission has let a caller in. Nothing else can make one, and tools and writes take
/// nothing else. It borrows text from its request, and must not outlive it.
class Admitted {
 public:
  Channel channel() const { return channel_; }
  const Caller& caller() const { return *caller_; }

  /// The publication that governs the call. An agent's is narrowed to what the agent may use.
  const PublicationPtr& publication() const {
    return excerpt_ ? excerpt_ : snapshot_->publication();
  }

  /// The address at which this server was reached, for links in answers.
  std::string_view origin() const { return origin_; }

  /// On Channel::Agent, the name of the agent's own tool. Otherwise empty.
  std::string_view agent() const { return agent_; }

  /// Starts the audit record of a request that no tool answers.
  AuditRecord auditRecord() const;

 private:
  friend class Admission;

  Admitted(Channel channel, SnapshotPtr snapshot)
      : channel_(channel), snapshot_(std::move(snapshot)) {}

  Channel channel_;
  SnapshotPtr snapshot_;
  CallerPtr caller_;  // Null only inside Admission, until the credential has been verified.
  Deadline started_ = std::chrono::steady_clock::now();
  std::string_view origin_;
  std::string_view host_;
  std::string_view secret_;  // The bearer token or the session cookie, for Admission::recheck.
  std::shared_ptr<CommandSession> command_session_;
  std::string_view agent_;
  PublicationPtr excerpt_;
};

}  // namespace postern
