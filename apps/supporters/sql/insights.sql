-- Replaces the findings and drafts that this job wrote before. Other programs' records stay, and so
-- does a draft whose status someone has changed.

-- step: clear_insights
DELETE FROM Insight WHERE source = 'insights'

-- step: clear_drafts
DELETE FROM GeneratedCampaign WHERE source = 'insights' AND status = 'draft'

-- step: at_risk
INSERT INTO Insight (id, date, type, supporter_id, title, detail, value, source)
WITH {{> parts/standing.sql}}, {{> parts/at_risk.sql}}
SELECT printf('%s:%s:%s', :as_of, 'at_risk', id), :as_of, 'at_risk', id, 'At risk of lapsing', reason, at_stake, 'insights'
FROM at_risk_list ORDER BY at_stake DESC, id LIMIT {{constants.insights_per_segment}}

-- step: alerts
INSERT INTO Insight (id, date, type, supporter_id, title, detail, value, source)
WITH {{> parts/standing.sql}}, {{> parts/alerts.sql}}
SELECT printf('%s:%s:%s', :as_of, type, id), :as_of, 'alerts', id, 'Needs a check-in', reason, amount, 'insights'
FROM alerts_list ORDER BY amount DESC, id, type LIMIT {{constants.insights_per_segment}}

-- step: recognition
INSERT INTO Insight (id, date, type, supporter_id, title, detail, value, source)
WITH {{> parts/standing.sql}}, {{> parts/recognition.sql}}
SELECT printf('%s:%s:%s', :as_of, type, id), :as_of, 'recognition', id, 'Deserves thanks', reason, donation_total, 'insights'
FROM recognition_list ORDER BY date DESC, id, type LIMIT {{constants.insights_per_segment}}

-- step: conversion
INSERT INTO Insight (id, date, type, supporter_id, title, detail, value, source)
WITH {{> parts/standing.sql}}, {{> parts/conversion.sql}}
SELECT printf('%s:%s:%s', :as_of, 'conversion', id), :as_of, 'conversion', id, 'May make a first gift', reason, NULL, 'insights'
FROM conversion_list WHERE EXISTS (SELECT 1 FROM donation WHERE date IS NOT NULL AND supporter_id IS NOT NULL)
ORDER BY occasions DESC, last_active DESC, id LIMIT {{constants.insights_per_segment}}

-- step: resurrection
INSERT INTO Insight (id, date, type, supporter_id, title, detail, value, source)
WITH {{> parts/standing.sql}}, {{> parts/resurrection.sql}}
SELECT printf('%s:%s:%s', :as_of, 'resurrection', id), :as_of, 'resurrection', id, 'May come back', reason, donation_total, 'insights'
FROM resurrection_list ORDER BY score DESC, donation_total DESC, id LIMIT {{constants.insights_per_segment}}

-- step: drafts
INSERT INTO GeneratedCampaign (id, name, date, segment, channel, audience_size, value, subject, message, status, source)
WITH {{> parts/segments.sql}}
SELECT :as_of || ':' || segment, name, :as_of, segment, channel, supporters, value, column2, column3, 'draft', 'insights'
FROM segment CROSS JOIN (VALUES
  ('at_risk', 'Will you stay with us?',
    'Dear [name], your last gift helped us to [one result]. There is more to do this year. Will you give again?'),
  ('alerts', 'How are you?',
    'Dear [name], it has been a while, and we would like to hear how you are. Is there a good time to talk?'),
  ('recognition', 'Thank you',
    'Dear [name], we noticed [the occasion], and want to thank you. Because of you, [one result].'),
  ('conversion', 'You have seen the work for yourself',
    'Dear [name], thank you for your time this year. Would you consider a first gift, to help us [one aim]?'),
  ('resurrection', 'What your gift began',
    'Dear [name], since you last gave, [what has changed]. We would be glad to have you with us again.')
) ON column1 = segment
WHERE supporters > 0 AND EXISTS (SELECT 1 FROM donation WHERE date IS NOT NULL AND supporter_id IS NOT NULL)
ON CONFLICT DO NOTHING
