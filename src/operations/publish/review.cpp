#include "operations/publish/review.h"

#include "audit/chain.h"
#include "config/checks/checks.h"
#include "operations/accounts/user_lookup.h"
#include "operations/publish/governance.h"
#include "query/catalog/sensitivity.h"
#include "sources/driver.h"

namespace postern {
namespace {

using ReviewItems = std::vector<ReviewItem>;

constexpr std::string_view kReadOnlyAdvice =
    R"("operations": ["read"] is the safe start; [] closes it.)";

// `published` is null before the first publish.
void reviewEntities(const Draft& draft, const Draft* published, ReviewItems& items) {
  const bool is_governed = draft.settings.governance.governed ||
                           (published != nullptr && published->settings.governance.governed);
  for (const auto& [name, item] : draft.inventory.entities) {
    if (item.decided) continue;
    const bool is_new = published != nullptr && !published->inventory.entities.contains(name);
    const std::string_view novelty = is_new ? "It is new. " : "";
    if (const auto found = draft.surface.exposures.find(name);
        found != draft.surface.exposures.end()) {
      Strings operations = allOperations();
      std::erase_if(operations, [&](const std::string& one) { return !found->second.allows(one); });
      items.push_back({ReviewFinding::Default, name,
                       fmt::format("{}Only a default gives it {}. {}", novelty,
                                   join(operations, ", "), kReadOnlyAdvice),
                       true, name});
    } else if (item.held) {
      items.push_back(
          {ReviewFinding::Closed, name,
           fmt::format(
               R"({}It looks like a log, like credentials, or like a way round other rules. Confirm with "operations": [].)",
               novelty),
           true, name});
    } else if (is_new || is_governed) {
      items.push_back({ReviewFinding::Closed, name,
                       fmt::format("{}Nothing decides it. {}", novelty, kReadOnlyAdvice),
                       is_governed, name});
    }
  }
  for (const std::string& agent : draft.inventory.undecided_agents)
    items.push_back({ReviewFinding::Default, "agent " + agent,
                     R"(Give it "expose": true under "agents", or exclude it.)", true});
}

void reviewFields(const Draft& draft, ReviewItems& items) {
  for (const auto& [name, exposure] : draft.surface.exposures) {
    const auto policies = exposure.policies();
    for (const Field& field : draft.surface.catalog.find(name)->fields) {
      const bool is_shown = std::any_of(policies.begin(), policies.end(), [&](const auto& one) {
        return one.second->fields.contains(field.name) &&
               one.second->fields.at(field.name) == Visibility::Show;
      });
      if (!is_shown || contains(draft.inventory.entities.at(name).named_fields, field.name))
        continue;
      const std::string subject = name + "." + field.name;
      if (looksLikeCredential(field)) {
        items.push_back({ReviewFinding::Secret, subject,
                         R"(It looks like a secret, and is shown. Set it to "hide".)", false,
                         name});
      } else if (looksLikeDocument(field) && !driverFor(draft.surface.source).isMirrored()) {
        items.push_back({ReviewFinding::JsonField, subject,
                         R"(JSON can hold anything, and it is shown. Name it as "hide" or "show".)",
                         false, name});
      } else if (looksPersonal(field) && !looksLikeId(*draft.surface.catalog.find(name), field)) {
        items.push_back({ReviewFinding::Personal, subject,
                         R"(It looks personal, and is shown. Name it as "mask", "hide" or "show".)",
                         false, name});
      }
    }
  }
}

// `reviewed` is the surface that was last signed off, or null. A sign-off accepts its wide roles.
void reviewRoles(const Draft& draft, const Surface* reviewed, ReviewItems& items) {
  const auto accepted = reviewed != nullptr ? findWideRoles(*reviewed) : std::vector<WideRole>();
  for (const WideRole& wide : findWideRoles(draft.surface)) {
    if (contains(accepted, wide)) continue;
    items.push_back(
        {ReviewFinding::Role, wide.entity,
         fmt::format(
             R"(For {} the read rule drops the test of {{{{user.{}}}}} that holds for others, so it reads across accounts. Repeat that test, or accept this with "postern review --sign-off".)",
             roleInWords(wide.role), wide.path),
         false, wide.entity});
  }
}

Strings capabilitiesOf(const Surface& surface) {
  Strings names;
  for (const auto& entry : surface.exposures) names.push_back(entry.first);
  for (const Agent& agent : surface.agents) names.push_back("agent " + agent.name);
  for (const AppFunction& function : surface.functions)
    names.push_back("function " + function.name);
  return names;
}

void reviewSchedule(const Draft& draft, const Surface* reviewed, Time now, Review& review) {
  constexpr std::string_view kHow = R"(Sign off with "postern review --sign-off".)";
  if (review.due && *review.due < now) {
    review.items.push_back({ReviewFinding::Overdue, "review",
                            fmt::format("It was due on {}. {}", dayOfTime(*review.due), kHow),
                            true});
  }
  if (reviewed == nullptr || !review.last_sign_off) return;
  const Strings known = capabilitiesOf(*reviewed);
  for (const std::string& name : capabilitiesOf(draft.surface)) {
    if (contains(known, name)) continue;
    review.items.push_back({ReviewFinding::Unreviewed, name,
                            fmt::format("It was opened after the review of {}. {}",
                                        dayOfTime(review.last_sign_off->time), kHow),
                            false, draft.surface.exposures.contains(name) ? name : ""});
  }
}

// In governed mode only a global admin may sign off.
Status checkSigner(Transaction& reading, const Settings& live, const Author& signer) {
  if (!live.governance.governed) return {};
  if (signer.name.empty())
    return fail(Code::BadRequest, "In governed mode an admin signs off. Name one with --as.");
  ASSIGN_OR_RETURN(const Caller person, callerNamed(reading, signer.name, signer.tenant));
  return checkGlobalAdmin(reading, live, person);
}

}  // namespace

std::string_view findingName(ReviewFinding finding) {
  constexpr std::array<std::string_view, 8> kNames{"default",  "closed", "secret",     "json",
                                                   "personal", "role",   "unreviewed", "overdue"};
  return kNames.at(size_t(finding));
}

Strings exposedByDefault(const Draft& draft) {
  Strings names;
  for (const auto& [name, item] : draft.inventory.entities) {
    if (!item.decided && draft.surface.exposures.contains(name)) names.push_back(name);
  }
  for (const std::string& agent : draft.inventory.undecided_agents)
    names.push_back("agent " + agent);
  return names;
}

Status checkAllDecided(const Draft& draft) {
  Strings names;
  for (const auto& [name, item] : draft.inventory.entities) {
    if (!item.decided) names.push_back(inQuotes(name));
  }
  for (const std::string& agent : draft.inventory.undecided_agents)
    names.push_back("agent " + inQuotes(agent));
  if (names.empty()) return {};
  return fail(
      Code::NotAllowed,
      R"(A governed change needs a decision for everything, which --yes cannot give. Undecided: {}. Give an entity its own "operations", and an agent "expose".)",
      join(names, ", "));
}

Result<Review> reviewDraft(Transaction& reading, const Draft& draft, Time now) {
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(reading));
  Draft published;
  if (live) {
    ASSIGN_OR_RETURN(published, storedDraft(reading, live->number()));
  }
  Review review;
  ASSIGN_OR_RETURN(review.due, reviewDue(reading, draft.settings));
  ASSIGN_OR_RETURN(const auto sign_offs, listSignOffs(reading));
  Draft signed_off;
  if (!sign_offs.empty()) {
    review.last_sign_off = sign_offs.back();
    ASSIGN_OR_RETURN(signed_off, storedDraft(reading, sign_offs.back().publication));
  }
  const Surface* reviewed = sign_offs.empty() ? nullptr : &signed_off.surface;
  reviewEntities(draft, live ? &published : nullptr, review.items);
  reviewFields(draft, review.items);
  reviewRoles(draft, reviewed, review.items);
  reviewSchedule(draft, reviewed, now, review);
  return review;
}

