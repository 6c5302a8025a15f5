#include "audit/chain.h"

#include <deque>

#include "base/json.h"

namespace postern {
namespace {

constexpr int64_t kBatch = 2000;

Result<std::deque<AuditEntry>> readChain(Transaction& reading, std::string_view node, int64_t after,
                                         int64_t most) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT node, sequence, record, mac FROM audit WHERE node = $1 AND "
                    "sequence > $2 ORDER BY sequence LIMIT $3",
                    {node, after, most}));
  std::deque<AuditEntry> entries;
  for (const auto& row : rows)
    entries.push_back({row.text(0), row.integer(1), row.text(2), row.text(3)});
  return entries;
}

Status follow(const Chain& chain, Link& link, const AuditEntry& entry) {
  const Link expected = chain.after(link, entry.record);
  if (entry.sequence != expected.sequence) {
    return fail(Code::Tampered, "Record {} is missing or out of place on node {}.",
                expected.sequence, chain.node);
  }
  if (entry.mac != expected.mac)
    return fail(Code::Tampered, "Record {} was altered on node {}.", entry.sequence, chain.node);
  link = expected;
  return {};
}

Result<int64_t> verifyChain(Transaction& reading, const std::string& node) {
  ASSIGN_OR_RETURN(const Chain chain, loadChain(reading, node, false));
  Link link = chain.pruned;
  // Reading starts below any valid number, so that a record planted before the first is seen.
  for (int64_t after = INT64_MIN;; after = link.sequence) {
    ASSIGN_OR_RETURN(const auto entries, readChain(reading, node, after, kBatch));
    if (entries.empty()) break;
    for (const auto& entry : entries) RETURN_IF_ERROR(follow(chain, link, entry));
  }
  if (link != chain.last) {
    return fail(Code::Tampered, "The trail of node {} should end at record {}, and ends at {}.",
                node, chain.last.sequence, link.sequence);
  }
  return link.sequence - chain.pruned.sequence;
}

// Finds each next node through the index, which is fast however many records there are.
Result<Strings> nodesWithRecords(Transaction& reading) {
  Strings nodes;
  ASSIGN_OR_RETURN(auto next, reading.queryOne("SELECT min(node) FROM audit", {}));
  while (!next.value().isNull(0)) {
    nodes.push_back(next->text(0));
    ASSIGN_OR_RETURN(
        next, reading.queryOne("SELECT min(node) FROM audit WHERE node > $1", {nodes.back()}));
  }
  return nodes;
}

Result<int64_t> pruneChain(Transaction& writing, const std::string& node,
                           const std::string& cutoff) {
  ASSIGN_OR_RETURN(Chain chain, loadChain(writing, node, true));
  const auto is_kept = [&](const AuditEntry& entry) {
    return textMember(parseJson(entry.record).value_or(Json()), "time") >= cutoff;
  };
  // Usually even the oldest record is too young to prune, and then no batch has to be read.
  ASSIGN_OR_RETURN(auto entries, readChain(writing, node, chain.pruned.sequence, 1));
  if (!std::ranges::all_of(entries, is_kept)) {
    ASSIGN_OR_RETURN(entries, readChain(writing, node, chain.pruned.sequence, kBatch));
  }
  for (const auto& entry : entries) {
    if (is_kept(entry)) break;
    RETURN_IF_ERROR(follow(chain, chain.pruned, entry));
  }
  RETURN_IF_ERROR(saveChain(writing, chain));
  return writing.execute("DELETE FROM audit WHERE node = $1 AND sequence <= $2",
                         {node, chain.pruned.sequence});
}

}  // namespace

Status appendEncoded(Transaction& writing, std::span<const std::string> records) {
  ASSIGN_OR_RETURN(Chain chain, ownChain(writing));
  const std::string insert = "INSERT INTO audit VALUES ($1, $2, $3, $4)";
  for (const std::string& text : records) {
    chain.last = chain.after(chain.last, text);
    RETURN_IF_ERROR(
        writing.enqueue(insert, {chain.node, chain.last.sequence, text, chain.last.mac}));
  }
  return saveChain(writing, chain);
}

Status appendAudit(Transaction& writing, const AuditRecord& record) {
  const std::string text = encodeRecord(record);
  return appendEncoded(writing, std::span(&text, 1));
}

std::string AuditEntry::line() const {
  return fmt::format(R"({},"node":{},"sequence":{},"mac":{}}})",
                     std::string_view(record).substr(0, record.size() - 1), toJson(node), sequence,
                     toJson(mac));
}

Result<std::vector<AuditEntry>> readAudit(Transaction& reading, AuditPlace& place, size_t most) {
  ASSIGN_OR_RETURN(const Strings nodes, nodesWithRecords(reading));
  std::vector<std::deque<AuditEntry>> chains;
  for (const std::string& node : nodes) {
    ASSIGN_OR_RETURN(chains.emplace_back(), readChain(reading, node, place[node], int64_t(most)));
  }
  std::vector<AuditEntry> entries;
  while (entries.size() < most) {
    std::erase_if(chains, [](const auto& chain) { return chain.empty(); });
    if (chains.empty()) break;
    // A record starts with its time.
    auto& earliest = *std::ranges::min_element(
        chains, {}, [](const auto& chain) { return std::string_view(chain.front().record); });
    place[earliest.front().node] = earliest.front().sequence;
    entries.push_back(std::move(earliest.front()));
    earliest.pop_front();
  }
  return entries;
}

Result<int64_t> verifyAudit(Store& store) {
  return store.read([](Transaction& reading) -> Result<int64_t> {
    ASSIGN_OR_RETURN(const Strings nodes_listed, loadNodeList(reading));
    ASSIGN_OR_RETURN(const Strings writers, nodesWithRecords(reading));
    for (const std::string& node : writers) {
      if (!contains(nodes_listed, node))
        return fail(Code::Tampered, "Records were added as from an unknown node, {}.",
                    inQuotes(node));
    }
    int64_t total = 0;
    for (const std::string& node : nodes_listed) {
      ASSIGN_OR_RETURN(const int64_t records, verifyChain(reading, node));
      total += records;
    }
    return total;
  });
}

Status verifyDrainedLine(Transaction& reading, std::string_view line) {
  const auto drained = parseJson(line);
  if (!drained || !member(*drained, "sequence").is_number_integer()) {
    return fail(Code::InvalidArgument, "This is not a line of \"postern audit --json\".");
  }
  const auto sequence = member(*drained, "sequence").get<int64_t>();
  const std::string node = textMember(*drained, "node");
  ASSIGN_OR_RETURN(const bool pruned,
                   reading.hasRow("SELECT 1 FROM audit_checkpoints WHERE node = $1 AND "
                                  "pruned_sequence >= $2",
                                  {node, sequence}));
  if (pruned || sequence < 1) return {};
  ASSIGN_OR_RETURN(const auto entries, readChain(reading, node, sequence - 1, 1));
  if (entries.empty() || parseJson(entries[0].line()).value_or(Json()) != *drained) {
    return fail(Code::Tampered, "Record {} differs from its drained copy.", sequence);
  }
  return {};
}

Result<int64_t> pruneAudit(Store& store, Time before) {
  ASSIGN_OR_RETURN(const Strings nodes, store.read(nodesWithRecords));
  int64_t total = 0;
  for (const std::string& node : nodes) {
    ASSIGN_OR_RETURN(const int64_t pruned, store.write([&](Transaction& writing) {
      return pruneChain(writing, node, formatTime(before));
    }));
    total += pruned;
  }
  return total;
}

}  // namespace postern
