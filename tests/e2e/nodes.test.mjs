// State in PostgreSQL: moving it there, and two nodes that share it behind HAProxy.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { Admin, PAGES } from './support/admin.mjs';
import { column, eventually } from './support/answers.mjs';
import { MemoryProvider, connectClient, v2 } from './support/clients.mjs';
import { Deployment, program } from './support/deployment.mjs';
import { ask, rpc, send } from './support/http.mjs';
import { Person, authorization, connect, findForm, formPost, register } from './support/oauth.mjs';
import { freePort } from './support/ports.mjs';
import { deploymentsOn, startCluster, stateDatabase } from './support/postgres.mjs';
import { HaProxy, PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });

/** Nodes `a` and `b` of one deployment, and the `front` that takes turns between them. */
async function twoNodes(t, config = {}, state = stateDatabase(cluster)) {
  const port = await freePort();
  const front = { origin: `http://127.0.0.1:${port}`, url: `http://127.0.0.1:${port}/mcp` };
  const deployment = Deployment.published(t, { state: state.url, url: front.origin, ...config });
  const start = name => deployment.serve(['serve'], { POSTERN_NODE: name });
  const [a, b] = [await start('a'), await start('b')];
  await new HaProxy(t).start(port, `defaults\n mode http\n timeout connect 5s\n timeout client 60s\n timeout server 60s\n retries 3\n option redispatch 1
listen postern\n bind 127.0.0.1:${port}\n balance roundrobin\n${[a, b].map((node, i) => ` server n${i} ${new URL(node.origin).host}\n`).join('')}`);
  return { deployment, state, front, a, b, key: deployment.run('user', 'add', 'ann', '--data', 'rep=3') };
}

const ping = async (node, bearer) => (await rpc(node.url, bearer, 'ping')).status;
const at = (node, address) => node.origin + new URL(address).pathname + new URL(address).search;

