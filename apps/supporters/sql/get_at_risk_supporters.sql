WITH {{> parts/standing.sql}}, {{> parts/at_risk.sql}}
-- result: summary
SELECT {{> parts/size.sql}} FROM at_risk
-- result: rows
SELECT * FROM at_risk_list
