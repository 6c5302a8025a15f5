WITH {{> parts/supporter.sql}}, {{> parts/activity.sql}}
SELECT id, supporter_id, event_id, substr(date, 1, 10) AS date, coalesce(date, '') AS moment, status, attended,
  (SELECT name FROM supporter WHERE supporter.id = p.supporter_id) AS name,
  (SELECT name FROM {{Event}} AS e WHERE e.id = p.event_id) AS event
FROM participation AS p
WHERE (:supporter_id IS NULL OR supporter_id = :supporter_id) AND (:event_id IS NULL OR event_id = :event_id)
