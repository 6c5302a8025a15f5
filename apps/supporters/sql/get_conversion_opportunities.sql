WITH {{> parts/standing.sql}}, {{> parts/conversion.sql}}
-- result: summary
SELECT * FROM (SELECT {{> parts/size.sql}} FROM conversion) WHERE EXISTS (SELECT 1 FROM has_activity)
-- result: rows
SELECT * FROM conversion_list
