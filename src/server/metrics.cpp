#include "server/metrics.h"

#include <ctime>
#include <fstream>

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include "audit/chain.h"
#include "base/log.h"
#include "base/periodic.h"

namespace postern {
namespace {

using prometheus::MetricType;

constexpr size_t kRecordsAtOnce = 2000;
constexpr int64_t kPastTheEnd = INT64_MAX;

// Returns a member that is a name or a number, or empty text if it is null. Parsing the whole
// record would cost a good part of what the call did. A search for the key cannot match inside a
// string, because quotes are escaped there.
std::string plainMember(std::string_view record, std::string_view key) {
  const size_t found = record.find(key);
  if (found == std::string_view::npos) return {};
  const std::string_view rest = record.substr(found + key.size());
  if (rest.starts_with('"')) return std::string(rest.substr(1, rest.find('"', 1) - 1));
  return std::string(rest.substr(0, rest.find_first_not_of("0123456789")));
}

double residentBytes() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * double(sysconf(_SC_PAGESIZE));
}

prometheus::MetricFamily reading(std::string name, std::string help, double value,
                                 MetricType type = MetricType::Gauge) {
  prometheus::MetricFamily family{std::move(name), std::move(help), type};
  prometheus::ClientMetric& metric = family.metric.emplace_back();
  metric.gauge.value = metric.counter.value = value;
  return family;
}

class PrometheusMetrics final : public Metrics {
 public:
  PrometheusMetrics(Store& store, const HttpServer& http, const Certificate* certificate,
                    bool logs_access)
      : store_(store), http_(http), certificate_(certificate), logs_access_(logs_access) {}

  Status start() {
    RETURN_IF_ERROR(store_.read([&](Transaction& state) -> Status {
      node_ = state.node();
      ASSIGN_OR_RETURN(const Strings nodes, loadNodeList(state));
      for (const std::string& node : nodes) place_[node] = kPastTheEnd;
      if (!contains(nodes, node_)) return {};
      ASSIGN_OR_RETURN(const Chain chain, loadChain(state, node_, false));
      place_[node_] = chain.last.sequence;
      return {};
    }));
    follower_ = runPeriodically(std::chrono::seconds(1), [this] { followTrail(); });
    return {};
  }

  void countRequest(std::string_view route, int status, double seconds) override {
    static const prometheus::Histogram::BucketBoundaries buckets{
        0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30};
    prometheus::Labels labels{{"route", std::string(route)}};
    durations_.Add(labels, buckets).Observe(seconds);
    labels["status"] = std::to_string(status);
    requests_.Add(labels).Increment();
  }

  std::string text(bool is_ready) override {
    const HttpServer::Load load = http_.load();
    std::vector<prometheus::MetricFamily> all = registry_.Collect();
    all.push_back(reading("postern_build_info", "The version.", 1));
    all.back().metric[0].label.push_back({"version", POSTERN_VERSION});
    all.insert(
        all.end(),
        {reading("postern_ready", "1 if /ready answers 200.", is_ready ? 1 : 0),
         reading("postern_http_connections", "Open connections.", double(load.connections)),
         reading("postern_http_requests_in_flight", "Requests under way.", double(load.requests)),
         reading("postern_http_streams", "Open event streams.", double(load.streams)),
         reading("process_start_time_seconds", "When it began to serve.",
                 double(unixSeconds(started_))),
         reading("process_resident_memory_bytes", "Resident memory.", residentBytes()),
         reading("process_cpu_seconds_total", "Processor time.",
                 double(std::clock()) / CLOCKS_PER_SEC, MetricType::Counter)});
    if (certificate_ != nullptr) {
      all.push_back(reading("postern_tls_expiry_time_seconds", "When the certificate expires.",
                            double(unixSeconds(certificate_->expiresAt()))));
    }
    if (logs_access_) {
      all.push_back(reading("postern_access_lines_dropped_total",
                            "Lines that the log's reader was too slow for.",
                            double(droppedAccessLines()), MetricType::Counter));
    }
    return prometheus::TextSerializer().Serialize(all);
  }

 private:
  // If the state cannot answer, `place_` stays where it is, and the next run goes on from there.
  void followTrail() {
    for (size_t found = kRecordsAtOnce; found == kRecordsAtOnce;) {
      AuditPlace next = place_;
      const auto entries =
          store_.read([&](Transaction& state) { return readAudit(state, next, kRecordsAtOnce); });
      if (!entries) return;
      place_ = std::move(next);
      for (const AuditEntry& entry : *entries) {
        if (entry.node == node_) {
          countRecord(entry.record);
        } else {
          place_[entry.node] = kPastTheEnd;
        }
      }
      found = entries->size();
    }
  }

  void countRecord(std::string_view record) {
    const std::string tool = plainMember(record, R"(,"tool":)");
    const std::string code = plainMember(record, R"(,"code":)");
    const std::string event = plainMember(record, R"(,"event":)");
    records_.Add({{"event", event}, {"tool", tool}, {"code", code.empty() ? "OK" : code}})
        .Increment(double(parseInteger(plainMember(record, R"(,"count":)")).value_or(1)));
    const int64_t rows = parseInteger(plainMember(record, R"(,"rows":)")).value_or(0);
    if (event == "request" && rows > 0) rows_.Add({{"tool", tool}}).Increment(double(rows));
  }

  prometheus::Family<prometheus::Counter>& counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
  }

  Store& store_;
  const HttpServer& http_;
  const Certificate* const certificate_;
  const bool logs_access_;
  const Time started_ = systemClock().now();
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& requests_ =
      counters("postern_http_requests_total", "Requests answered.");
  prometheus::Family<prometheus::Counter>& records_ =
      counters("postern_events_total", "Events in this node's trail.");
  prometheus::Family<prometheus::Counter>& rows_ =
      counters("postern_rows_total", "Rows that tools read or wrote.");
  prometheus::Family<prometheus::Histogram>& durations_ =
      prometheus::BuildHistogram()
          .Name("postern_http_request_duration_seconds")
          .Help("From the end of a request to the start of its reply.")
          .Register(registry_);
  std::string node_;
  AuditPlace place_;
  std::jthread follower_;
};

}  // namespace

Result<std::unique_ptr<Metrics>> Metrics::open(Store& store, const HttpServer& http,
                                               const Certificate* certificate, bool logs_access) {
  auto metrics = std::make_unique<PrometheusMetrics>(store, http, certificate, logs_access);
  RETURN_IF_ERROR(metrics->start());
  return std::unique_ptr<Metrics>(std::move(metrics));
}

}  // namespace postern