Result<std::vector<SignOff>> listSignOffs(Transaction& reading) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT publication, signer, note, signed_at FROM sign_offs ORDER BY number",
                    {}));
  std::vector<SignOff> sign_offs;
  sign_offs.reserve(rows.size());
  for (const StateRow& row : rows)
    sign_offs.push_back({row.integer(0), row.text(1), row.text(2), row.time(3)});
  return sign_offs;
}

Result<std::optional<Time>> reviewDue(Transaction& reading, const Settings& settings) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT coalesce((SELECT max(signed_at) FROM sign_offs), "
                                    "(SELECT min(published_at) FROM publications))",
                                    {}));
  if (row.value().isNull(0)) return std::nullopt;
  return Time(row->time(0) + std::chrono::days(settings.governance.review_days));
}

Status signOffReview(Transaction& writing, const Actor& actor, const Author& signer,
                     const Draft& draft) {
  RETURN_IF_ERROR(actor.requireAllTenants());
  ASSIGN_OR_RETURN(const PublicationPtr live, livePublication(writing));
  if (live) RETURN_IF_ERROR(checkSigner(writing, live->settings(), signer));
  ASSIGN_OR_RETURN(const Attribution by, attributionOf(writing, actor, signer));
  RETURN_IF_ERROR(checkReason(by.reason));
  ASSIGN_OR_RETURN(const Review review, reviewDraft(writing, draft, actor.now()));
  for (const ReviewItem& item : review.items) {
    if (item.needs_decision && item.finding != ReviewFinding::Overdue)
      return fail(Code::NotAllowed, "Not signed off: {} lacks a decision.", inQuotes(item.subject));
  }
  if (!live || !isLive(*live, draft))
    return fail(Code::NotAllowed,
                "Not signed off: a review is of what is live, and the config or the schema differs "
                "from that. See \"postern diff\".");
  RETURN_IF_ERROR(
      writing.execute("INSERT INTO sign_offs VALUES ((SELECT coalesce(max(number), 0) + 1 FROM "
                      "sign_offs), $1, $2, $3, $4)",
                      {live->number(), by.author, by.reason, actor.now()}));
  return appendAudit(writing, {.event = "sign-off",
                               .time = actor.now(),
                               .auth = "cli",
                               .surface = live->number(),
                               .by = by.author,
                               .reason = by.reason});
}

}  // namespace postern
