-- Reads every record of one supporter, so narrow it by id.
profile AS NOT MATERIALIZED (
  SELECT s.*, coalesce(channel, 'unknown') AS channel,
    CASE WHEN channel = 'none' THEN 'do not contact'
      WHEN may_email AND may_call AND may_mail THEN 'none'
      WHEN coalesce(may_email, may_call, may_mail) IS NULL THEN 'unknown'
      ELSE substr(CASE may_email WHEN 1 THEN '' WHEN 0 THEN ', no email' ELSE ', email unknown' END
        || CASE may_call WHEN 1 THEN '' WHEN 0 THEN ', no phone' ELSE ', phone unknown' END
        || CASE may_mail WHEN 1 THEN '' WHEN 0 THEN ', no mail' ELSE ', mail unknown' END, 3) END AS channel_restrictions,
    (SELECT iif(count(*) = 0, (SELECT cents FROM no_own_giving), sum(cents)) / 100.0 FROM donation
      WHERE supporter_id = s.id AND coalesce(date < until, 1)) AS donation_total,
    (SELECT iif(count(*) = 0, (SELECT hours FROM no_hours), round(sum(hours), 2)) FROM shift
      WHERE supporter_id = s.id AND coalesce(date < until, 1)) AS volunteer_hours,
    (SELECT iif(EXISTS (SELECT 1 FROM donation WHERE supporter_id IS NOT NULL), count(*), NULL) FROM donation
      WHERE supporter_id = s.id AND is_gift AND coalesce(date < until, 1)) AS gifts,
    (SELECT substr(min(date), 1, 10) FROM donation WHERE supporter_id = s.id AND is_gift AND date < until) AS first_gift,
    (SELECT substr(max(date), 1, 10) FROM donation WHERE supporter_id = s.id AND is_gift AND date < until) AS last_gift
  FROM clock CROSS JOIN supporter AS s LEFT JOIN {{SupporterSummary}} AS t ON t.supporter_id = s.id
)
