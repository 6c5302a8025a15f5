#include "sources/airtable/client.h"

#include "http/fetch.h"
#include "sources/mirrors.h"

namespace postern {
namespace {

constexpr std::string_view kAirtableApi = "https://api.airtable.com";
constexpr size_t kLargestAnswer = 128 << 20;
constexpr int kMostTries = 3;
constexpr int kTooManyRequests = 429;

std::string environmentValue(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return std::string(trim(value == nullptr ? "" : value));
}

// Errors come as {"error": {"type": T}}, {"error": T} or {"errors": [{"error": T}]}.
std::string errorTypeOf(const Json& answer) {
  const Json& errors = member(answer, "errors");
  const Json& error = member(errors.is_array() && !errors.empty() ? errors[0] : answer, "error");
  std::string type = error.is_string() ? error.get<std::string>() : textMember(error, "type");
  const bool is_code =
      type.size() <= 64 && type.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == type.npos;
  return is_code ? type : "";
}

}  // namespace

Result<AirtableClient> AirtableClient::open(const AirtableUrl& url,
                                            const AirtableSettings& settings,
                                            BaseRateLimiter* limiter) {
  const std::string address =
      settings.api.empty() ? environmentValue(kAirtableAddressVariable) : settings.api;
  const auto api = parseUrl(address.empty() ? kAirtableApi : address);
  if (!api || !api->isOrigin() || !api->isProtected()) {
    return fail(Code::InvalidConfig,
                "{} must be an https:// address with no path, or http:// on loopback.",
                kAirtableAddressVariable);
  }
  AirtableClient client;
  client.token_ = environmentValue(url.token_variable);
  if (client.token_.empty()) {
    return fail(Code::AuthMissing,
                "{} is not set. Give it an Airtable token for base {}, with the scopes "
                "data.records:read and schema.bases:read.",
                url.token_variable, url.base);
  }
  client.source_ = url;
  client.api_ = *api;
  client.timeout_ = std::chrono::milliseconds(settings.timeout_ms);
  client.limiter_ = limiter;
  return client;
}

// A 403 or 404 without one of Airtable's error types comes from a proxy, and counts as an outage.
Failure AirtableClient::refusal(int status, const Json& answer) const {
  const std::string type = errorTypeOf(answer);
  const std::string said = fmt::format("{}{}{}", status, type.empty() ? "" : " ", type);
  if (type == "PUBLIC_API_BILLING_LIMIT_EXCEEDED") return workspaceIsSpent();
  if (status == kTooManyRequests)
    return fail(Code::RateLimited, "Airtable asks for a pause ({}). Try again in 30 seconds.",
                said);
  if (type == "LIST_RECORDS_ITERATOR_NOT_AVAILABLE" || type == "INVALID_OFFSET_VALUE")
    return fail(Code::BadCursor, "Airtable lost its place in a listing ({}).", said);
  if (type == "TABLE_NOT_FOUND" || type == "UNKNOWN_FIELD_NAME")
    return fail(Code::SourceChanged, "A table or field went while it was being read ({}).", said);
  if (!type.empty() && status == 401) {
    return fail(Code::AuthInvalid, "Airtable refuses the token in {} ({}). Make a new one.",
                source_.token_variable, said);
  }
  if (!type.empty() && (status == 403 || status == 404)) {
    return fail(Code::AuthInvalid,
                "The token in {} cannot read base {}, or there is no such base ({}). It needs "
                "access to the base, and the scopes data.records:read and schema.bases:read.",
                source_.token_variable, source_.base, said);
  }
  return fail(Code::Unavailable, "Airtable is not answering as it should ({}).", said);
}

Result<Json> AirtableClient::getOnce(const Url& url, int& status) const {
  const auto fetched =
      fetch(url, {.most_bytes = kLargestAnswer,
                  .timeout = timeout_,
                  .allow_private = api_.origin() != kAirtableApi,
                  .allow_http = api_.isLoopback(),
                  .headers = {{"Authorization", "Bearer " + token_}},
                  .stop = limiter_ != nullptr ? limiter_->stop() : std::stop_token()});
  if (!fetched) {
    const Error& error = fetched.error();
    return fail(Code::Unavailable, "Airtable cannot be reached at {} ({}).", api_.origin(),
                error.detail.empty() ? error.message : error.detail);
  }
  status = fetched->status;
  auto answer = parseJson(fetched->body);
  if (status == 200 && answer) return answer;
  return refusal(status, std::move(answer).value_or(Json()));
}

Result<Json> AirtableClient::get(const std::string& path, const Fields& query) {
  using namespace std::chrono;
  Url url = api_;
  url.path = "/v0/" + path;
  if (!query.empty()) url.query = encodeForm(query);
  for (int tries = 1;; ++tries) {
    if (limiter_ != nullptr) RETURN_IF_ERROR(limiter_->takeCall());
    int status = 0;
    Result<Json> answer = getOnce(url, status);
    if (answer || limiter_ == nullptr) return answer;
    const Code code = answer.error().code;
    const bool may_pass = code == Code::RateLimited || status >= 500;
    if (may_pass || status == 0 || status == 401 || code == Code::OverLimit) {
      RETURN_IF_ERROR(limiter_->returnCall(code == Code::OverLimit ? seconds(1h)
                                           : code == Code::RateLimited
                                               ? BaseRateLimiter::kWaitAfter429
                                               : 0s));
    }
    RETURN_IF_ERROR(limiter_->sleep(0ms));
    if (!may_pass || tries == kMostTries || !limiter_->waits()) return answer;
    RETURN_IF_ERROR(limiter_->sleep(tries * 500ms));
  }
}

Result<Json> AirtableClient::schema() { return get("meta/bases/" + source_.base + "/tables", {}); }

std::string AirtableClient::baseName() {
  const Json answer = get("meta/bases", {}).value_or(Json());
  for (const Json& base : member(answer, "bases")) {
    if (textMember(base, "id") == source_.base) return textMember(base, "name");
  }
  return {};
}

// A table has at most 500 fields, whose ids fit in the 16,000 characters of a URL.
Status AirtableClient::listRecords(const std::string& table, const Strings& fields,
                                   std::optional<Time> since,
                                   const std::function<Status(const Json&)>& take) {
  Fields query{{"returnFieldsByFieldId", "true"}};
  for (const std::string& field : fields) query.emplace_back("fields[]", field);
  if (since) {
    query.emplace_back(
        "filterByFormula",
        fmt::format("OR(IS_AFTER(LAST_MODIFIED_TIME(),'{0}'),IS_AFTER(CREATED_TIME(),'{0}'))",
                    formatTime(*since)));
  }
  std::string offset;
  for (int starts = 1;;) {
    Fields paged = query;
    if (!offset.empty()) paged.emplace_back("offset", offset);
    const Result<Json> page = get(source_.base + "/" + table, paged);
    if (!page && page.error().code == Code::BadCursor) {
      if (++starts > kMostTries) return fail(Code::Unavailable, "{}", page.error().message);
      offset.clear();
      continue;
    }
    if (!page) return fail(page.error());
    const Json& records = member(*page, "records");
    const auto is_record = [](const Json& record) { return !textMember(record, "id").empty(); };
    if (!records.is_array() || !std::all_of(records.begin(), records.end(), is_record))
      return fail(Code::Unavailable, "Airtable's answer is not a list of records.");
    for (const Json& record : records) RETURN_IF_ERROR(take(record));
    const std::string last = std::exchange(offset, textMember(*page, "offset"));
    if (offset.empty()) return {};
    if (offset == last) return fail(Code::Unavailable, "Airtable gives one page again and again.");
  }
}

}  // namespace postern
