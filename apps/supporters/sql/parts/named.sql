-- Those whose whole name is :name or, if there are none, whose name holds it.
search AS MATERIALIZED (SELECT {{> wanted.sql}} FROM (SELECT trim(:name) AS wanted)),
similar AS MATERIALIZED (
  SELECT id, iif(is_ascii, lower(trim(name)) = lower(wanted), postern_fold(trim(name)) = folded) AS is_whole
  FROM search CROSS JOIN supporter WHERE wanted IS NOT NULL AND {{> name_matches.sql}}
),
named AS (SELECT id FROM similar WHERE is_whole = (SELECT max(is_whole) FROM similar))
