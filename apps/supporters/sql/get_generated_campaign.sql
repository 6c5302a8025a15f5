WITH draft AS (
  SELECT id, name, substr(date, 1, 10) AS date, coalesce(date, '') AS moment, segment, channel, audience_size, value,
    subject, message, status, source
  FROM {{GeneratedCampaign}} AS g
  WHERE (:id IS NULL OR id = :id) AND (:segment IS NULL OR segment = :segment COLLATE NOCASE)
    AND (:name IS NULL OR instr(postern_fold(name), postern_fold(trim(:name))) > 0)
)
-- result: campaign
SELECT * FROM draft ORDER BY moment DESC, id LIMIT 1
-- result: others
SELECT * FROM draft ORDER BY moment DESC, id LIMIT -1 OFFSET 1
