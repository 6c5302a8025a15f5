{{> get_at_risk_supporters.sql}}
-- result: groups
SELECT CASE WHEN last_day > at_risk_from THEN 'Overdue'
    WHEN 2 * last_day > at_risk_from + lapsed_before THEN 'Going quiet' ELSE 'About to lapse' END AS name,
  -max(last_day) AS place, count(*) AS supporters, sum(value) / 100.0 AS value
FROM at_risk GROUP BY 1
