WITH {{> parts/segments.sql}}, {{> parts/campaigns.sql}}
-- result: campaigns
SELECT * FROM campaign_list WHERE coalesce(start_date <= :as_of, 1)
-- result: recommendations
SELECT * FROM segment
-- result: drafts
SELECT id, name, substr(date, 1, 10) AS date, segment, audience_size, status FROM {{GeneratedCampaign}} AS g
WHERE coalesce(date < :as_of || '~', 1)
