// Strangers' floods, and connections that stall or vanish, against one server under a memory cap.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import net from 'node:net';
import { after, describe, it } from 'node:test';
import { column, eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { capMemory } from './support/faults.mjs';
import { mcpPost, openStream, rpc, send } from './support/http.mjs';
import { Person, authorization, findForm, formPost, register } from './support/oauth.mjs';

const STATE = '.postern/state';
const deployment = Deployment.published({ after });
const server = await deployment.serve();
const checkMemory = capMemory(server, 256);
const ann = await deployment.assistant(server, 'ann', '--data', 'rep=3');

async function stillServes() {
  assert.deepEqual(column(await ann.ask('query_customer')), [1, 3]);
  checkMemory();
}

/** Sends `text` and no more. `reply` gives all that comes before the server closes. */
async function stall(text, { origin } = server) {
  // Node never exits if a socket is reset while it is shutting down, so this one never shuts down.
  const socket = net.connect({ port: new URL(origin).port, host: '127.0.0.1', allowHalfOpen: true });
  socket.on('error', () => {}).on('end', () => socket.destroy());
  let received = '';
  const reply = new Promise(resolve => socket.on('data', data => (received += data)).on('close', () => resolve(received)));
  await new Promise(resolve => socket.write(text, resolve));
  return { socket, reply };
}

const headOf = (path, length, more = '') => `POST ${path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: ${length}\r\n${more}\r\n`;

/** Runs `job` so many times, 16 at once. */
async function flood(times, job) {
  let next = 0;
  await Promise.all(Array.from({ length: 16 }, async () => {
    while (next < times) await job(next++);
  }));
}

function rowCounts() {
  const tables = deployment.sql("SELECT name FROM sqlite_schema WHERE type = 'table'", STATE).split('\n');
  const counts = deployment.sql(tables.map(table => `SELECT count(*) FROM ${table};`).join(''), STATE).split('\n');
  return Object.fromEntries(tables.map((table, i) => [table, Number(counts[i])]));
}

// Begun now, so that their time passes while the other tests run.
const headless = await stall('GET /health HTTP/1.1\r\nSlow: ');
const trickler = await stall(headOf('/oauth/register', 10000));
const drip = setInterval(() => [trickler, headless].forEach(({ socket }) => socket.write('x')), 500).unref();

describe('strangers', () => {
  it('keep at most 1,000 registrations, and displace no client that a person approved', async () => {
    await flood(1100, async () => assert.ok((await register(server)).client_id));
    assert.equal(deployment.sql('SELECT count(*) FROM clients WHERE approved = 0', STATE), '1000');
    assert.equal((await ann.refresh()).status, 200);
    await stillServes();
  });

  it('add nothing to the state or the log at any door, and few records to the trail', async () => {
    const { client_id } = await register(server);
    const post = (path, fields) => send(server.origin + path, formPost(fields));
    const knocks = [
      i => post('/', { access_key: `guess${i}` }),
      i => post('/admin', { action: `a${i}`, link: `l${i}` }),
      i => post(`/invite?link=${i}`, { link: `l${i}` }),
      i => post('/oauth/token', { grant_type: 'authorization_code', client_id, code: `c${i}`, code_verifier: 'v'.repeat(43) }),
      i => post('/oauth/token', { grant_type: 'client_credentials', client_id: `c${i}`, client_secret: 's' }),
      i => post('/oauth/revoke', { client_id, token: `t${i}` }),
      i => new Person().visit(authorization(server, client_id, { state: `s${i}` }).url),
      i => send(`${server.origin}/approvals/api/proposals`, { headers: { authorization: `Bearer t${i}` } }),
      i => rpc(server.url, `t${i}`, 'tools/list'),
      i => rpc(server.url, '', `m${i}`, {}, { origin: `https://${i}.example` }),
      i => send(`${server.origin}/messages?session=${i}`, mcpPost('', '{}')),
      i => send(`${server.origin}/nowhere/${i}`, { headers: { cookie: `postern${new URL(server.origin).port}=${i}` } }),
    ];
    const [{ audit, ...before }, logged, started] = [rowCounts(), server.errors, Date.now()];
    for (const knock of knocks) await flood(200, async i => assert.ok((await knock(i)).status < 500, `${knock}`));
    const { audit: grown, ...now } = rowCounts();
    // Counts for alerts are ann's, and are saved when they fall due.
    assert.deepEqual({ ...now, habits: 0 }, { ...before, habits: 0 });
    const kinds = new Set(deployment.list('audit').slice(audit).map(record => `${record.event} ${record.code}`));
    assert.ok(kinds.size <= 6 && grown - audit <= kinds.size * 31 * Math.ceil((Date.now() - started) / 60000), `${grown - audit} records of ${[...kinds]}`);
    assert.equal(server.errors, logged);
    assert.equal((await post('/', { access_key: ann.key })).status, 303);
    await stillServes();
  });

  it('cannot make a request swell in memory by empty headers or form fields', async () => {
    const withHeaders = async count => (await (await stall(`GET /health HTTP/1.1\r\nConnection: close\r\n${'a:\r\n'.repeat(count - 1)}\r\n`)).reply).slice(9, 12);
    assert.deepEqual([await withHeaders(200), await withHeaders(201)], ['200', '431']);
    const withFields = async (count, path = '/') => (await send(server.origin + path, { ...formPost({}), body: Array(count).fill('a').join('&') })).status;
    assert.deepEqual([await withFields(1000), await withFields(1001)], [401, 400]);
    await flood(48, i => withFields(500_000, ['/', '/connect', '/approvals'][i % 3]));
    await stillServes();
  });
});

it('a person who signs in without end keeps 100 sessions', async () => {
  const key = deployment.run('user', 'add', 'bo');
  const [first, before] = [new Person(key), rowCounts().sessions];
  await first.open(`${server.origin}/connect`);
  await flood(110, () => send(`${server.origin}/`, formPost({ access_key: key })));
  assert.equal(rowCounts().sessions - before, 100);
  assert.ok(findForm((await first.visit(`${server.origin}/connect`)).text, 'access_key'));
});

describe('connections', () => {
  it('that stall just short of a whole body share a bounded memory, which they give back', async () => {
    const request = Buffer.from(headOf('/mcp', 2 ** 20) + ' '.repeat(2 ** 20 - 1));
    const stalled = [];
    await flood(400, async () => stalled.push(await stall(request)));
    assert.match(await Promise.any(stalled.map(async ({ reply }) => (await reply) || Promise.reject())), /^HTTP\/1.1 503 .*Retry-After/s);
    await stillServes();
    for (const { socket } of stalled) socket.resetAndDestroy();
    const large = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }).padEnd(2 ** 20);
    await eventually(async () => assert.equal((await send(server.url, mcpPost(ann.access_token, large))).status, 200));
  });

  it('that vanish at any byte of a call harm nobody', async () => {
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'query_sale' } });
    const call = headOf('/mcp', body.length, `Authorization: Bearer ${deployment.run('key', 'add')}\r\nContent-Type: application/json\r\n`) + body;
    await flood(2 * call.length, async i => (await stall(call.repeat(2).slice(0, i + 1))).socket[i % 2 ? 'resetAndDestroy' : 'destroy']());
    await stillServes();
  });

  it('are held to 20 streams a caller, and an abandoned one frees its place', async () => {
    const open = () => openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${ann.access_token}`, accept: 'text/event-stream' } });
    const streams = await Promise.all(Array.from({ length: 21 }, open));
    assert.deepEqual(streams.map(stream => stream.status).sort(), [...Array(20).fill(200), 429]);
    for (const stream of streams) stream.close();
    await eventually(async () => {
      const stream = await open();
      stream.close();
      assert.equal(stream.status, 200);
    });
  });

  it('past the limit on open files wait, and are served when others leave', async t => {
    const small = Deployment.published(t);
    const [key, cramped] = [small.run('key', 'add'), await small.serve()];
    execFileSync('prlimit', ['--pid', `${cramped.pid}`, '--nofile=64:']);
    const idle = await Promise.all(Array.from({ length: 100 }, () => stall('GET /', cramped)));
    const waiting = await stall('GET /health HTTP/1.1\r\nConnection: close\r\n\r\n', cramped);
    await Promise.all(idle.map(({ socket }) => once(socket.destroy(), 'close')));
    assert.match(await waiting.reply, /^HTTP\/1.1 200/);
    await eventually(async () => assert.equal((await rpc(cramped.url, key, 'tools/call', { name: 'query_sale' })).json.result.isError ?? false, false));
  });

  it('that trickle a body or a head are cut off, though bytes keep coming', { timeout: 300_000 }, async () => {
    assert.deepEqual([await trickler.reply, await headless.reply], ['', '']);
    clearInterval(drip);
    await stillServes();
  });
});
