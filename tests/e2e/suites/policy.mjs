// What fields, rules, roles and tenants hold back, on any source.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { allRows, column } from '../support/answers.mjs';
import { SHOP_ENTITIES, SHOP_SQL } from '../support/deployment.mjs';
import { ask, callTool, rpc } from '../support/http.mjs';

const withCustomer = changes => ({ entities: { ...SHOP_ENTITIES, Customer: { ...SHOP_ENTITIES.Customer, ...changes } } });

const ORG_SQL = `
  CREATE TABLE note (id INTEGER PRIMARY KEY, org TEXT, body TEXT);
  CREATE TABLE tag (id INTEGER PRIMARY KEY, note_id INTEGER REFERENCES note);
  CREATE TABLE unit (id INTEGER PRIMARY KEY);
  INSERT INTO note VALUES (1, 'default', 'ours'), (2, 'north', 'theirs'), (3, NULL, 'lost');
  INSERT INTO tag VALUES (1, 1), (2, 2);
  INSERT INTO unit VALUES (1);`;

export function policySuite(Deployment) {
  function shop(t, config) {
    const deployment = Deployment.published(t, config);
    deployment.run('user', 'add', 'ann', '--data', 'rep=3');
    return deployment;
  }

  describe('fields', () => {
    it('masks a field everywhere, lets nothing compare it, and describes no hidden one', t => {
      const deployment = shop(t);
      assert.doesNotMatch(JSON.stringify(deployment.call('ann', 'describe', { entity: 'Customer' })), /password/);
      const ada = { id: 1, name: 'Ada', email: 'a***@example.com', rep: 3 };
      assert.deepEqual(deployment.call('ann', 'query_customer').rows, [ada, { id: 3, name: 'Cy', email: null, rep: 3 }]);
      assert.deepEqual(column(deployment.call('ann', 'query_sale', { id: 1, include: ['Customer'] }), 'Customer'), [ada]);
      assert.match(deployment.refusedCall('ann', 'query_customer', { where: { email: { $contains: 'ada' } } }), /^NOT_ALLOWED/);
      assert.match(deployment.refusedCall('ann', 'query_customer', { sort: ['email'] }), /^NOT_ALLOWED/);
      assert.match(deployment.refusedCall('ann', 'aggregate', { entity: 'Customer', group_by: ['email'] }), /^NOT_ALLOWED/);
    });

    it('hides unlisted fields, and with a hidden key its relations', t => {
      const deployment = shop(t, withCustomer({ fields: { name: 'show', email: 'hide' } }));
      const first = deployment.call('ann', 'query_customer', { limit: 1 });
      assert.deepEqual([first.rows, deployment.call('ann', 'query_customer', { cursor: first.next_cursor }).rows], [[{ name: 'Ada' }], [{ name: 'Cy' }]]);
      assert.match(deployment.refusedCall('ann', 'query_sale', { include: ['Customer'] }), /^UNKNOWN_RELATION/);
      assert.match(deployment.refusedCall('ann', 'query_customer', { id: 1 }), /^INVALID_ARGUMENT/);
    });

    it('tells nothing by the order of a masked key', async t => {
      const names = [...'abcdefghijkl'];
      const rows = [5, 0, 9, 3, 11, 1, 7, 2, 10, 4, 8, 6].map(i => `('${names[i]}', ${i})`);
      const entities = { pay: { operations: ['read'], fields: { who: 'mask', n: 'show' } } };
      const deployment = Deployment.published(t, { entities }, `CREATE TABLE pay (who TEXT NOT NULL PRIMARY KEY, n INTEGER); INSERT INTO pay VALUES ${rows};`);
      deployment.run('user', 'add', 'ann');
      const order = (await allRows((...call) => deployment.call('ann', ...call), 'query_pay', { limit: 5 })).map(row => row.n);
      assert.notDeepEqual(order, [...names.keys()]);
      const twin = Deployment.published(t, { entities }, `CREATE TABLE pay (who TEXT NOT NULL PRIMARY KEY, n INTEGER); INSERT INTO pay VALUES ${rows};`);
      twin.run('user', 'add', 'ann');
      // SQLite has row numbers to order by. A hash must differ from one deployment to the next.
      if (!deployment.source().startsWith('sqlite:')) assert.notDeepEqual(column(twin.call('ann', 'query_pay'), 'n'), order);
      assert.deepEqual(order.sort((a, b) => a - b), [...names.keys()]);
    });

    it('pages groups without skipping one when an earlier one goes', t => {
      const deployment = shop(t);
      const args = { entity: 'Sale', group_by: ['total'], limit: 1 };
      const { next_cursor: cursor } = deployment.call('ann', 'aggregate', args);
      deployment.sql('DELETE FROM "Sale" WHERE id = 3');
      assert.deepEqual(column(deployment.call('ann', 'aggregate', { ...args, cursor }), 'total'), ['10.10']);
    });

    it('shows nothing that was added since the publish', t => {
      const deployment = shop(t, { default_operations: ['read'] });
      deployment.sql('ALTER TABLE "Sale" ADD COLUMN margin INTEGER; CREATE TABLE "Payroll" (id INTEGER PRIMARY KEY);');
      assert.deepEqual(Object.keys(deployment.call('ann', 'query_sale').rows[0]), ['id', 'customer', 'total']);
      assert.match(deployment.refusedCall('ann', 'aggregate', { entity: 'Payroll' }), /^UNKNOWN_ENTITY/);
      deployment.publish();
      assert.ok('margin' in deployment.call('ann', 'query_sale').rows[0]);
    });
  });

  describe('row rules', () => {
    it('hold through ids, totals, includes, filters and groups', t => {
      const deployment = shop(t);
      assert.equal(deployment.refusedCall('ann', 'query_customer', { id: 2 }), deployment.refusedCall('ann', 'query_customer', { id: 99 }));
      assert.deepEqual(column(deployment.call('ann', 'query_customer', { where: { $or: [{ rep: 4 }, { id: { $gt: 0 } }] } })), [1, 3]);
      assert.deepEqual(deployment.call('ann', 'aggregate', { entity: 'Customer' }).rows, [{ count: 2 }]);
      assert.deepEqual(column(deployment.call('ann', 'query_sale', { id: 2, include: ['Customer'] }), 'Customer'), [null]);
      assert.deepEqual(column(deployment.call('ann', 'query_sale', { where: { 'Customer.name': 'Bo' } })), []);
      assert.deepEqual(column(deployment.call('ann', 'aggregate', { entity: 'Sale', group_by: ['Customer.name'] }), 'Customer.name'), ['Ada', null]);
    });

    it('follow a relation into a closed entity', t => {
      const deployment = shop(t, { entities: { Sale: { operations: ['read'], rows: { read: { Customer: { rep: '{{user.data.rep}}' } } } } } });
      assert.deepEqual(column(deployment.call('ann', 'query_sale')), [1, 3]);
      assert.match(deployment.refusedCall('ann', 'query_sale', { include: ['Customer'] }), /^UNKNOWN_RELATION/);
    });

    it('follow a relation whose key is hidden', t => {
      const Sale = { operations: ['read'], fields: { total: 'show' }, rows: { read: { 'Customer.rep': '{{user.data.rep}}' } } };
      assert.deepEqual(shop(t, { entities: { Sale } }).call('ann', 'query_sale').rows, [{ total: '10.10' }, { total: '0.70' }]);
    });

    it("deny where the user's value is missing or of the wrong type, also when negated", t => {
      const deployment = shop(t);
      deployment.run('user', 'add', 'blank');
      deployment.run('user', 'add', 'wordy', '--data', 'rep=three');
      const mine = '{{user.data.rep}}';
      for (const read of [{ rep: { $ne: mine } }, { $nor: [{ rep: mine }] }, { rep: { $nin: [mine] } }]) {
        deployment.publish(withCustomer({ rows: { read } }));
        assert.deepEqual(['ann', 'blank', 'wordy'].map(name => column(deployment.call(name, 'query_customer'))), [[2], [], []]);
      }
    });

    it('refuse the call once their column is gone', t => {
      const deployment = shop(t, withCustomer({ fields: { id: 'show' }, rows: { read: { name: { $ne: 'Bo' } } } }));
      deployment.sql('ALTER TABLE "Customer" RENAME COLUMN name TO title');
      const { status, stdout, stderr } = deployment.attempt('call', 'query_customer', '--as', 'ann');
      assert.deepEqual([status, stdout], [1, '']);
      assert.match(stderr, /^SOURCE_CHANGED/m);
    });

    it("give an API key no user's rows, and nobody another's cursor", async t => {
      const deployment = shop(t);
      const server = await deployment.serve();
      const key = deployment.run('key', 'add');
      assert.deepEqual(column(await ask(server.url, key, 'query_customer')), []);
      const { next_cursor: cursor } = deployment.call('ann', 'query_sale', { limit: 1 });
      assert.match(await ask(server.url, key, 'query_sale', { cursor }), /^BAD_CURSOR/);
    });
  });

  describe('roles', () => {
    it('decide tools, fields and rows', async t => {
      const { entities } = withCustomer({ roles: { boss: { fields: { '*': 'show', email: 'show' }, rows: { read: true } } } });
      const deployment = shop(t, { entities: { ...entities, Sale: { operations: [], roles: { boss: { operations: ['read'] } } } } });
      const server = await deployment.serve();
      const boss = await deployment.assistant(server, 'bea', '--role', 'boss');
      const clerk = await deployment.assistant(server, 'cal');
      const listing = async who => (await rpc(server.url, who.access_token, 'tools/list')).text;
      assert.match(await listing(boss), /query_sale/);
      assert.doesNotMatch((await listing(clerk)) + JSON.stringify(await clerk.ask('describe')), /sale/i);
      assert.match(deployment.refusedCall('cal', 'query_sale'), /^UNKNOWN_TOOL/);
      assert.deepEqual((await boss.ask('query_customer', { id: 2 })).rows, [{ id: 2, name: 'Bo', email: 'bo.b@example.com', rep: 4 }]);
    });
  });

  describe('tenants', () => {
    it('reach their own source, whatever the request says', async t => {
      const deployment = shop(t);
      deployment.sql(`${SHOP_SQL} DELETE FROM "Sale" WHERE id > 1; UPDATE "Sale" SET total = 77;`, 'north');
      deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
      const server = await deployment.serve();
      const nia = await deployment.assistant(server, 'nia', '--tenant', 'north');
      for (const bearer of [nia.access_token, deployment.run('key', 'add', '--tenant', 'north')]) {
        const result = await callTool(`${server.url}?tenant=default`, bearer, 'query_sale', {}, { 'x-tenant': 'default', 'x-tenant-id': 'default' });
        assert.deepEqual(column(result.structuredContent, 'total'), ['77.00']);
      }
      assert.match(await nia.ask('query_sale', { tenant: 'default' }), /^INVALID_ARGUMENT/);
      assert.deepEqual(column(deployment.call('ann', 'query_sale')), [1, 2, 3]);
      assert.match(deployment.refused('tenant', 'add', 'south', '--source', deployment.source('north')), /source of tenant north/);
    });

    it('share a source only where every entity keeps them apart', t => {
      const note = { tenant: { org: '{{user.tenant}}' }, roles: { boss: { rows: { read: true } } } };
      const deployment = Deployment.published(t, { default_operations: ['read'], entities: { note, tag: { rows: { read: true } } } }, ORG_SQL);
      assert.match(deployment.refused('tenant', 'add', 'north', '--shared'), /tag, unit/);
      deployment.publish({ entities: { note, tag: { tenant: { 'note.org': '{{user.tenant}}' } }, unit: { tenant: 'common' } } });
      deployment.run('tenant', 'add', 'north', '--shared');
      deployment.run('user', 'add', 'nia', '--tenant', 'north', '--role', 'boss');
      assert.deepEqual(['note', 'tag', 'unit'].map(name => column(deployment.call('nia', `query_${name}`))), [[2], [2], [1]]);
      const byText = { relations: { twin: { entity: 'note', on: { body: 'body' } } }, tenant: { 'twin.org': '{{user.tenant}}' } };
      deployment.configure({ entities: { note: byText } });
      assert.match(deployment.refused('publish', '--yes'), /only by a key/);
      deployment.configure({ entities: { note, tag: { rows: { read: true } } } });
      assert.match(deployment.refused('publish', '--yes'), /each other's rows/);
    });
  });

  describe('limits', () => {
    it("count a person's rows for the day, related ones too", t => {
      const deployment = shop(t, { limits: { rows_per_day: 5 } });
      assert.equal(deployment.call('ann', 'query_customer', { include: ['Sale'] }).rows.length, 2);
      assert.match(deployment.refusedCall('ann', 'query_sale'), /^OVER_LIMIT: .*1 left/);
      assert.equal(deployment.call('ann', 'query_sale', { limit: 1 }).rows.length, 1);
    });

    it('stop a query at its deadline, and serve the next', async t => {
      const endless = 'CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;';
      const deployment = Deployment.published(t, { entities: { ...SHOP_ENTITIES, endless: { operations: ['read'] } }, limits: { query_ms: 700 } }, SHOP_SQL + endless);
      const ann = await deployment.assistant(await deployment.serve(), 'ann');
      assert.match(await ann.ask('aggregate', { entity: 'endless' }), /^TIMEOUT: .*700 ms/);
      assert.deepEqual(column(await ann.ask('query_sale')), [1, 2, 3]);
    });
  });
}
