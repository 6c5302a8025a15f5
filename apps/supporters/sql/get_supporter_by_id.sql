WITH clock AS (SELECT '~' AS until), {{> parts/supporter.sql}}, {{> parts/donation.sql}}, {{> parts/activity.sql}},
{{> parts/profile.sql}}
SELECT * FROM profile WHERE id = :id
