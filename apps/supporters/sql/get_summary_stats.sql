WITH {{> parts/donation.sql}}, {{> parts/activity.sql}},
bounds AS (
  SELECT year, {{> parts/year_start.sql}} AS starts, date({{> parts/year_start.sql}}, '+1 year', '-1 day') AS ends
  FROM (SELECT coalesce(:year, {{> parts/fiscal_year.sql}}) AS year)
),
-- Empty for a year that has not begun.
period AS MATERIALIZED (
  SELECT *, min(ends, :as_of) || '~' AS until, 12 * substr(starts, 1, 4) + substr(starts, 6, 2) AS first_month,
    iif(ends <= :as_of, 12, (substr(:as_of, 6, 2) - substr(starts, 6, 2) + 12) % 12) AS whole_months,
    CAST(julianday(starts, '-1 year') + 0.5 AS INTEGER) AS opened_before,
    CAST(julianday(starts) + 0.5 AS INTEGER) AS opens, CAST(julianday(min(ends, :as_of)) + 0.5 AS INTEGER) AS closes
  FROM bounds WHERE starts <= :as_of
),
-- A donor's first and last gifts settle most cases, and their months all but an unfinished one.
donor AS NOT MATERIALIZED (
  SELECT first_day >= opens AS is_new,
    CASE WHEN first_day >= opens THEN 0 WHEN last_day < opens OR first_day >= opened_before THEN 1
      ELSE instr(substr(months, first_month - 11 - months_from, 12), 'x') > 0 END AS gave_before,
    CASE WHEN last_day < opens THEN 0 WHEN last_day <= closes OR first_day >= opens THEN 1
      WHEN instr(substr(months, first_month + 1 - months_from, whole_months), 'x') THEN 1
      WHEN whole_months < 12 AND substr(months, first_month + whole_months + 1 - months_from, 1) = 'x' THEN EXISTS (
        SELECT 1 FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date BETWEEN starts AND until)
      ELSE 0 END AS gave
  FROM period CROSS JOIN {{SupporterSummary}} AS s WHERE last_day >= opened_before AND first_day <= closes
  LIMIT -1 OFFSET 0
),
donors AS NOT MATERIALIZED (
  SELECT coalesce(sum(gave_before), 0) AS prior_year_donors, coalesce(sum(gave_before AND gave), 0) AS retained,
    coalesce(sum(gave), 0) AS donors, coalesce(sum(is_new), 0) AS "new"
  FROM donor
)
-- result: period
SELECT year, starts AS start, ends AS "end", ends <= :as_of AS complete,
  iif({{constants.fiscal_year_start_month}} = 1, 'calendar', 'fiscal') AS type
FROM bounds
-- result: giving
SELECT sum(iif(day >= opens, cents, 0)) / 100.0 + (SELECT cents FROM no_giving) AS total,
  sum(iif(day >= opens, gifts, 0)) AS gifts,
  sum(iif(day >= opens, cents, 0)) / 100.0 / sum(iif(day >= opens, gifts, 0)) + (SELECT cents FROM no_giving) AS average_gift,
  sum(iif(day < opens, cents, 0)) / 100.0 + (SELECT cents FROM no_giving) AS prior_year_total
FROM period LEFT JOIN {{DailyGiving}} AS g ON day BETWEEN opened_before AND closes GROUP BY year
-- result: donors
SELECT donors AS count, round(100.0 * retained / prior_year_donors, 1) AS retention_percent FROM donors, period
-- result: retention
SELECT *, prior_year_donors - retained AS lapsed, donors - retained - "new" AS recaptured FROM donors, period
-- result: community
SELECT nullif((SELECT count(*) FROM {{Supporter}} AS s), 0) AS supporters,
  iif(EXISTS (SELECT 1 FROM shift WHERE date IS NOT NULL),
    (SELECT count(DISTINCT supporter_id) FROM shift WHERE date BETWEEN starts AND until), NULL) AS volunteers,
  iif(EXISTS (SELECT 1 FROM shift WHERE date IS NOT NULL AND hours IS NOT NULL),
    (SELECT round(total(hours), 2) FROM shift WHERE date BETWEEN starts AND until), NULL) AS volunteer_hours,
  iif(EXISTS (SELECT 1 FROM {{Event}} AS e WHERE date IS NOT NULL),
    (SELECT count(*) FROM {{Event}} AS e WHERE date BETWEEN starts AND until), NULL) AS events,
  iif(EXISTS (SELECT 1 FROM {{Engagement}} AS e WHERE date IS NOT NULL),
    (SELECT count(*) FROM {{Engagement}} AS e WHERE date BETWEEN starts AND until), NULL) AS engagements
FROM period
