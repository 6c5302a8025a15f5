DO $tables$
BEGIN
  IF to_regclass('postern.ai_postern_format') IS NOT NULL THEN RETURN; END IF;
{{create_proposal_tables}}
END $tables$;
