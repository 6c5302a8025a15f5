WITH {{> parts/clock.sql}}, {{> parts/campaigns.sql}}
SELECT * FROM campaign_list WHERE :status IS NULL OR status = :status COLLATE NOCASE
