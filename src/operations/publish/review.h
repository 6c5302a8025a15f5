#pragma once

#include <optional>

#include "operations/publish/governance.h"
#include "state/store.h"

// "postern review": what in a draft lacks a decision or deserves a look, and who has signed it off.
namespace postern {

enum class ReviewFinding {
  Default,     ///< Only a default exposes an entity or an agent.
  Closed,      ///< An entity is closed, but nobody decided that.
  Secret,      ///< A shown field looks like a credential.
  JsonField,   ///< A shown field holds JSON.
  Personal,    ///< A shown field looks like personal data.
  Role,        ///< A role reads across accounts.
  Unreviewed,  ///< Something was opened after the last sign-off.
  Overdue,     ///< The review period has passed.
};

/// Returns the word that "postern review" shows.
std::string_view findingName(ReviewFinding finding);

/// Something for the owner to look at.
struct ReviewItem {
  ReviewFinding finding;
  std::string subject;  ///< An entity, "Entity.field", "agent NAME", "function NAME" or "review".
  std::string advice;
  bool needs_decision = false;  ///< If false, the item is only advice.
  std::string entity;           ///< Empty if the subject is no entity or field.
};

struct SignOff {
  int64_t publication = 0;
  std::string signer;
  std::string note;
  Time time;
};

struct Review {
  std::vector<ReviewItem> items;
  std::optional<SignOff> last_sign_off;
  std::optional<Time> due;
};

Result<Review> reviewDraft(Transaction& reading, const Draft& draft, Time now);

/// Records that `signer` reviewed the draft, which must be live and lack no decision.
Status signOffReview(Transaction& writing, const Actor& actor, const Author& signer,
                     const Draft& draft);

/// Returns every sign-off, oldest first.
Result<std::vector<SignOff>> listSignOffs(Transaction& reading);

/// Returns when the next review is due, counting from the last sign-off or else from the first
/// publish. Before the first publish none is due.
Result<std::optional<Time>> reviewDue(Transaction& reading, const Settings& settings);

/// Returns what only a default exposes: entities by name, and agents as "agent NAME".
Strings exposedByDefault(const Draft& draft);

/// Refuses unless the config decides every entity and agent by name, whether it is exposed or not.
/// Functions need no check, since no default exposes one.
Status checkAllDecided(const Draft& draft);

/// Returns the date in UTC, such as "2026-07-21".
inline std::string dayOfTime(Time time) { return split(formatTime(time), 'T').at(0); }

/// Returns the governance report, in Markdown. It is made from the live publication and the state,
/// never from the config, so it says only what is enforced. It holds no secret and no application
/// data.
Result<std::string> governanceReport(Transaction& reading, Time now);

}  // namespace postern