describe('two nodes', () => {
  it('serve the official client through the proxy, each keeping its own chain', async t => {
    const { deployment, state, front, key } = await twoNodes(t);
    const client = await connectClient(v2, front.url, new MemoryProvider(url => new Person(key).consent(url)));
    t.after(() => client.close());
    for (let i = 0; i < 4; i++) assert.deepEqual(column((await client.callTool({ name: 'query_customer', arguments: {} })).structuredContent), [1, 3]);

    const records = deployment.list('audit');
    assert.deepEqual(records.filter(record => record.tool).map(record => record.node).sort(), ['a', 'a', 'b', 'b']);
    assert.deepEqual(records.map(record => record.time), records.map(record => record.time).sort());
    const places = Object.entries(Object.fromEntries(records.slice(0, -1).map(record => [record.node, record.sequence])));
    assert.deepEqual(deployment.list('audit', ...places.flatMap(place => ['--after', place.join(':')])), records.slice(-1));
    assert.match(deployment.run('audit', 'verify'), new RegExp(`intact: ${records.length} records`));
    assert.match(deployment.run('doctor'), /ok +state +It is in PostgreSQL.* 3 nodes: .*a/);
    state.sql("DELETE FROM audit WHERE node = 'b'; DELETE FROM audit_checkpoints WHERE node = 'b'");
    assert.match(deployment.refused('audit', 'verify'), /node b was removed/);
  });

  it('both obey an incident command at once, and /admin searches both chains', async t => {
    const { deployment, front, a, b, key } = await twoNodes(t);
    const ann = await connect(front, key);
    const pings = (token = ann.access_token) => Promise.all([a, b].map(node => ping(node, token)));
    assert.deepEqual(await pings(), [200, 200]);
    for (const target of [['user', 'ann'], ['client', ann.client_id], ['everything']]) {
      deployment.run('disable', ...target);
      assert.deepEqual(await pings(), [403, 403]);
      deployment.run('enable', ...target);
    }
    const admin = await Admin.byLink(deployment, front);
    await admin.act({ action: 'disable', kind: 'tool', id: 'describe' });
    for (let i = 0; i < 60; i++) assert.match(await ask([a, b][i % 2].url, ann.access_token, 'describe'), /^DISABLED/);

    const account = await admin.accountOf('ann');
    for (const route of [...PAGES, `/person?account=${account}`, `/sight?account=${account}`, '/audit.csv']) assert.equal((await admin.page(route)).status, 200, route);
    const first = await admin.page('/audit?tool=describe&user=ann&since=1h');
    const second = await admin.page(first.text.match(/href="\/admin([^"]*)">Older/)[1].replaceAll('&amp;', '&'));
    assert.deepEqual([first, second].map(page => page.text.match(/DISABLED/g).length), [50, 10]);
    assert.match((await admin.page()).text, /0 answered, [1-9]\d* refused/);
    assert.equal((await send((await admin.act({ action: 'invite', name: 'ivy' })).secret, formPost({}))).status, 200);

    deployment.run('rotate-keys');
    assert.deepEqual(await pings(), [401, 401]);
    const { access_token } = (await ann.refresh()).json;
    assert.deepEqual(await pings(access_token), [200, 200]);
    deployment.run('revoke', 'all');
    assert.deepEqual(await pings(access_token), [401, 401]);
  });

  it('share one flow, and a consent handle or a code raced on both works once', async t => {
    const { front, a, b, key } = await twoNodes(t);
    const { client_id } = await register(a);
    const ann = new Person(key);
    for (let round = 0; round < 10; round++) {
      const flow = authorization(front, client_id);
      const form = findForm((await ann.open(flow.url)).text, '"approve"');
      const post = formPost({ ...form.fields, decision: 'approve' }, { origin: front.origin });
      const decisions = await Promise.all([a, b, a, b].map(node => ann.visit(at(node, new URL(form.action, front.origin)), post)));
      const codes = decisions.map(({ headers }) => headers.location && new URL(headers.location).searchParams.get('code')).filter(Boolean);
      assert.equal(codes.length, 1);
      const exchanges = await Promise.all([b, a, b, a].map(node => flow.exchange(codes[0], {}, node)));
      assert.deepEqual(exchanges.map(({ status }) => status).sort(), [200, 400, 400, 400]);
    }
    const flow = authorization(a, client_id);
    const { json: tokens } = await flow.exchange((await ann.consent(authorization(front, client_id, Object.fromEntries(new URL(flow.url).searchParams)).url)).get('code'), {}, b);
    const { next_cursor: cursor } = await ask(a.url, tokens.access_token, 'query_sale', { limit: 1 });
    assert.deepEqual(column(await ask(b.url, tokens.access_token, 'query_sale', { cursor })), [2, 3]);
  });

  it('hold one rate limit and one row limit between them', async t => {
    const { deployment, front, a, b, key } = await twoNodes(t, { limits: { calls_per_minute: 20, rows_per_day: 7 } });
    const { access_token } = await connect(front, key);
    const replies = await Promise.all(Array.from({ length: 50 }, (_, i) => rpc([a, b][i % 2].url, access_token, 'tools/call', { name: 'query_sale', arguments: { limit: 1 } })));
    assert.deepEqual([200, 429].map(status => replies.filter(reply => reply.status === status).length), [20, 30]);
    assert.equal(replies.filter(reply => reply.json.result?.structuredContent).length, 7);
    assert.ok(replies.find(reply => reply.status === 429).headers['retry-after'] > 0);
    assert.equal(await ping(a, deployment.run('key', 'add')), 200);
  });

  it('both honour a revocation as soon as it has returned', async t => {
    const { deployment, front, a, b, key } = await twoNodes(t);
    const endings = [
      tokens => send(`${a.origin}/oauth/revoke`, formPost({ client_id: tokens.client_id, token: tokens.refresh_token })),
      () => deployment.publish({ description: 'Changed.' }),
      () => deployment.run('user', 'remove', 'ann'),
    ];
    for (const end of endings) {
      const tokens = await connect(front, key);
      const statuses = () => Promise.all([a, b].map(node => ping(node, tokens.access_token)));
      assert.deepEqual(await statuses(), [200, 200]);
      await end(tokens);
      assert.deepEqual(await statuses(), [401, 401]);
    }
  });

  it('lose nothing when one is killed', async t => {
    const { deployment, front, a, key } = await twoNodes(t);
    const tokens = await connect(front, key);
    let answered = 0;
    await Promise.all(Array.from({ length: 6 }, async () => {
      while (answered < 300) {
        const { status } = await rpc(front.url, tokens.access_token, 'tools/call', { name: 'query_sale' }).catch(() => ({}));
        if (status === 200 && ++answered === 100) a.stop('SIGKILL');
      }
    }));
    assert.ok(deployment.list('audit').filter(record => record.tool === 'query_sale').length >= answered);
    assert.match(deployment.run('audit', 'verify'), /intact/);
    assert.equal(await ping(front, (await tokens.refresh()).json.access_token), 200);
  });

  it('refuse with 503 while the state database is down, and recover unaided', async t => {
    const own = await startCluster(t);
    const { deployment, front, a, b, key } = await twoNodes(t, {}, stateDatabase(own));
    const { access_token } = await connect(front, key);
    const calls = () => Promise.all([a, b].map(node => rpc(node.url, access_token, 'tools/call', { name: 'query_sale' })));
    assert.deepEqual((await calls()).map(reply => reply.status), [200, 200]);
    await own.stop();
    for (const reply of await calls()) assert.deepEqual([reply.status, reply.headers['retry-after'], reply.json.result], [503, '5', undefined]);
    assert.equal((await send(`${a.origin}/health`)).status, 200);
    assert.match(deployment.attempt('doctor').stdout, /fault +state +.*Connection refused/);
    await own.start();
    await eventually(async () => assert.deepEqual((await calls()).map(reply => reply.status), [200, 200]));
    assert.match(deployment.run('audit', 'verify'), /intact/);
  });

  it('work with state behind PgBouncer', async t => {
    const pooler = await new PgBouncer(t).start(cluster, ['owner']);
    const { front, a, b, key } = await twoNodes(t, {}, stateDatabase(cluster, pooler.port));
    const { access_token } = await connect(front, key);
    const answers = await Promise.all([a, b, a, b].map(node => ask(node.url, access_token, 'query_customer')));
    assert.deepEqual(answers.map(answer => column(answer)), Array(4).fill([1, 3]));
  });
});

