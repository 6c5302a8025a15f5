#pragma once

#include "config/history.h"

namespace postern {

/// Something for the owner to look at.
struct ReviewItem {
  /// "default", "closed", "secret", "json", "personal", "role", "unreviewed" or "overdue".
  std::string finding;
  std::string subject;  ///< An entity, "Entity.field", "agent NAME", "function NAME" or "review".
  std::string advice;
  bool needs_decision = false;  ///< Otherwise it is only advice.
  std::string entity;
};

/// What only a default exposes: entities by name, and "agent NAME".
Strings exposedByDefault(const Draft& draft);

/// Refuses unless every entity and agent, exposed or not, was decided by name. A function always
/// is.
Status checkAllDecided(const Draft& draft);

Result<std::vector<ReviewItem>> reviewDraft(Transaction& reading, const Draft& draft, Time now);

struct SignOff {
  int64_t publication = 0;
  std::string signer;
  std::string note;
  Time time;
};

/// Oldest first.
Result<std::vector<SignOff>> listSignOffs(Transaction& reading);

/// The period runs from the last sign-off, or else from the first publish. Absent before that.
Result<std::optional<Time>> reviewDue(Transaction& reading, const Settings& settings);

/// Records a review of the draft, which must be live and lack no decision.
Status signOffReview(Transaction& writing, const Draft& draft, const std::string& signer,
                     const std::string& note, Time now);

/// "2026-07-21".
inline std::string dayOfTime(Time time) { return split(formatTime(time), 'T').at(0); }

}  // namespace postern
