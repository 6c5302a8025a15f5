{{> standing.sql}}, {{> at_risk.sql}}, {{> alerts.sql}}, {{> recognition.sql}},
segment_name (priority, segment, name, value_is, reason, tool) AS (VALUES
  (1, 'at_risk', 'Renewal', 'Their giving in an average year',
    'They have gone quiet, but have not lapsed. Ask them to renew.', 'get_at_risk_supporters'),
  (2, 'alerts', 'Personal check-in', 'Gifts reduced or missed, and top donors'' totals',
    'Their giving has changed, or nobody has been in touch. Ask how they are.', 'get_relationship_alerts'),
  (3, 'recognition', 'Thank you', 'All that they have given',
    'They have just made a first gift, or reached an anniversary or a milestone. Thank them.', 'get_recognition_queue'),
  (4, 'conversion', 'First gift', 'An estimate: one average gift each',
    'They give their time, and have never given money. Invite a first gift.', 'get_conversion_opportunities'),
  (5, 'resurrection', 'Welcome back', 'Their giving in an average year, while they gave',
    'They have lapsed. Tell them what has happened since, and invite them back.', 'get_resurrection_opportunities')
),
-- The segments that cannot wait.
urgent_size AS NOT MATERIALIZED (
  SELECT 1 AS priority, {{> size.sql}} FROM at_risk
  UNION ALL SELECT 2, {{> size.sql}} FROM alerts
  UNION ALL SELECT 3, {{> size.sql}} FROM recognition
)
