-- A starter library: short notes on common fundraising practice. They report no study, and so give
-- no figures. "postern documents load research FOLDER" adds the research that you trust.
INSERT INTO documents (title, source, body)
SELECT column2, 'Starter notes: ' || column1, column3 FROM (VALUES
('retention', 'Measuring donor retention',
 'Donor retention is the share of last year''s donors who gave again this year. Those who did not are lapsed. Among this year''s other donors, the new ones never gave before, and the recaptured ones gave in an earlier year but not last year. Measure first-time and repeat donors apart, since a change in their mix moves the overall rate. An unfinished year always overstates lapsing, so compare it with the same date a year earlier.'),
('lybunt', 'LYBUNT and SYBUNT lists',
 'LYBUNT means a donor who gave last year but unfortunately not this. SYBUNT means some year but not this. Systems disagree on whether SYBUNT includes the LYBUNT donors, so say which you mean. Work the LYBUNT list before the year closes, and leave out those whose usual month has not come yet.'),
('rfm', 'RFM scoring',
 'RFM ranks donors by recency (time since the last gift), frequency (the number of gifts) and monetary value (their total). Each is scored from 1 to 5 by fifths of the group, with 5 best, and written as a code such as 534. Donors with equal values should get equal scores. RFM describes past giving alone: it says nothing of a person''s means or of their interest today.'),
('at-risk', 'Noticing a donor who is about to lapse',
 'Silence means different things for different donors. Three quiet months are a warning from a monthly donor, and normal for a yearly one. Compare the time since the last gift with the donor''s own rhythm. A smaller gift can be an early sign too. Begin with those who have most giving at stake, and open with thanks and news before any request to renew.'),
('win-back', 'Winning back lapsed donors',
 'A lapsed donor already knows the cause, so reactivation starts from a relationship. Begin with those who gave most recently and most often, and with anyone who still volunteers or attends. Remind them what their last gift did, say what has changed, and ask for an amount near their last. Do not scold. Check first for deaths, moves and requests for no contact.'),
('first-gift', 'Welcoming a first-time donor',
 'Thank a new donor promptly, by name, and say what the gift will do. Follow with a report of one result before asking again. Ask how they would like to hear from you, and record the answer. Track how many make a second gift, and how long it takes.'),
('recurring', 'Monthly giving and failed payments',
 'A recurring gift can stop without the donor deciding anything: cards expire, and banks decline. Treat a missed instalment as a service matter. Tell the donor soon, make it easy to update the payment, and offer a pause or a smaller amount. Keep thanking monthly donors, whose gifts arrive without anyone noticing.'),
('volunteers', 'Asking volunteers to give',
 'Volunteers and event guests have seen the work for themselves. Thank them for their time first, and make clear that it is enough. Then invite a gift for something that they have seen, through a person whom they know. Do not ask during a shift, and respect a refusal.'),
('recognition', 'Thanking and recognition',
 'Good occasions for thanks are a first gift, its anniversary, and a milestone of total giving or volunteer hours. Be prompt and specific, and keep thanks apart from the next request. Some donors want no publicity: get consent before printing a name or an amount.'),
('major-donors', 'Stewardship of major donors',
 'Give each top donor one named contact on the team, and a plan for the year that holds more reports and conversations than requests. Record each contact, so that a long silence shows and the relationship survives a change of staff. If a gift falls sharply, ask how things are before asking for more.'),
('consent', 'Consent and channel preferences',
 'Record permission for e-mail, phone and post separately, with its date and origin. An empty field is not consent. An opt-out overrides any segment or score, and must reach every list, including drafts made earlier. The law on fundraising contact differs by country and channel, so check your own.'),
('campaigns', 'Planning and judging an appeal',
 'Give each segment one message and one request. Set the goal from the size of the audience and your own past response and average gift. Judge a campaign by net income and by donors kept, not by the gross total alone. To learn whether a change works, try it on a random part of the list and compare.')
);
