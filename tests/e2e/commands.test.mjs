import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { Deployment, SHOP_ENTITIES, SHOP_SQL } from './support/deployment.mjs';
import { send } from './support/http.mjs';

function unconfigured(t) {
  const deployment = new Deployment(t);
  deployment.sql(`${SHOP_SQL} CREATE TABLE api_tokens (id INTEGER PRIMARY KEY, value TEXT);`);
  return deployment;
}

describe('init', () => {
  it('starts every entity closed, and overwrites nothing', t => {
    const deployment = unconfigured(t);
    deployment.run('init', '--source', 'sqlite:data.db');
    deployment.run('publish');
    deployment.run('user', 'add', 'ann');
    assert.deepEqual(deployment.call('ann', 'describe').entities, []);
    assert.match(deployment.refused('init', '--source', 'sqlite:data.db'), /exists already/);
  });

  it('with --expose read hides credentials and masks contact details', t => {
    const deployment = unconfigured(t);
    deployment.run('init', '--source', 'sqlite:data.db', '--expose', 'read');
    deployment.run('review');
    deployment.run('publish');
    deployment.run('user', 'add', 'ann');
    assert.deepEqual(deployment.call('ann', 'describe').entities.map(entity => entity.name), ['Customer', 'Sale']);
    assert.deepEqual(deployment.call('ann', 'query_customer', { id: 1 }).rows, [{ id: 1, name: 'Ada', email: 'a***@example.com', rep: 3 }]);
    assert.equal(fs.statSync(deployment.path('.postern')).mode & 0o077, 0);
  });
});

describe('publish', () => {
  it('needs --yes for what only a default exposes', t => {
    const deployment = unconfigured(t);
    deployment.configure({ default_operations: ['read'], entities: { Customer: { ...SHOP_ENTITIES.Customer, rows: {} } } });
    assert.match(deployment.attempt('review').stdout, /default +Sale.*closed +api_tokens/s);
    deployment.refused('review');
    assert.match(deployment.refused('publish'), /only a default exposes Sale\./);
    assert.match(deployment.refused('serve', '--listen', '127.0.0.1:0'), /Nothing is published/);
    deployment.run('publish', '--yes');
  });

  it('has a diff that changes nothing', t => {
    const deployment = Deployment.published(t);
    assert.deepEqual(deployment.list('diff'), []);
    deployment.configure({ entities: { ...SHOP_ENTITIES, Customer: { ...SHOP_ENTITIES.Customer, fields: { '*': 'show', password: 'hide' } } } });
    for (let i = 0; i < 2; i++) assert.deepEqual(deployment.list('diff'), [{ entity: 'Customer', subject: 'field email', before: 'mask', after: 'show', effect: 'widening', kind: 'field' }]);
  });

  it('names the position and the fix of a mistake, and leaves the live surface alone', t => {
    const deployment = Deployment.published(t);
    deployment.run('user', 'add', 'ann');
    fs.writeFileSync(deployment.path('postern.jsonc'), '{ "source": "sqlite:data.db",\n"entities": { "Sales": {} } }');
    assert.match(deployment.refused('publish', '--yes'), /postern\.jsonc:2:15: .*"Sale"/);
    assert.equal(deployment.call('ann', 'query_sale').rows.length, 3);
  });

  it('reads a config as editors save it', t => {
    const deployment = Deployment.published(t);
    const text = fs.readFileSync(deployment.path('postern.jsonc'), 'utf8');
    fs.writeFileSync(deployment.path('postern.jsonc'), `\uFEFF// Ours\n${text.replace(/\n}$/, ', /* é */\n} // end')}`.replaceAll('\n', '\r\n'));
    assert.deepEqual(deployment.list('diff'), []);
  });
});

describe('commands', () => {
  it('print a secret alone, and list none', t => {
    const deployment = Deployment.published(t);
    assert.match(deployment.run('user', 'add', 'ann', '--id', '7', '--role', 'boss', '--email', 'a@example.com', '--data', 'rep=3', '--data', 'x=a=b'), /^pst_user_\w+$/);
    assert.match(deployment.run('key', 'add'), /^pst_api_\w+$/);
    assert.deepEqual(deployment.list('user', 'list'), [{ name: 'ann', id: '7', tenant: 'default', role: 'boss', email: 'a@example.com', data: { rep: '3', x: 'a=b' } }]);
    assert.doesNotMatch(deployment.run('key', 'list') + deployment.run('user', 'list'), /pst_/);
  });

  it('exit with 2 for a wrong call and 1 for a refusal', t => {
    const deployment = Deployment.published(t);
    const statuses = calls => calls.map(call => deployment.attempt(...call.split(' ')).status);
    assert.deepEqual(statuses(['dance', 'user', 'user add', 'tenant add x', 'call describe', 'call describe { --as ann', 'serve --listen 80', 'user add a --data x']), Array(8).fill(2));
    assert.deepEqual(statuses(['user remove zed', 'call describe --as zed', 'key add --tenant x', 'tenant disable x']), Array(4).fill(1));
  });

  it('run the demo again with the same keys', async t => {
    const deployment = new Deployment(t);
    const keys = [];
    for (let i = 0; i < 2; i++) {
      const server = await deployment.serve(['demo', 'shop']);
      keys.push(server.output.match(/pst_user_\w+/g));
      assert.deepEqual((await send(`${server.origin}/health`)).json, { status: 'ok' });
      assert.equal(await server.stop(), 0);
    }
    assert.deepEqual([keys[0].length, keys[1]], [2, keys[0]]);
    const customers = name => deployment.call(name, 'aggregate', { entity: 'Customer' }).rows[0].count;
    assert.ok(customers('clerk') > 0 && customers('manager') > customers('clerk'));
  });
});
