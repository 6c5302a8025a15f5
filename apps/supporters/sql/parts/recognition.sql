giving_milestone AS MATERIALIZED (
  SELECT CAST(round(value * 100) AS INTEGER) AS mark FROM json_each(json_array({{constants.giving_milestones}})) ORDER BY 1 DESC
),
hours_milestone AS MATERIALIZED (
  SELECT value AS mark FROM json_each(json_array({{constants.hours_milestones}})) ORDER BY 1 DESC
),
recent_day AS (
  SELECT recent_from AS day, today FROM clock UNION ALL SELECT day + 1, today FROM recent_day WHERE day < today
),
past_year AS (
  SELECT 1 AS years UNION ALL SELECT years + 1 FROM past_year
  WHERE years < (SELECT (max(today) - min(day)) / 365 FROM clock, {{DailyGiving}} AS g) AND years < 150
),
-- The days whose anniversary falls in the period. That of 29 February is the 28th in other years.
founding_day AS MATERIALIZED (
  SELECT CAST(julianday(day, -years || ' years') AS INTEGER) AS first_day
  FROM recent_day, past_year WHERE strftime('%d', day, -years || ' years') = strftime('%d', day)
  UNION ALL
  SELECT CAST(julianday(day, -years || ' years') AS INTEGER) + 1 FROM recent_day, past_year
  WHERE strftime('%m-%d', day) = '02-28' AND strftime('%d', day + 1) = '01'
    AND strftime('%d', day, -years || ' years', '+1 day') = '29'
),
-- recent_cents and recent_hours are what the period added.
candidate AS NOT MATERIALIZED (
  SELECT id, channel, first_day, cents, first_day BETWEEN recent_from AND today AS is_first,
    first_day IN (SELECT first_day FROM founding_day) AS is_anniversary,
    iif(ever_last_day <= today AND coalesce(previous_day, 0) < recent_from AND refund_day IS NULL, last_day, NULL) AS only_day,
    CASE WHEN ever_last_day < recent_from OR ever_cents < (SELECT min(mark) FROM giving_milestone) AND refund_day IS NULL THEN NULL
      WHEN ever_last_day <= today AND coalesce(previous_day, 0) < recent_from AND refund_day IS NULL THEN last_cents
      WHEN first_day >= recent_from AND refund_day IS NULL THEN cents
      ELSE (SELECT sum(cents) FROM donation WHERE supporter_id = p.id AND date BETWEEN recent_date AND until) END AS recent_cents,
    iif(ever_volunteered_day >= recent_from,
      (SELECT sum(hours) FROM shift WHERE supporter_id = p.id AND date BETWEEN recent_date AND until), NULL) AS recent_hours,
    iif(ever_volunteered_day >= recent_from,
      (SELECT sum(hours) FROM shift WHERE supporter_id = p.id AND date < until), NULL) AS hours
  FROM standing AS p
  WHERE (ever_last_day >= recent_from AND (ever_last_day <= today OR gave_in_month OR earlier_month >= recent_month)
      OR first_day IN (SELECT first_day FROM founding_day) OR ever_volunteered_day >= recent_from)
    AND channel IS NOT 'none'
  LIMIT -1 OFFSET 0
),
marked AS NOT MATERIALIZED (
  SELECT id, channel, first_day, only_day, cents, is_first, is_anniversary,
    coalesce(cents, (SELECT cents FROM no_giving)) AS value,
    iif(recent_cents > 0,
      (SELECT mark FROM giving_milestone WHERE mark <= cents AND mark > cents - recent_cents), NULL) AS giving_mark,
    iif(recent_hours > 0, (SELECT mark FROM hours_milestone
      WHERE mark <= round(hours, 6) AND mark > round(hours - recent_hours, 6)), NULL) AS hours_mark
  FROM candidate LIMIT -1 OFFSET 0
),
recognition AS NOT MATERIALIZED (SELECT * FROM marked WHERE is_first OR is_anniversary OR giving_mark OR hours_mark),
occasion_type AS MATERIALIZED (
  SELECT column1 AS type FROM (VALUES ('first_gift'), ('anniversary'), ('giving_milestone'), ('hours_milestone'))
),
occasion AS NOT MATERIALIZED (
  SELECT id, channel, cents, type, first_day, giving_mark, hours_mark, CASE type
    WHEN 'first_gift' THEN date(first_day)
    WHEN 'anniversary' THEN (
      SELECT min(date(first_day, n || ' years'), date(first_day, 'start of month', n || ' years', '+1 month', '-1 day'))
      FROM (SELECT CAST(round((today - first_day - {{constants.recognition_days}} / 2) / 365.25) AS INTEGER) AS n FROM clock))
    WHEN 'giving_milestone' THEN coalesce(date(only_day), (
      SELECT substr(date, 1, 10) FROM donation AS d WHERE supporter_id = p.id AND date >= (SELECT recent_date FROM clock)
        AND giving_mark <= (SELECT sum(cents) FROM donation WHERE supporter_id = p.id AND date <= d.date) ORDER BY d.date))
    ELSE (
      SELECT substr(date, 1, 10) FROM shift AS v WHERE supporter_id = p.id AND date >= (SELECT recent_date FROM clock)
        AND hours_mark <= (SELECT round(sum(hours), 6) FROM shift WHERE supporter_id = p.id AND date <= v.date) ORDER BY v.date)
    END AS date
  FROM recognition AS p CROSS JOIN occasion_type
  WHERE CASE type WHEN 'first_gift' THEN is_first WHEN 'anniversary' THEN is_anniversary
    WHEN 'giving_milestone' THEN giving_mark ELSE hours_mark END
  LIMIT -1 OFFSET 0
),
recognition_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, type, date, coalesce(cents, (SELECT cents FROM no_giving)) / 100.0 AS donation_total,
    CASE type
      WHEN 'first_gift' THEN 'Made a first gift.'
      WHEN 'anniversary' THEN printf('Anniversary: first gave %d %s ago.', round((julianday(date) - first_day) / 365.25),
        iif(julianday(date) - first_day < 400, 'year', 'years'))
      WHEN 'giving_milestone' THEN printf('Reached the milestone of %,d given.', giving_mark / 100)
      ELSE printf('Reached the milestone of %,d volunteer hours.', hours_mark) END AS reason
  FROM occasion AS p
)
