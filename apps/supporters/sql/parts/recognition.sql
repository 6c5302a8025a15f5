giving_milestone AS MATERIALIZED (
  SELECT CAST(round(value * 100) AS INTEGER) AS mark FROM json_each(json_array({{constants.giving_milestones}}))
),
hours_milestone AS MATERIALIZED (
  SELECT value AS mark FROM json_each(json_array({{constants.hours_milestones}}))
),
-- One pass finds whoever may have an occasion. The remainder is of four years, counted in quarter days.
honoree AS MATERIALIZED (
  SELECT id, channel, first_day, cents, today, until, today - {{constants.recognition_days}} AS since,
    ever_volunteered_day,
    CASE WHEN ever_last_day < today - {{constants.recognition_days}} OR cents < (SELECT min(mark) FROM giving_milestone) THEN NULL
      WHEN ever_last_day <= today AND refund_day IS NULL
        AND coalesce(previous_day, 0) < today - {{constants.recognition_days}} THEN last_cents
      ELSE (SELECT sum(cents) FROM donation WHERE supporter_id = p.id
        AND date BETWEEN date(:as_of, -{{constants.recognition_days}} || ' days') AND until) END AS recent_cents
  FROM standing AS p
  WHERE (ever_last_day >= today - {{constants.recognition_days}} AND first_day <= today
        AND (ever_last_day <= today OR gave_in_month OR earlier_month >= month - 1 - {{constants.recognition_days}} / 28)
      OR first_day <= today AND (4 * (today - first_day) + 8) % 1461 <= 4 * {{constants.recognition_days}} + 16
      OR ever_volunteered_day >= today - {{constants.recognition_days}})
    AND channel IS NOT 'none'
),
-- The days whose anniversary falls in the period. That of 29 February is the 28th in other years.
recent_day AS (
  SELECT today - {{constants.recognition_days}} AS day, today FROM clock
  UNION ALL SELECT day + 1, today FROM recent_day WHERE day < today
),
founding_day AS MATERIALIZED (
  SELECT CAST(julianday(date(day, -years || ' years')) + 0.5 AS INTEGER) AS first_day, day, years
  FROM recent_day, past_year WHERE strftime('%d', day, -years || ' years') = strftime('%d', day)
  UNION ALL
  SELECT CAST(julianday(date(day, -years || ' years')) + 1.5 AS INTEGER), day, years
  FROM recent_day, past_year
  WHERE strftime('%m-%d', day) = '02-28' AND strftime('%d', day + 1) = '01'
    AND strftime('%d', day, -years || ' years', '+1 day') = '29'
),
past_year AS (
  SELECT 1 AS years UNION ALL SELECT years + 1 FROM past_year
  WHERE years < (SELECT (max(today) - min(day)) / 365 FROM clock, {{DailyGiving}} AS g) AND years < 150
),
hours_given AS NOT MATERIALIZED (
  SELECT id, channel, cents, since, until,
    (SELECT round(total(hours), 6) FROM shift WHERE supporter_id = p.id AND date < date(since)) AS before,
    (SELECT round(total(hours), 6) FROM shift WHERE supporter_id = p.id AND date < until) AS after
  FROM honoree AS p WHERE ever_volunteered_day >= since LIMIT -1 OFFSET 0
),
occasion AS NOT MATERIALIZED (
  SELECT id, channel, cents, since, 'first_gift' AS type, first_day AS day, NULL AS mark
  FROM honoree WHERE first_day BETWEEN since AND today
  UNION ALL
  SELECT id, channel, cents, since, 'anniversary', day, years
  FROM honoree CROSS JOIN founding_day USING (first_day)
  UNION ALL
  SELECT id, channel, cents, since, 'giving_milestone', NULL,
    (SELECT max(mark) FROM giving_milestone WHERE mark <= cents) AS reached
  FROM honoree WHERE recent_cents > 0 AND reached > cents - recent_cents
  UNION ALL
  SELECT id, channel, cents, since, 'hours_milestone', NULL,
    (SELECT max(mark) FROM hours_milestone WHERE mark <= after) AS reached
  FROM hours_given WHERE reached > before
),
recognition AS NOT MATERIALIZED (SELECT DISTINCT id, channel, coalesce(cents, 0) AS value FROM occasion),
recognition_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, type, coalesce(cents, (SELECT cents FROM no_giving)) / 100.0 AS donation_total,
    CASE type
      WHEN 'giving_milestone' THEN (
        SELECT substr(min(date), 1, 10) FROM donation AS d WHERE supporter_id = p.id AND date >= date(since)
          AND mark <= (SELECT sum(cents) FROM donation WHERE supporter_id = p.id AND date <= d.date))
      WHEN 'hours_milestone' THEN (
        SELECT substr(min(date), 1, 10) FROM shift AS v WHERE supporter_id = p.id AND date >= date(since)
          AND mark <= (SELECT round(sum(hours), 6) FROM shift WHERE supporter_id = p.id AND date <= v.date))
      ELSE date(day) END AS date,
    CASE type
      WHEN 'first_gift' THEN 'Made a first gift.'
      WHEN 'anniversary' THEN printf('Anniversary: first gave %d year%s ago.', mark, iif(mark = 1, '', 's'))
      WHEN 'giving_milestone' THEN printf('Reached the milestone of %,d given.', mark / 100)
      ELSE printf('Reached the milestone of %,d volunteer hours.', mark) END AS reason
  FROM occasion AS p
)
