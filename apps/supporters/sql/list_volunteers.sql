WITH {{> parts/supporter.sql}}, {{> parts/activity.sql}}
SELECT p.*, (SELECT name FROM supporter WHERE supporter.id = p.id) AS name,
  (SELECT coalesce(channel, 'unknown') FROM {{SupporterSummary}} AS t WHERE supporter_id = p.id) AS channel
FROM (
  SELECT supporter_id AS id, round(sum(hours), 2) AS hours, round(total(hours), 2) AS place, count(*) AS shifts,
    substr(max(date), 1, 10) AS last_shift
  FROM shift WHERE supporter_id IS NOT NULL AND {{> parts/in_range.sql}} GROUP BY supporter_id
) AS p
