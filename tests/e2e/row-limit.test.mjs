// "rows_per_day" on every way by which a record reaches an assistant.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { it } from 'node:test';
import { Deployment, SHOP_SQL } from './support/deployment.mjs';
import { ask, mcpPost, openStream, send } from './support/http.mjs';
import { Person, connect, formPost } from './support/oauth.mjs';

const SQL = `${SHOP_SQL}
  CREATE TABLE note (id INTEGER PRIMARY KEY, title TEXT, source TEXT DEFAULT 'by default', body TEXT);
  INSERT INTO note VALUES (1, 'One', 'a.md', 'Tulips.'), (2, 'Two', 'b.md', 'More tulips.');`;
const DIRECT = { create: 'direct', update: 'direct', delete: 'direct' };
const SPENT = /OVER_LIMIT: The limit is \d+ rows? a day, with 0 left\. It resets at \d{4}-\d\d-\d\dT00:00:00\.000Z/;
const ID = { id: 'integer' };

async function start(t, rows_per_day) {
  const deployment = new Deployment(t);
  deployment.sql(SQL);
  fs.writeFileSync(deployment.path('sales.sql'), '-- result: all\nSELECT count(*) AS id FROM {{Sale}} s\n-- result: rows\nSELECT id FROM {{Sale}} s');
  fs.writeFileSync(deployment.path('sale.sql'), 'SELECT id FROM {{Sale where id = :id}} s');
  deployment.configure({
    limits: { calls_per_minute: 100000, rows_per_day },
    default_operations: ['read'],
    entities: { note: { operations: ['read', 'create', 'update', 'delete'], writes: DIRECT }, Sale: { operations: ['read', 'create'] } },
    tools: {
      sales: { description: 'Sales.', sql: 'sales.sql', results: { all: { one: true, fields: ID }, rows: { fields: ID, order: ['id'] } } },
      sale: { description: 'A sale.', sql: 'sale.sql', parameters: { id: { type: 'integer', required: true } }, results: { it: { one: true, fields: ID } }, not_found: 'None.' },
      find: { description: 'Notes.', search: { entity: 'note' } },
      export: { description: 'Customers.', built_in: 'query', entity: 'Customer' },
    },
  });
  deployment.sql(deployment.attempt('diff').stderr.match(/CREATE VIRTUAL TABLE.*?AFTER delete.*?END;/s)[0]);
  deployment.publish();
  return { deployment, server: await deployment.serve() };
}

/** Tool, arguments, and the rows that the answer costs. */
const PATHS = [
  ['query_sale', {}, 3],
  ['query_sale', { id: 1 }, 1],
  ['query_customer', { include: ['Sale'] }, 6],
  ['query_sale', { include: ['Customer'] }, 6],
  ['query_note', { id: 1, fields: ['body'], from_byte: 2 }, 1],
  ['aggregate', { entity: 'Sale', group_by: ['customer'] }, 2],
  ['sales', {}, 4],
  ['sale', { id: 1 }, 1],
  ['find', { query: 'tulip' }, 2],
  ['export', {}, 3],
  ['update_note', { ids: [1, 2], set: { title: 'New' } }, 2],
  ['delete_note', { id: 2 }, 1],
];

it('each tool is charged its rows exactly, and then tells nothing', async t => {
  const { deployment, server } = await start(t, PATHS.reduce((sum, path) => sum + path[2], 0));
  const ann = await deployment.assistant(server, 'ann');
  const used = () => Number(deployment.sql('SELECT sum(row_count) FROM row_usage', '.postern/state'));
  for (const [tool, args, rows] of PATHS) {
    const before = used();
    assert.equal(typeof (await ann.ask(tool, args)), 'object', tool);
    assert.equal(used() - before, rows, tool);
  }
  const absent = [['query_sale', { id: 9 }], ['query_sale', { where: { id: 9 } }], ['sale', { id: 9 }], ['find', { query: 'rose' }], ['delete_note', { id: 9 }]];
  for (const [tool, args] of [...PATHS, ...absent]) assert.match(await ann.ask(tool, args), SPENT, tool);
  assert.ok((await ann.ask('describe', { entity: 'note' })).fields);
});

it('a create is made past the limit, and neither it nor its repeat nor a proposal shows a row', async t => {
  const { deployment, server } = await start(t, 1);
  const ann = await deployment.assistant(server, 'ann');
  const create = idempotency_key => ann.ask('create_note', { records: [{ title: 'Mine' }], idempotency_key });
  assert.equal((await create('first')).rows[0].source, 'by default');
  for (const answer of [await create('first'), await create('second')]) {
    assert.deepEqual([answer.status, answer.count, answer.rows], ['applied', 1, []]);
    assert.match(answer.note, /0 left\. It resets at/);
  }
  assert.equal(deployment.sql('SELECT count(*) FROM note'), '4');

  const { proposal_id } = await ann.ask('create_sale', { records: [{ customer: 1, total: '77.77' }] });
  deployment.run('approve', proposal_id, '--as', 'ann');
  const { proposals } = await ann.ask('list_proposals');
  assert.deepEqual(Object.keys(proposals[0]).sort(), ['created_at', 'entity', 'expires_at', 'operation', 'proposal_id', 'records', 'review_url', 'status']);
  assert.equal(proposals[0].records, 1);
});

it('a person has one count over every door, client and key', async t => {
  const { deployment, server } = await start(t, 5);
  const ann = await deployment.assistant(server, 'ann');
  const person = new Person(ann.key);
  const stream = await openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${ann.access_token}` } });
  t.after(stream.close);
  const messages = server.origin + (await stream.next()).data;
  const call = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'query_customer', arguments: { id: 1 } } };
  const doors = [
    async () => JSON.stringify(await ask(server.url, (await connect(server, ann.key)).access_token, 'query_customer', { id: 1 })),
    async () => (await send(server.url, mcpPost(ann.access_token, [call], { 'mcp-protocol-version': '2025-03-26' }))).text,
    async () => (await send(messages, mcpPost(ann.access_token, call)), (await stream.next()).data),
    async () => (await person.submit(await person.open(server.origin), 'name="arguments"', { tool: 'query_customer', arguments: '{"id": 1}' })).text,
    () => deployment.attempt('call', 'query_customer', '{"id": 1}', '--as', 'ann').output.join(''),
  ];
  for (const door of doors) assert.match(await door(), /Ada/);
  for (const door of doors) assert.match(await door(), SPENT);
  const { access_token } = await connect(server, deployment.run('user', 'rotate', 'ann'));
  assert.match(await ask(server.url, access_token, 'query_sale'), SPENT);
});

it('API keys and client credentials each have their own, however many tokens or calls race', async t => {
  const { deployment, server } = await start(t, 7);
  const key = deployment.run('key', 'add');
  const [{ client_id, client_secret }] = deployment.list('client', 'add');
  const token = async () => (await send(`${server.origin}/oauth/token`, formPost({ grant_type: 'client_credentials', client_id, client_secret }))).json.access_token;
  for (const bearers of [[key, key], [await token(), await token()]]) {
    const answers = await Promise.all(Array.from({ length: 30 }, (_, i) => ask(server.url, bearers[i % 2], 'query_sale', { limit: 2 })));
    assert.equal(answers.filter(answer => answer.rows).length, 3);
    assert.equal(answers.filter(answer => typeof answer === 'string' && /^OVER_LIMIT: .*1 left/.test(answer)).length, 27);
  }
});
