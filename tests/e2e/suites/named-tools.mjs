// Hand-written SQL tools, on any source.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { allRows, column } from '../support/answers.mjs';
import { SHOP_ENTITIES, SHOP_SQL } from '../support/deployment.mjs';
import { rpc } from '../support/http.mjs';

const NAMES = { rows: { fields: { id: 'integer', name: 'text' }, order: ['id'] } };
const ONE = { it: { one: true, fields: { n: 'integer' } } };

/** Writes each tool's SQL to a file, and gives the tools as a config has them. */
function withFiles(deployment, tools) {
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => {
    if (!tool.sql) return [name, tool];
    fs.writeFileSync(deployment.path(`${name}.sql`), tool.sql);
    return [name, { description: 'A test.', results: NAMES, ...tool, sql: `${name}.sql` }];
  }));
}

/** `escapes` is SQL of the source's own that must not be published, with the words of the refusal. */
export function namedToolSuite(Deployment, escapes) {
  function draft(t, tools, config = {}, sql = SHOP_SQL) {
    const deployment = new Deployment(t);
    deployment.sql(sql);
    deployment.configure({ limits: { calls_per_minute: 100000 }, entities: SHOP_ENTITIES, tools: withFiles(deployment, tools), ...config });
    return deployment;
  }

  function shop(...words) {
    const deployment = draft(...words);
    deployment.publish();
    deployment.run('user', 'add', 'ann', '--data', 'rep=3');
    return deployment;
  }

  function refusal(deployment, tool) {
    deployment.configure({ tools: withFiles(deployment, { probe: tool }) });
    return deployment.refused('publish', '--yes');
  }

  describe('named tools', () => {
    it("gives several results of the caller's rows, with only the declared fields", t => {
      const deployment = shop(t, {
        top: {
          parameters: { least: { type: 'decimal', default: 0 } },
          sql: `\uFEFFWITH sale AS (SELECT s.*, c.name, c.email FROM {{Sale}} AS s JOIN {{Customer}} AS c ON c.id = s.customer\r
                  WHERE s.total >= :least) -- not ':this' or {{that}}\r
                -- result: all\r
                SELECT sum(total) AS spent, count(*) > 1 AS several FROM sale;\r
                -- result: rows\r
                SELECT * FROM sale`,
          results: {
            all: { one: true, fields: { spent: 'decimal(2)', several: 'boolean' } },
            rows: { fields: { email: 'text', total: 'decimal(2)' }, order: ['-total', 'id'] },
          },
        },
      });
      const ada = total => ({ email: 'a***@example.com', total });
      assert.deepEqual(deployment.call('ann', 'top'), { all: { spent: '10.80', several: true }, rows: [ada('10.10'), ada('0.70')] });
      assert.deepEqual(deployment.call('ann', 'top', { least: '10.1' }), { all: { spent: '10.10', several: false }, rows: [ada('10.10')] });
      deployment.run('user', 'add', 'nobody');
      assert.deepEqual(deployment.call('nobody', 'top'), { all: { spent: null, several: false }, rows: [] });
    });

    it('binds typed parameters as values, and refuses others by name', t => {
      const parameters = {
        word: { type: 'text', required: true }, count: { type: 'integer', min: 1, max: 9 }, flag: { type: 'boolean' },
        day: { type: 'date', default: 'today' }, kind: { type: 'text', choices: ['a', 'b'], default: 'a' },
      };
      const fields = { word: 'text', count: 'integer', flag: 'boolean', day: 'date', kind: 'text', rep: 'text', motto: 'text' };
      const sql = 'SELECT :word AS word, :count + 1 AS count, :flag AS flag, :day AS day, :kind AS kind, {{user.data.rep}} AS rep, {{constants.motto}} AS motto';
      const deployment = shop(t, { echo: { parameters, sql, results: { it: { one: true, fields } } } }, { constants: { motto: "it's \\" } });
      const word = "'; DROP TABLE \"Sale\"; -- {{Customer}} :count";
      assert.deepEqual(deployment.call('ann', 'echo', { word, count: '4', flag: 'true', day: '2024-02-29' }), {
        day: '2024-02-29', it: { word, count: 5, flag: true, day: '2024-02-29', kind: 'a', rep: '3', motto: "it's \\" },
      });
      const { day, it: plain } = deployment.call('ann', 'echo', { word: 'x' });
      assert.deepEqual([plain.day, plain.count, plain.flag], [day, null, null]);
      assert.ok(Math.abs(Date.parse(day) - Date.now()) < 2 * 86400000);
      for (const [name, value] of [['word', null], ['word', 'x'.repeat(2001)], ['count', 10], ['count', 1.5], ['count', 'many'], ['day', '2023-02-29'], ['kind', 'c'], ['flag', 'perhaps'], ['limit', 1]]) {
        assert.match(deployment.refusedCall('ann', 'echo', { word: 'x', [name]: value }), new RegExp(`^(INVALID_ARGUMENT|OVER_LIMIT): .*${name}`));
      }
    });

    it('pages one result past ties and nulls, and marks a list that it cuts', async t => {
      const values = Array.from({ length: 23 }, (_, i) => [i + 1, i % 4 === 0 ? null : i % 3]);
      const sql = `CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER); INSERT INTO t VALUES ${values.map(([id, n]) => `(${id}, ${n})`)};`;
      const results = {
        first: { fields: { id: 'integer' }, order: ['id'], limit: 2 },
        rows: { fields: { id: 'integer' }, order: ['-half', 'id'], paged: true, limit: 5 },
      };
      const list = { parameters: { past: { type: 'integer', default: 0 } }, results, sql: '-- result: first\nSELECT id FROM {{t}} t\n-- result: rows\nSELECT id, n / 2.0 AS half FROM {{t}} t WHERE id > :past' };
      const deployment = shop(t, { list }, { entities: { t: { operations: ['read'] } } }, sql);
      const page = deployment.call('ann', 'list');
      assert.deepEqual([page.first, page.truncated, page.rows.length], [[{ id: 1 }, { id: 2 }], ['first'], 5]);
      const expected = values.toSorted((a, b) => (b[1] ?? -1) - (a[1] ?? -1) || a[0] - b[0]).map(([id]) => ({ id }));
      assert.deepEqual(await allRows((tool, args) => deployment.call('ann', tool, args), 'list', { limit: 4 }), expected);
      assert.equal(deployment.call('ann', 'list', { cursor: page.next_cursor }).first, undefined);
      assert.match(deployment.refusedCall('ann', 'list', { past: 1, cursor: page.next_cursor }), /^BAD_CURSOR/);
      deployment.run('user', 'add', 'bo');
      assert.match(deployment.refusedCall('bo', 'list', { cursor: page.next_cursor }), /^BAD_CURSOR/);
      assert.match(deployment.refusedCall('ann', 'list', { limit: 501 }), /^OVER_LIMIT/);
    });

    it("never runs the owner's conditions on a row that the rule denies", t => {
      // abs() of the least integer is an error in both databases.
      const sql = 'SELECT id, name FROM {{Customer}} c WHERE abs(-9223372036854775807 - CASE WHEN c.id = :id THEN 1 ELSE 0 END) > 0';
      const deployment = shop(t, { trip: { parameters: { id: { type: 'integer' } }, sql } });
      assert.deepEqual(column(deployment.call('ann', 'trip', { id: 2 })), [1, 3]);
      assert.match(deployment.refusedCall('ann', 'trip', { id: 1 }), /^[A-Z_]+: (?!.*(overflow|out of range))/m);
    });

    it('looks a row up inside the fence, where a denied one is as absent', t => {
      const deployment = shop(t, { get: { parameters: { id: { type: 'text' } }, sql: 'SELECT * FROM {{Customer where id = :id}} c', not_found: 'No such customer.' } });
      assert.deepEqual(deployment.call('ann', 'get', { id: '3' }).rows, [{ id: 3, name: 'Cy' }]);
      for (const id of ['2', '99', 'three', null]) assert.equal(deployment.refusedCall('ann', 'get', { id }), 'NOT_FOUND: No such customer.');
    });

    it('refuses to publish SQL that reaches a table any other way', t => {
      const deployment = draft(t, {});
      const attempts = [
        ['SELECT count(*) AS n FROM "Customer"', /Customer.* directly/],
        ['SELECT (SELECT count(*) FROM "Sale") AS n FROM {{Sale}} s', /Sale.* directly/],
        ['WITH x AS (SELECT * FROM "Customer") SELECT count(*) AS n FROM x', /directly/],
        ['SELECT length(password) AS n FROM {{Customer}} c', /password/],
        ['SELECT 1 AS n; DELETE FROM "Sale"', /one SELECT/],
        ['SELECT 1 AS n) AS x, (SELECT 2', /closes nothing/],
        ['SELECT 1 AS n /*', /never closed/],
        ['SELECT $1 AS n', /no use here/],
        ['SELECT 1 AS n FROM {{Customers}} c', /Customer/],
        ['SELECT :ghost AS n', /:ghost/],
        ['SELECT 1 AS m', /column.*\bn\b/],
        ...escapes,
      ];
      for (const [sql, words] of attempts) {
        const message = refusal(deployment, { sql, results: ONE });
        assert.match(message, words, sql);
        assert.match(message, /postern\.jsonc:\d+:\d+/);
      }
      assert.match(refusal(deployment, { sql: 'SELECT 1 AS n', results: ONE, parameters: { idle: { type: 'text' } } }), /never uses :idle/);
      assert.equal(deployment.sql('SELECT count(*) FROM "Sale"'), '3');
    });

    it('is absent for a role that cannot read what it uses, and help says the same', async t => {
      const entities = { ...SHOP_ENTITIES, Customer: { operations: ['read'], roles: { intern: { fields: { id: 'show' } }, guest: { operations: [] } } } };
      const tools = {
        names: { sql: 'SELECT id, name FROM {{Customer}} c', group: 'Lists' },
        sales: { sql: 'SELECT count(*) AS n FROM {{Sale}} s', results: ONE, roles: ['boss', 'guest'] },
        guide: { built_in: 'help' },
      };
      const deployment = draft(t, tools, { entities, generated_tools: false });
      assert.match(deployment.attempt('publish', '--yes').stderr, /names is withheld from role intern/);
      const server = await deployment.serve();
      for (const [role, expected] of [['user', ['names', 'guide']], ['boss', ['names', 'sales', 'guide']], ['intern', ['guide']], ['guest', ['sales', 'guide']]]) {
        const { ask, access_token: token } = await deployment.assistant(server, role, '--role', role);
        const { tools: listed } = (await rpc(server.url, token, 'tools/list')).json.result;
        assert.deepEqual(listed.map(tool => tool.name), expected);
        assert.deepEqual((await ask('guide')).groups.flatMap(group => group.tools.map(tool => tool.name)), expected);
        if (!expected.includes('names')) assert.match(deployment.refusedCall(role, 'names'), /^UNKNOWN_TOOL/);
      }
    });

    it('closes a table of totals to a role that is kept from any of what it sums', t => {
      const roles = { clerk: { rows: { read: { customer: 1 } } }, intern: { fields: { '*': 'show', total: 'mask' } } };
      const entities = { Sale: { operations: ['read'], roles }, sums: { operations: ['read'], summarizes: { Sale: ['total'] } }, again: { operations: ['read'], summarizes: { sums: [] } } };
      const deployment = shop(t, {}, { entities }, `${SHOP_SQL} CREATE TABLE sums (id INTEGER PRIMARY KEY); CREATE TABLE again (id INTEGER PRIMARY KEY);`);
      const entitiesOf = name => deployment.call(name, 'describe').entities.map(entity => entity.name);
      assert.deepEqual(entitiesOf('ann'), ['Sale', 'again', 'sums']);
      for (const role of Object.keys(roles)) {
        deployment.run('user', 'add', role, '--role', role);
        assert.deepEqual(entitiesOf(role), ['Sale']);
      }
    });

    it('says what input is missing for this caller, and gives no zero for it', t => {
      const tool = { sql: '-- result: it\nSELECT count(email) AS n FROM {{Customer}} c\n-- result: sales\nSELECT count(*) AS n FROM {{Sale}} s', results: { it: { ...ONE.it, needs: { Customer: ['email'] } }, sales: ONE.it } };
      const deployment = shop(t, { mail: tool }, { entities: { ...SHOP_ENTITIES, Customer: { ...SHOP_ENTITIES.Customer, how_to_fill: 'Ask the shop.' } } });
      assert.deepEqual(deployment.call('ann', 'mail'), { it: { n: 1 }, sales: { n: 3 } });
      deployment.sql('UPDATE "Customer" SET email = NULL WHERE rep = 3');
      const { note, ...answer } = deployment.call('ann', 'mail');
      assert.deepEqual(answer, { sales: { n: 3 }, missing: [{ entity: 'Customer', fields: ['email'], how_to_fill: 'Ask the shop.' }] });
      assert.match(note, /unknown, not zero/);
    });

    it('freezes the SQL at publish, and shows a later change in the diff', t => {
      const deployment = shop(t, { names: { sql: 'SELECT id, name FROM {{Customer}} c WHERE id < 3' } });
      fs.writeFileSync(deployment.path('names.sql'), '-- A comment.\nSELECT id, name\n  FROM {{Customer}} c WHERE id < 3');
      assert.deepEqual(deployment.list('diff'), []);
      fs.writeFileSync(deployment.path('names.sql'), 'SELECT id, name FROM {{Customer}} c WHERE id < 4');
      assert.deepEqual(column(deployment.call('ann', 'names')), [1]);
      assert.match(deployment.run('diff'), /^~ tool names SQL of rows: .*id < 3 -> .*id < 4 {2}\[widening\]$/);
      deployment.publish();
      assert.deepEqual(column(deployment.call('ann', 'names')), [1, 3]);
    });

    it("keeps tenants apart, and counts every result's rows against the day's limit", t => {
      const entities = { Customer: { operations: ['read'], tenant: { name: '{{user.tenant}}' } } };
      const deployment = shop(t, { names: { sql: 'SELECT id, name FROM {{Customer}} c' } }, { entities, limits: { rows_per_day: 2 } }, `${SHOP_SQL} UPDATE "Customer" SET name = 'north' WHERE id = 2;`);
      deployment.run('tenant', 'add', 'north', '--shared');
      deployment.run('user', 'add', 'nan', '--tenant', 'north');
      assert.deepEqual(deployment.call('ann', 'names').rows, []);
      for (let i = 0; i < 2; ++i) assert.deepEqual(column(deployment.call('nan', 'names')), [2]);
      assert.match(deployment.refusedCall('nan', 'names'), /^OVER_LIMIT/);
    });

    it('offers built-in tools under other names, within the field rules', t => {
      const tools = { me: { built_in: 'whoami' }, status: { built_in: 'auth_status' }, schema: { built_in: 'describe' }, dump: { built_in: 'query', entity: 'Customer', limit: 1 } };
      const deployment = shop(t, tools, { generated_tools: false });
      deployment.run('user', 'add', 'bo@example.com', '--email', 'bo@example.com', '--role', 'boss');
      assert.deepEqual(deployment.call('bo@example.com', 'me'), { name: 'bo', organization: 'default', role: 'boss' });
      assert.equal(deployment.call('ann', 'status').read_only, true);
      assert.deepEqual(deployment.call('ann', 'dump').rows, [{ id: 1, name: 'Ada', email: 'a***@example.com', rep: 3 }]);
      assert.match(deployment.refusedCall('ann', 'dump', { fields: ['password'] }), /^UNKNOWN_FIELD/);
      assert.deepEqual(deployment.call('ann', 'schema', { entity: 'Customer' }).fields.map(field => field.name), ['id', 'name', 'email', 'rep']);
      assert.match(deployment.refusedCall('ann', 'query_customer'), /^UNKNOWN_TOOL/);
      assert.match(deployment.refusedCall('ann', 'me', { tenant: 'other' }), /^INVALID_ARGUMENT/);
    });
  });
}
