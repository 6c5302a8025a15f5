#include "audit/search.h"

#include "base/json.h"

namespace postern {
namespace {

constexpr size_t kTimeStart = std::string_view(R"({"time":")").size();
constexpr size_t kTimeLength = std::string_view("2026-07-21T14:32:01.250Z").size();

std::string_view timeOfRecord(std::string_view record) {
  record.remove_prefix(std::min(kTimeStart, record.size()));
  return record.substr(0, record.find('"'));
}

// Writes a filter as SQL, for statements whose first two parameters are a node and a sequence
// number.
class FilterSql {
 public:
  explicit FilterSql(const AuditFilter& filter) {
    for (const Strings& pieces : filter.demands) {
      narrowByEvent(pieces);
      Strings tests{"1 = 0"};
      // This is the only exact test for a substring that both databases have.
      for (const std::string& piece : pieces)
        tests.push_back(fmt::format("replace(record, {}, '') <> record", bind(piece)));
      condition_ += " AND (" + join(tests, " OR ") + ")";
    }
    const std::string time =
        fmt::format(" AND substr(record, {}, {})", kTimeStart + 1, kTimeLength);
    if (filter.since) condition_ += time + " >= " + bind(formatTime(*filter.since));
    if (filter.before) condition_ += time + " < " + bind(formatTime(*filter.before));
  }

  Result<std::vector<StateRow>> run(Transaction& reading, const std::string& head,
                                    const std::string& tail, const std::string& node,
                                    int64_t sequence) const {
    std::vector<Parameter> parameters{node, sequence};
    parameters.insert(parameters.end(), values_.begin(), values_.end());
    return reading.query(head + condition_ + tail, parameters);
  }

 private:
  // The event comes at a fixed offset, after the time. Testing that place first spares most records
  // the search for each piece.
  void narrowByEvent(const Strings& pieces) {
    const auto is_event = [](const std::string& one) { return one.starts_with(R"(,"event":)"); };
    if (pieces.size() < 2 || !std::ranges::all_of(pieces, is_event)) return;
    const size_t length =
        std::ranges::min(pieces, {}, [](const auto& one) { return one.size(); }).size();
    Strings starts;
    for (const std::string& piece : pieces) starts.push_back(bind(piece.substr(0, length)));
    condition_ += fmt::format(" AND substr(record, {}, {}) IN ({})", kTimeStart + kTimeLength + 2,
                              length, join(starts, ", "));
  }

  std::string bind(std::string value) {
    values_.push_back(std::move(value));
    return fmt::format("${}", values_.size() + 2);
  }

  std::string condition_;
  Strings values_;
};

// Returns the last sequence number of each node.
Result<AuditPlace> endsOfChains(Transaction& reading) {
  ASSIGN_OR_RETURN(const auto rows,
                   reading.query("SELECT node, last_sequence FROM audit_checkpoints", {}));
  AuditPlace ends;
  for (const StateRow& row : rows) ends[row.text(0)] = row.integer(1);
  return ends;
}

}  // namespace

std::string AuditFilter::piece(std::string_view name, std::string_view value) {
  std::string text = fmt::format(",\"{}\":", name);
  appendJsonString(text, repairUtf8(value));
  return text;
}

void AuditFilter::demand(std::string_view name, const Strings& values) {
  Strings& pieces = demands.emplace_back();
  for (const std::string& value : values) pieces.push_back(piece(name, value));
}

bool AuditFilter::admits(std::string_view record) const {
  const auto holds = [&](const std::string& one) { return record.find(one) != std::string::npos; };
  return std::ranges::all_of(
             demands, [&](const Strings& pieces) { return std::ranges::any_of(pieces, holds); }) &&
         (!since || timeOfRecord(record) >= formatTime(*since)) &&
         (!before || timeOfRecord(record) < formatTime(*before));
}

Result<AuditFindings> searchAudit(Transaction& reading, const AuditFilter& filter, AuditPlace place,
                                  int64_t most) {
  ASSIGN_OR_RETURN(const AuditPlace ends, endsOfChains(reading));
  const FilterSql sql(filter);
  std::vector<std::vector<AuditEntry>> chains;  // Each has its newest entry last.
  for (const auto& [node, last] : ends) {
    const int64_t before = place.emplace(node, last + 1).first->second;
    ASSIGN_OR_RETURN(
        const auto rows,
        sql.run(reading,
                "SELECT sequence, record, mac FROM audit WHERE node = $1 AND sequence < $2",
                fmt::format(" ORDER BY sequence DESC LIMIT {}", most + 1), node, before));
    auto& chain = chains.emplace_back();
    for (auto row = rows.rbegin(); row != rows.rend(); ++row)
      chain.push_back({node, row->integer(0), row->text(1), row->text(2)});
  }
  AuditFindings findings;
  while (true) {
    std::erase_if(chains, [](const auto& chain) { return chain.empty(); });
    if (chains.empty()) return findings;
    if (std::ssize(findings.entries) == most) break;
    auto& latest = *std::ranges::max_element(
        chains, {}, [](const auto& chain) { return timeOfRecord(chain.back().record); });
    place[latest.back().node] = latest.back().sequence;
    findings.entries.push_back(std::move(latest.back()));
    latest.pop_back();
  }
  findings.older = std::move(place);
  return findings;
}

Result<DailyCounts> countAuditByDay(Transaction& reading, const AuditFilter& filter,
                                    const TimeZone& zone) {
  ASSIGN_OR_RETURN(const AuditPlace ends, endsOfChains(reading));
  const FilterSql sql(filter);
  // Records are counted by the minute, because a local day may start at any minute of UTC.
  const std::string head = fmt::format(
      "SELECT substr(record, {}, 16), count(*), count(CASE WHEN replace(record, '{}', '') = record "
      "THEN 1 END) FROM audit WHERE node = $1 AND sequence > $2",
      kTimeStart + 1, AuditFilter::piece("status", "ok"));
  DailyCounts counts;
  for (const auto& [node, last] : ends) {
    const int64_t unread = last - DailyCounts::kMostRead;
    ASSIGN_OR_RETURN(const auto rows, sql.run(reading, head, " GROUP BY 1", node, unread));
    for (const StateRow& row : rows) {
      cctz::time_point<cctz::seconds> minute;
      if (!cctz::parse("%Y-%m-%dT%H:%M", row.text(0), cctz::utc_time_zone(), &minute)) continue;
      DailyCounts::Day& day = counts.days[zone.dayOf(minute)];
      day.ok += row.integer(1) - row.integer(2);
      day.refused += row.integer(2);
    }
    ASSIGN_OR_RETURN(const auto edge,
                     reading.queryOne("SELECT record FROM audit WHERE node = $1 AND sequence = $2",
                                      {node, unread}));
    counts.is_partial |= edge && AuditFilter{.since = filter.since}.admits(edge->text(0));
  }
  return counts;
}

}  // namespace postern
