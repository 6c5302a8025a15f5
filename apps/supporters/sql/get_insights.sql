WITH {{> parts/supporter.sql}}
SELECT id, substr(date, 1, 10) AS date, coalesce(date, '') AS moment, type, supporter_id, title, detail, action, value, source,
  coalesce(value, 0) AS place, (SELECT name FROM supporter WHERE supporter.id = i.supporter_id) AS name,
  -- Restrictions may have changed since it was written.
  iif(supporter_id IS NULL, NULL, coalesce(
    (SELECT channel FROM {{SupporterSummary}} AS t WHERE t.supporter_id = i.supporter_id), 'unknown')) AS channel
FROM {{Insight}} AS i
WHERE (:type IS NULL OR type = :type COLLATE NOCASE) AND (:supporter_id IS NULL OR supporter_id = :supporter_id)
  AND coalesce(date < :as_of || '~', 1)
