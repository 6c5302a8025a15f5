// A full disk, locks, a restart and a changed schema: a clear error, nothing lost, recovery unaided.
// Hanging services are in issuer.test.mjs, functions.test.mjs and airtable-refresh.test.mjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { column, eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { attemptWithin, limitFiles, lock } from './support/faults.mjs';
import { rpc, send } from './support/http.mjs';
import { listEntities, openLists, trigger, writableOn } from './support/lists.mjs';
import { formPost, register } from './support/oauth.mjs';
import { startCluster } from './support/postgres.mjs';

const open = (t, options, Kind = Deployment) => openLists(Kind, t, { entities: listEntities({}, { writes: { create: 'direct' } }), ...options });
const add = (name, idempotency_key) => ['create_item', { records: [{ list_id: 1, name }, { list_id: 1, name }], idempotency_key }];
const RENAME = ['update_item', { id: 1, set: { name: 'Cream' } }];

describe('a full disk', () => {
  it('under the state withholds every answer, and spends no token or proposal', async t => {
    const { deployment, server, ann, dump } = await open(t);
    const id = await ann.propose(...RENAME);
    const desk = await ann.person.desk();
    const before = [dump(), deployment.list('audit')];
    limitFiles(server, 0);
    const call = (name, args) => rpc(server.url, ann.access_token, 'tools/call', { name, arguments: args });
    for (const reply of [await call('query_item'), await call(...add('Tea')), await ann.refresh(), await send(`${server.origin}/`, formPost({ access_key: ann.key }))]) {
      assert.deepEqual([reply.status, reply.headers['retry-after'], reply.text.includes('Milk')], [503, '5', false]);
    }
    assert.equal((await register(server)).error, 'temporarily_unavailable');
    assert.doesNotMatch(await ann.person.press(desk, [['approve', id]]), /Approved/);
    await eventually(() => assert.match(server.errors, /audit trail.*disk/));
    assert.deepEqual([dump(), deployment.list('audit')], before);

    limitFiles(server, 'unlimited');
    assert.equal((await ann.refresh()).status, 200);
    assert.match(await ann.person.approve(id), /^Approved/);
    assert.deepEqual(column(await ann.ask('query_item'), 'name'), ['Cream', 'Rice', 'Saw']);
    assert.match(deployment.run('audit', 'verify'), /intact/);
    assert.equal(await server.stop(), 0);
  });

  it('under the source refuses a write whole, and goes on reading', async t => {
    const { deployment, server, ann, dump } = await open(t, { sql: 'CREATE TABLE ballast AS SELECT zeroblob(8000000);' });
    await ann.ask(...add('Tea'));
    const before = dump();
    limitFiles(server, fs.statSync(deployment.path('data.db')).size);
    const large = add('x'.repeat(50_000), 'once');
    assert.match(await ann.ask(...large), /^UNAVAILABLE: .*disk is full/);
    assert.deepEqual([column(await ann.ask('query_item')).length, dump()], [5, before]);
    limitFiles(server, 'unlimited');
    const { status, count, repeated } = await ann.ask(...large);
    assert.deepEqual([status, count, repeated], ['applied', 2, undefined]);
  });

  it('fails a command, at whatever size it strikes, with words and nothing half done', t => {
    const deployment = new Deployment(t);
    deployment.sql('CREATE TABLE note (id INTEGER PRIMARY KEY, body TEXT)');
    fs.writeFileSync(deployment.path('notes.csv'), ['id,body', ...Array.from({ length: 2000 }, (_, i) => `${i},${'x'.repeat(200)}`)].join('\n'));
    // Gives the command more room each time, until it is done.
    const squeeze = (words, isDone) => {
      for (let bytes = 0; ; bytes = 2 * bytes + 5000) {
        const { status, stderr } = attemptWithin(deployment, bytes, ...words);
        assert.equal(isDone(), status === 0, `${words[0]} within ${bytes}: ${stderr}`);
        if (status === 0) return assert.ok(bytes > 0);
        assert.equal(status, 1, stderr);
        assert.match(stderr, /disk is full|disk I\/O error|File too large/);
      }
    };
    squeeze(['init', '--source', deployment.source(), '--expose', 'read'], () => fs.existsSync(deployment.path('postern.jsonc')));
    squeeze(['publish', '--yes'], () => deployment.run('diff') === '');
    squeeze(['user', 'add', 'ann'], () => deployment.list('user', 'list').length > 0);
    squeeze(['import', 'note', deployment.path('notes.csv')], () => deployment.call('ann', 'query_note', { limit: 1 }).rows.length > 0);
    assert.equal(deployment.sql('SELECT count(*) FROM note'), '2000');
    assert.match(deployment.run('audit', 'verify'), /intact/);
  });
});

