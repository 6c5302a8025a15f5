#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "audit/chain.h"
#include "cli/commands.h"
#include "operations/accounts/user_lookup.h"

namespace postern {
namespace {

constexpr size_t kRecordsAtOnce = 1000;

std::string auditLine(const AuditEntry& entry) {
  const Json record = parseJson(entry.record).value_or(Json());
  const auto first = [&](std::initializer_list<const char*> keys) {
    const auto* key = std::find_if(keys.begin(), keys.end() - 1,
                                   [&](const char* one) { return !member(record, one).is_null(); });
    return cellText(member(record, *key));
  };
  std::string what = first({"tool", "method", "event"});
  if (record.contains("by") && what != first({"event"})) what = first({"event"}) + " " + what;
  std::string line = fmt::format("{}  {:<10} {:<16} {:<12} {:<26} {}", first({"time"}),
                                 first({"tenant"}), first({"user", "client"}),
                                 first({"host", "auth"}), what, first({"code", "status"}));
  if (member(record, "rows") > 0)
    line += ", " + first({"rows"}) + (record["rows"] == 1 ? " row" : " rows");
  if (record.contains("count")) line += ", " + first({"count"}) + " times";
  if (record.contains("by")) line += ", by " + first({"by"});
  if (record.contains("reason")) line += ": " + first({"reason"});
  return line;
}

Result<AuditPlace> placeAfter(const Strings& marks, const Store& store) {
  AuditPlace place;
  for (const std::string& mark : marks) {
    const size_t colon = mark.find(':');
    const bool has_node = colon != std::string::npos;
    const auto sequence = parseInteger(mark.substr(colon + 1));
    if (!sequence || (!has_node && store.isShared())) {
      return fail(
          Code::BadRequest,
          "--after takes a sequence number. With state on PostgreSQL, give NODE:N for each node.");
    }
    place[has_node ? mark.substr(0, colon) : std::string(kLocalNode)] = *sequence;
  }
  return place;
}

Status verifyDrained(Store& store, const Path& path) {
  std::ifstream file(path);
  if (!file) return fail(Code::NotFound, "Cannot read {}.", path.string());
  return store.read([&](Transaction& reading) -> Status {
    std::string line;
    for (int64_t number = 1; std::getline(file, line); ++number) {
      if (const Status same = trim(line).empty() ? Status() : verifyDrainedLine(reading, line);
          !same) {
        return fail(same.error().code, "{}:{}: {}", path.string(), number, same.error().message);
      }
    }
    return {};
  });
}

}  // namespace

Status auditCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, deploymentOf(options).openState());
  ASSIGN_OR_RETURN(AuditPlace place, placeAfter(options.after, *store));
  ASSIGN_OR_RETURN(const AuditFilter filter,
                   store->read([&](Transaction& reading) -> Result<AuditFilter> {
                     // The whole trail must print even if the publication is damaged.
                     Settings settings;
                     if (options.question.needsSettings()) {
                       ASSIGN_OR_RETURN(settings, liveSettings(reading));
                     }
                     return filterFor(reading, settings, options.question, systemClock().now());
                   }));
  if (options.csv) RETURN_IF_ERROR(printResult(auditCsvHeader()));
  while (true) {
    ASSIGN_OR_RETURN(const auto entries, store->read([&](Transaction& reading) {
      return readAudit(reading, place, kRecordsAtOnce);
    }));
    if (entries.empty()) {
      if (!options.follow) return {};
      std::this_thread::sleep_for(std::chrono::milliseconds(250));
      continue;
    }
    Strings lines;
    for (const AuditEntry& entry : entries) {
      if (!filter.admits(entry.record)) continue;
      lines.push_back(options.json  ? entry.line()
                      : options.csv ? auditCsvLine(entry)
                                    : auditLine(entry));
    }
    if (!lines.empty()) RETURN_IF_ERROR(printResult(join(lines, "\n")));
  }
}

Status auditVerifyCommand(const Options& options) {
  ASSIGN_OR_RETURN(const auto store, deploymentOf(options).openState());
  ASSIGN_OR_RETURN(const int64_t records, verifyAudit(*store));
  if (!options.drained.empty()) RETURN_IF_ERROR(verifyDrained(*store, options.drained));
  return printResult(fmt::format("The trail is intact: {}.", counted(records, "record")));
}

}  // namespace postern
