-- Everything that happened to the supporter in `chosen`.
happening AS NOT MATERIALIZED (
  SELECT iif(amount < 0, 'refund', 'donation') AS type, id, date, amount, NULL AS hours,
    nullif(trim(printf('%s %s', (SELECT name FROM {{Campaign}} AS c WHERE c.id = d.campaign_id),
      iif({{> counts.sql}}, NULL, '(' || status || ', not counted)'))), '') AS detail
  FROM {{Donation}} AS d WHERE supporter_id = (SELECT id FROM chosen)
  UNION ALL
  SELECT 'volunteering', id, date, NULL, hours, activity FROM shift WHERE supporter_id = (SELECT id FROM chosen)
  UNION ALL
  SELECT 'engagement', id, date, NULL, NULL, coalesce(type || ': ' || summary, type, summary)
  FROM {{Engagement}} AS e WHERE supporter_id = (SELECT id FROM chosen)
  UNION ALL
  SELECT 'event', id, date, NULL, NULL,
    trim(printf('%s (%s)', (SELECT name FROM {{Event}} AS e WHERE e.id = p.event_id),
      iif(attended, 'attended', coalesce(status, 'did not attend'))))
  FROM participation AS p WHERE supporter_id = (SELECT id FROM chosen)
),
timeline AS NOT MATERIALIZED (
  SELECT type, id, substr(date, 1, 10) AS date, coalesce(date, '') AS moment, amount, hours, detail FROM happening
)
