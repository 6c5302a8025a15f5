-- What is published: the writes that each entity allows, and those that need no approval. Every
-- other table is closed.
CREATE TABLE IF NOT EXISTS postern.ai_surface (
  entity text PRIMARY KEY, schema_name text NOT NULL, table_name text NOT NULL,
  writes text[] NOT NULL, direct text[] NOT NULL, daily_ceiling bigint NOT NULL);
DELETE FROM postern.ai_surface;
INSERT INTO postern.ai_surface {{entities}};
