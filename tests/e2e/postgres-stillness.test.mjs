// Groups leave the catalog unread while nothing is committed, and miss no change by that.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { eventually } from './support/answers.mjs';
import { ALONE, Crowd, IN_GROUP, PEOPLE, own } from './support/crowd.mjs';
import { deploymentsOn, startCluster } from './support/postgres.mjs';
import { Postgres } from './support/services.mjs';

const SETTINGS = ['log_statement=all', 'max_prepared_transactions=1', 'autovacuum=off'];
const cluster = await startCluster({ after }, ...SETTINGS);
const TOGETHER = PEOPLE.map(n => [n, IN_GROUP]);
const REFUSED = PEOPLE.map(() => 'SOURCE_CHANGED');
const STAFF = `CREATE ROLE staff; GRANT staff TO authenticated; CREATE POLICY wide ON note TO staff USING (id = 6);`;
// It ends after a later one, so that its commit moves only the snapshot's list of what is under way.
const SLOW_REVOKE = "BEGIN; SELECT txid_current(); REVOKE staff FROM authenticated; PREPARE TRANSACTION 'slow'; CREATE ROLE later;";

/** Whether the next reads shared a transaction that did not look at the catalog. */
async function skipsCatalog(crowd, database = cluster) {
  const before = database.output.length;
  const answers = await crowd.askTogether();
  return answers.every(answer => answer.includes(IN_GROUP)) && !/pg_auth_members|pg_class/.test(database.output.slice(before));
}

async function stillCrowd(t, sql = '') {
  const crowd = await new Crowd().start(t, deploymentsOn(cluster), { sql });
  await eventually(async () => {
    const skips = [];
    for (let round = 0; round < 6; ++round) skips.push(await skipsCatalog(crowd));
    assert.ok(skips.at(-1));
  });
  return crowd;
}

describe('groups that have stopped reading the catalog', () => {
  it('give each their own rows, also after a commit that changes nothing for them', async t => {
    const crowd = await stillCrowd(t);
    assert.deepEqual(own(await crowd.askTogether()), ALONE);
    crowd.deployment.sql("UPDATE note SET body = 'new'");
    assert.equal(await skipsCatalog(crowd), false);
    await eventually(async () => assert.deepEqual(await crowd.askTogether(), TOGETHER));
  });

  for (const [name, change, undo] of [
    ['row-level security is off', 'ALTER TABLE note DISABLE ROW LEVEL SECURITY', ''],
    ['the role has BYPASSRLS', 'ALTER ROLE authenticated BYPASSRLS', 'ALTER ROLE authenticated NOBYPASSRLS'],
    ['the table is opened to all', 'CREATE POLICY postern_open ON note USING (true)', ''],
    ['the table has a child', 'CREATE TABLE more () INHERITS (note)', ''],
  ]) {
    it(`are refused as soon as ${name}`, async t => {
      const crowd = await stillCrowd(t);
      crowd.deployment.sql(change);
      t.after(() => cluster.sql(undo));
      assert.deepEqual([await crowd.askTogether(), await crowd.askTogether()], [REFUSED, REFUSED]);
    });
  }

  it('do not share a plan into which a new immutable function froze the first caller', async t => {
    const crowd = await stillCrowd(t);
    crowd.deployment.sql(`CREATE FUNCTION frozen() RETURNS uuid LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN auth.uid(); END';
      ALTER POLICY own ON note USING (owner = frozen())`);
    assert.deepEqual(await crowd.askTogether(), ALONE);
  });

  it('see the commit of a transaction that was under way all along', async t => {
    const crowd = await stillCrowd(t, STAFF + SLOW_REVOKE);
    assert.deepEqual(own(await crowd.askTogether()), PEOPLE.map(n => [n, 6]));
    crowd.deployment.sql("COMMIT PREPARED 'slow'");
    assert.deepEqual(own(await crowd.askTogether()), ALONE);
  });
});

it('groups on a standby, whose snapshots hide some commits, always read the catalog', async t => {
  const primary = await startCluster(t, ...SETTINGS);
  const standby = await new Postgres(t).follow(primary, ...SETTINGS);
  const crowd = await new Crowd().start(t, deploymentsOn(primary, { port: standby.port }));
  await crowd.share();
  for (let round = 0; round < 20; ++round) assert.equal(await skipsCatalog(crowd, standby), false);
});
