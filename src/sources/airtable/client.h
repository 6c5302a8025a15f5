#pragma once

#include <functional>
#include <optional>

#include "http/url.h"
#include "sources/airtable/base_schema.h"
#include "sources/airtable/ledger.h"

namespace postern {

/// Reads one base through Airtable's Web API. Calls block. An error's code tells what is wrong:
/// AuthMissing (no token here), AuthInvalid (the token is refused), SourceChanged, RateLimited,
/// OverLimit (the month's calls) or Unavailable. Its message is for the operator, and never holds
/// the token, a cell or Airtable's own text.
class AirtableClient {
 public:
  /// `limiter` must outlive the client. It is null where there is no state yet, and calls are then
  /// not counted.
  static Result<AirtableClient> open(const AirtableUrl& url, const AirtableSettings& settings,
                                     BaseRateLimiter* limiter);

  /// Returns the base's tables and fields, for parseBaseSchema.
  Result<Json> schema();

  /// Returns the base's name, or nothing if Airtable does not tell it.
  std::string baseName();

  /// Passes each record to `take`, with these fields by id. With `since`, it lists only those made
  /// or edited since then. It may pass a record twice.
  Status listRecords(const std::string& table, const Strings& fields, std::optional<Time> since,
                     const std::function<Status(const Json& record)>& take);

 private:
  AirtableClient() = default;
  Result<Json> get(const std::string& path, const Fields& query);
  Result<Json> getOnce(const Url& url, int& status) const;
  Failure refusal(int status, const Json& answer) const;

  AirtableUrl source_;
  Url api_;
  std::string token_;
  std::chrono::milliseconds timeout_{};
  BaseRateLimiter* limiter_ = nullptr;
};

}  // namespace postern
