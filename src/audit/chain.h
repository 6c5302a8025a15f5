#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "audit/record.h"
#include "state/store.h"

namespace postern {

/// Adds records to this node's chain. They commit with whatever else the transaction does.
Status appendEncoded(Transaction& writing, std::span<const std::string> records);
Status appendAudit(Transaction& writing, const AuditRecord& record);

struct AuditEntry {
  std::string node;
  int64_t sequence;
  std::string record;
  std::string mac;

  /// Returns the record with its place in the chain, as one line for a log drain.
  std::string line() const;
};

/// A position in the trail: the last sequence number that was read of each node.
using AuditPlace = std::map<std::string, int64_t>;

/// Returns up to `most` entries of all nodes after `place`, oldest first, and moves `place` past
/// them.
Result<std::vector<AuditEntry>> readAudit(Transaction& reading, AuditPlace& place, size_t most);

/// Checks every link and both signed ends of each node's chain. It returns the number of records,
/// or fails as Tampered.
Result<int64_t> verifyAudit(Store& store);

/// Checks that the chain still holds a line that was exported from it, unless the line was pruned.
/// This reveals a rollback, or a rewrite by someone who has the key.
Status verifyDrainedLine(Transaction& reading, std::string_view line);

/// Deletes a batch of the records older than `before`, and returns how many. It never deletes a
/// record that was altered.
Result<int64_t> pruneAudit(Store& store, Time before);

}  // namespace postern
