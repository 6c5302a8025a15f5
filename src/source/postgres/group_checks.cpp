#include "source/postgres/group_checks.h"

#include "base/concat.h"
#include "source/postgres/row_security.h"

namespace postern {
namespace {

// Running again, with new plans, costs what the checks do in tens of transactions. So they are left
// out only once there has been no commit for this many transactions, and for this long.
constexpr int kStillRepeats = 4;
constexpr std::chrono::milliseconds kStillFor{50};

bool isStillEnough(const PgConnection::Stillness& stillness) {
  return stillness.repeats >= kStillRepeats &&
         std::chrono::steady_clock::now() - stillness.since >= kStillFor;
}

// Every commit changes the snapshot, except on a standby, whose snapshot does not list what is
// under way. The server's own caches learn of a commit a moment later, so it is also asked what
// they say.
PgStatement witnessStatement(const Strings& tables) {
  PgStatement witness{"SELECT pg_catalog.txid_current_snapshot()"};
  for (const std::string& table : tables) {
    witness.parameters.emplace_back(table);
    const std::string id = concat("$", std::to_string(witness.parameters.size()),
                                  "::pg_catalog.regclass::pg_catalog.oid");
    witness.text += concat(", ", id, ", pg_catalog.row_security_active(", id, ")");
  }
  witness.text += " WHERE NOT pg_catalog.pg_is_in_recovery()";
  return witness;
}

}  // namespace

GroupChecks::GroupChecks(PgConnection& connection, const Publication& publication,
                         const SqlStatement& reading, const Strings& tables)
    : reading_(reading),
      tables_(tables),
      plans_(connection, true),
      stillness_(plans_.stillnessOf(publication.number(), tables)),
      reads_catalog_(!isStillEnough(stillness_)) {}

// The witness comes first, so that it misses no commit that the checks missed.
void GroupChecks::addClosing(std::vector<PgStatement>& steps) {
  witness_step_ = steps.size();
  steps.push_back(witnessStatement(tables_));
  if (!reads_catalog_) return;
  steps.push_back(safeguardStatement(reading_));
  plans_.addClosing(steps);
}

GroupChecks::Verdict GroupChecks::judge(const PgResults& results) {
  if (reads_catalog_ &&
      !(checkSafeguards(reading_, results[witness_step_ + 1]) && plans_.areSound(results)))
    return Verdict::Failed;
  std::vector<Strings> witness = results[witness_step_].texts();
  const bool is_still = !witness.empty() && witness[0] == stillness_.witness;
  // Its plans may hold a right that is gone again by the next check, so they are not kept.
  if (!is_still && !reads_catalog_) return Verdict::RunAgain;
  if (is_still) {
    ++stillness_.repeats;
  } else if (!witness.empty()) {
    stillness_ = {std::move(witness[0]), std::chrono::steady_clock::now()};
  }
  plans_.keep();
  return Verdict::Passed;
}

}  // namespace postern
