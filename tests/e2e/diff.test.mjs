// What a diff says of each kind of change, and what then happens to tokens.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { MemoryProvider, connectClient, v1 } from './support/clients.mjs';
import { Deployment, SHOP_ENTITIES, SHOP_SQL } from './support/deployment.mjs';
import { openStream, rpc, send } from './support/http.mjs';
import { Person } from './support/oauth.mjs';

const { Customer } = SHOP_ENTITIES;
const customer = changes => ({ entities: { ...SHOP_ENTITIES, Customer: { ...Customer, ...changes } } });
const sale = changes => ({ entities: { ...SHOP_ENTITIES, Sale: { ...SHOP_ENTITIES.Sale, ...changes, rows: { read: true, ...changes.rows } } } });
const fields = changes => customer({ fields: { ...Customer.fields, ...changes } });
const WRITES = { operations: ['read', 'create'] };

describe('diff', () => {
  it("compares with another folder's config", t => {
    const [earlier, later] = [new Deployment(t), new Deployment(t)];
    for (const deployment of [earlier, later]) deployment.sql(SHOP_SQL);
    earlier.configure({ entities: SHOP_ENTITIES });
    later.configure(fields({ name: 'mask' }));
    assert.deepEqual(later.list('diff', '--against', earlier.folder).map(change => [change.subject, change.effect]), [['field name', 'narrowing']]);
  });

  it('tells schema drift from edits, also where it stays hidden', t => {
    const deployment = Deployment.published(t);
    deployment.sql('ALTER TABLE Sale ADD COLUMN note TEXT; ALTER TABLE Customer DROP COLUMN name; CREATE TABLE Refund (id INTEGER PRIMARY KEY);');
    const { stdout, stderr } = deployment.attempt('diff');
    assert.equal(stdout, '- Customer field name: show  [narrowing, schema]\n+ Sale field note: show  [widening, schema]\n');
    assert.match(stderr, /Schema drift: Refund is new, and stays hidden/);
    assert.match(deployment.refused('diff', '--fail-on', 'widening'), /widens/);
    deployment.publish();
    deployment.run('diff', '--fail-on', 'change');
  });

  it('holds no secret, in any form', t => {
    const deployment = Deployment.published(t);
    const hook = path => ({ alerts: { webhook: { url: `https://hooks.example/${path}`, secret: '${HOOK_SECRET}' } } });
    deployment.publish(hook('T0PSECRET1'));
    deployment.configure(hook('T0PSECRET2'));
    assert.match(deployment.run('diff'), /alerts.webhook_url: "https:\/\/hooks.example\/\*\*\*" -> .* \(another\)/);
    for (const words of [['diff'], ['diff', '--json'], ['diff', '--markdown'], ['history', '2'], ['review', '--report', '-']]) {
      const { stdout, stderr } = deployment.attempt(...words);
      assert.match(stdout, /hooks\.example/);
      assert.doesNotMatch(stdout + stderr, /T0PSECRET/);
    }
  });

  it('keeps names as text in Markdown', t => {
    const deployment = Deployment.published(t, {}, `${SHOP_SQL} CREATE TABLE unused (id INTEGER);`);
    deployment.sql('ALTER TABLE Sale ADD COLUMN "a|b`c\n# @all" TEXT');
    deployment.configure({ entities: { ...fields({ email: 'hide' }).entities, unused: { rows: {} } } });
    assert.equal(deployment.run('diff', '--markdown'), `## Changes to what assistants can reach

2 changes: 1 widening, 1 narrowing. 0 connections must re-authorize.

### Widening

This includes whatever could not be proved narrowing.

| Kind | Where | What | Before | After |
|---|---|---|---|---|
| drift | \`Sale\` | \`\` field a\\|b\`c # @all \`\` |  | \`show\` |

### Narrowing

| Kind | Where | What | Before | After |
|---|---|---|---|---|
| field | \`Customer\` | \`field email\` | \`mask\` |  |

### Warnings

- \`${deployment.attempt('diff').stderr.match(/Warning: (.*)/)[1]}\``);
  });
});

