event_list AS NOT MATERIALIZED (
  SELECT id, name, type, location, substr(date, 1, 10) AS date, coalesce(date, '') AS moment,
    (SELECT iif(EXISTS (SELECT 1 FROM participation WHERE event_id IS NOT NULL), count(*), NULL)
      FROM participation WHERE event_id = e.id) AS participants,
    (SELECT iif(EXISTS (SELECT 1 FROM participation WHERE event_id IS NOT NULL), count(*), NULL)
      FROM participation WHERE event_id = e.id AND attended) AS attended
  FROM {{Event}} AS e
)