describe('state in PostgreSQL', () => {
  it('passes the unit tests of accounts, OAuth, limits, alerts and the trail', () => {
    const env = { ...process.env, POSTERN_TEST_STATE: stateDatabase(cluster).url, POSTERN_NODE: 'local' };
    for (const name of ['audit', 'identity', 'admission']) {
      const { status, stdout } = spawnSync(path.join(path.dirname(program), `tests/${name}_test`), ['--gtest_brief'], { env, encoding: 'utf8' });
      assert.equal(status, 0, stdout);
    }
  });

  it('is moved there whole, and the old file then serves nobody', async t => {
    const port = await freePort();
    const deployment = Deployment.published(t, { url: `http://127.0.0.1:${port}`, limits: { rows_per_day: 3 } });
    const config = deployment.path('postern.jsonc');
    fs.writeFileSync(config, `// Ours.\n${fs.readFileSync(config, 'utf8')}`);
    const old = await deployment.serve(['serve', '--listen', `127.0.0.1:${port}`]);
    const ann = await deployment.assistant(old, 'ann', '--data', 'rep=3');
    const apiKey = deployment.run('key', 'add');
    const { next_cursor: cursor } = await ann.ask('query_sale', { limit: 1 });
    const listings = () => ['user', 'key', 'tenant'].map(kind => deployment.list(kind, 'list'));
    const [before, trail] = [listings(), deployment.list('audit')];

    const state = stateDatabase(cluster);
    process.env.STATE_URL = state.url;
    t.after(() => delete process.env.STATE_URL);
    deployment.run('state', 'move', '${STATE_URL}');
    assert.match(fs.readFileSync(config, 'utf8'), /^\/\/ Ours.\n{\n {2}"state": "\${STATE_URL}",\n {2}"source"/);
    assert.equal(await ping(old, apiKey), 503);
    await old.stop();
    assert.deepEqual([listings(), deployment.list('audit').slice(0, -1)], [before, trail]);

    const server = await deployment.serve(['serve', '--listen', `127.0.0.1:${port}`]);
    assert.deepEqual(column(await ann.ask('query_sale', { cursor })), [2, 3]);
    assert.match(await ann.ask('query_sale'), /^OVER_LIMIT/);
    assert.deepEqual([await ping(server, apiKey), (await ann.refresh()).status], [200, 200]);
    assert.match(deployment.run('audit', 'verify'), /intact/);
    assert.match(deployment.refused('state', 'move', state.url), /on PostgreSQL already/);
    deployment.configure({});
    assert.match(deployment.refused('user', 'list'), /has been moved to PostgreSQL/);
  });

  it('is not moved over other state, and a failed move changes nothing', t => {
    const state = stateDatabase(cluster);
    Deployment.published(t, { state: state.url });
    const deployment = Deployment.published(t, { state: 'sqlite:own.db' });
    deployment.run('user', 'add', 'ann');
    assert.match(deployment.refused('state', 'move', state.url), /already holds state/);
    assert.match(deployment.refused('state', 'move', `${state.url}_absent`), /does not exist/);
    assert.equal(deployment.list('user', 'list').length, 1);
    const empty = stateDatabase(cluster);
    deployment.run('state', 'move', empty.url);
    assert.deepEqual(JSON.parse(fs.readFileSync(deployment.path('postern.jsonc'))), { ...deployment.config, state: empty.url });
  });

  it('refuses a newer format untouched', t => {
    const state = stateDatabase(cluster);
    const deployment = Deployment.published(t, { state: state.url });
    state.sql('UPDATE format SET number = 99');
    assert.match(deployment.refused('user', 'add', 'ann'), /format 99.*newer Postern/);
    assert.equal(state.sql('SELECT count(*) FROM users'), '0');
  });

  it("is never an entity, and is closed to the application's roles, when it shares their database", t => {
    const deployment = new (deploymentsOn(cluster))(t);
    deployment.sql('CREATE TABLE t (id int PRIMARY KEY); CREATE PUBLICATION everything FOR ALL TABLES;');
    deployment.publish({ state: deployment.source('data', 'postgres'), default_operations: ['read'] });
    deployment.publish();
    deployment.run('user', 'add', 'ann');
    assert.deepEqual(deployment.call('ann', 'describe').entities.map(entity => entity.name), ['t']);
    assert.throws(() => deployment.sql('SET ROLE authenticated; SELECT * FROM postern_state.secrets'), /permission denied/);
  });
});
