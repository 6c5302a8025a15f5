WITH clock AS (SELECT '~' AS until), {{> parts/supporter.sql}}, {{> parts/donation.sql}}, {{> parts/activity.sql}},
{{> parts/profile.sql}}, {{> parts/named.sql}}
-- result: supporter
SELECT * FROM profile WHERE id = (SELECT min(id) FROM named HAVING count(*) = 1)
-- result: candidates
SELECT supporter.* FROM named CROSS JOIN supporter USING (id) WHERE (SELECT count(*) FROM named) > 1
