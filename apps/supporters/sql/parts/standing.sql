{{> clock.sql}}, {{> supporter.sql}}, {{> donation.sql}}, {{> activity.sql}},
-- Each supporter as they stood on :as_of. The summary is right for whoever has no later record; for
-- the others, a column reads the records each time that it is used. So a segment first narrows the
-- rows by the ever_ columns, which ignore :as_of, and then fixes its columns with LIMIT -1 OFFSET 0.
standing AS NOT MATERIALIZED (
  SELECT clock.*, supporter_id AS id, channel, first_day, refund_day,
    last_day AS ever_last_day, cents AS ever_cents,
    volunteered_day AS ever_volunteered_day, attended_day AS ever_attended_day,
    -- The latest month with a gift, before the month of :as_of.
    months_from - 1 + length(rtrim(substr(months, 1, month - months_from))) AS earlier_month,
    substr(months, month - months_from + 1, 1) = 'x' AS gave_in_month,
    iif(last_day > today, gifts - (
      SELECT count(*) FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date > until
    ), gifts) AS gifts,
    iif(last_day > today OR refund_day > today, cents - (
      SELECT coalesce(sum(cents), 0) FROM donation AS d WHERE d.supporter_id = s.supporter_id AND date > until
    ), cents) AS cents,
    iif(last_day > today, (
      SELECT day FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date < until
      ORDER BY date DESC, amount DESC LIMIT 1), last_day) AS last_day,
    iif(last_day > today, (
      SELECT cents FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date < until
      ORDER BY date DESC, amount DESC LIMIT 1), last_cents) AS last_cents,
    iif(last_day > today, (
      SELECT recurring FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date < until
      ORDER BY date DESC, amount DESC, recurring DESC LIMIT 1), last_recurring) AS last_recurring,
    iif(last_day > today, (
      SELECT day FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date < until
      ORDER BY date DESC, amount DESC LIMIT 1 OFFSET 1), previous_day) AS previous_day,
    iif(last_day > today, (
      SELECT cents FROM donation AS d WHERE d.supporter_id = s.supporter_id AND is_gift AND date < until
      ORDER BY date DESC, amount DESC LIMIT 1 OFFSET 1), previous_cents) AS previous_cents,
    iif(volunteered_day > today, (
      SELECT CAST(julianday(substr(max(date), 1, 10)) + 0.5 AS INTEGER) FROM shift AS v
      WHERE v.supporter_id = s.supporter_id AND date < until), volunteered_day) AS volunteered_day,
    iif(attended_day > today, (
      SELECT CAST(julianday(substr(max(date), 1, 10)) + 0.5 AS INTEGER) FROM participation AS p
      WHERE p.supporter_id = s.supporter_id AND attended AND date < until), attended_day) AS attended_day,
    iif(contact_day > today, (
      SELECT CAST(julianday(substr(max(date), 1, 10)) + 0.5 AS INTEGER) FROM {{Engagement}} AS e
      WHERE e.supporter_id = s.supporter_id AND date < until), contact_day) AS contact_day
  FROM clock CROSS JOIN {{SupporterSummary}} AS s
)
