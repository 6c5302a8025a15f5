import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, describe, it } from 'node:test';
import { eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { mcpPost, rpc, send } from './support/http.mjs';
import { manualPage } from './support/manual.mjs';
import { JSON_LOG, lineFor, logOf, privateOrigin, scrape, workingStream } from './support/operations.mjs';
import { deploymentsOn, startCluster } from './support/postgres.mjs';

const METRICS = ['--metrics', '127.0.0.1:0'];
const [TRACE, PARENT] = ['4bf92f3577b34da6a3ce929d0e0e4736', '00f067aa0ba902b7'];

describe('metrics and logs', () => {
  const deployment = Deployment.published({ after });
  let server, ann;
  before(async () => {
    server = await deployment.serve(['serve', ...METRICS, ...JSON_LOG]);
    ann = await deployment.assistant(server, 'annabel', '--data', 'rep=3');
  });

  it('counts requests, outcomes and rows', async () => {
    await ann.ask('query_customer');
    await ann.ask('query_customer');
    await ann.ask('query_customer', { fields: ['password'] });
    await rpc(server.url, '', 'ping');
    const expected = {
      'postern_http_requests_total{route="mcp",status="200"}': 3,
      'postern_http_requests_total{route="mcp",status="401"}': 1,
      'postern_http_requests_total{route="/oauth/token",status="200"}': 1,
      'postern_http_request_duration_seconds_count{route="mcp"}': 4,
      'postern_events_total{code="OK",event="request",tool="query_customer"}': 2,
      'postern_events_total{code="UNKNOWN_FIELD",event="request",tool="query_customer"}': 1,
      'postern_events_total{code="AUTH_MISSING",event="request",tool=""}': 1,
      'postern_events_total{code="OK",event="publish",tool=""}': undefined, // It came before the start.
      'postern_rows_total{tool="query_customer"}': 4,
      postern_ready: 1,
    };
    const found = await eventually(async () => {
      const now = await scrape(server);
      for (const [series, value] of Object.entries(expected)) assert.equal(now[series], value, series);
      return now;
    });
    for (const series of Object.keys(found)) assert.ok(manualPage('how-to/operations.md').includes(`\`${series.replace(/(_bucket|_sum|_count)?(\{.*)?$/, '')}\``), series);
  });

  it('keeps each listener to its own routes', async () => {
    assert.equal((await send(`${server.origin}/metrics`)).status, 404);
    assert.equal((await rpc(`${privateOrigin(server)}/mcp`, ann.access_token, 'ping')).status, 404);
    assert.match(deployment.refused('serve', '--listen', '127.0.0.1:0', '--metrics', new URL(server.origin).host), /another address with --metrics/);
  });

  it('lets nothing that a caller sent into a label or a line', async () => {
    await ann.ask('query_customer', { where: { name: 'planted' } });
    await rpc(server.url, ann.access_token, 'tools/call', { name: 'planted' });
    await rpc(server.url, ann.access_token, 'planted');
    await send(`${server.origin}/admin/planted?key=planted`, { headers: { cookie: 'a=planted', 'x-request-id': 'planted', traceparent: 'planted' } });
    const line = await lineFor(server, await send(`${server.origin}/planted`, { method: 'PLANTED' }));
    assert.deepEqual([line.route, line.method], ['other', 'other']);
    await eventually(async () => assert.ok(Object.keys(await scrape(server)).some(series => series.includes('UNKNOWN_TOOL'))));
    const all = server.errors + JSON.stringify(await scrape(server));
    assert.doesNotMatch(all, /planted|annabel|code_challenge/i);
    for (const secret of [ann.key, ann.access_token, ann.refresh_token, ann.client_id]) assert.ok(!all.includes(secret));
  });

  it('follows a valid traceparent, and starts anew after any other', async () => {
    const traced = async (headers, params) => lineFor(server, await rpc(server.url, ann.access_token, 'ping', params, headers));
    const valid = `00-${TRACE}-${PARENT}-01`;
    const { time, duration_ms, request_id, ...line } = await traced({ traceparent: valid });
    assert.deepEqual(line, { level: 'info', message: 'request', trace_id: TRACE, parent_id: PARENT, trace_flags: '01', method: 'POST', route: 'mcp', status: 200, bytes: 36, address: '127.0.0.1' });
    assert.ok(Date.parse(time) > 0 && duration_ms > 0 && /^[0-9a-f]{16}$/.test(request_id));
    assert.equal((await traced({}, { _meta: { traceparent: valid } })).trace_id, TRACE);
    assert.equal((await traced({ traceparent: `01-${TRACE}-${PARENT}-01-more` })).trace_id, TRACE);
    for (const traceparent of [`${valid}-more`, valid.slice(0, -1), valid.toUpperCase(), `ff${valid.slice(2)}`, valid.replace(TRACE, '0'.repeat(32)), valid.replace(PARENT, '0'.repeat(16))]) {
      const { trace_id, parent_id } = await traced({ traceparent });
      assert.ok(/^[0-9a-f]{32}$/.test(trace_id) && trace_id !== TRACE && !parent_id, traceparent);
    }
  });

  it('gives the fault of each call its own request id, however they interleave', async () => {
    deployment.sql('ALTER TABLE "Sale" RENAME TO gone');
    const names = Array.from({ length: 12 }, (_, n) => (n % 2 ? 'query_sale' : 'query_customer'));
    const replies = await Promise.all(names.map(name => rpc(server.url, ann.access_token, 'tools/call', { name })));
    const ids = (await Promise.all(replies.map(reply => lineFor(server, reply)))).map(line => line.request_id);
    const faults = logOf(server).filter(line => line.message.startsWith('query_sale:'));
    assert.deepEqual(faults.map(line => line.request_id).sort(), ids.filter((_, n) => n % 2).sort());
  });

  it('is up but not ready while the state cannot answer, and names the request in the fault', async () => {
    const probes = async () => (await Promise.all([server.origin, privateOrigin(server)].flatMap(origin => ['/health', '/ready'].map(name => send(origin + name)))))
      .map(({ status, json }) => `${status} ${json.status}`).join();
    deployment.sql('ALTER TABLE revision RENAME TO gone', '.postern/state');
    await eventually(async () => assert.equal(await probes(), '200 ok,503 unavailable,200 ok,503 unavailable'));
    assert.equal((await scrape(server)).postern_ready, 0);
    const { request_id } = await lineFor(server, await send(`${server.origin}/connect`));
    assert.match(logOf(server).find(line => line.level === 'error' && line.request_id === request_id).message, /revision/);
    deployment.sql('ALTER TABLE gone RENAME TO revision', '.postern/state');
    await eventually(async () => assert.equal(await probes(), '200 ok,200 ready,200 ok,200 ready'));
  });

  it('logs requests as text, or by default not at all', async () => {
    const [quiet, text] = [await deployment.serve(), await deployment.serve(['serve', '--access-log'])];
    for (const one of [quiet, text]) await send(`${one.origin}/health`).then(() => one.stop());
    assert.doesNotMatch(quiet.errors, /health/);
    assert.match(text.errors, /request request_id=\w{16} trace_id=\w{32} method=GET route=\/health status=200/);
  });
});

it('with PostgreSQL as source and state, each node traces and counts its own calls', async t => {
  const cluster = await startCluster(t);
  const deployment = deploymentsOn(cluster).published(t, { state: cluster.url('postgres') });
  const key = deployment.run('key', 'add');
  const nodes = [];
  for (const name of ['a', 'b']) nodes.push(await deployment.serve(['serve', ...METRICS, ...JSON_LOG], { POSTERN_NODE: name }));
  for (const node of [nodes[0], nodes[1], nodes[1]]) {
    const reply = await rpc(node.url, key, 'tools/call', { name: 'query_sale' });
    assert.equal(reply.json.result.structuredContent.rows.length, 3);
    await lineFor(node, reply);
  }
  const rows = async node => (await scrape(node))['postern_rows_total{tool="query_sale"}'];
  await eventually(async () => assert.deepEqual(await Promise.all(nodes.map(rows)), [3, 6]));
});

describe('stopping', () => {
  const deployment = Deployment.published({ after });
  const key = deployment.run('key', 'add');

  /** A call whose head the server has read. `finish()` sends its body and gives the reply. */
  async function begun(url) {
    const { body, ...options } = mcpPost(key, { jsonrpc: '2.0', id: 9, method: 'ping' }, { expect: '100-continue', connection: 'keep-alive' });
    const request = http.request(url, { ...options, agent: false }).on('error', () => {});
    await once(request, 'continue');
    return { finish: async () => (await once(request.end(body), 'response'))[0].resume() };
  }

  it('answers what is under way, on streams too, and takes nothing new', async () => {
    const server = await deployment.serve(['serve', '--drain', '600', ...METRICS]);
    const stream = await workingStream(server.origin, key);
    const [call, streamed] = [await begun(server.url), await begun(stream.address)];
    const stopped = server.stop();
    await eventually(() => assert.rejects(send(`${server.origin}/health`), /ECONNREFUSED/));
    assert.deepEqual((await send(`${privateOrigin(server)}/ready`)).json, { status: 'draining' });
    const reply = await call.finish();
    assert.deepEqual([reply.statusCode, reply.headers.connection], [200, 'close']);
    assert.equal((await streamed.finish()).statusCode, 202);
    assert.equal(JSON.parse((await stream.next()).data).id, 9);
    assert.equal(await stream.next(), undefined);
    assert.equal(await stopped, 0);
    assert.doesNotMatch(server.errors, /unanswered/);
  });

  it('goes on serving through the delay, which a second signal cuts short', async () => {
    const server = await deployment.serve(['serve', '--drain-delay', '600']);
    process.kill(server.pid, 'SIGTERM');
    await eventually(async () => assert.equal((await send(`${server.origin}/ready`)).status, 503));
    assert.equal((await rpc(server.url, key, 'ping')).status, 200);
    assert.equal(await server.stop(), 0);
  });

  it('gives up on a request at the limit, and says so', async () => {
    const server = await deployment.serve(['serve', '--drain', '0']);
    await begun(server.url);
    assert.equal(await server.stop(), 0);
    assert.match(server.errors, /Stopping with 1 request unanswered/);
  });
});
