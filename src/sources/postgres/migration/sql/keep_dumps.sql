-- A dump stops at the first table that it may not read, so whoever can read all else reads these.
DECLARE needed record; BEGIN
  FOR needed IN SELECT rolname, c.oid::regclass AS name, has_schema_privilege(r.oid, c.relnamespace, 'USAGE') AS is_usable,
      c.relnamespace::regnamespace AS place, has_table_privilege(r.oid, c.oid, 'SELECT') AS is_readable
    FROM ({{dump_logins}}) r, pg_class c
    WHERE c.relkind = 'r' AND (c.relnamespace = 'postern'::regnamespace OR {{is_proposal_table}})
      AND (dumps_all OR c.relnamespace = to_regnamespace('public'))
    ORDER BY rolname, c.relname
  LOOP
    IF NOT needed.is_usable THEN EXECUTE format('GRANT USAGE ON SCHEMA %s TO %I', needed.place, needed.rolname); END IF;
    IF NOT needed.is_readable THEN EXECUTE format('GRANT SELECT ON %s TO %I', needed.name, needed.rolname); END IF;
  END LOOP;
END;