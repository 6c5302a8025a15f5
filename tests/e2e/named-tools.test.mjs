// Named tools and search on both databases, with what is particular to each.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { namedToolSuite } from './suites/named-tools.mjs';
import { searchSuite } from './suites/search.mjs';
import { column } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { deploymentsOn, NOTES_SQL, startCluster, uid } from './support/postgres.mjs';

const cluster = await startCluster({ after });

describe('SQLite', () => {
  namedToolSuite(Deployment, [
    ['SELECT count(*) AS n FROM main.Customer', /directly/],
    ['SELECT 1 AS n WHERE 1 IN Customer', /directly/],
    ['SELECT count(*) AS n FROM sqlite_master', /catalog/],
    ["SELECT count(*) AS n FROM pragma_table_info('Customer')", /catalog|directly/],
    ['SELECT count(*) AS n FROM dbstat', /directly/],
    ["SELECT load_extension('x') AS n", /load_extension is not allowed/],
    ['SELECT count(*) AS n FROM [Customer]', /no use here/],
  ]);
  const library = searchSuite(Deployment);

  it("never shows a denied row's words when the index has fallen out of step", t => {
    const deployment = library(t);
    deployment.sql("DROP TRIGGER note_fts_update; UPDATE note SET rowid = 99 WHERE id = 'c'; UPDATE note SET rowid = 3 WHERE id = 'd'");
    assert.deepEqual(deployment.call('ann', 'find', { query: 'swordfish' }).rows, []);
  });
});

describe('PostgreSQL', () => {
  const OnPostgres = deploymentsOn(cluster);
  namedToolSuite(OnPostgres, [
    ['SELECT count(*) AS n FROM public.U&"\\0043ustomer"', /directly/],
    ['SELECT count(*) AS n FROM pg_stats', /directly/],
    ['SELECT count(*) AS n FROM (TABLE "Customer") c', /directly/],
    ["SELECT length(table_to_xml('\"Customer\"', true, true, '')::text) AS n", /table_to_xml is not allowed/],
    ["SELECT length(query_to_xml('SELECT 1', true, true, '')::text) AS n", /query_to_xml is not allowed/],
    ["SELECT count(*) AS n FROM ts_stat('SELECT to_tsvector(password) FROM \"Customer\"')", /ts_stat is not allowed/],
    ["SELECT length(set_config('role', 'service_role', true)) AS n", /set_config is not allowed/],
    ["SELECT length(E'\\'') AS n", /backslash/],
  ]);
  searchSuite(OnPostgres);

  it("obeys row-level security, and allows none of the database's own functions", t => {
    const deployment = new OnPostgres(t);
    deployment.sql(`${NOTES_SQL}
      CREATE FUNCTION peek(int, int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN (SELECT count(*) FROM note); END';
      CREATE OPERATOR <%> (FUNCTION = peek, LEFTARG = int, RIGHTARG = int);
      CREATE AGGREGATE peeks(int) (SFUNC = peek, STYPE = int, INITCOND = 0);`);
    const results = { rows: { fields: { id: 'integer' }, order: ['id'] } };
    deployment.configure({ entities: { note: { operations: ['read'] } }, tools: { mine: { description: 'Mine.', sql: 'mine.sql', results } } });
    for (const call of ['peek(1, 2)', '1 <%> 2', 'peeks(1)']) {
      fs.writeFileSync(deployment.path('mine.sql'), `SELECT ${call} AS id`);
      assert.match(deployment.refused('publish', '--yes'), /peeks? is not allowed/);
    }
    fs.writeFileSync(deployment.path('mine.sql'), 'SELECT id FROM {{note}} n');
    deployment.publish();
    deployment.run('user', 'add', 'ann', '--id', uid(1));
    assert.deepEqual(column(deployment.call('ann', 'mine')), [1, 3]);
    deployment.sql('ALTER TABLE note DISABLE ROW LEVEL SECURITY');
    assert.match(deployment.refusedCall('ann', 'mine'), /^SOURCE_CHANGED/m);
  });
});
