-- The figures of a segment that has one row for each person.
count(*) AS supporters, iif(count(*) = 0, 0, sum(value) / 100.0) AS value,
count(*) FILTER (WHERE channel = 'email') AS by_email,
count(*) FILTER (WHERE channel = 'phone') AS by_phone,
count(*) FILTER (WHERE channel = 'mail') AS by_mail,
count(*) - count(channel) AS channel_unknown
