// The overview page. Its usage chart is an SVG that needs no script and no inline style.
#include "admission/alerts/alert_records.h"
#include "audit/search.h"
#include "web/admin/admin_request.h"

namespace postern {
namespace {

constexpr int kChartDays = 14;
constexpr double kChartTop = 12;
constexpr double kChartFloor = 172;

// Returns a round, even number that is at least `most`, for the top of the chart.
int64_t chartCeiling(int64_t most) {
  for (int64_t unit = 1;; unit *= 10) {
    for (const int64_t step : {2, 4, 6, 10}) {
      if (step * unit >= most) return step * unit;
    }
  }
}

Json chartValues(DailyCounts counts, int64_t first_day) {
  int64_t most = 0;
  for (const auto& [date, day] : counts.days) most = std::max(most, day.ok + day.refused);
  const int64_t ceiling = chartCeiling(most);
  // Even one call leaves a mark.
  const auto height = [&](int64_t calls) {
    return calls == 0 ? 0
                      : std::max(1.5, (kChartFloor - kChartTop) * double(calls) / double(ceiling));
  };
  const auto share = [](double days) { return fmt::format("{:.2f}%", 100 * days / kChartDays); };
  Json chart{{"partial", counts.is_partial}, {"bar_width", share(0.64)}};
  for (const int64_t mark : {int64_t(0), ceiling / 2, ceiling})
    chart["marks"].push_back({{"y", kChartFloor - height(mark)}, {"label", mark}});
  for (int i = 0; i < kChartDays; ++i) {
    const std::string date = formatTime(Time(std::chrono::days(first_day + i))).substr(0, 10);
    const DailyCounts::Day day = counts.days[first_day + i];
    chart["days"].push_back({{"date", date},
                             {"label", date.substr(5)},
                             {"x", share(i + 0.18)},
                             {"middle", share(i + 0.5)},
                             {"ok", day.ok},
                             {"ok_y", kChartFloor - height(day.ok)},
                             {"ok_height", height(day.ok)},
                             {"refused", day.refused},
                             {"refused_y", kChartFloor - height(day.ok) - height(day.refused)},
                             {"refused_height", height(day.refused)}});
  }
  return chart;
}

}  // namespace

Result<Json> overviewView(const AdminRequest& admin) {
  ASSIGN_OR_RETURN(Json values, incidentsView(admin));
  return admin.deployment.read([&](Transaction& reading) -> Result<Json> {
    const std::string tenant = admin.shownTenant();
    const TimeZone& zone = admin.settings().time_zone;
    const int64_t first_day = zone.dayOf(admin.actor.now()) - (kChartDays - 1);
    const Time start = zone.startOfDay(first_day);
    AuditFilter calls{.since = start};
    if (!tenant.empty()) calls.demand("tenant", {tenant});
    calls.demands.push_back(
        {AuditFilter::piece("event", "request") + AuditFilter::piece("method", "tools/call")});
    ASSIGN_OR_RETURN(DailyCounts counts, countAuditByDay(reading, calls, zone));
    ASSIGN_OR_RETURN(const auto users, listAllUsers(reading, admin.settings(), tenant));
    ASSIGN_OR_RETURN(const auto connections,
                     listActiveConnections(reading, admin.page.site, tenant, admin.actor.now()));
    ASSIGN_OR_RETURN(const auto alerts, listAlerts(reading));
    const auto is_recent = [&](const Alert& alert) {
      return AdminReach{tenant}.covers(alert.tenant) && (alert.paused || alert.raised_at >= start);
    };
    const DailyCounts::Day today = counts.days[zone.dayOf(admin.actor.now())];
    const auto tile = [&](const char* label, int64_t number, const char* page) {
      values["tiles"].push_back({{"label", label},
                                 {"number", number},
                                 {"href", adminAddress(page, {{"tenant", tenant}})}});
    };
    tile("Tool calls today", today.ok + today.refused, "audit");
    tile("People", std::ssize(users), "people");
    tile("Connections", std::ssize(connections), "connections");
    tile("Recent alerts", std::ranges::count_if(alerts, is_recent), "alerts");
    values["chart"] = chartValues(std::move(counts), first_day);
    values["time_zone"] = zone.name();
    values["surface"] = admin.page.site.surface;
    values["url"] = admin.page.site.audience();
    ASSIGN_OR_RETURN(values["tenants"], admin.tenantChoices(reading, tenant));
    return std::move(values);
  });
}

}  // namespace postern