describe('a locked database', () => {
  it('is named to readers, writers and approvers of a source, and loses none of their work', async t => {
    const { deployment, ann, dump } = await open(t);
    const id = await ann.propose(...RENAME);
    const before = dump();
    deployment.publish({ limits: { ...deployment.config.limits, query_ms: 500 } });
    const release = await lock(t, deployment.path('data.db'));
    for (const answer of await Promise.all([ann.ask('query_item'), ann.ask(...add('Tea', 'once'))])) assert.match(answer, /^UNAVAILABLE: .*locked|^TIMEOUT/);
    assert.match(deployment.refused('approve', id, '--as', 'ann'), /locked|^TIMEOUT/);
    await release();
    assert.equal(dump(), before);
    deployment.publish({ limits: { ...deployment.config.limits, query_ms: 60000 } });
    assert.match(await ann.person.approve(id), /^Approved/);
    await ann.ask(...add('Tea', 'once'));
    assert.deepEqual(column(await ann.ask('query_item'), 'name'), ['Cream', 'Rice', 'Saw', 'Tea', 'Tea']);
  });

  it('withholds answers while it is the state', async t => {
    const deployment = Deployment.published(t);
    const [key, server] = [deployment.run('key', 'add'), await deployment.serve()];
    const call = () => rpc(server.url, key, 'tools/call', { name: 'query_sale' });
    await call();
    const release = await lock(t, deployment.path('.postern/state.db'));
    const waiting = call();
    assert.equal((await send(`${server.origin}/health`)).status, 200);
    assert.match(deployment.refused('user', 'add', 'bo'), /locked/);
    const { status, text } = await waiting;
    assert.deepEqual([status, text.includes('10.10')], [503, false]);
    await release();
    assert.equal((await call()).status, 200);
    assert.deepEqual([deployment.list('user', 'list'), deployment.list('audit').filter(record => record.rows === 3).length], [[], 2]);
  });
});

it('the server outlives whatever reads its log', async t => {
  const { deployment, server, ann } = await open(t);
  await server.closeLog();
  deployment.sql('ALTER TABLE item DROP COLUMN price');
  assert.match(await ann.ask('query_item'), /^SOURCE_CHANGED/);
  assert.equal(await server.stop(), 0);
});

async function outlastsDroppedColumn({ deployment, server, ann }) {
  const id = await ann.propose('update_item', { id: 2, set: { price: '3.00' } });
  const prices = deployment.sql("SELECT 'UPDATE item SET price = ' || price || ' WHERE id = ' || id || ';' FROM item WHERE price IS NOT NULL");
  deployment.sql('ALTER TABLE item DROP COLUMN price');
  for (const call of [['query_item'], ['create_item', { records: [{ list_id: 1, name: 'Jam', price: '1.00' }] }]]) assert.match(await ann.ask(...call), /^SOURCE_CHANGED/);
  assert.match(await ann.person.approve(id), /^SOURCE_CHANGED/);
  assert.deepEqual(column(await ann.ask('query_list')), [1, 3]);
  await eventually(() => assert.match(server.errors, /price/));
  deployment.sql(`ALTER TABLE item ADD price NUMERIC(8,2); ${prices}`);
  assert.match(await ann.person.approve(id), /^Approved/);
  assert.deepEqual(column(await ann.ask('query_item'), 'price'), ['1.10', '3.00', '12.00']);
}

it('a dropped column stops only what needs it, and a proposal waits until it is back', async t => outlastsDroppedColumn(await open(t)));

it('PostgreSQL can lose a column, or restart in the middle of a write, which a retry then makes once', async t => {
  const cluster = await startCluster(t);
  const Kind = writableOn(cluster, { migration: false });
  const sql = `CREATE TABLE stall (id int); ${trigger(Kind, 'stalls', 'AFTER INSERT', 'item', { run: 'WHILE EXISTS (SELECT FROM stall) LOOP PERFORM pg_sleep(0.02); END LOOP' })}`;
  const lists = await open(t, { sql, limits: { query_ms: 60000 } }, Kind);
  await outlastsDroppedColumn(lists);

  const { deployment, ann } = lists;
  deployment.sql('INSERT INTO stall VALUES (1)');
  const cut = ann.ask(...add('Tea', 'once'));
  await eventually(() => assert.ok(deployment.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")));
  await cluster.stop();
  assert.match(await cut, /^UNAVAILABLE/);
  await cluster.start();
  deployment.sql('DELETE FROM stall');
  assert.equal((await ann.ask(...add('Tea', 'once'))).status, 'applied');

  // No call meets this outage, so the pool still holds the connections that it ended.
  await cluster.stop();
  await cluster.start();
  assert.equal((await ann.ask(...add('Tea', 'once'))).repeated, true);
  assert.deepEqual(column(await ann.ask('query_item'), 'name'), ['Milk', 'Rice', 'Saw', 'Tea', 'Tea']);
});
