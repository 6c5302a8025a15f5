WITH {{> parts/standing.sql}}, {{> parts/profile.sql}}, {{> parts/named.sql}},
chosen AS MATERIALIZED (
  SELECT CASE WHEN :supporter_id IS NOT NULL THEN :supporter_id
    WHEN :name IS NOT NULL THEN (SELECT min(id) FROM named HAVING count(*) = 1)
    ELSE coalesce((
      SELECT supporter_id FROM donation WHERE date < :as_of || '~' AND is_gift
        AND EXISTS (SELECT 1 FROM supporter WHERE id = supporter_id)
      ORDER BY date DESC, amount DESC, supporter_id LIMIT 1), (SELECT min(id) FROM supporter)) END AS id
),
{{> parts/timeline.sql}}
-- result: supporter
SELECT * FROM profile WHERE id = (SELECT id FROM chosen)
-- result: candidates
SELECT supporter.* FROM named CROSS JOIN supporter USING (id)
WHERE :supporter_id IS NULL AND (SELECT count(*) FROM named) > 1
-- result: years
SELECT strftime('%Y', day, 'start of month', ((13 - {{constants.fiscal_year_start_month}}) % 12) || ' months') AS year,
  sum(cents) / 100.0 AS total, sum(is_gift) AS gifts
FROM donation WHERE supporter_id = (SELECT id FROM chosen) AND date < :as_of || '~' GROUP BY 1
-- result: timeline
SELECT * FROM timeline WHERE date <= :as_of
