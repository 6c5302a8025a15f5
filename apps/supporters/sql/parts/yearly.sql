-- A donor's giving in an average year, in cents. The last gift is taken to cover one usual gap.
CAST(round(cents * min(1, coalesce(365.0 * (gifts - 1) / gifts / (last_day - first_day), 1))) AS INTEGER)
