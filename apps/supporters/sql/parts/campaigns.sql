campaign AS NOT MATERIALIZED (
  SELECT id, name, status, channel, goal, substr(start_date, 1, 10) AS start_date, substr(end_date, 1, 10) AS end_date,
    coalesce(start_date, '') AS moment,
    (SELECT iif(EXISTS (SELECT 1 FROM {{CampaignGiving}} AS k), coalesce(sum(gifts), 0), NULL)
      FROM {{CampaignGiving}} AS g WHERE campaign_id = c.id AND day <= today) AS gifts,
    (SELECT iif(EXISTS (SELECT 1 FROM {{CampaignGiving}} AS k WHERE amounts > 0), total(cents) / 100, NULL)
      FROM {{CampaignGiving}} AS g WHERE campaign_id = c.id AND day <= today) AS raised
  FROM clock CROSS JOIN {{Campaign}} AS c
),
campaign_list AS NOT MATERIALIZED (SELECT *, round(100 * raised / goal, 1) AS percent_of_goal FROM campaign)
