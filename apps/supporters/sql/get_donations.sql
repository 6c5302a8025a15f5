WITH {{> parts/supporter.sql}}, {{> parts/donation.sql}},
period AS NOT MATERIALIZED (
  SELECT max(coalesce(:from, ''), iif(year IS NULL, '', {{> parts/year_start.sql}})) AS since,
    min(coalesce(:to, '~'), iif(year IS NULL, '~', date({{> parts/year_start.sql}}, '+1 year', '-1 day'))) || '~' AS until,
    coalesce(:from, :to, year) IS NULL AS is_open
  FROM (SELECT :year AS year)
),
of_supporter AS NOT MATERIALIZED (
  SELECT * FROM {{Donation}} AS d
  WHERE supporter_id = :supporter_id AND (:campaign_id IS NULL OR campaign_id = :campaign_id)
    AND ((SELECT is_open FROM period) OR +date BETWEEN (SELECT since FROM period) AND (SELECT until FROM period))
)
-- result: summary
SELECT coalesce(sum(gifts), 0) AS gifts, iif(count(*) = 0, (SELECT cents FROM no_giving), sum(cents)) / 100.0 AS total
FROM (
  SELECT coalesce(amount > 0, 1) AS gifts, round(amount * 100) AS cents FROM of_supporter WHERE {{> parts/counts.sql}}
  UNION ALL
  SELECT gifts, iif(amounts > 0, cents, (SELECT cents FROM no_giving)) FROM period, {{DailyGiving}} AS g
  WHERE coalesce(:supporter_id, :campaign_id) IS NULL AND date(day) BETWEEN since AND until
  UNION ALL
  SELECT gifts, iif(amounts > 0, cents, (SELECT cents FROM no_giving)) FROM period, {{CampaignGiving}} AS g
  WHERE :supporter_id IS NULL AND campaign_id = :campaign_id AND date(day) BETWEEN since AND until
  UNION ALL
  SELECT coalesce(amount > 0, 1), round(amount * 100) FROM period CROSS JOIN {{Donation}} AS d
  WHERE :supporter_id IS NULL AND is_open AND date IS NULL AND (:campaign_id IS NULL OR campaign_id = :campaign_id)
    AND {{> parts/counts.sql}}
)
-- A filter on a field that no donation has gives an unknown total, and not 0.
HAVING ((SELECT is_open FROM period) OR EXISTS (SELECT 1 FROM {{Donation}} AS d WHERE date IS NOT NULL))
  AND (:campaign_id IS NULL OR EXISTS (SELECT 1 FROM {{Donation}} AS d WHERE campaign_id IS NOT NULL))
  AND (:supporter_id IS NULL OR EXISTS (SELECT 1 FROM {{Donation}} AS d WHERE supporter_id IS NOT NULL))
-- result: rows
-- Each part has an index of its own, and SQLite merges them in order.
SELECT id, supporter_id, substr(date, 1, 10) AS date, date AS moment, amount, status, recurring, campaign_id, method,
  (SELECT name FROM supporter WHERE supporter.id = d.supporter_id) AS name
FROM (
  SELECT * FROM of_supporter
  UNION ALL
  SELECT * FROM {{Donation}} AS d WHERE :supporter_id IS NULL AND campaign_id = :campaign_id
    AND date BETWEEN (SELECT since FROM period) AND (SELECT until FROM period)
  UNION ALL
  SELECT * FROM {{Donation}} AS d WHERE coalesce(:supporter_id, :campaign_id) IS NULL
    AND date BETWEEN (SELECT since FROM period) AND (SELECT until FROM period)
  UNION ALL
  SELECT * FROM {{Donation}} AS d WHERE :supporter_id IS NULL AND (SELECT is_open FROM period)
    AND date IS NULL AND (:campaign_id IS NULL OR campaign_id = :campaign_id)
) AS d
