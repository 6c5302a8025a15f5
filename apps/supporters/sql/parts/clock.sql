-- Days are Julian day numbers. `until` sorts after every time on the day of :as_of.
-- A month before 31 March is the last day of February.
months_ago AS (
  SELECT column1 AS name, CAST(0.5 + min(
    julianday(:as_of, -column2 || ' months'),
    julianday(:as_of, 'start of month', (1 - column2) || ' months', '-1 day')) AS INTEGER) AS day
  FROM (VALUES ('at_risk', {{constants.at_risk_months}}), ('lapsed', {{constants.lapsed_months}}),
    ('active', {{constants.active_months}}), ('contact', {{constants.no_contact_months}}), ('year', 12))
),
clock AS MATERIALIZED (
  SELECT CAST(julianday(:as_of) + 0.5 AS INTEGER) AS today, :as_of || '~' AS until,
    12 * substr(:as_of, 1, 4) + substr(:as_of, 6, 2) AS month,
    CAST(julianday(:as_of) + 0.5 AS INTEGER) - {{constants.recognition_days}} AS recent_from,
    date(:as_of, -{{constants.recognition_days}} || ' days') AS recent_date,
    12 * strftime('%Y', :as_of, -{{constants.recognition_days}} || ' days')
      + strftime('%m', :as_of, -{{constants.recognition_days}} || ' days') AS recent_month,
    max(iif(name = 'at_risk', day, 0)) AS at_risk_from,
    max(iif(name = 'lapsed', day, 0)) AS lapsed_before,
    max(iif(name = 'active', day, 0)) AS active_since,
    max(iif(name = 'contact', day, 0)) AS contact_since,
    max(iif(name = 'year', day, 0)) AS year_ago
  FROM months_ago
)
