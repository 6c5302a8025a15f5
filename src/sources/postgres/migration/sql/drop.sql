DO $drop$
BEGIN
  IF to_regclass('postern.ai_postern_format') IS NULL THEN RETURN; END IF;
  DROP TABLE public.ai_proposals, public.ai_connection_settings, public.ai_activity_log,
    public.ai_quota_usage, postern.ai_direct_writes, postern.ai_change_details, postern.ai_postern_format;
  DROP SCHEMA postern;
END $drop$;
