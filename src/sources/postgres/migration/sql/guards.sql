-- The statements that hold assistants to the surface, for each of the application's tables.
CREATE OR REPLACE FUNCTION postern.guards() RETURNS TABLE (guarded regclass, statement text, caveat text)
LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET jit = off AS $guards$
DECLARE
  t record;
  keys record;
  verb text;
  deed text;
  refused text;
  allowed text[];
  test text;
  read_test text;
  if_assistant CONSTANT text := 'postern.client_id() IS NOT NULL';
BEGIN
  FOR t IN {{guarded_tables}}
  LOOP
    guarded := t.oid;
    allowed := '{}';
    FOR verb, deed IN VALUES ('SELECT', 'read'), ('INSERT', 'create'), ('UPDATE', 'update'), ('DELETE', 'delete') LOOP
      test := 'postern.client_id() IS NULL';
      IF t.entity IS NOT NULL AND deed = ANY (t.direct || 'read'::text) THEN
        caveat := t.withheld ->> deed;
        IF caveat IS NULL THEN
          allowed := allowed || verb;
          test := test || ' OR postern.mode() ' || CASE verb WHEN 'SELECT' THEN $$NOT IN ('paused', 'disconnected')$$ ELSE $$= 'full'$$ END;
        END IF;
      END IF;
      -- A subquery runs once for each statement, but PostgreSQL takes it for recursion where a table's
      -- policies read that table. IS NOT NULL leaves the planner's estimates as they were.
      test := format('((%s CASE WHEN %s THEN 1 END) IS NOT NULL)', CASE WHEN NOT t.reads_itself THEN 'SELECT' END, test);
      IF verb = 'SELECT' THEN read_test := test; END IF;
      -- SELECT FOR UPDATE obeys the USING of an update, and in a trigger it must find all that SELECT does.
      statement := format('CREATE POLICY %I ON %s AS RESTRICTIVE FOR %s %s', 'postern_ai_' || lower(verb), guarded, verb,
        CASE verb WHEN 'INSERT' THEN 'WITH CHECK ' WHEN 'UPDATE' THEN 'USING ' || read_test || ' WITH CHECK ' ELSE 'USING ' END || test);
      RETURN NEXT;
      caveat := NULL;
    END LOOP;
    allowed := array_remove(allowed, 'SELECT');
    statement := format('CREATE TRIGGER postern_ai_statement BEFORE INSERT OR UPDATE OR DELETE OR TRUNCATE ON %s
      WHEN (%s) EXECUTE FUNCTION postern.on_statement(%s)', guarded, if_assistant,
      (SELECT string_agg(quote_literal(one), ', ') FROM unnest(allowed) one));
    RETURN NEXT;
    refused := (SELECT string_agg(one, ' OR ') FROM unnest('{UPDATE,DELETE}'::text[]) one WHERE one <> ALL (allowed));
    IF refused IS NOT NULL THEN
      statement := format('CREATE TRIGGER postern_ai_nested BEFORE %s ON %s
        WHEN (pg_trigger_depth() > 0 AND %s AND row_security_active(%L::regclass)) EXECUTE FUNCTION postern.on_nested()',
        refused, guarded, if_assistant, guarded);
      RETURN NEXT;
    END IF;
    CONTINUE WHEN t.relispartition; -- It inherits the rest.
    IF allowed <> '{}' THEN
      statement := format('CREATE TRIGGER postern_ai_write AFTER %s ON %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION postern.on_write(%L, %L)',
        array_to_string(allowed, ' OR '), guarded, if_assistant, t.entity, t.daily_ceiling);
      RETURN NEXT;
    END IF;
    -- What foreign keys would do here after a direct write to a parent.
    SELECT bool_or('delete' = ANY (s.direct) AND confdeltype = 'c') AS deletes,
        string_agg(DISTINCT quote_ident(attname), ', ' ORDER BY quote_ident(attname))
          FILTER (WHERE 'delete' = ANY (s.direct) AND confdeltype IN ('n', 'd')
            OR 'update' = ANY (s.direct) AND confupdtype IN ('c', 'n', 'd')) AS resets INTO keys
      FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
      JOIN pg_class p ON p.oid = coalesce(pg_partition_root(confrelid), confrelid) JOIN pg_namespace n ON n.oid = p.relnamespace
      JOIN postern.ai_surface s ON (s.schema_name, s.table_name) = (n.nspname, p.relname)
      WHERE contype = 'f' AND conrelid IN (SELECT t.oid UNION SELECT relid FROM pg_partition_tree(t.oid));
    IF keys.deletes AND 'DELETE' <> ALL (allowed) THEN
      statement := format('CREATE TRIGGER postern_ai_cascade AFTER DELETE ON %s FOR EACH ROW WHEN (%s)
        EXECUTE FUNCTION postern.on_statement()', guarded, if_assistant);
      RETURN NEXT;
    END IF;
    IF keys.resets IS NOT NULL AND 'UPDATE' <> ALL (allowed) THEN
      statement := format('CREATE TRIGGER postern_ai_reset AFTER UPDATE OF %s ON %s FOR EACH ROW WHEN (%s)
        EXECUTE FUNCTION postern.on_statement()', keys.resets, guarded, if_assistant);
      RETURN NEXT;
    END IF;
  END LOOP;
  -- A view's INSTEAD OF trigger may write with its owner's rights, past policies and ceilings.
  FOR guarded IN SELECT v.oid FROM pg_class v WHERE v.relkind = 'v'
    AND EXISTS (SELECT FROM pg_trigger WHERE tgrelid = v.oid AND tgtype & 64 > 0)
    AND v.relowner IN (SELECT relowner FROM pg_class WHERE oid IN ({{app_tables}}))
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = v.oid AND deptype = 'e')
  LOOP
    statement := format('CREATE TRIGGER postern_ai_statement BEFORE INSERT OR UPDATE OR DELETE ON %s
      WHEN (%s) EXECUTE FUNCTION postern.on_statement()', guarded, if_assistant);
    RETURN NEXT;
  END LOOP;
END $guards$;

DO $tables$
DECLARE t record;
BEGIN
  FOR t IN SELECT * FROM postern.guards() LOOP
    -- Restrictive policies do nothing until this is on, and then nothing passes without a permissive one.
    IF (SELECT relkind <> 'v' AND NOT relrowsecurity FROM pg_class WHERE oid = t.guarded) THEN
      IF EXISTS (SELECT FROM pg_policy WHERE polrelid = t.guarded) THEN
        RAISE '% has policies, but its row-level security is off. Turn it on, or drop them.', t.guarded;
      END IF;
      EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', t.guarded);
      -- It gives way to the first policy that the table gets later, which it would otherwise void.
      EXECUTE format('CREATE POLICY postern_open ON %s USING ((SELECT 1 WHERE NOT EXISTS (SELECT FROM pg_policy
        WHERE polrelid = %L::regclass AND polname !~ %L)) IS NOT NULL)', t.guarded, t.guarded, {{our_names}});
    END IF;
    EXECUTE t.statement;
    IF t.caveat IS NOT NULL THEN RAISE WARNING '% %', t.caveat, {{withheld_fix}}; END IF;
  END LOOP;
END $tables$;
