-- The fiscal year of :as_of, which is named after the calendar year in which it ends.
0 + strftime('%Y', :as_of, 'start of month', ((13 - {{constants.fiscal_year_start_month}}) % 12) || ' months')
