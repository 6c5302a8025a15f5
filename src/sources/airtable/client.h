#pragma once

#include <functional>
#include <optional>

#include "http/url.h"
#include "sources/airtable/base_rate_limiter.h"

namespace postern {

/// Reads one base through Airtable's Web API. Calls block. An error's code tells what is wrong:
/// AuthMissing (no token here), AuthInvalid (the token is refused), SourceChanged, RateLimited,
/// OverLimit (the month's calls) or Unavailable. Its words are for the operator, and never hold the
/// token, a cell or any of Airtable's own.
class AirtableClient {
 public:
  /// `turns` must outlive it. Null, where there is no state yet, leaves calls uncounted.
  static Result<AirtableClient> open(const AirtableUrl& url, const AirtableSettings& settings,
                                     BaseRateLimiter* turns);

  /// For parseBaseSchema.
  Result<Json> schema();

  /// Empty if Airtable does not tell.
  std::string baseName();

  /// Gives each record, or each that was made or edited `since`, with those fields by id. It may
  /// give one twice.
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
  BaseRateLimiter* turns_ = nullptr;
};

}  // namespace postern
