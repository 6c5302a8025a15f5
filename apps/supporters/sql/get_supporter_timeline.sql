WITH chosen AS (SELECT :supporter_id AS id), {{> parts/supporter.sql}}, {{> parts/activity.sql}}, {{> parts/timeline.sql}}
-- result: supporter
SELECT * FROM supporter WHERE id = :supporter_id
-- result: rows
SELECT * FROM timeline