describe('a change', () => {
  const statusOf = async (server, { access_token }) => (await rpc(server.url, access_token, 'ping')).status;
  const changedFor = async (server, key) => (await new Person(key).open(`${server.origin}/connect`)).text.match(/id="changed".*?<\/section>/s)[0];

  it('ends the connections that the diff counted, and /connect tells each person their part', async t => {
    const deployment = Deployment.published(t, { name: 'Celebrations' });
    const server = await deployment.serve();
    const [ann] = [await deployment.assistant(server, 'ann'), await deployment.assistant(server, 'bo')];
    const plain = (await send(`${server.origin}/connect`)).text;
    assert.match(plain, /claude mcp add --transport http celebrations http/);
    assert.doesNotMatch(plain, /What changed/);

    deployment.configure({ limits: { calls_per_minute: 999 } });
    assert.match(deployment.attempt('diff').stderr, /No connection must re-authorize/);
    deployment.configure({ entities: { Customer: { ...Customer, fields: { '*': 'show', password: 'hide' }, roles: { boss: { fields: { '*': 'show', password: 'show' } } } } } });
    assert.match(deployment.attempt('diff').stderr, / 2 connections must re-authorize/);
    deployment.run('publish', '--reason', 'Confidential');
    assert.equal(await statusOf(server, ann), 401);

    const toAnn = await changedFor(server, ann.key);
    assert.match(toAnn, /Customer: email<.*New.*Tools: query_sale<.*Removed/s);
    assert.doesNotMatch(toAnn, /password|Confidential/);
    const toNewcomer = await changedFor(server, deployment.run('user', 'add', 'cy', '--role', 'boss'));
    assert.match(toNewcomer, /Customer: email, password/);
    assert.doesNotMatch(toNewcomer, /sale/i);
    assert.doesNotMatch((await send(`${server.origin}/connect`)).text, /Customer|query_sale/);
  });

  it('that only narrows keeps tokens if the owner opts in, and holds from the next call', async t => {
    const deployment = Deployment.published(t, { governance: { keep_tokens_on_narrowing: true }, ...sale(WRITES) });
    const server = await deployment.serve();
    const ann = await deployment.assistant(server, 'ann', '--data', 'rep=3');
    const client = await connectClient(v1, `${server.origin}/sse`, new MemoryProvider(url => new Person(ann.key).consent(url)), { sse: true });
    t.after(() => client.close());
    assert.equal(client.getServerCapabilities().tools.listChanged, true);
    const told = new Promise(resolve => (client.fallbackNotificationHandler = resolve));
    const { next_cursor } = await ann.ask('query_sale', { limit: 1 });

    deployment.configure(fields({ email: 'hide' }));
    assert.match(deployment.attempt('publish').stderr, /0 widening.* No connection must re-authorize/);
    assert.equal((await told).method, 'notifications/tools/list_changed');
    assert.deepEqual((await client.listTools()).tools.map(tool => tool.name), ['describe', 'query_customer', 'query_sale', 'aggregate']);
    assert.deepEqual((await ann.ask('query_customer', { id: 1 })).rows, [{ id: 1, name: 'Ada', rep: 3 }]);
    assert.match(await ann.ask('query_sale', { limit: 1, cursor: next_cursor }), /^BAD_CURSOR/);
    const { json: renewed } = await ann.refresh();
    assert.equal(await statusOf(server, renewed), 200);
    assert.match(await changedFor(server, ann.key), /ended no connection.*create_sale/s);

    await client.close();
    deployment.publish(fields({ name: 'hide' }));
    assert.equal(await statusOf(server, renewed), 401);
  });

  it('that only narrows ends tokens by default, and an open stream hears of it first', async t => {
    const deployment = Deployment.published(t);
    const server = await deployment.serve();
    const ann = await deployment.assistant(server, 'ann');
    const stream = await openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${ann.access_token}` } });
    t.after(stream.close);
    assert.equal((await stream.next()).event, 'endpoint');
    deployment.publish(fields({ email: 'hide' }));
    assert.match((await stream.next()).data, /tools\/list_changed/);
    assert.equal(await stream.next(), undefined);
    assert.equal(await statusOf(server, ann), 401);
  });
});
