-- The first day of the fiscal year `year`.
date(printf('%04d-01-01', year), -((13 - {{constants.fiscal_year_start_month}}) % 12) || ' months')
