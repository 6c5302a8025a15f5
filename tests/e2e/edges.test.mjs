// Documented limits, each at its edge and one past it, under a memory cap. The rest are beside their
// features: bodies and JSON depth in protocol.test.mjs, ceilings in suites/writes.mjs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { Deployment } from './support/deployment.mjs';
import { capMemory } from './support/faults.mjs';
import { mcpPost, send } from './support/http.mjs';
import { ALL } from './support/lists.mjs';
import { CALLBACK, authorization, register } from './support/oauth.mjs';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const SQL = `
  CREATE TABLE wide (id INTEGER PRIMARY KEY, up INTEGER REFERENCES wide, note TEXT, ${times(11, i => `c${i} INTEGER REFERENCES leaf`)});
  CREATE TABLE leaf (id INTEGER PRIMARY KEY);
  CREATE TABLE parent (id INTEGER PRIMARY KEY);
  CREATE TABLE child (id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES parent ON DELETE CASCADE);
  CREATE TABLE page (id INTEGER PRIMARY KEY, title TEXT, source TEXT, body TEXT);
  CREATE TEMP TABLE n AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5001) SELECT i FROM n;
  INSERT INTO wide (id) SELECT i FROM n WHERE i <= 16;
  INSERT INTO parent VALUES (100), (101), (5000), (5001);
  INSERT INTO child (parent_id) SELECT id FROM parent JOIN n ON i <= id;`;

const deployment = new Deployment({ after });
deployment.sql(SQL);
fs.writeFileSync(deployment.path('echo.sql'), 'SELECT length(:word) AS size');
fs.mkdirSync(deployment.path('pages'));
fs.writeFileSync(deployment.path('pages/one.md'), 'w1');
deployment.configure({
  default_operations: ALL,
  limits: { calls_per_minute: 100000, query_ms: 60000 },
  tools: {
    echo: { description: 'Measures.', parameters: { word: { type: 'text' } }, sql: 'echo.sql', results: { all: { one: true, fields: { size: 'integer' } } } },
    find: { description: 'Searches.', search: { entity: 'page' } },
  },
});
deployment.run('documents', 'load', 'find', deployment.path('pages'));
deployment.publish();
const server = await deployment.serve();
const checkMemory = capMemory(server, 256);
const ann = await deployment.assistant(server, 'ann');

const nested = depth => (depth === 0 ? { id: 1 } : { $or: [nested(depth - 1)] });
const CHANGE = { id: 1, set: { note: 'x' } };

describe('a call is answered at, and refused just past,', () => {
  for (const [most, what, tool, argumentsOf] of [
    [500, 'rows', 'query_child', limit => ({ limit })],
    [8, 'sort terms', 'query_wide', n => ({ sort: times(n, i => `c${i}`) })],
    [10, 'included relations', 'query_wide', n => ({ include: times(n, i => `leaf_via_c${i}`) })],
    [3, 'steps of a relation', 'query_wide', n => ({ include: [times(n, () => 'wide_via_up').join('.')] })],
    [8, 'groups', 'aggregate', n => ({ entity: 'wide', group_by: times(n, i => `c${i}`) })],
    [20, 'measures', 'aggregate', n => ({ entity: 'wide', measures: times(n, i => ({ op: 'count', as: `m${i}` })) })],
    [100, 'conditions', 'query_wide', n => ({ where: { $or: times(n, id => ({ id })) } })],
    [1000, 'values', 'query_wide', n => ({ where: { id: { $in: times(n, i => i) } } })],
    [8, 'levels of a filter', 'query_wide', n => ({ where: nested(n) })],
    [2000, "bytes of a named tool's text", 'echo', n => ({ word: 'x'.repeat(n) })],
    [40, 'search terms', 'find', n => ({ query: times(n, i => `w${i}`).join(' ') })],
    [500, 'records', 'create_wide', n => ({ records: times(n, () => ({ note: 'x' })) })],
    [2000, 'bytes of a reason', 'update_wide', n => ({ ...CHANGE, reason: 'x'.repeat(n) })],
    [200, 'bytes of an idempotency key', 'update_wide', n => ({ ...CHANGE, idempotency_key: 'x'.repeat(n) })],
    [5000, 'rows of a cascade', 'delete_parent', id => ({ id })],
    [2 ** 22 / 16, 'bytes of a set for 16 ids', 'update_wide', n => ({ ids: times(16, i => i + 1), set: { note: 'x'.repeat(n - '{"note":""}'.length) } })],
  ]) {
    it(`${most} ${what}`, async () => {
      const answer = await ann.ask(tool, argumentsOf(most));
      assert.equal(typeof answer, 'object', answer);
      assert.match(await ann.ask(tool, argumentsOf(most + 1)), /^OVER_LIMIT: .*\d/);
      checkMemory();
    });
  }
});

