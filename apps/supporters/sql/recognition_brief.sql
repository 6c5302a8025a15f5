{{> get_recognition_queue.sql}}
-- result: groups
SELECT upper(substr(type, 1, 1)) || replace(substr(type, 2), '_', ' ') AS name, 0 AS place,
  count(*) AS supporters, sum(cents) / 100.0 AS value
FROM occasion GROUP BY type
