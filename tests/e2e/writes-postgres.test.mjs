// Writes on PostgreSQL without the migration, and what is particular to its policies.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { after, describe, it } from 'node:test';
import { undoSuite } from './suites/undo.mjs';
import { writeSuite } from './suites/writes.mjs';
import { column } from './support/answers.mjs';
import { ALL, DIRECT, listEntities, openLists, writableOn } from './support/lists.mjs';
import { startCluster } from './support/postgres.mjs';
import { PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });
const pooler = await new PgBouncer({ after }).start(cluster, ['authenticator']);
const Deployment = writableOn(cluster, { config: { postgres: { direct: true } } });

writeSuite(Deployment);
describe('through PgBouncer', () => undoSuite(writableOn(cluster, { port: pooler.port })));

describe('writing to PostgreSQL', () => {
  const CLAIMS = "current_setting('request.jwt.claims')::jsonb";
  // The config has no rule: policies alone keep people apart.
  const POLICIES = `${['list', 'item', 'pin'].map(table => `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;`).join('')}
    CREATE POLICY own ON list TO authenticated USING (owner = ${CLAIMS} ->> 'sub');
    CREATE POLICY own ON pin TO authenticated USING (owner = ${CLAIMS} ->> 'sub');
    CREATE POLICY own ON item TO authenticated USING (list_id IN (SELECT id FROM list));`;
  const underPolicies = (t, sql) => openLists(Deployment, t, { sql: POLICIES + sql, entities: listEntities({}, { writes: DIRECT, rows: {} }) });

  it('obeys policies, also through foreign keys, which the database exempts', async t => {
    const { ann, dump } = await underPolicies(t, "CREATE POLICY open ON list AS RESTRICTIVE FOR UPDATE USING (locked = 0);");
    const before = dump();
    for (const [tool, args, refusal] of [
      ['update_list', { id: 2, set: { title: 'x' } }, /^NOT_FOUND/], ['update_list', { id: 3, set: { title: 'x' } }, /^NOT_ALLOWED/],
      ['update_list', { id: 1, set: { owner: 'bo' } }, /^NOT_ALLOWED/], ['create_list', { records: [{ owner: 'bo', title: 'x' }] }, /^NOT_ALLOWED/],
      ['create_pin', { records: [{ owner: 'ann', item_id: 3 }] }, /^NOT_FOUND/],
    ]) assert.match(await ann.ask(tool, args), refusal, JSON.stringify(args));
    assert.equal(dump(), before);
  });

  it('refuses a cascade into rows that a policy hides or protects', async t => {
    const sql = "INSERT INTO pin VALUES (2, 'bo', 1); CREATE POLICY keep ON item AS RESTRICTIVE FOR DELETE USING (name <> 'Saw');";
    const { ann, dump } = await underPolicies(t, sql);
    const before = dump();
    for (const [tool, id] of [['delete_item', 1], ['delete_list', 1], ['delete_list', 3]]) assert.match(await ann.ask(tool, { id }), /^NOT_ALLOWED: That would also change/);
    assert.equal(dump(), before);
    assert.equal((await ann.ask('delete_item', { id: 2 })).cascaded, 1);
  });

  it("writes directly as the assistant, and tries and applies a proposal as its person, whoever approves", async t => {
    const sql = `CREATE TABLE mark (id int PRIMARY KEY, who text DEFAULT ${CLAIMS} ->> 'sub', client text DEFAULT ${CLAIMS} ->> 'client_id');
      CREATE TABLE vow (LIKE mark INCLUDING ALL, CHECK (client IS NULL));`;
    const entities = { mark: { operations: ALL, writes: DIRECT }, vow: { operations: ALL } };
    const { deployment, ann, join } = await openLists(Deployment, t, { sql, entities, approvals: { roles: ['boss'] } });
    await ann.ask('create_mark', { records: [{ id: 1 }] });
    await (await join('cy', '--role', 'boss')).person.approve(await ann.propose('create_vow', { records: [{ id: 1 }] }));
    assert.equal(deployment.sql('TABLE mark; TABLE vow;'), `1|ann|${ann.client_id}\n1|ann|`);
  });

  it("writes its own types, and keeps the database's words about them back", async t => {
    const sql = `CREATE TYPE mood AS ENUM ('glad', 'sad');
      CREATE TABLE kinds (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, doc jsonb, tags text[], at timestamptz, mood mood, ref uuid, short varchar(3), small smallint, raw bytea);`;
    const { deployment, ann } = await openLists(Deployment, t, { sql, entities: { kinds: { operations: ALL, writes: DIRECT } } });
    const row = { doc: { a: [1, null] }, tags: ['a,b', null, '"{}\\'], at: '2026-03-01T10:00:00.123456+00:00', mood: 'glad', ref: '00000000-0000-4000-8000-000000000001', short: 'abc', small: 1, raw: { base64: 'AP8=' } };
    assert.deepEqual((await ann.ask('create_kinds', { records: [row] })).rows, [{ id: 1, ...row }]);
    for (const values of [{ mood: 'odd' }, { ref: 'odd' }, { short: 'odder' }, { small: 40000 }, { short: 'a\0' }, { doc: 'a\0' }, { id: 9 }, { raw: 'AP8=' }]) {
      const text = await ann.ask('create_kinds', { records: [values] });
      assert.match(text, /^(CONSTRAINT|INVALID_ARGUMENT)/, JSON.stringify(values));
      assert.doesNotMatch(text, /invalid input|character varying|OVERRIDING/);
    }
    const before = deployment.sql('TABLE kinds');
    assert.match(await ann.person.undo((await ann.ask('delete_kinds', { id: 1 })).change_id), /^Undone/);
    assert.equal(deployment.sql('TABLE kinds'), before);
  });

  it('says that a delete cannot be undone where a column cannot be read', async t => {
    const sql = 'REVOKE SELECT ON pin FROM authenticated; GRANT SELECT (id, owner) ON pin TO authenticated;';
    const { ann } = await openLists(Deployment, t, { sql, entities: { pin: { operations: ALL } } });
    await ann.propose('delete_pin', { id: 1 });
    assert.match((await ann.person.desk()).text, /This cannot be undone.*every column/);
  });

  it('says that the outcome is unknown if the answer to COMMIT is lost, and a retry finds it', async t => {
    let losesCommit = false;
    const relay = net.createServer(near => {
      const far = net.connect(cluster.port, '127.0.0.1');
      near.on('error', () => {}).pipe(far).on('error', () => {}).on('data', data => {
        if (!losesCommit || !data.includes('COMMIT\0')) return near.write(data);
        losesCommit = false;
        near.destroy();
      });
    }).listen(0, '127.0.0.1');
    await once(relay, 'listening');
    t.after(() => relay.close());

    const deployment = new Deployment(t);
    deployment.sql('CREATE TABLE note (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)');
    process.env.NOTES = deployment.source();
    deployment.publish({ source: '${NOTES}', entities: { note: { operations: ALL, writes: DIRECT } } });
    const server = await deployment.serve(['serve'], { NOTES: cluster.url(deployment.database(), 'authenticator', relay.address().port) });
    const ann = await deployment.assistant(server, 'ann');
    losesCommit = true;
    const args = { records: [{}], idempotency_key: 'k' };
    assert.match(await ann.ask('create_note', args), /^OUTCOME_UNKNOWN/);
    assert.deepEqual([column(await ann.ask('create_note', args)), deployment.sql('TABLE note')], [[1], '1']);
  });
});
