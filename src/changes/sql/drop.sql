DO $drop$
BEGIN
  IF to_regclass('postern.ai_postern_format') IS NULL THEN RETURN; END IF;
  DROP TABLE public.ai_proposals, public.ai_connection_settings, public.ai_activity_log,
    public.ai_quota_usage, postern.ai_direct_writes, postern.ai_change_details, postern.ai_postern_format;
  DROP TABLE IF EXISTS postern.ai_surface, postern.ai_seals;
  DROP FUNCTION IF EXISTS postern.claims, postern.claim, postern.user_id, postern.tenant, postern.client_id,
    postern.mode, postern.is_own, postern.now_ms, postern.charge, postern.note, postern.on_statement,
    postern.on_write, postern.on_proposal, postern.policy_reads, postern.guards, postern.seals,
    postern.unguarded_tables;
  DROP SCHEMA postern;
END $drop$;
