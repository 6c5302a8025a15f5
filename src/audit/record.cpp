#include "audit/record.h"

#include <fmt/compile.h>

#include "base/json.h"
#include "base/text.h"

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
  const auto key = [&](std::string_view name) { line.append(",\"").append(name).append("\":"); };
  const auto text = [&](std::string_view name, std::string_view value) {
    key(name);
    if (value.empty()) {
      line += "null";
    } else {
      isUtf8(value) ? appendJsonString(line, value) : appendJsonString(line, repairUtf8(value));
    }
  };
  const auto number = [&](std::string_view name, const auto& value) {
    key(name);
    line += value ? fmt::format(FMT_COMPILE("{}"), *value) : "null";
  };
  text("event", record.event);
  text("method", record.method);
  text("tool", record.tool);
  text("tenant", record.tenant);
  text("user", record.user);
  text("auth", record.auth);
  text("client", record.client);
  text("host", record.host);
  text("scope", record.scope);
  text("audience", record.audience);
  text("status", record.code.empty() ? "ok" : "error");
  text("code", record.code);
  number("rows", record.rows);
  number("duration_ms", record.duration_ms);
  number("surface", record.surface);
  if (record.count) number("count", record.count);
  if (!record.change.empty()) text("change", record.change);
  if (!record.by.empty()) text("by", record.by);
  if (!record.reason.empty()) text("reason", record.reason);
  line += '}';
  return line;
}

}  // namespace postern
