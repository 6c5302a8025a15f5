#pragma once

#include <string>

#include "base/text.h"
#include "state/store.h"

// Three things make tampering with the trail visible: each record's MAC covers the one before it, a
// signed checkpoint holds both ends of a node's chain, and a signed list of the nodes shows if a
// whole chain is missing.
namespace postern {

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

}  // namespace postern
