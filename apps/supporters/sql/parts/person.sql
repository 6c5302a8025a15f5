-- How each list starts, for a row named p.
p.id, (SELECT name FROM supporter WHERE supporter.id = p.id) AS name, coalesce(p.channel, 'unknown') AS channel