it('100 related rows are whole, and 101 are marked', async () => {
  const { rows } = await ann.ask('query_parent', { limit: 2, include: ['child'] });
  assert.deepEqual(rows.map(row => [row.child.length, row.$more]), [[100, undefined], [100, ['child']]]);
});

describe('a request is taken at, and refused just past,', () => {
  const authorize = async parameters => (await send(authorization(server, ann.client_id, parameters).url)).status;
  for (const [most, what, attempt, outcomes] of [
    [20, 'messages of a batch', async n => (await send(server.url, mcpPost(ann.access_token, times(n, id => ({ jsonrpc: '2.0', id, method: 'ping' }))))).status, [200, 400]],
    [20, 'redirect URIs', async n => (await register(server, { redirect_uris: times(n, i => CALLBACK + i) })).error, [undefined, 'invalid_redirect_uri']],
    [2048, 'bytes of state', n => authorize({ state: 'x'.repeat(n) }), [303, 400]],
  ]) {
    it(`${most} ${what}`, async () => assert.deepEqual([await attempt(most), await attempt(most + 1)], outcomes));
  }
});

it('an import takes a row within 4 MiB, and nothing of a file with a longer one', () => {
  const file = deployment.path('long.csv');
  const write = size => fs.writeFileSync(file, `id,note\n900,short\n${'901,'.padEnd(size, 'x')}\n`);
  write(2 ** 22 + 1);
  assert.match(deployment.refused('import', 'wide', file), /4 MiB/);
  write(2 ** 22 - 1);
  assert.match(deployment.run('import', 'wide', file), /2 added/);
});

it('a change keeps up to 32 MiB for undo, and one of a byte more is not made', t => {
  const own = Deployment.published(t, {
    limits: { query_ms: 60000 },
    entities: { heavy: { operations: ['read', 'delete'], writes: { delete: 'direct' }, fields: { id: 'show' } } },
  }, "CREATE TABLE heavy (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO heavy VALUES (1, '');");
  own.run('user', 'add', 'ann');
  const kept = () => own.sql('SELECT max(length(diff) + length(effects)) FROM ai_change_details');
  own.call('ann', 'delete_heavy', { id: 1 });
  const room = 2 ** 25 - kept();
  own.sql(`INSERT INTO heavy VALUES (2, printf('%.*c', ${room}, 'x')), (3, printf('%.*c', ${room + 1}, 'x'))`);
  assert.match(own.refusedCall('ann', 'delete_heavy', { id: 3 }), /^OVER_LIMIT: .*too large to keep/);
  assert.equal(own.call('ann', 'delete_heavy', { id: 2 }).status, 'applied');
  assert.deepEqual([kept(), own.sql('SELECT id FROM heavy')], [`${2 ** 25}`, '3']);
});

it('a folder has up to 100,000 documents', () => {
  const folder = deployment.path('many');
  const page = n => `${folder}/${String(n).padStart(6, '0')}.md`;
  fs.mkdirSync(folder);
  // Links are quick to make. Reading starts only after the count, and the first file ends it.
  for (let n = 0; n <= 100_000; n++) {
    if (n % 1000 === 0) fs.writeFileSync(page(n), '\0');
    else fs.linkSync(page(n - (n % 1000)), page(n));
  }
  assert.match(deployment.refused('documents', 'load', 'find', folder), /at most 100000 documents/);
  fs.rmSync(page(100_000));
  assert.match(deployment.refused('documents', 'load', 'find', folder), /000000\.md, line 1: this holds a NUL/);
});
