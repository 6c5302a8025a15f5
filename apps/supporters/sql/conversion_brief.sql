{{> get_conversion_opportunities.sql}}
-- result: groups
SELECT CASE WHEN volunteered_day >= active_since AND attended_day >= active_since THEN 'Both'
    WHEN volunteered_day >= active_since THEN 'Volunteered' ELSE 'Attended' END AS name,
  0 AS place, count(*) AS supporters, sum(value) / 100.0 AS value
FROM conversion GROUP BY 1
