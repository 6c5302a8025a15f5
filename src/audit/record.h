#pragma once

#include <optional>
#include <string>

#include "base/caller.h"
#include "base/result.h"

namespace postern {

/// One record of the audit trail. Empty text is written as null. It has no field for credentials,
/// argument values or rows, and `tool` and `method` take only names that Postern serves.
struct AuditRecord {
  std::string event;  ///< "request", "consent", "denial", "disconnect", "publish", ...
  Time time;
  std::string method;
  std::string tool;
  std::string tenant;
  std::string user;
  std::string auth;
  std::string client;
  std::string host;
  std::string scope;
  std::string audience;
  std::string code;  ///< Empty for a success.
  std::optional<int64_t> rows;
  std::optional<double> duration_ms;
  std::optional<int64_t> surface;
  std::optional<int64_t> count;  ///< Set where one record stands for many refusals.
  std::string change;            ///< The id of a proposal or a direct write.
  std::string by;                ///< Who made the change, as Actor::by names them.
  std::string reason;            ///< The reason that they gave.

  void setCaller(const Caller& caller);
  void setCounts(int64_t rows_read, Deadline started);
  void setRefusal(Code refusal) { code = codeName(refusal); }
  void setRefusal(const Error& refusal) { code = refusal.label(); }
};

/// Returns the record as a JSON object on one line, with its time first.
std::string encodeRecord(const AuditRecord& record);

}  // namespace postern
