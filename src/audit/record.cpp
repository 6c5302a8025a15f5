#include "audit/record.h"

#include <fmt/compile.h>

#include "base/json.h"

namespace postern {

void AuditRecord::setCaller(const Caller& caller) {
  tenant = caller.tenant.id;
  user = caller.user ? caller.user->id : "";
  auth = caller.auth;
  client = caller.client;
  host = caller.host;
  scope = caller.scope;
  audience = caller.audience;
}

void AuditRecord::setCounts(int64_t rows_read, Deadline started) {
  const auto took = std::chrono::steady_clock::now() - started;
  rows = rows_read;
  duration_ms = double(std::chrono::ceil<std::chrono::microseconds>(took).count()) / 1000;
}

std::string encodeRecord(const AuditRecord& record) {
  constexpr size_t kUsualLine = 512;
  std::string line;
  line.reserve(kUsualLine);
  line.append(R"({"time":")").append(formatTime(record.time)) += '"';
  const auto text = [&](std::string_view lead, std::string_view value) {
    line += lead;
    value.empty() ? void(line += "null") : appendRepairedJsonString(line, value);
  };
  const auto number = [&](std::string_view lead, const auto& value) {
    line += lead;
    line += value ? fmt::format(FMT_COMPILE("{}"), *value) : "null";
  };
  text(R"(,"event":)", record.event);
  text(R"(,"method":)", record.method);
  text(R"(,"tool":)", record.tool);
  text(R"(,"tenant":)", record.tenant);
  text(R"(,"user":)", record.user);
  text(R"(,"auth":)", record.auth);
  text(R"(,"client":)", record.client);
  text(R"(,"host":)", record.host);
  text(R"(,"scope":)", record.scope);
  text(R"(,"audience":)", record.audience);
  text(record.code.empty() ? R"(,"status":"ok","code":)" : R"(,"status":"error","code":)",
       record.code);
  number(R"(,"rows":)", record.rows);
  number(R"(,"duration_ms":)", record.duration_ms);
  number(R"(,"surface":)", record.surface);
  if (record.count) number(R"(,"count":)", record.count);
  if (!record.change.empty()) text(R"(,"change":)", record.change);
  if (!record.by.empty()) text(R"(,"by":)", record.by);
  if (!record.reason.empty()) text(R"(,"reason":)", record.reason);
  line += '}';
  return line;
}

}  // namespace postern
