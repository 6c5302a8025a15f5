WITH {{> parts/standing.sql}}, {{> parts/recognition.sql}}
-- result: summary
SELECT {{> parts/size.sql}}, count(*) FILTER (WHERE is_first) AS first_gifts,
  count(*) FILTER (WHERE is_anniversary) AS anniversaries,
  iif((SELECT cents FROM no_giving) IS NULL, NULL, count(giving_mark)) AS giving_milestones,
  iif((SELECT hours FROM no_hours) IS NULL, NULL, count(hours_mark)) AS hours_milestones
FROM recognition
-- result: rows
SELECT * FROM recognition_list
