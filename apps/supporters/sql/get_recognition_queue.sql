WITH {{> parts/standing.sql}}, {{> parts/recognition.sql}}
-- result: summary
SELECT {{> parts/size.sql}} FROM recognition
-- result: rows
SELECT * FROM recognition_list
