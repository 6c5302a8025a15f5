WITH {{> parts/segments.sql}}
SELECT * FROM segment
