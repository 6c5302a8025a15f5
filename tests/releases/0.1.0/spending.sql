-- result: rows
SELECT c.name, sum(s.total) AS spent
FROM {{Sale}} AS s JOIN {{Customer}} AS c ON c.id = s.customer
WHERE s.total >= :least GROUP BY c.name
