-- result: health
SELECT 'ok' AS status, (SELECT substr(max(date), 1, 10) FROM {{Donation}} AS d) AS latest_donation,
  (SELECT substr(max(date), 1, 10) FROM {{Insight}} AS i) AS latest_insight,
  (SELECT count(*) FROM {{Donation}} AS d WHERE date IS NULL) AS undated_donations,
  (SELECT count(*) FROM {{SupporterSummary}} AS t
    WHERE gifts > 0 AND NOT EXISTS (SELECT 1 FROM {{Supporter}} AS s WHERE s.id = t.supporter_id)) AS donors_without_record
-- result: records
SELECT 'Supporter' AS entity, count(*) AS count FROM {{Supporter}} AS t
UNION ALL SELECT 'Donation', count(*) FROM {{Donation}} AS t
UNION ALL SELECT 'Volunteering', count(*) FROM {{Volunteering}} AS t
UNION ALL SELECT 'Engagement', count(*) FROM {{Engagement}} AS t
UNION ALL SELECT 'Event', count(*) FROM {{Event}} AS t
UNION ALL SELECT 'Participation', count(*) FROM {{Participation}} AS t
UNION ALL SELECT 'Campaign', count(*) FROM {{Campaign}} AS t
UNION ALL SELECT 'GeneratedCampaign', count(*) FROM {{GeneratedCampaign}} AS t
UNION ALL SELECT 'Insight', count(*) FROM {{Insight}} AS t
UNION ALL SELECT 'TeamMember', count(*) FROM {{TeamMember}} AS t
UNION ALL SELECT 'VaultDocument', count(*) FROM {{VaultDocument}} AS t
