#pragma once

#include <string>

#include "base/text.h"
#include "state/store.h"

// What holds a node's chain together: links between records, a signed checkpoint of both its ends,
// and a signed roster of the nodes, so that no whole chain can go unseen.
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

/// The nodes that have a chain, or Tampered.
Result<Strings> loadUserList(Transaction& reading);

/// A chain that the roster lists, or Tampered. With `lock`, nobody else can extend it.
Result<Chain> loadChain(Transaction& transaction, std::string_view node, bool lock);

/// This node's chain, locked, and begun if it has none.
Result<Chain> ownChain(Transaction& writing);

Status saveChain(Transaction& writing, const Chain& chain);

}  // namespace postern
