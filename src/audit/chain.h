#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "audit/record.h"
#include "base/text.h"
#include "state/store.h"

namespace postern {

// Three things make tampering with the trail visible: each record's MAC covers the one before it, a
// signed checkpoint holds both ends of a node's chain, and a signed list of the nodes shows if a
// whole chain is missing.

struct Link {
  int64_t sequence = 0;
  std::string mac;
  bool operator==(const Link&) const = default;
};

struct Chain {
  std::string key;
  std::string node;
  Link pruned;
  Link last;

  Link after(const Link& previous, std::string_view record) const;
};

/// Returns the nodes that have a chain, or fails as Tampered.
Result<Strings> loadNodeList(Transaction& reading);

/// Returns the chain of a listed node, or fails as Tampered. With `lock`, nobody else can extend
/// it.
Result<Chain> loadChain(Transaction& transaction, std::string_view node, bool lock);

/// Locks and returns this node's chain, and starts one if there is none.
Result<Chain> ownChain(Transaction& writing);

Status saveChain(Transaction& writing, const Chain& chain);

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

// Writes the audit trail as CSV (RFC 4180) in which a spreadsheet finds no formula. The lines are
// returned without a line ending.

std::string auditCsvHeader();
std::string auditCsvLine(const AuditEntry& entry);

}  // namespace postern
