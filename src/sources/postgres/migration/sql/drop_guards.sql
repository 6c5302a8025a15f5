-- Takes out what the policies and triggers used.
DO $drop$
BEGIN
  IF to_regclass('postern.ai_surface') IS NULL THEN RETURN; END IF;
  DROP TABLE IF EXISTS postern.ai_surface, postern.ai_seals;
  DROP FUNCTION IF EXISTS postern.claims, postern.claim, postern.user_id, postern.tenant, postern.client_id,
    postern.client_of, postern.mode, postern.is_own, postern.now_ms, postern.charge, postern.note,
    postern.on_statement, postern.on_nested, postern.on_write, postern.on_proposal,
    postern.guards, postern.seals, postern.unguarded_tables;
END $drop$;
