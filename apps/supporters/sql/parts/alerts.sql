recent_donor AS NOT MATERIALIZED (
  SELECT id, channel, today, last_day, last_cents, previous_cents, last_recurring, last_day - previous_day AS gap,
    first_day < previous_day AS has_three
  FROM standing
  WHERE ever_last_day >= today - {{constants.alert_days}} AND first_day <= today AND channel IS NOT 'none'
    AND iif(ever_last_day > today, gave_in_month OR earlier_month >= month - 1 - {{constants.alert_days}} / 28,
      100 * last_cents <= {{constants.halved_percent}} * previous_cents
        OR last_day < today - 26 AND coalesce(last_recurring, last_cents = previous_cents))
  LIMIT -1 OFFSET 0
),
-- Where no record says whether a gift recurs, two equal ones a month or a quarter apart do, after a third.
changed_donor AS MATERIALIZED (
  SELECT id, channel, last_day, last_cents, previous_cents,
    100 * last_cents <= {{constants.halved_percent}} * previous_cents AS is_halved,
    iif(coalesce(last_recurring, has_three AND last_cents = previous_cents AND (gap BETWEEN 26 AND 35 OR gap BETWEEN 85 AND 95)),
      last_day + iif(gap >= 26, gap, 31), NULL) AS due_day, today - {{constants.grace_days}} AS late_before
  FROM recent_donor WHERE last_day >= today - {{constants.alert_days}} AND (is_halved OR due_day < late_before)
),
-- A top donor had given at least as much as the last of the best donors who have no later record.
-- Only a later refund can have taken their total below that.
least_top AS MATERIALIZED (
  SELECT coalesce((
    SELECT cents FROM {{SupporterSummary}} AS s WHERE max(last_day, coalesce(refund_day, 0)) <= (SELECT today FROM clock)
    ORDER BY cents DESC LIMIT 1 OFFSET {{constants.top_donors}}), 0) AS cents
),
top_donor AS MATERIALIZED (
  SELECT id, channel, cents, contact_day, contact_since FROM standing
  WHERE id IN (
      SELECT supporter_id FROM {{SupporterSummary}} AS s WHERE cents >= (SELECT cents FROM least_top)
      UNION ALL SELECT supporter_id FROM {{SupporterSummary}} AS s WHERE refund_day > (SELECT today FROM clock))
    AND first_day <= today AND EXISTS (SELECT 1 FROM {{Engagement}} AS e WHERE date IS NOT NULL AND supporter_id IS NOT NULL)
  ORDER BY cents DESC, id
  LIMIT (SELECT min({{constants.top_donors}}, (count(*) * {{constants.top_percent}} + 99) / 100) FROM (
    SELECT 1 FROM standing WHERE first_day <= today LIMIT 100 * {{constants.top_donors}} / {{constants.top_percent}} + 1))
),
alert AS NOT MATERIALIZED (
  SELECT id, channel, 'halved_gift' AS type, previous_cents - last_cents AS value, last_day AS day, last_cents AS cents
  FROM changed_donor WHERE is_halved
  UNION ALL
  SELECT id, channel, 'missed_recurring_gift', last_cents, due_day, last_cents FROM changed_donor WHERE due_day < late_before
  UNION ALL
  SELECT id, channel, 'top_donor_no_contact', cents, contact_day, cents FROM top_donor
  WHERE coalesce(contact_day, 0) < contact_since AND channel IS NOT 'none' AND cents > 0
),
alerts AS NOT MATERIALIZED (SELECT id, channel, max(value) AS value FROM alert GROUP BY id),
alerts_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, type, value / 100.0 AS amount, date(day) AS date,
    CASE type
      WHEN 'halved_gift' THEN printf('The latest gift fell to %.2f from %.2f.', cents / 100.0, (cents + value) / 100.0)
      WHEN 'missed_recurring_gift' THEN printf('Missed a recurring gift that was due about %s.', date(day))
      ELSE printf('A top donor, with no contact %s.', coalesce('since ' || date(day), 'on record')) END AS reason
  FROM alert AS p
)
