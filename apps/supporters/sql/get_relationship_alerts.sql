WITH {{> parts/standing.sql}}, {{> parts/alerts.sql}}
-- result: summary
SELECT {{> parts/size.sql}} FROM alerts
-- result: rows
SELECT * FROM alerts_list
