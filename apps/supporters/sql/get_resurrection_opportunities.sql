WITH {{> parts/standing.sql}}, {{> parts/resurrection.sql}}
-- result: summary
SELECT {{> parts/size.sql}} FROM resurrection
-- result: rows
SELECT * FROM resurrection_list
