WITH {{> parts/urgent.sql}}, {{> parts/events.sql}},
this_year AS MATERIALIZED (
  SELECT clock.*, julianday({{> parts/year_start.sql}}) AS opens,
    julianday({{> parts/year_start.sql}}, '-1 year') AS opened_before
  FROM clock, (SELECT {{> parts/fiscal_year.sql}} AS year)
)
-- result: giving
SELECT coalesce(sum(iif(day = today, gifts, 0)), 0) AS gifts_today, total(iif(day = today, cents, 0)) / 100 AS today,
  total(iif(day > today - 7, cents, 0)) / 100 AS last_7_days, total(iif(day > today - 30, cents, 0)) / 100 AS last_30_days,
  total(iif(day >= opens, cents, 0)) / 100 AS year_to_date,
  total(iif(day BETWEEN opened_before AND year_ago, cents, 0)) / 100 AS prior_year_to_date
FROM this_year CROSS JOIN {{DailyGiving}} AS g WHERE day <= today
-- result: queues
SELECT * FROM urgent_size CROSS JOIN segment_name USING (priority)
-- result: upcoming_events
SELECT * FROM event_list WHERE date BETWEEN :as_of AND date(:as_of, '+30 days')
