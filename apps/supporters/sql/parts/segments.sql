{{> urgent.sql}}, {{> conversion.sql}}, {{> resurrection.sql}},
segment AS NOT MATERIALIZED (
  SELECT *, CASE max(by_email, by_phone, by_mail) WHEN 0 THEN 'unknown'
    WHEN by_email THEN 'email' WHEN by_phone THEN 'phone' ELSE 'mail' END AS channel
  FROM (
    SELECT * FROM urgent_size
    UNION ALL SELECT * FROM (SELECT 4, {{> size.sql}} FROM conversion) WHERE EXISTS (SELECT 1 FROM has_activity)
    UNION ALL SELECT 5, {{> size.sql}} FROM resurrection
  ) CROSS JOIN segment_name USING (priority)
)
