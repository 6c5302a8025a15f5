WITH {{> parts/supporter.sql}}
SELECT id, supporter_id, substr(date, 1, 10) AS date, coalesce(date, '') AS moment, type, summary,
  (SELECT name FROM supporter WHERE supporter.id = e.supporter_id) AS name,
  (SELECT name FROM {{TeamMember}} AS t WHERE t.id = e.team_member_id) AS team_member
FROM {{Engagement}} AS e
WHERE (:supporter_id IS NULL OR supporter_id = :supporter_id) AND (:type IS NULL OR type = :type COLLATE NOCASE)
  AND {{> parts/in_range.sql}}
