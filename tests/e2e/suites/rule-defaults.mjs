// An ordinary config shows and changes no more than its owner meant, on any source.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { column } from '../support/answers.mjs';

const READ = { operations: ['read'] };
const ruled = (read, more = {}) => ({ ...READ, rows: { read }, ...more });
const MINE = { owner: '{{user.id}}' };

const ORDERS_SQL = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, owner TEXT, org TEXT, total INTEGER);
  CREATE TABLE lines (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders, item TEXT, owner TEXT);
  CREATE TABLE marks (id INTEGER PRIMARY KEY, line_id INTEGER REFERENCES lines);
  CREATE VIEW totals AS SELECT id, total FROM orders;
  INSERT INTO orders VALUES (1, 'u1', 'default', 10), (2, 'u2', 'north', 20);
  INSERT INTO lines VALUES (1, 1, 'pen', NULL), (2, 2, 'ink', NULL), (3, NULL, 'lost', 'u1');
  INSERT INTO marks VALUES (1, 1), (2, 2);`;

const PEOPLE_SQL = `
  CREATE TABLE people (id INTEGER PRIMARY KEY, nick TEXT, email TEXT, password_hash TEXT);
  INSERT INTO people VALUES (1, 'one', 'first@example.com', 'H4SH');`;
const PEOPLE = { ...READ, fields: { '*': 'show', email: 'mask', password_hash: 'hide' } };

export function ruleDefaultsSuite(Deployment) {
  function open(t, sql, entities, config = {}) {
    const deployment = Deployment.published(t, { tool_style: 'compact', entities, ...config }, sql);
    deployment.run('user', 'add', 'u1', '--id', 'u1', '--data', 'account=1');
    deployment.query = (entity, args = {}, user = 'u1') => deployment.call(user, 'query', { entity, ...args });
    deployment.ids = (...call) => column(deployment.query(...call));
    deployment.refusal = (changed, more = {}) => (deployment.configure({ entities: changed, ...more }), deployment.refused('publish', '--yes'));
    return deployment;
  }

  /** Runs `init --expose read` and publishes what it wrote. */
  function started(t, sql) {
    const deployment = new Deployment(t);
    deployment.sql(sql);
    deployment.run('init', '--source', deployment.source(), '--expose', 'read');
    deployment.run('publish', '--yes');
    deployment.run('user', 'add', 'u1');
    return deployment;
  }

  describe('$via', () => {
    it("follows the parent's rule for the caller's role, through closed entities, and passes no null key", t => {
      const orders = { rows: { read: MINE }, roles: { boss: { rows: { read: true } } } };
      const deployment = open(t, ORDERS_SQL, { orders, lines: ruled({ $via: 'orders' }), marks: ruled({ $via: 'lines' }) });
      deployment.run('user', 'add', 'bea', '--role', 'boss');
      assert.deepEqual([deployment.ids('lines'), deployment.ids('marks')], [[1], [1]]);
      assert.deepEqual([deployment.ids('lines', {}, 'bea'), deployment.ids('marks', {}, 'bea')], [[1, 2], [1, 2]]);
      assert.match(deployment.refusedCall('u1', 'query', { entity: 'orders' }), /^UNKNOWN_ENTITY/);
      assert.match(deployment.refusedCall('u1', 'query', { entity: 'marks', where: { $via: 'lines' } }), /^INVALID_ARGUMENT/);
    });

    it('combines with other tests, also inside a relation', t => {
      const entities = { orders: ruled({ org: '{{user.data.org}}' }), lines: ruled({ $or: [{ $via: 'orders' }, MINE] }), marks: ruled({ lines: { $via: 'orders', item: 'ink' } }) };
      const deployment = open(t, ORDERS_SQL, entities);
      deployment.run('user', 'add', 'nia', '--data', 'org=north');
      assert.deepEqual([deployment.ids('lines'), deployment.ids('marks')], [[3], []]);
      assert.deepEqual([deployment.ids('lines', {}, 'nia'), deployment.ids('marks', {}, 'nia')], [[2], [2]]);
    });

    it('lets a row be made under a closed parent that passes its rule, and under no other', t => {
      const lines = ruled({ $via: 'orders' }, { operations: ['read', 'create'], writes: { create: 'direct' } });
      const deployment = open(t, ORDERS_SQL, { orders: { rows: { read: MINE } }, lines });
      deployment.call('u1', 'create', { entity: 'lines', records: [{ id: 4, order_id: 1 }] });
      for (const order_id of [2, 9]) assert.match(deployment.refusedCall('u1', 'create', { entity: 'lines', records: [{ id: 5, order_id }] }), /^NOT_FOUND/);
      assert.deepEqual(deployment.ids('lines'), [1, 4]);
    });

    it('follows a chain of sixty, with a choice at each step', t => {
      const steps = Array.from({ length: 60 }, (_, i) => i + 1);
      const sql = `CREATE TABLE t0 (id INTEGER PRIMARY KEY, owner TEXT); INSERT INTO t0 VALUES (1, 'u1'), (2, 'u2');
        ${steps.map(n => `CREATE TABLE t${n} (id INTEGER PRIMARY KEY, up INTEGER REFERENCES t${n - 1}, owner TEXT); INSERT INTO t${n} VALUES (1, 1, NULL), (2, 2, NULL);`).join('')}`;
      const chain = steps.map(n => [`t${n}`, ruled({ $or: [{ $via: `t${n - 1}` }, MINE] })]);
      const deployment = open(t, sql, { t0: ruled(MINE), ...Object.fromEntries(chain) });
      assert.deepEqual(deployment.ids('t60', { where: { t59: { id: { $gt: 0 } } }, include: ['t59'] }), [1]);
    });

    it('follows two ways at each of eight levels', t => {
      const levels = Array.from({ length: 8 }, (_, i) => i + 1);
      const sql = `CREATE TABLE t0 (id INTEGER PRIMARY KEY, owner TEXT); INSERT INTO t0 VALUES (1, 'u1'), (2, 'u2');
        ${levels.map(n => `CREATE TABLE t${n} (id INTEGER PRIMARY KEY, a INTEGER REFERENCES t${n - 1}, b INTEGER REFERENCES t${n - 1}); INSERT INTO t${n} VALUES (1, 2, 1), (2, 2, 2);`).join('')}`;
      const rules = levels.map(n => [`t${n}`, { ...(n === 8 && READ), rows: { read: { $or: ['a', 'b'].map(key => ({ $via: `t${n - 1}_via_${key}` })) } } }]);
      assert.deepEqual(open(t, sql, { t0: ruled(MINE), ...Object.fromEntries(rules) }, { limits: { query_ms: 60000 } }).ids('t8'), [1]);
    });

    it("keeps tenants apart by the parent's tenant rule", t => {
      const deployment = open(t, ORDERS_SQL, { orders: { ...READ, tenant: { org: '{{user.tenant}}' } }, lines: ruled({ $via: 'orders' }) });
      deployment.run('tenant', 'add', 'north', '--shared');
      deployment.run('user', 'add', 'nia', '--tenant', 'north');
      assert.deepEqual([deployment.ids('lines'), deployment.ids('lines', {}, 'nia')], [[1], [2]]);
    });
  });

  describe('an entity with no rule', () => {
    it('is refused where it points to, or is a view over, one that has a rule', t => {
      const deployment = open(t, ORDERS_SQL, {});
      const message = deployment.refusal({ orders: ruled(MINE), lines: READ, marks: READ, totals: READ });
      assert.match(message, /lines has no read rule, and it points to orders.*\{"\$via": "orders"\}.*\{"read": true\}/);
      assert.match(message, /marks has no read rule, and it points to orders by way of lines/);
      assert.match(message, /totals has no read rule, and it is a view over orders.*\$via.*true/);
      deployment.publish({ entities: { orders: ruled(MINE), lines: ruled(true), marks: READ, totals: ruled(true) } });
      assert.deepEqual(deployment.ids('marks'), [1, 2]);
      deployment.publish({ entities: { orders: ruled(MINE), lines: ruled({ orders: { $exists: true } }) } });
      assert.deepEqual(deployment.ids('lines'), [1, 2]);
    });
  });

  describe('keys through one relation', () => {
    const SQL = `
      CREATE TABLE projects (id INTEGER PRIMARY KEY);
      CREATE TABLE members (id INTEGER PRIMARY KEY, project_id INTEGER REFERENCES projects, user_id TEXT, role TEXT);
      INSERT INTO projects VALUES (1), (2), (3), (4);
      INSERT INTO members VALUES (1, 1, 'u1', 'viewer'), (2, 1, 'u2', 'admin'), (3, 2, 'u1', 'admin'), (4, 4, 'u2', 'admin');`;

    it('test the same related row, in a rule and in a where', t => {
      const deployment = open(t, SQL, { projects: ruled({ 'members.user_id': '{{user.id}}', 'members.role': 'admin' }) });
      assert.deepEqual(deployment.ids('projects'), [2]);
      deployment.publish({ entities: { projects: READ, members: READ } });
      assert.deepEqual(deployment.ids('projects', { where: { members: { user_id: 'u1' }, 'members.role': 'admin' } }), [2]);
      assert.deepEqual(deployment.ids('projects', { where: { $and: [{ 'members.user_id': 'u1' }, { 'members.role': 'admin' }] } }), [1, 2]);
      assert.deepEqual(deployment.ids('members', { where: { 'projects.members.user_id': 'u1', 'projects.members.role': 'admin' } }), [3]);
    });

    it('count only readable rows for $exists', t => {
      const deployment = open(t, SQL, { projects: READ, members: ruled({ user_id: '{{user.id}}' }) });
      assert.deepEqual([false, true].map($exists => deployment.ids('projects', { where: { members: { $exists } } })), [[3, 4], [1, 2]]);
    });
  });

  describe('a view', () => {
    const VIEWS = {
      renamed: 'SELECT id, nick, email AS login, password_hash AS code FROM people',
      computed: 'SELECT id, nick, lower(email) AS login, substr(password_hash, 1, 4) AS code FROM people',
      nested: 'SELECT id, nick, upper(e) AS login, p AS code FROM (SELECT id, nick, email AS e, password_hash AS p FROM people) inside',
      stacked: 'SELECT id, nick, login, code FROM renamed',
      named: 'WITH w AS (SELECT id, nick, email, password_hash FROM people) SELECT id, nick, email || nick AS login, password_hash AS code FROM w',
      compound: 'SELECT id, nick, nick AS code FROM people UNION ALL SELECT 2, nick, password_hash FROM people',
      reversed: 'SELECT id, nick, password_hash AS code FROM people UNION ALL SELECT 2, nick, nick FROM people',
      scalar: 'SELECT id, nick, (SELECT max(password_hash) FROM people) AS code FROM people',
      lookup: 'SELECT id, nick, (SELECT other.nick FROM people other WHERE other.nick < people.password_hash) AS code FROM people',
      distinct_: "SELECT id, nick, 'x' IS DISTINCT FROM password_hash AS code FROM people",
      windowed: 'SELECT id, nick, rank() OVER w AS code FROM people WINDOW w AS (ORDER BY password_hash)',
      ranked: 'SELECT id, nick, rank() OVER (ORDER BY password_hash) AS code FROM people',
    };
    const VIEWS_SQL = PEOPLE_SQL + Object.entries(VIEWS).map(([name, sql]) => `CREATE VIEW ${name} AS ${sql};`).join('');

    it('shows nothing of a hidden or masked column, under any name or inside any value', t => {
      const views = Object.keys(VIEWS).map(name => [name, { ...READ, fields: { '*': 'show', id: 'show', ...(/compound|reversed/.test(name) && { nick: 'show' }) } }]);
      const deployment = open(t, VIEWS_SQL, { people: PEOPLE, ...Object.fromEntries(views) });
      for (const name of Object.keys(VIEWS)) {
        const login = /renamed|stacked/.test(name) && { login: '***' };
        assert.deepEqual(deployment.query(name, { where: { id: 1 } }).rows, [{ id: 1, nick: 'one', ...login }], name);
      }
      assert.match(deployment.refusedCall('u1', 'query', { entity: 'renamed', where: { login: { $contains: 'first' } } }), /^NOT_ALLOWED/);
    });

    it('follows each role, a closed table and a view between, and shows what it names', t => {
      const people = { fields: { '*': 'show', password_hash: 'hide' }, roles: { intern: { fields: { '*': 'show', email: 'hide' } } } };
      const entities = { people, renamed: { fields: { '*': 'show', nick: 'hide' } }, stacked: READ, computed: { ...READ, fields: { '*': 'show', code: 'show' } } };
      const deployment = open(t, VIEWS_SQL, entities);
      deployment.run('user', 'add', 'ivo', '--role', 'intern');
      assert.deepEqual(['u1', 'ivo'].map(user => deployment.query('stacked', {}, user).rows), [[{ id: 1, login: 'first@example.com' }], [{ id: 1 }]]);
      assert.deepEqual(deployment.query('computed', {}, 'ivo').rows, [{ id: 1, nick: 'one', code: 'H4SH' }]);
    });

    it('keeps an expression that uses nothing hidden, and hides a hidden key that a join repeats', t => {
      const sql = `${PEOPLE_SQL} CREATE VIEW loud AS SELECT id, email, upper(nick) AS shout, count(*) AS n FROM people WHERE email IS NOT NULL GROUP BY id, email, nick;
        CREATE TABLE votes (id INTEGER PRIMARY KEY, voter INTEGER REFERENCES people); INSERT INTO votes VALUES (7, 1);
        CREATE VIEW ballots AS SELECT votes.id, people.id AS who FROM votes JOIN people ON people.id = voter;`;
      const deployment = open(t, sql, { people: PEOPLE, loud: READ, votes: { ...READ, fields: { id: 'show' } }, ballots: READ });
      assert.deepEqual(deployment.query('loud').rows, [{ id: 1, email: 'f***@example.com', shout: 'ONE', n: 1 }]);
      assert.deepEqual(deployment.query('ballots').rows, [{ id: 7 }]);
    });

    it('hides what a join makes equal to a hidden column, and needs a rule for a table that it only joins', t => {
      const joins = { merged: 'JOIN patients USING (code)', natural: 'NATURAL JOIN patients', spelled: 'JOIN patients AS p ON p.code = d.code' };
      const sql = `CREATE TABLE diagnoses (code TEXT, label TEXT); CREATE TABLE patients (name TEXT, code TEXT);
        INSERT INTO diagnoses VALUES ('F32', 'some'); INSERT INTO patients VALUES ('Ann', 'F32');
        CREATE VIEW tally AS SELECT label, count(*) AS n FROM diagnoses JOIN patients USING (code) GROUP BY label;
        ${Object.entries(joins).map(([name, join]) => `CREATE VIEW v_${name} AS SELECT name, d.code, upper(d.code) AS loud FROM diagnoses d ${join};`).join('')}`;
      const views = Object.keys(joins).map(name => `v_${name}`);
      const deployment = open(t, sql, { patients: { ...READ, fields: { name: 'show' } }, ...Object.fromEntries(views.map(name => [name, READ])) });
      for (const name of views) assert.deepEqual(deployment.query(name).rows, [{ name: 'Ann' }], name);
      assert.match(deployment.refusal({ patients: ruled({ name: '{{user.id}}' }), tally: READ }), /tally has no read rule, and it is a view over patients/);
    });

    it('is matched by a generated column', t => {
      const sql = `CREATE TABLE people (id INTEGER PRIMARY KEY, nick TEXT, email TEXT, password_hash TEXT,
          login TEXT GENERATED ALWAYS AS (lower("email")) STORED, shout TEXT GENERATED ALWAYS AS (upper(nick)) STORED, UNIQUE (email));
        INSERT INTO people (id, nick, email) VALUES (1, 'one', 'first@example.com');
        CREATE VIEW logins AS SELECT id, login FROM people;`;
      const deployment = open(t, sql, { people: PEOPLE, logins: READ });
      assert.deepEqual(deployment.query('people').rows, [{ id: 1, nick: 'one', email: 'f***@example.com', shout: 'ONE' }]);
      assert.deepEqual(deployment.query('logins').rows, [{ id: 1 }]);
    });
  });

  describe('init', () => {
    it('closes a view that computes from a masked column, and masks a copy of one', t => {
      const deployment = started(t, `${PEOPLE_SQL} CREATE VIEW contacts AS SELECT id, email, lower(email) AS login FROM people;
        CREATE VIEW logins AS SELECT id, email AS login FROM people; CREATE TABLE callers (phone TEXT); CREATE VIEW mailable AS SELECT phone AS email FROM callers;`);
      assert.match(deployment.refusedCall('u1', 'query_contacts'), /^UNKNOWN_TOOL/);
      assert.deepEqual(deployment.call('u1', 'query_logins').rows, [{ id: 1, login: '***' }]);
    });

    it('hides JSON, and judges a foreign key by what it points to', t => {
      const deployment = started(t, `CREATE TABLE addresses (address_id TEXT PRIMARY KEY, city TEXT);
        CREATE TABLE owners (email TEXT PRIMARY KEY, nick TEXT);
        CREATE TABLE shops (id INTEGER PRIMARY KEY, address_id TEXT REFERENCES addresses, keeper TEXT REFERENCES owners, extra JSON, settings TEXT);
        INSERT INTO addresses VALUES ('a1', 'Oslo'); INSERT INTO owners VALUES ('first@example.com', 'one');
        INSERT INTO shops VALUES (1, 'a1', 'first@example.com', '{"api_key":"K3Y"}', '{"api_key":"K3Y"}');`);
      assert.deepEqual(deployment.call('u1', 'query_shops', { include: ['addresses'] }).rows,
        [{ id: 1, address_id: 'a1', keeper: '***', addresses: { address_id: 'a1', city: 'Oslo' } }]);
      const file = deployment.path('postern.jsonc');
      assert.doesNotMatch(fs.readFileSync(file, 'utf8'), /"admin".*"read": true/);
      deployment.run('review', '--strict');
      fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace(', "extra": "hide"', ''));
      assert.deepEqual(deployment.list('review').map(item => [item.finding, item.subject]), [['json', 'shops.extra']]);
    });
  });

  describe('accounts within one tenant', () => {
    const SQL = `
      CREATE TABLE boards (id INTEGER PRIMARY KEY, account_id INTEGER);
      CREATE TABLE notes (id INTEGER PRIMARY KEY, account_id INTEGER, owner TEXT, board_id INTEGER REFERENCES boards, body TEXT);
      INSERT INTO boards VALUES (1, 1), (2, 2);
      INSERT INTO notes VALUES (1, 1, 'u1', 1, 'mine'), (2, 1, 'u2', 2, 'ours'), (3, 2, 'u3', 2, 'theirs');`;
    const ACCOUNT = { account_id: '{{user.data.account}}' };
    const writable = (read, more) => ruled(read, { operations: ['read', 'create', 'update'], writes: { create: 'direct', update: 'direct' }, ...more });
    const REFUSED = /^NOT_ALLOWED: notes\.\w+ takes only this person's own value/;

    it("take only the caller's value in a field that one branch of a rule ties to the caller", t => {
      const deployment = open(t, SQL, { notes: writable({ $or: [ACCOUNT, MINE] }) });
      const refusal = (tool, args) => deployment.refusedCall('u1', tool, { entity: 'notes', ...args });
      for (const set of [{ account_id: 2 }, { account_id: null }, { owner: 'u3' }]) assert.match(refusal('update', { id: 1, set }), REFUSED);
      assert.match(refusal('create', { records: [{ id: 4, owner: 'u1', account_id: 2 }] }), REFUSED);
      assert.match(refusal('create', { records: [{ id: 4, owner: 'u1' }, { id: 5, owner: 'u3', account_id: 1 }] }), REFUSED);
      deployment.call('u1', 'update', { entity: 'notes', records: [{ id: 1, set: { owner: 'u1' } }, { id: 2, set: { body: 'edited' } }] });
      deployment.call('u1', 'create', { entity: 'notes', records: [{ id: 4, owner: 'u1' }] });
      assert.equal(deployment.sql('SELECT id, account_id, owner, body FROM notes WHERE id <> 3 ORDER BY id'), '1|1|u1|mine\n2|1|u2|edited\n4||u1|');
    });

    it("hold a field that only another role's branch ties, and none where the caller's role passes every row", t => {
      const rule = { $or: [MINE, { ...ACCOUNT, $user: { role: 'manager' } }, { $user: { role: 'admin' } }] };
      const deployment = open(t, SQL, { notes: writable(rule) });
      const move = { entity: 'notes', id: 1, set: { account_id: 2 } };
      assert.match(deployment.refusedCall('u1', 'update', move), REFUSED);
      deployment.run('user', 'add', 'ada', '--role', 'admin', '--data', 'account=1');
      deployment.call('ada', 'update', move);
    });

    it('hold a key that a relation ties likewise, and fill the only tied field of a new row', t => {
      const deployment = open(t, SQL, { boards: READ, notes: writable({ $or: [{ boards: ACCOUNT }, MINE] }) });
      assert.match(deployment.refusedCall('u1', 'update', { entity: 'notes', id: 1, set: { board_id: 2 } }), REFUSED);
      deployment.publish({ entities: { notes: writable({ $or: [ACCOUNT, { account_id: null }] }) } });
      deployment.call('u1', 'create', { entity: 'notes', records: [{ id: 4 }, { id: 5, account_id: null }] });
      assert.equal(deployment.sql('SELECT account_id FROM notes WHERE id > 3'), '1\n1');
    });

    it('allow more where the field has a write rule of its own, which the diff calls widening', t => {
      const deployment = open(t, SQL, { notes: writable({ $or: [ACCOUNT, MINE] }) });
      deployment.configure({ entities: { notes: writable({ $or: [ACCOUNT, MINE] }, { fields: { '*': 'show', owner: { write: true } } }) } });
      deployment.refused('diff', '--fail-on', 'widening');
      deployment.publish();
      deployment.call('u1', 'update', { entity: 'notes', id: 1, set: { owner: 'u2' } });
      assert.match(deployment.refusedCall('u1', 'update', { entity: 'notes', id: 2, set: { owner: 'u1', account_id: 2 } }), REFUSED);
    });

    it("have review name a role that drops the account's test, until it is signed off", t => {
      const deployment = open(t, SQL, {});
      const review = notes => (deployment.publish({ entities: { notes } }), deployment.list('review').filter(item => item.finding === 'role').map(item => item.advice));
      const admin = { $user: { role: 'admin' } };
      assert.deepEqual(review(ruled({ ...ACCOUNT, $or: [admin, MINE] })), []);
      assert.match(review(ruled({ $or: [ACCOUNT, admin] })).join(), /role admin .*\{\{user\.data\.account\}\}/);
      deployment.refused('review', '--strict');
      deployment.run('review', '--sign-off');
      deployment.run('review', '--strict');
    });
  });
}
