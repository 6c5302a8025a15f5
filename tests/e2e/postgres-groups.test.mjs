// Reads that arrive together share a transaction, and nothing else.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { eventually } from './support/answers.mjs';
import { ALONE, Crowd, IN_GROUP, PEOPLE, own } from './support/crowd.mjs';
import { Decider } from './support/lists.mjs';
import { deploymentsOn, startCluster, uid } from './support/postgres.mjs';
import { PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });

const MAY_WRITE = `DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO authenticator', current_database()); END $$;
  GRANT CREATE ON SCHEMA public TO authenticator; GRANT UPDATE ON note TO authenticated;`;

describe('reads in a group', () => {
  const crowd = new Crowd();
  const ends = [];
  before(() => crowd.start({ after: end => ends.push(end) }, deploymentsOn(cluster), { sql: MAY_WRITE, note: { operations: ['read', 'update'] } }));
  after(() => Promise.all(ends.map(end => end())));

  async function afterChange(t, change, undo) {
    await crowd.share();
    crowd.deployment.sql(change);
    t.after(() => crowd.deployment.sql(undo));
    return crowd.askTogether();
  }

  it("each get their own rows, whatever a policy's function set for the one before", async () => {
    await crowd.share();
    assert.deepEqual(own(await crowd.askTogether([...crowd.people].reverse())), [...ALONE].reverse());
  });

  it('are answered even if fewer come than the last time', async () => {
    for (const count of [3, 1]) {
      await crowd.share();
      assert.deepEqual(own(await crowd.askTogether(crowd.people.slice(0, count))), ALONE.slice(0, count));
    }
  });

  it('are all of one tenant', async () => {
    crowd.deployment.run('tenant', 'add', 'other', '--shared');
    const stranger = await crowd.deployment.assistant(crowd.server, 'p6', '--tenant', 'other', '--id', uid(6));
    await crowd.share();
    await eventually(async () => assert.deepEqual(await crowd.askTogether([...crowd.people, stranger]), [...PEOPLE.map(n => [n, IN_GROUP]), [6]]));
  });

  it('are read again alone if one fails, and only that one is refused', async t => {
    const answers = await afterChange(t, `INSERT INTO trouble VALUES ('${uid(3)}', 'fails')`, 'TRUNCATE trouble');
    assert.deepEqual(own(answers), [[1], [2], 'INVALID_ARGUMENT', [4], [5]]);
  });

  it('are read again alone if one is slow, and that one gets its own deadline', async t => {
    const answers = await afterChange(t, `INSERT INTO trouble VALUES ('${uid(2)}', 'slow')`, 'TRUNCATE trouble');
    assert.deepEqual([own(answers), answers[1]], [ALONE, [2]]);
  });

  it('are all refused once row-level security is off', async t => {
    const answers = await afterChange(t, 'ALTER TABLE note DISABLE ROW LEVEL SECURITY', 'ALTER TABLE note ENABLE ROW LEVEL SECURITY');
    assert.deepEqual(answers, PEOPLE.map(() => 'SOURCE_CHANGED'));
  });

  it('leave out a connection that its person has paused', async t => {
    await crowd.share();
    const { key, client_id } = crowd.people[3];
    const person = new Decider(crowd.server, key);
    await person.setMode(client_id, 'paused');
    t.after(() => person.setMode(client_id, 'full'));
    assert.deepEqual(own(await crowd.askTogether()), [[1], [2], [3], 'PAUSED', [5]]);
  });

  it("still get their claims where a function of the owner's has the name of one that sets them", async () => {
    crowd.deployment.sql(`CREATE FUNCTION num_nulls(text, text, text) RETURNS int LANGUAGE sql AS 'SELECT 0'`);
    await crowd.share();
  });

  it('do not share a plan into which an immutable function froze the first caller', async () => {
    await crowd.share();
    crowd.deployment.sql(`CREATE FUNCTION frozen() RETURNS uuid LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN auth.uid(); END';
      ALTER POLICY own ON note USING (owner = frozen())`);
    assert.deepEqual(await crowd.askTogether(), ALONE);
  });
});

describe('reads stay alone', () => {
  async function assertAlone(crowd) {
    for (let round = 0; round < 5; ++round) assert.deepEqual(await crowd.askTogether(), ALONE);
  }

  it('behind a pooler', async t => {
    const pooler = await new PgBouncer(t).start(cluster, ['authenticator']);
    await assertAlone(await new Crowd().start(t, deploymentsOn(cluster, { port: pooler.port })));
  });

  it('where the role may read only some columns, and so cannot lock the table', async t => {
    const sql = 'REVOKE SELECT ON note FROM authenticated; GRANT SELECT (id, owner) ON note TO authenticated;';
    await assertAlone(await new Crowd().start(t, deploymentsOn(cluster), { sql }));
  });
});
