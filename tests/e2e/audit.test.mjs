import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { Deployment } from './support/deployment.mjs';
import { mcpPost, rpc, send } from './support/http.mjs';
import { Person, authorization } from './support/oauth.mjs';

const STATE = '.postern/state';

describe('the trail', () => {
  it('holds each request and decision, and no credential, argument or record', async t => {
    const deployment = Deployment.published(t);
    const server = await deployment.serve();
    const ann = await deployment.assistant(server, 'ann', '--data', 'rep=3');
    await ann.ask('query_customer', { where: { name: 'Ada' } });
    await ann.ask('query_customer', { fields: ['hunter2'] });
    await rpc(server.url, ann.access_token, 'tools/call', { name: 'Ada' });
    await rpc(server.url, '', 'tools/list');
    await rpc(server.url, ann.key, 'tools/list');
    const person = new Person(ann.key);
    await person.consent(authorization(server, ann.client_id).url, 'deny');
    await person.submit(await person.open(`${server.origin}/connect`), 'Disconnect');

    const records = deployment.list('audit');
    assert.deepEqual(records.map(record => record.code ?? record.event), [
      'publish', 'user-add', 'consent', 'request', 'UNKNOWN_FIELD', 'UNKNOWN_TOOL', 'AUTH_MISSING', 'AUTH_INVALID', 'denial', 'disconnect',
    ]);
    const { time, duration_ms, mac, ...read } = records[3];
    assert.ok(Date.parse(time) > 0 && duration_ms > 0 && mac);
    assert.deepEqual(read, {
      event: 'request', method: 'tools/call', tool: 'query_customer', tenant: 'default', user: 'ann', auth: 'oauth', client: ann.client_id, host: '127.0.0.1',
      scope: 'data:read', audience: server.url, status: 'ok', code: null, rows: 1, surface: 1, node: 'local', sequence: 4,
    });
    assert.deepEqual(records.slice(6, 8).map(record => record.auth), ['AUTH_MISSING', 'AUTH_INVALID']);
    assert.doesNotMatch(JSON.stringify(records) + server.errors, /\bAda\b|hunter2|pst_|eyJ/);
  });

  it('can leave out counts and durations', t => {
    const deployment = Deployment.published(t, { audit: { counts: false } });
    deployment.run('user', 'add', 'ann');
    deployment.call('ann', 'query_sale');
    const { tool, rows, duration_ms } = deployment.list('audit').at(-1);
    assert.deepEqual([tool, rows, duration_ms], ['query_sale', null, null]);
  });

  it('has every answered call after kill -9', async t => {
    const deployment = Deployment.published(t);
    const [key, server] = [deployment.run('key', 'add'), await deployment.serve()];
    const answers = await Promise.all(Array.from({ length: 50 }, () => rpc(server.url, key, 'tools/call', { name: 'query_sale' })));
    await server.stop('SIGKILL');
    assert.equal(deployment.list('audit').filter(record => record.rows === 3).length, answers.length);
    assert.match(deployment.run('audit', 'verify'), /intact/);
  });

  it('must take the record before an answer leaves', async t => {
    const deployment = Deployment.published(t);
    const [key, server] = [deployment.run('key', 'add'), await deployment.serve()];
    const call = () => rpc(server.url, key, 'tools/call', { name: 'query_sale' });
    deployment.sql("CREATE TRIGGER broken BEFORE INSERT ON audit BEGIN SELECT RAISE(ABORT, 'full'); END;", STATE);
    const refused = await call();
    assert.deepEqual([refused.status, refused.text.includes('10.10')], [503, false]);
    deployment.sql('DROP TRIGGER broken', STATE);
    assert.equal((await call()).status, 200);
  });

  it('counts a flood of anonymous refusals in one record', async t => {
    const deployment = Deployment.published(t);
    const server = await deployment.serve();
    for (let i = 0; i < 100; i++) await send(server.url, mcpPost('', '{}'));
    assert.equal(await server.stop(), 0);
    assert.deepEqual(deployment.list('audit').filter(record => record.code).map(record => record.count), [...Array(30).fill(undefined), 70]);
  });

  it('shows an edit, and agrees with what was drained', t => {
    const deployment = Deployment.published(t);
    deployment.run('user', 'add', 'ann');
    fs.writeFileSync(deployment.path('drained'), deployment.run('audit', '--json'));
    deployment.run('audit', 'verify', '--drained', deployment.path('drained'));
    assert.deepEqual(deployment.list('audit', '--after', '1').map(record => record.event), ['user-add']);
    deployment.sql("UPDATE audit SET record = replace(record, 'ann', 'bob')", STATE);
    assert.match(deployment.refused('audit', 'verify'), /Record 2 was altered/);
  });
});
