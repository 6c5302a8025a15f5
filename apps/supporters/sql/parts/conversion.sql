has_activity AS (
  SELECT 1 WHERE EXISTS (SELECT 1 FROM shift WHERE date IS NOT NULL AND supporter_id IS NOT NULL)
    OR EXISTS (SELECT 1 FROM participation WHERE date IS NOT NULL AND supporter_id IS NOT NULL)
),
average_gift AS MATERIALIZED (
  SELECT CAST(round(1.0 * sum(cents) / sum(gifts)) AS INTEGER) AS cents
  FROM clock CROSS JOIN {{DailyGiving}} AS g WHERE day <= today AND amounts > 0
),
conversion AS NOT MATERIALIZED (
  SELECT id, channel, volunteered_day, attended_day, active_since, until, (SELECT cents FROM average_gift) AS value
  FROM standing AS p
  WHERE (first_day IS NULL OR first_day > today) AND channel IS NOT 'none'
    AND (ever_volunteered_day >= active_since OR ever_attended_day >= active_since)
    AND (volunteered_day >= active_since OR attended_day >= active_since)
    AND NOT EXISTS (SELECT 1 FROM donation WHERE supporter_id = p.id AND date IS NULL AND is_gift)
),
active_friend AS NOT MATERIALIZED (
  SELECT id, channel, max(coalesce(volunteered_day, 0), coalesce(attended_day, 0)) AS active_day,
    (SELECT count(*) FROM shift
      WHERE supporter_id = p.id AND date BETWEEN date(active_since) AND until) AS shifts,
    (SELECT count(*) FROM participation
      WHERE supporter_id = p.id AND attended AND date BETWEEN date(active_since) AND until) AS events,
    active_since, until
  FROM conversion AS p LIMIT -1 OFFSET 0
),
conversion_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, shifts + events AS occasions, date(active_day) AS last_active,
    iif(shifts = 0, (SELECT hours FROM no_hours), (SELECT round(sum(hours), 2) FROM shift
      WHERE supporter_id = p.id AND date BETWEEN date(active_since) AND until)) AS volunteer_hours,
    printf('Has never given, but %s%s%s, last on %s.',
      CASE WHEN shifts = 1 THEN 'volunteered once' WHEN shifts > 1 THEN 'volunteered ' || shifts || ' times' END,
      iif(shifts AND events, ' and ', ''),
      CASE WHEN events = 1 THEN 'attended an event' WHEN events > 1 THEN 'attended ' || events || ' events' END,
      date(active_day)) AS reason
  FROM active_friend AS p
)
