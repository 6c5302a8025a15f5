#include "identity/accounts/user_list.h"
#include "operations/incidents/incidents.h"
#include "query/catalog/instant.h"

namespace postern {
namespace {

constexpr int64_t kLargestAge = 100'000;

// A date stands for its first moment or, with `through_day`, for the first moment of the next day.
Result<Time> readMoment(std::string_view text, Time now, const TimeZone& zone, bool through_day) {
  using namespace std::chrono_literals;
  static const std::map<char, std::chrono::seconds> units{
      {'s', 1s}, {'m', 1min}, {'h', 1h}, {'d', 24h}};
  const auto age = parseInteger(text.substr(0, text.size() - 1));
  if (age && *age >= 0 && *age <= kLargestAge && units.contains(text.back()))
    return now - *age * units.at(text.back());
  if (auto moment = momentOf(Cell(text)); moment && text.find('-') == 4) {
    if (through_day && moment->kind == Moment::Kind::Day) moment = moment->nextDay();
    return std::chrono::floor<std::chrono::milliseconds>(moment->instantIn(zone));
  }
  return fail(Code::BadRequest,
              "{} is not a time. Write 2026-07-21, 2026-07-21T14:30Z, or an age such as 90m, 2h "
              "or 7d.",
              inQuotes(text));
}

}  // namespace

Result<AuditFilter> filterFor(Transaction& reading, const Settings& settings,
                              const TrailQuestion& question, Time now) {
  AuditFilter filter;
  for (const auto& [name, value] :
       {std::pair("tenant", question.tenant), std::pair("tool", question.tool),
        std::pair("event", question.event), std::pair("status", question.status)}) {
    if (!value.empty()) filter.demand(name, {value});
  }
  if (!question.client.empty()) {
    filter.demand("client", {question.client});
    filter.demands.back().push_back(AuditFilter::piece("host", question.client));
  }
  if (!question.user.empty()) {
    filter.demand("user", {question.user});
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, settings, question.tenant));
    for (const ListedUser& one : users) {
      if (one.user.name != question.user || one.user.id == question.user) continue;
      filter.demands.back().push_back(AuditFilter::piece("tenant", one.user.tenant) +
                                      AuditFilter::piece("user", one.user.id));
    }
  }
  if (!question.since.empty()) {
    ASSIGN_OR_RETURN(filter.since, readMoment(question.since, now, settings.time_zone, false));
  }
  if (!question.until.empty()) {
    ASSIGN_OR_RETURN(filter.before, readMoment(question.until, now, settings.time_zone, true));
  }
  return filter;
}

}  // namespace postern
