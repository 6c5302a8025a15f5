{{> standing.sql}}, {{> at_risk.sql}}, {{> resurrection.sql}}, {{> conversion.sql}}, {{> recognition.sql}}, {{> alerts.sql}},
segment_size AS NOT MATERIALIZED (
  SELECT 1 AS priority, {{> size.sql}} FROM at_risk
  UNION ALL SELECT 2, {{> size.sql}} FROM alerts
  UNION ALL SELECT 3, {{> size.sql}} FROM recognition
  UNION ALL SELECT * FROM (SELECT 4, {{> size.sql}} FROM conversion) WHERE EXISTS (SELECT 1 FROM has_activity)
  UNION ALL SELECT 5, {{> size.sql}} FROM resurrection
),
segment AS NOT MATERIALIZED (
  SELECT segment_size.*, column2 AS segment, column3 AS name, column4 AS value_is, column5 AS reason, column6 AS tool,
    CASE max(by_email, by_phone, by_mail) WHEN 0 THEN 'unknown'
      WHEN by_email THEN 'email' WHEN by_phone THEN 'phone' ELSE 'mail' END AS channel
  FROM segment_size CROSS JOIN (VALUES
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
  ) ON column1 = priority
)
