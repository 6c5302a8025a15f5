// Groups leave the catalog unread while nothing is committed, and miss no change by that.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { eventually } from './support/answers.mjs';
import { ALONE, Crowd, PEOPLE, own } from './support/crowd.mjs';
import { deploymentsOn, startCluster } from './support/postgres.mjs';
import { Postgres } from './support/services.mjs';

const SETTINGS = ['log_statement=all', 'max_prepared_transactions=1', 'autovacuum=off'];
const cluster = await startCluster({ after }, ...SETTINGS);
const REFUSED = PEOPLE.map(() => 'SOURCE_CHANGED');

/** Adds how each group's transaction ran, by the database's log: "fresh", "checked" or "skipped". */
async function askWatched(crowd, database = cluster) {
  const before = database.output.length;
  const answers = await crowd.askTogether();
  const groups = database.output.slice(before).split(': BEGIN').filter(text => text.includes('SAVEPOINT caller'));
  const kindOf = text => (text.includes('DISCARD PLANS') ? 'fresh' : text.includes('pg_auth_members') ? 'checked' : 'skipped');
  return { answers, runs: groups.map(kindOf) };
}

/** Asks just after `change`, from `undo` again if that did not meet a group which skipped the catalog. */
async function afterChange(t, { sql = '', change, undo }) {
  const crowd = await new Crowd().start(t, deploymentsOn(cluster), { sql });
  for (let attempt = 0; attempt < 20; ++attempt) {
    await eventually(async () => {
      for (let round = 0; round < 50; ++round) if ((await askWatched(crowd)).runs[0] === 'skipped') return;
      assert.fail('no group skipped the catalog');
    });
    crowd.deployment.sql(change);
    const asked = await askWatched(crowd);
    const next = await crowd.askTogether();
    crowd.deployment.sql(undo);
    if (asked.runs[0] === 'skipped') return { ...asked, next };
  }
  assert.fail('every change met a group that read the catalog');
}

describe('a group that skips the catalog', () => {
  it('runs again with new plans after any commit, since the first run may have planned under a passing right', async t => {
    const { answers, runs } = await afterChange(t, { change: "UPDATE note SET body = 'new'", undo: '' });
    assert.deepEqual([own(answers), runs.includes('fresh')], [ALONE, true]);
  });

  for (const [name, change, undo] of [
    ['row-level security is off', 'ALTER TABLE note DISABLE ROW LEVEL SECURITY', 'ALTER TABLE note ENABLE ROW LEVEL SECURITY'],
    ['the role has BYPASSRLS', 'ALTER ROLE authenticated BYPASSRLS', 'ALTER ROLE authenticated NOBYPASSRLS'],
    ['the table is opened to all', 'CREATE POLICY postern_open ON note USING (true)', 'DROP POLICY postern_open ON note'],
    ['the table has a child', 'CREATE TABLE more () INHERITS (note)', 'DROP TABLE more; ANALYZE note'],
  ]) {
    it(`is refused as soon as ${name}`, async t => {
      const { answers, next } = await afterChange(t, { change, undo });
      assert.deepEqual([answers, next], [REFUSED, REFUSED]);
    });
  }

  it('does not share a plan into which a new immutable function froze the first caller', async t => {
    const { answers } = await afterChange(t, {
      change: `CREATE FUNCTION frozen() RETURNS uuid LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN auth.uid(); END';
        CREATE POLICY cold ON note USING (owner = frozen())`,
      // Connections that met such a function share no more.
      undo: "DROP FUNCTION frozen CASCADE; SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'postern'",
    });
    assert.deepEqual(answers, ALONE);
  });

  it('sees the commit of a transaction that was under way all along', async t => {
    // A later one has ended, so its commit moves only the snapshot's list of what is under way.
    const revoking = "GRANT staff TO authenticated; BEGIN; REVOKE staff FROM authenticated; PREPARE TRANSACTION 'slow'; SELECT txid_current();";
    const sql = `CREATE ROLE staff; CREATE POLICY wide ON note TO staff USING (id = 6); ${revoking}`;
    const { answers } = await afterChange(t, { sql, change: "COMMIT PREPARED 'slow'", undo: revoking });
    assert.deepEqual(own(answers), ALONE);
  });
});

it('groups on a standby, whose snapshots hide some commits, never skip the catalog', async t => {
  const primary = await startCluster(t, ...SETTINGS);
  const standby = await new Postgres(t).follow(primary, ...SETTINGS);
  const crowd = await new Crowd().start(t, deploymentsOn(primary, { port: standby.port }));
  const runs = [];
  await eventually(async () => {
    for (let round = 0; round < 30; ++round) runs.push(...(await askWatched(crowd, standby)).runs);
    assert.ok(runs.join().includes('checked,'.repeat(8)) && runs.length >= 60);
  });
  assert.deepEqual([runs.includes('skipped'), await crowd.askTogether().then(own)], [false, ALONE]);
});
