quiet_donor AS NOT MATERIALIZED (
  SELECT id, channel, first_day, last_day, gifts, cents, today, at_risk_from, lapsed_before FROM standing
  WHERE ever_last_day >= lapsed_before AND first_day <= today AND channel IS NOT 'none'
    AND iif(ever_last_day > today,
      earlier_month BETWEEN month - {{constants.lapsed_months}}
        AND month - min({{constants.at_risk_months}}, {{constants.overdue_days}} / 31),
      ever_last_day <= at_risk_from OR ever_last_day <= today - {{constants.overdue_days}}
        AND (today - ever_last_day) * (gifts - 1) > {{constants.overdue_factor}} * (ever_last_day - first_day))
  LIMIT -1 OFFSET 0
),
at_risk AS NOT MATERIALIZED (
  SELECT *, {{> yearly.sql}} AS value FROM quiet_donor
  WHERE last_day >= lapsed_before AND (last_day <= at_risk_from
    OR gifts >= {{constants.rhythm_gifts}} AND last_day - first_day >= {{constants.rhythm_days}}
      AND today - last_day >= {{constants.overdue_days}}
      AND (today - last_day) * (gifts - 1) > {{constants.overdue_factor}} * (last_day - first_day))
),
at_risk_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, value / 100.0 AS at_stake, cents / 100.0 AS donation_total, gifts,
    date(last_day) AS last_gift, today - last_day AS days_since_gift,
    iif(last_day <= at_risk_from,
      printf('Last gave on %s, %d days ago.', date(last_day), today - last_day),
      printf('Usually gives every %d days, but has not for %d.',
        round(1.0 * (last_day - first_day) / (gifts - 1)), today - last_day)) AS reason
  FROM at_risk AS p
)
