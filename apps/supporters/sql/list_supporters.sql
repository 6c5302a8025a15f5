WITH {{> parts/supporter.sql}}, {{> parts/donation.sql}},
search AS MATERIALIZED (SELECT {{> parts/wanted.sql}} FROM (SELECT trim(:query) AS wanted))
SELECT s.*, coalesce(name, char(1114111)) AS place,
  (SELECT coalesce(channel, 'unknown') FROM {{SupporterSummary}} AS t WHERE supporter_id = s.id) AS channel,
  (SELECT iif(count(*) = 0, (SELECT cents FROM no_own_giving), sum(cents)) / 100.0 FROM donation
    WHERE supporter_id = s.id) AS donation_total,
  (SELECT date(last_day) FROM {{SupporterSummary}} AS t WHERE supporter_id = s.id) AS last_gift
FROM search CROSS JOIN supporter AS s
WHERE (wanted IS NULL OR {{> parts/name_matches.sql}})
  AND (:status IS NULL OR status = :status COLLATE NOCASE)
  AND (:type IS NULL OR type = :type COLLATE NOCASE)
  AND (:region IS NULL OR region = :region COLLATE NOCASE)
