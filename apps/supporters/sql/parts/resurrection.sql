former_donor AS NOT MATERIALIZED (
  SELECT id, channel, first_day, last_day, gifts, cents, today, lapsed_before, active_since,
    max(coalesce(volunteered_day, 0), coalesce(attended_day, 0), coalesce(contact_day, 0)) AS engaged_day
  FROM standing
  WHERE (ever_last_day < lapsed_before OR ever_last_day > today AND first_day < lapsed_before
      AND earlier_month <= month - {{constants.lapsed_months}})
    AND channel IS NOT 'none' AND last_day < lapsed_before
),
resurrection AS NOT MATERIALIZED (
  SELECT id, channel, last_day, today, {{> yearly.sql}} AS value FROM former_donor
),
rated_donor AS MATERIALIZED (
  SELECT id, channel, last_day, gifts, coalesce(cents, 0) AS cents,
    iif(engaged_day >= active_since, engaged_day, NULL) AS engaged_day
  FROM former_donor
),
-- The value that ends each fifth. A score is 1, and 1 more for each of these that it exceeds, so
-- that equal values have equal scores.
sorted AS MATERIALIZED (
  SELECT (SELECT count(*) FROM rated_donor) AS n,
    (SELECT json_group_array(x) FROM (SELECT last_day AS x FROM rated_donor ORDER BY 1)) AS r,
    (SELECT json_group_array(x) FROM (SELECT gifts AS x FROM rated_donor ORDER BY 1)) AS f,
    (SELECT json_group_array(x) FROM (SELECT cents AS x FROM rated_donor ORDER BY 1)) AS m
),
fifth AS MATERIALIZED (
  SELECT r ->> ((n - 1) / 5) AS r1, r ->> ((2 * n - 1) / 5) AS r2, r ->> ((3 * n - 1) / 5) AS r3, r ->> ((4 * n - 1) / 5) AS r4,
    f ->> ((n - 1) / 5) AS f1, f ->> ((2 * n - 1) / 5) AS f2, f ->> ((3 * n - 1) / 5) AS f3, f ->> ((4 * n - 1) / 5) AS f4,
    m ->> ((n - 1) / 5) AS m1, m ->> ((2 * n - 1) / 5) AS m2, m ->> ((3 * n - 1) / 5) AS m3, m ->> ((4 * n - 1) / 5) AS m4
  FROM sorted
),
scored_donor AS NOT MATERIALIZED (
  SELECT rated_donor.*,
    1 + (last_day > r1) + (last_day > r2) + (last_day > r3) + (last_day > r4) AS r,
    1 + (gifts > f1) + (gifts > f2) + (gifts > f3) + (gifts > f4) AS f,
    1 + (cents > m1) + (cents > m2) + (cents > m3) + (cents > m4) AS m
  FROM fifth CROSS JOIN rated_donor
),
resurrection_list AS NOT MATERIALIZED (
  SELECT {{> person.sql}}, r + f + m + iif(engaged_day, {{constants.engagement_points}}, 0) AS score,
    100 * r + 10 * f + m AS rfm, nullif(cents, 0) / 100.0 AS donation_total, gifts,
    date(last_day) AS last_gift, date(engaged_day) AS recently_engaged,
    printf('Gave %s, last on %s.%s', iif(gifts = 1, 'once', gifts || ' times'), date(last_day),
      ' Was in touch or took part on ' || date(engaged_day) || '.') AS reason
  FROM scored_donor AS p
)
