#include "source/postgres/group_checks.h"

#include "base/concat.h"
#include "source/postgres/row_security.h"

namespace postern {
namespace {

// Running again costs several times what the checks do, so they are left out only after this many
// transactions in a row saw no commit.
constexpr int kStillEnough = 4;

// Every commit changes the snapshot, except on a standby, whose snapshot does not list what is
// under way. The server's own caches learn of a commit a moment later, so it is also asked what
// they say.
PgStatement witnessStatement(const Strings& tables) {
  PgStatement witness{"SELECT pg_catalog.txid_current_snapshot()"};
  for (const std::string& table : tables) {
    witness.parameters.emplace_back(table);
    witness.text += concat(", pg_catalog.row_security_active($",
                           std::to_string(witness.parameters.size()), "::pg_catalog.text)");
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
      reads_catalog_(stillness_.repeats < kStillEnough) {}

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
  if (is_still) {
    ++stillness_.repeats;
  } else {
    stillness_ = {reads_catalog_ && !witness.empty() ? std::move(witness[0]) : Strings()};
  }
  plans_.keep();  // If they are still unchecked, the next run checks them.
  return reads_catalog_ || is_still ? Verdict::Passed : Verdict::RunAgain;
}

}  // namespace postern
