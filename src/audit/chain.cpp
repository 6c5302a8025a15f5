#include "audit/chain.h"

#include "base/crypto.h"
#include "base/json.h"
#include "state/secrets.h"

namespace postern {
namespace {

// All the processes that share an SQLite file are one node: its write lock orders them.
constexpr std::string_view kNode = "local";
constexpr int64_t kBatch = 2000;

struct Link {
  int64_t sequence = 0;
  std::string mac;
  bool operator==(const Link&) const = default;
};

struct Checkpoint {
  Link pruned;
  Link last;
};

Link nextLink(std::string_view key, const Link& previous, std::string_view record) {
  const int64_t sequence = previous.sequence + 1;
  return {sequence, hex(hmacSha256(key, fmt::format("record\n{}\n{}\n{}\n{}", kNode, sequence,
                                                    previous.mac, record)))};
}

std::string sign(std::string_view key, const Checkpoint& ends) {
  return hex(
      hmacSha256(key, fmt::format("checkpoint\n{}\n{}\n{}\n{}\n{}", kNode, ends.pruned.sequence,
                                  ends.pruned.mac, ends.last.sequence, ends.last.mac)));
}

Status saveCheckpoint(Transaction& writing, std::string_view key, const Checkpoint& ends) {
  RETURN_IF_ERROR(writing.execute(
      "INSERT INTO audit_checkpoints VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (node) DO UPDATE "
      "SET pruned_sequence = $2, pruned_mac = $3, last_sequence = $4, last_mac = $5, signature = "
      "$6",
      {kNode, ends.pruned.sequence, ends.pruned.mac, ends.last.sequence, ends.last.mac,
       sign(key, ends)}));
  return {};
}

// The key and the first checkpoint are made together, so a key without one means tampering.
Result<std::string> chainKey(Transaction& writing) {
  bool is_new = false;
  ASSIGN_OR_RETURN(std::string key, storedSecret(writing, "audit", [&] {
                     is_new = true;
                     return randomToken();
                   }));
  if (is_new) {
    ASSIGN_OR_RETURN(const auto old, writing.queryOne("SELECT 1 FROM audit_checkpoints", {}));
    if (old) return fail(Code::Tampered, "The trail's key was removed.");
    RETURN_IF_ERROR(saveCheckpoint(writing, key, {}));
  }
  return key;
}

// Signing over a forged checkpoint would hide the forgery, so writers check it too.
Result<Checkpoint> loadCheckpoint(Transaction& reading, std::string_view key) {
  ASSIGN_OR_RETURN(const auto row,
                   reading.queryOne("SELECT pruned_sequence, pruned_mac, last_sequence, last_mac, "
                                    "signature FROM audit_checkpoints WHERE node = $1",
                                    {kNode}));
  if (!row) return fail(Code::Tampered, "The trail's checkpoint was removed.");
  Checkpoint ends{{row->integer(0), row->text(1)}, {row->integer(2), row->text(3)}};
  if (!constantTimeEquals(row->text(4), sign(key, ends))) {
    return fail(Code::Tampered, "The trail's checkpoint was altered.");
  }
  return ends;
}

Status follow(std::string_view key, Link& link, const AuditEntry& entry) {
  const Link expected = nextLink(key, link, entry.record);
  if (entry.sequence != expected.sequence) {
    return fail(Code::Tampered, "Record {} is missing or out of place.", expected.sequence);
  }
  if (entry.node != kNode || entry.mac != expected.mac) {
    return fail(Code::Tampered, "Record {} was altered.", entry.sequence);
  }
  link = expected;
  return {};
}

}  // namespace

Status appendAudit(Transaction& writing, std::span<const AuditRecord> records) {
  ASSIGN_OR_RETURN(const std::string key, chainKey(writing));
  ASSIGN_OR_RETURN(Checkpoint ends, loadCheckpoint(writing, key));
  for (const auto& record : records) {
    const std::string text = encodeRecord(record);
    ends.last = nextLink(key, ends.last, text);
    RETURN_IF_ERROR(writing.execute("INSERT INTO audit VALUES ($1, $2, $3, $4)",
                                    {kNode, ends.last.sequence, text, ends.last.mac}));
  }
  return saveCheckpoint(writing, key, ends);
}

Status appendAudit(Transaction& writing, const AuditRecord& record) {
  return appendAudit(writing, std::span(&record, 1));
}

std::string AuditEntry::line() const {
  return fmt::format(R"({},"node":{},"sequence":{},"mac":{}}})",
                     std::string_view(record).substr(0, record.size() - 1), toJson(node), sequence,
                     toJson(mac));
}

Result<std::vector<AuditEntry>> readAudit(Transaction& reading, int64_t sequence, int64_t most) {
  ASSIGN_OR_RETURN(
      const auto rows,
      reading.query("SELECT node, sequence, record, mac FROM audit WHERE node = $1 AND "
                    "sequence > $2 ORDER BY sequence LIMIT $3",
                    {kNode, sequence, most}));
  std::vector<AuditEntry> entries;
  entries.reserve(rows.size());
  for (const auto& row : rows) {
    entries.push_back({row.text(0), row.integer(1), row.text(2), row.text(3)});
  }
  return entries;
}

Result<int64_t> verifyAudit(Store& store) {
  ASSIGN_OR_RETURN(const std::string key, store.write(chainKey));
  return store.read([&](Transaction& reading) -> Result<int64_t> {
    ASSIGN_OR_RETURN(const Checkpoint ends, loadCheckpoint(reading, key));
    Link link = ends.pruned;
    // From the very start, so that a record planted before the first is seen.
    for (int64_t after = INT64_MIN;; after = link.sequence) {
      ASSIGN_OR_RETURN(const auto entries, readAudit(reading, after, kBatch));
      if (entries.empty()) break;
      for (const auto& entry : entries) RETURN_IF_ERROR(follow(key, link, entry));
    }
    if (link != ends.last) {
      return fail(Code::Tampered, "The trail should end at record {}, and ends at {}.",
                  ends.last.sequence, link.sequence);
    }
    return link.sequence - ends.pruned.sequence;
  });
}

Status verifyDrainedLine(Transaction& reading, std::string_view line) {
  const auto drained = parseJson(line);
  if (!drained || !member(*drained, "sequence").is_number_integer()) {
    return fail(Code::InvalidArgument, "This is not a line of \"postern audit --json\".");
  }
  const auto sequence = member(*drained, "sequence").get<int64_t>();
  ASSIGN_OR_RETURN(const auto pruned,
                   reading.queryOne("SELECT 1 FROM audit_checkpoints WHERE node = $1 AND "
                                    "pruned_sequence >= $2",
                                    {kNode, sequence}));
  if (pruned || sequence < 1) return {};
  ASSIGN_OR_RETURN(const auto entries, readAudit(reading, sequence - 1, 1));
  if (entries.empty() || parseJson(entries[0].line()).value_or(Json()) != *drained) {
    return fail(Code::Tampered, "Record {} differs from its drained copy.", sequence);
  }
  return {};
}

Result<int64_t> pruneAudit(Store& store, Time before) {
  const std::string cutoff = formatTime(before);
  return store.write([&](Transaction& writing) -> Result<int64_t> {
    ASSIGN_OR_RETURN(const std::string key, chainKey(writing));
    ASSIGN_OR_RETURN(Checkpoint ends, loadCheckpoint(writing, key));
    ASSIGN_OR_RETURN(const auto entries, readAudit(writing, ends.pruned.sequence, kBatch));
    for (const auto& entry : entries) {
      if (textMember(parseJson(entry.record).value_or(Json()), "time") >= cutoff) break;
      RETURN_IF_ERROR(follow(key, ends.pruned, entry));
    }
    RETURN_IF_ERROR(saveCheckpoint(writing, key, ends));
    return writing.execute("DELETE FROM audit WHERE node = $1 AND sequence <= $2",
                           {kNode, ends.pruned.sequence});
  });
}

}  // namespace postern
