DO $books$
BEGIN
  IF to_regclass('postern.ai_postern_format') IS NOT NULL THEN RETURN; END IF;
{{books}}
END $books$;
