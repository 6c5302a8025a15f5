#include "audit/chain.h"
#include "base/crypto.h"
#include "base/text.h"

namespace postern {
namespace {

std::string checkpointSignature(const Chain& chain) {
  return hex(hmacSha256(
      chain.key,
      concat("checkpoint\n", chain.node, "\n", std::to_string(chain.pruned.sequence), "\n",
             chain.pruned.mac, "\n", std::to_string(chain.last.sequence), "\n", chain.last.mac)));
}

// Returns the nodes' names followed by their signature, separated by spaces.
std::string signedNodeList(std::string_view key, const Strings& nodes) {
  const std::string names = join(nodes, " ");
  return names + " " + hex(hmacSha256(key, "roster\n" + names));
}

// Signing over a forged checkpoint would hide the forgery, so writers check it too.
Result<std::optional<Chain>> findChain(Transaction& transaction, std::string_view node, bool lock) {
  ASSIGN_OR_RETURN(
      const auto row,
      transaction.queryOne(
          concat("SELECT (SELECT value FROM secrets WHERE name = 'audit'), pruned_sequence, "
                 "pruned_mac, last_sequence, last_mac, signature FROM audit_checkpoints "
                 "WHERE node = $1",
                 lock ? transaction.forUpdate() : ""),
          {node}));
  if (!row) return std::optional<Chain>();
  Chain chain{row->text(0),
              std::string(node),
              {row->integer(1), row->text(2)},
              {row->integer(3), row->text(4)}};
  if (row->isNull(0)) return fail(Code::Tampered, "The trail's key was removed.");
  if (!constantTimeEquals(row->text(5), checkpointSignature(chain)))
    return fail(Code::Tampered, "The checkpoint of node {} was altered.", node);
  return std::optional(std::move(chain));
}

}  // namespace

Link Chain::after(const Link& previous, std::string_view record) const {
  const int64_t sequence = previous.sequence + 1;
  return {sequence, hex(hmacSha256(key, concat("record\n", node, "\n", std::to_string(sequence),
                                               "\n", previous.mac, "\n", record)))};
}

// The key, the node list and the first checkpoint are made together, so none may exist without the
// others.
Result<Strings> loadNodeList(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT (SELECT value FROM secrets WHERE name = 'audit'), "
                                    "(SELECT value FROM secrets WHERE name = 'audit-nodes'), "
                                    "(SELECT count(*) FROM audit_checkpoints)",
                                    {}));
  Strings nodes = split(row.value().text(1), ' ');
  if (row->isNull(0) && nodes.empty() && row->integer(2) == 0) return nodes;
  if (!nodes.empty()) nodes.pop_back();
  if (row->isNull(0) || !constantTimeEquals(row->text(1), signedNodeList(row->text(0), nodes)))
    return fail(Code::Tampered, "The trail's key or its list of nodes was altered.");
  return nodes;
}

Result<Chain> loadChain(Transaction& transaction, std::string_view node, bool lock) {
  ASSIGN_OR_RETURN(auto chain, findChain(transaction, node, lock));
  if (!chain) return fail(Code::Tampered, "The checkpoint of node {} was removed.", node);
  return std::move(*chain);
}

Result<Chain> ownChain(Transaction& writing) {
  ASSIGN_OR_RETURN(auto known, findChain(writing, writing.node(), true));
  if (known) return std::move(*known);
  RETURN_IF_ERROR(writing.excludeOtherWriters());
  ASSIGN_OR_RETURN(Strings nodes, loadNodeList(writing));
  if (contains(nodes, writing.node())) return loadChain(writing, writing.node(), true);
  ASSIGN_OR_RETURN(std::string key, storedSecret(writing, "audit", [] { return randomToken(); }));
  nodes.emplace_back(writing.node());
  RETURN_IF_ERROR(writing.enqueue(
      "INSERT INTO secrets VALUES ('audit-nodes', $1) ON CONFLICT (name) DO UPDATE SET value = $1",
      {signedNodeList(key, nodes)}));
  return Chain{std::move(key), nodes.back()};
}

Status saveChain(Transaction& writing, const Chain& chain) {
  return writing.enqueue(
      "INSERT INTO audit_checkpoints VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (node) DO UPDATE "
      "SET pruned_sequence = $2, pruned_mac = $3, last_sequence = $4, last_mac = $5, "
      "signature = $6",
      {chain.node, chain.pruned.sequence, chain.pruned.mac, chain.last.sequence, chain.last.mac,
       checkpointSignature(chain)});
}

}  // namespace postern
