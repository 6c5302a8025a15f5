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

  /// The record with its place in the chain, as one line for a log drain.
  std::string line() const;
};

/// The last sequence number read, by node.
using AuditPlace = std::map<std::string, int64_t>;

/// Up to `most` entries of all nodes, oldest first, from `place` on. Moves `place` past them.
Result<std::vector<AuditEntry>> readAudit(Transaction& reading, AuditPlace& place, size_t most);

/// Checks every link and both signed ends, on every node. Gives the number of records, or Tampered.
Result<int64_t> verifyAudit(Store& store);

/// Checks that the chain still holds a line that was drained from it, unless that was pruned.
/// This shows a rollback, or a rewrite by someone who has the key.
Status verifyDrainedLine(Transaction& reading, std::string_view line);

/// Drops a batch of the records older than `before`, and says how many. Never drops an altered one.
Result<int64_t> pruneAudit(Store& store, Time before);

}  // namespace postern
