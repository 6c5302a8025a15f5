// postern job, with nothing published and no server.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { OnSqlite, ownedOn } from './support/loading.mjs';
import { startCluster } from './support/postgres.mjs';

const OnPostgres = ownedOn(await startCluster({ after }));

const TABLES = `
  CREATE TABLE gift (id INTEGER PRIMARY KEY, day DATE, amount INTEGER);
  CREATE TABLE finding (day DATE, total INTEGER CHECK (total < 1000));
  INSERT INTO gift VALUES (1, '2024-01-01', 5), (2, '2024-02-01', 50), (3, '2024-03-01', 70);
  INSERT INTO finding VALUES ('2020-01-01', 1);`;

function nightly(Kind, t) {
  const deployment = Kind.of(t, TABLES, { constants: { least: 10 }, jobs: { nightly: { description: 'Sums.', sql: 'sql/nightly.sql' } } });
  deployment.file('sql/large.sql', 'WITH large AS (SELECT * FROM {{gift}} g WHERE amount >= {{constants.least}} AND day <= :as_of)');
  deployment.file('sql/nightly.sql', `{{> large.sql}}
    -- step: wipe
    DELETE FROM finding;
    -- step: add
    INSERT INTO finding SELECT :as_of, sum(amount) FROM large`);
  return deployment;
}

function jobSuite(Kind) {
  it('runs its steps in the order of the file, as of a date or today', t => {
    const deployment = nightly(Kind, t);
    assert.equal(deployment.run('job', 'nightly', '--as-of', '2024-02-15'), 'default: wipe 1 row, add 1 row.');
    assert.deepEqual(deployment.rows('SELECT * FROM finding'), ['2024-02-15|50']);
    const today = () => `${new Date().toISOString().slice(0, 10)}|120`;
    const before = today();
    deployment.run('job', 'nightly');
    assert.ok([before, today()].includes(deployment.sql('SELECT * FROM finding')));
    assert.deepEqual(deployment.list('audit').map(line => [line.event, line.method ?? line.tool, line.rows]), Array(2).fill([['intent', 'job', null], ['job', 'nightly', 2]]).flat());
  });

  it('runs once on each source, for disabled tenants too, and goes on past a failure', t => {
    const deployment = nightly(Kind, t);
    deployment.tables(`${TABLES} UPDATE gift SET amount = 900`, 'broken');
    deployment.tables(TABLES, 'west');
    for (const name of ['broken', 'west']) deployment.run('tenant', 'add', name, '--source', deployment.source(name));
    deployment.run('tenant', 'add', 'lodger', '--shared');
    deployment.run('tenant', 'disable', 'west');
    const { status, stdout, stderr } = deployment.attempt('job', 'nightly');
    assert.equal(status, 1);
    assert.deepEqual(stdout.trim().split('\n').map(line => line.split(':')[0]), ['default and all who share its source', 'west']);
    assert.match(stderr, /Tenant broken: sql\/nightly.sql, step add: [^]*failed for: broken\./);
    const totals = () => ['data', 'broken', 'west'].map(name => deployment.sql('SELECT total FROM finding', name));
    assert.deepEqual(totals(), ['120', '1', '120']);
    deployment.run('job', 'nightly', '--tenant', 'west', '--as-of', '2024-02-01');
    assert.deepEqual(totals(), ['120', '1', '50']);
    for (const tenant of ['lodger', 'default']) assert.match(deployment.refused('job', 'nightly', '--tenant', tenant, '--as-of', '2024-02-01'), /shares its source.*without --tenant/);
    assert.deepEqual(totals(), ['120', '1', '50']);
  });

  it('refuses SQL that is no job, and changes nothing', t => {
    const deployment = nightly(Kind, t);
    for (const [sql, cause] of [
      ['COMMIT', /one transaction already/],
      ['COMMIT/**/', /one transaction already/],
      ['SELECT :since', /no :since/],
      ['SELECT {{user.id}}', /no user/],
      ['SELECT 1 FROM {{gifts}} g', /Did you mean "gift"/],
      ['SELECT 1; SELECT 2', /nightly.sql:4: Each step is one statement/],
      ['', /no SQL/],
    ]) {
      deployment.file('sql/nightly.sql', `-- step: wipe\nDELETE FROM finding\n-- step: next\n${sql}`);
      assert.match(deployment.refused('job', 'nightly'), cause);
    }
    assert.equal(deployment.sql('SELECT count(*) FROM finding'), '1');
  });
}

describe('SQLite', () => {
  jobSuite(OnSqlite);

  it('checks its name, date and config, and is no part of the surface', t => {
    const deployment = nightly(OnSqlite, t);
    assert.match(deployment.refused('job', 'daily'), /no job "daily"[^]*nightly +Sums\./);
    assert.equal(deployment.attempt('job', 'nightly', '--as-of', '2024-02-30').status, 2);
    deployment.publish();
    deployment.file('fold.sql', "UPDATE finding SET total = postern_fold('É') = postern_fold('é') AND total = 1");
    deployment.configure({ jobs: { fold: { sql: 'fold.sql' } } });
    assert.deepEqual(deployment.list('diff'), []);
    assert.equal(deployment.run('job', 'fold'), 'default: fold 1 row.');
    assert.equal(deployment.sql('SELECT total FROM finding'), '1');
    deployment.configure({ jobs: { fold: { sq: 'fold.sql' } } });
    assert.match(deployment.refused('publish', '--yes'), /postern.jsonc:\d+:\d+: Unknown key "sq". The nearest valid key is "sql"/);
  });

  it('skips Airtable', t => {
    const deployment = nightly(OnSqlite, t);
    deployment.file('schema.sql', TABLES);
    deployment.configure({ source: 'airtable:appAAAAAAAAAAAAAA', airtable: { schema: 'schema.sql' } });
    const { status, stderr } = deployment.attempt('job', 'nightly');
    assert.deepEqual([status, stderr.trim()], [0, 'Skipped tenant default: Postern only reads Airtable.']);
  });
});

describe('PostgreSQL', () => {
  jobSuite(OnPostgres);

  it("runs in the database's own zone, so that a default stamps rows as it does for the application", t => {
    const sql = 'CREATE TABLE stamp (n int, at timestamp DEFAULT now());';
    const deployment = OnPostgres.of(t, sql, { time_zone: 'Asia/Tokyo', jobs: { add: { description: 'Adds.', sql: 'add.sql' } } });
    deployment.file('add.sql', 'INSERT INTO stamp (n) VALUES (1)');
    deployment.run('job', 'add');
    assert.equal(deployment.sql("SELECT at BETWEEN now() - interval '1 hour' AND now() FROM stamp"), 't');
  });
});
