{{> get_resurrection_opportunities.sql}}
-- result: groups
SELECT printf('%d%s years ago', place, iif(place = 10, ' or more', '')) AS name, * FROM (
  SELECT min(10, (today - last_day) / 365) AS place, count(*) AS supporters, sum(value) / 100.0 AS value
  FROM resurrection GROUP BY 1
)
