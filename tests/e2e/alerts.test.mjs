// Alerts and pauses, on a read-only surface.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { it } from 'node:test';
import { column, eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { ask, mcpPost, rpc, send } from './support/http.mjs';
import { Person, connect } from './support/oauth.mjs';
import { listen } from './support/ports.mjs';
import { startCluster, stateDatabase } from './support/postgres.mjs';

const PAUSED = /PAUSED: .*owner to resume/;
const alertRecords = deployment => deployment.list('audit').filter(record => record.event.startsWith('alert'));

async function start(t, alerts, config) {
  const deployment = Deployment.published(t, { alerts, ...config });
  const server = await deployment.serve(['serve'], { ALERT_SECRET: 'a secret' });
  return { deployment, server, ann: await deployment.assistant(server, 'ann', '--data', 'rep=3') };
}

it('an episode gives one alert, without data, to the log, the trail and a signed webhook', async t => {
  const posts = [];
  const url = await listen(t, async (request, response) => response.end(void posts.push({ headers: request.headers, body: await text(request) })));
  const { deployment, server, ann } = await start(t, { rows_when_new: 5, webhook: { url, secret: '${ALERT_SECRET}' } });
  for (let i = 0; i < 20; i++) assert.deepEqual(column(await ann.ask('query_customer', { where: { name: { $ne: 'Zebedee' } } })), [1, 3]);
  await eventually(() => assert.ok(posts.length));
  await server.stop();

  const [alert, ...others] = deployment.list('alerts', 'list');
  const facts = { id: alert.id, time: alert.time, kind: 'rows', tenant: 'default', user: 'ann', client: ann.client_id, host: '127.0.0.1', threshold: 5, norm: null, paused: false };
  assert.deepEqual([alert, others], [{ ...facts, count: 40 }, []]);
  const [{ headers, body }, ...later] = posts;
  assert.deepEqual([JSON.parse(body), later], [{ type: 'alert.raised', timestamp: alert.time, data: { ...facts, count: 6 } }, []]);
  assert.equal(headers['webhook-signature'], `v1,${createHmac('sha256', 'a secret').update(`${alert.id}.${headers['webhook-timestamp']}.${body}`).digest('base64')}`);
  assert.deepEqual(server.errors.match(/Alert .*/g), [`Alert ${alert.id}: user "ann" with client "${ann.client_id}" of tenant default read 6 rows today, with no norm yet. The threshold is 5.`]);
  assert.deepEqual(alertRecords(deployment).map(({ method, user, change, rows }) => [method, user, change, rows]), [['rows', 'ann', alert.id, 6]]);
  assert.match(deployment.run('audit', 'verify'), /intact/);
});

it('a pause holds at every door, for new clients and after a restart, until the owner lifts it', async t => {
  const { deployment, server, ann } = await start(t, { rows_when_new: 5, pause: true }, { audit: { counts: false } });
  const call = id => ({ jsonrpc: '2.0', id, method: 'tools/call', params: { name: 'query_sale', arguments: {} } });
  const { json: batch } = await send(server.url, mcpPost(ann.access_token, [1, 2, 3].map(call), { 'mcp-protocol-version': '2025-03-26' }));
  assert.deepEqual(batch.map(({ result }) => result.structuredContent?.rows.length), [3, 3, undefined]);
  assert.match(await ann.ask('describe'), PAUSED);
  assert.match(deployment.refusedCall('ann', 'query_sale'), PAUSED);
  const key = deployment.run('user', 'rotate', 'ann');
  await server.stop('SIGKILL');

  const again = await deployment.serve();
  const person = new Person(key);
  assert.match((await person.submit(await person.open(again.origin), 'name="arguments"', { tool: 'query_sale', arguments: '{}' })).text, PAUSED);
  const { access_token } = await connect(again, key);
  const sales = () => ask(again.url, access_token, 'query_sale');
  assert.match(await sales(), PAUSED);
  assert.equal((await ask(again.url, deployment.run('key', 'add'), 'query_sale')).rows.length, 3);

  assert.match(deployment.run('alerts', 'list'), /rows +default +ann .* true$/);
  assert.match(deployment.refused('alerts', 'resume', 'bo'), /neither an alert nor someone who is paused/);
  deployment.run('alerts', 'resume', 'ann');
  for (let i = 0; i < 2; i++) assert.equal((await sales()).rows.length, 3);
  assert.match(await sales(), PAUSED);
  const alerts = deployment.list('alerts', 'list');
  assert.deepEqual(alerts.map(alert => alert.paused), [false, true]);

  deployment.run('alerts', 'accept', alerts[1].id);
  for (let i = 0; i < 5; i++) assert.equal((await sales()).rows.length, 3);
  assert.deepEqual(alertRecords(deployment).map(({ event, code, rows }) => [event, code, rows]),
    [['alert', 'PAUSED', null], ['alert-resume', null, null], ['alert', 'PAUSED', null], ['alert-accept', null, null]]);
});

it("a key's refusals pile up, those of the rate limit too", async t => {
  const { deployment, server } = await start(t, { refusals_per_hour: 3, pause: true }, { limits: { calls_per_minute: 2 } });
  const key = deployment.run('key', 'add');
  for (let i = 0; i < 2; i++) assert.match(await ask(server.url, key, 'query_customer', { fields: ['password'] }), /^UNKNOWN_FIELD/);
  for (let i = 0; i < 2; i++) assert.equal((await rpc(server.url, key, 'ping')).status, 429);
  const [{ id, kind, user, client, count, paused }] = deployment.list('alerts', 'list');
  assert.deepEqual([kind, user, client, count, paused], ['refusals', null, deployment.list('key', 'list')[0].id, 4, true]);
  deployment.publish({ limits: { calls_per_minute: 100 } });
  assert.match(await ask(server.url, key, 'query_sale'), PAUSED);
  assert.match(deployment.refused('alerts', 'accept', id), /Refusals have no norm/);
  deployment.run('alerts', 'resume', client);
  assert.equal((await ask(server.url, key, 'query_sale')).rows.length, 3);
});

it('the settings are checked, and can turn alerts off', t => {
  const deployment = Deployment.published(t, { alerts: { enabled: false, rows_floor: 1, pause: true } });
  deployment.run('user', 'add', 'ann');
  for (let i = 0; i < 2; i++) assert.equal(deployment.call('ann', 'query_sale').rows.length, 3);
  assert.match(deployment.publish({ alerts: { rows_floor: 1 } }), /alerts\.enabled/);
  assert.match(deployment.attempt('call', 'query_sale', '--as', 'ann').stderr, /Alert .* read 3 rows today.* The threshold is 2\./);
  deployment.configure({ alerts: { paus: true, times_norm: 1, webhook: { url: 'https://app.example/hook', secret: 'plain' } } });
  const mistakes = deployment.refused('publish', '--yes');
  for (const mistake of [/"pause"/, /times_norm/, /secret in the environment/]) assert.match(mistakes, mistake);
});

it('nodes count together, and a pause or a restriction of hosts holds on all at once', async t => {
  const cluster = await startCluster(t);
  const deployment = Deployment.published(t, { state: stateDatabase(cluster).url, url: 'https://shop.example', alerts: { rows_when_new: 5, pause: true } });
  const nodes = [await deployment.serve(['serve'], { POSTERN_NODE: 'a' }), await deployment.serve(['serve'], { POSTERN_NODE: 'b' })];
  const key = deployment.run('key', 'add');
  const atBoth = () => Promise.all(nodes.map(node => ask(node.url, key, 'query_sale')));
  for (const answer of await atBoth()) assert.equal(answer.rows.length, 3);
  for (const answer of await atBoth()) assert.match(answer, PAUSED);
  const [alert, ...others] = deployment.list('alerts', 'list');
  assert.deepEqual([alert.count, others], [6, []]);
  deployment.run('alerts', 'accept', alert.id);
  for (const answer of await atBoth()) assert.equal(answer.rows.length, 3);

  deployment.run('tenant', 'hosts', 'default', 'claude');
  for (const node of nodes) assert.equal((await rpc(node.url, key, 'ping')).status, 401);
  assert.match(deployment.run('audit', 'verify'), /intact/);
});
