shift AS NOT MATERIALIZED (
  SELECT * FROM {{Volunteering}} AS v WHERE coalesce(hours > 0, 1)
),
no_hours AS (SELECT (SELECT 0 FROM shift WHERE hours IS NOT NULL) AS hours),
-- schema.sql holds the same list of statuses.
participation AS NOT MATERIALIZED (
  SELECT id, supporter_id, event_id, status,
    coalesce(date, (SELECT e.date FROM {{Event}} AS e WHERE e.id = p.event_id)) AS date,
    coalesce(attended, lower(trim(status)) IN (
      'attended', 'checked in', 'checked-in', 'present', 'participated', 'completed', 'yes'), 1) AS attended
  FROM {{Participation}} AS p
)
