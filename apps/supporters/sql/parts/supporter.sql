supporter AS NOT MATERIALIZED (
  SELECT id, type, status, region,
    coalesce(name, first_name || ' ' || last_name, last_name, first_name) AS name
  FROM {{Supporter}} AS s
)
