// Writes and undo beside an application that reuses keys, migrates, keeps large rows and has triggers.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { program } from '../support/deployment.mjs';
import { ALL, DIRECT, postgresOnly, serial, trigger } from '../support/lists.mjs';

export const OWN = { rows: { read: { owner: '{{user.id}}' } } };

/** A deployment whose named entities take every write directly, with the users u1 and u2. */
export function direct(Deployment, t, sql, entities, config = {}) {
  const writable = all => Object.fromEntries(Object.entries(all).map(([name, more]) => [name, { operations: ALL, writes: DIRECT, ...more }]));
  const deployment = Deployment.published(t, { tool_style: 'compact', entities: writable(entities), ...config }, sql);
  for (const name of ['u1', 'u2']) deployment.run('user', 'add', name);
  const outcome = (...words) => {
    const { status, stdout, stderr } = deployment.attempt(...words, '--as', 'u1');
    return status === 0 ? JSON.parse(stdout) : stderr.trim().split('\n').at(-1);
  };
  const decide = action => id => {
    const answer = outcome(action, id, '--json');
    return answer.status ?? answer;
  };
  return {
    deployment,
    sql: text => deployment.sql(text),
    call: (tool, entity, args) => outcome('call', tool, JSON.stringify({ entity, ...args })),
    undo: answer => decide('undo')(answer.change_id ?? answer.proposal_id ?? assert.fail(answer)),
    approve: answer => decide('approve')(answer.proposal_id ?? assert.fail(answer)),
    publish: all => deployment.publish({ entities: writable(all) }),
  };
}

export function hardWriteSuite(Deployment) {
  const onPostgres = postgresOnly(Deployment);
  const open = (...parts) => direct(Deployment, ...parts);
  const { postgres } = Deployment;

  const LISTS = 'CREATE TABLE list (id INTEGER PRIMARY KEY, owner TEXT, items_count INTEGER); CREATE TABLE item (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list, owner TEXT);';

  onPostgres(describe)('an undo', () => {
    it("is refused where a trigger would take along another's row that has come since", t => {
      const { call, sql, undo } = open(t, LISTS + trigger(Deployment, 'sweep', 'BEFORE DELETE', 'list', { run: 'DELETE FROM item WHERE list_id = OLD.id' }), { list: OWN, item: OWN });
      const made = call('create', 'list', { records: [{ id: 1 }] });
      sql("INSERT INTO item VALUES (1, 1, 'u2')");
      assert.match(undo(made), /^STALE/);
      assert.equal(sql('SELECT owner FROM item'), 'u2');
    });

    it('is refused where a view would put back only part of a time', t => {
      const view = `CREATE TABLE task (id INTEGER PRIMARY KEY, due_at TIMESTAMP); INSERT INTO task VALUES (1, '2026-03-01 14:30:00');
        CREATE VIEW card AS SELECT id, date(due_at) AS due FROM task;${trigger(Deployment, 'put', 'INSTEAD OF UPDATE', 'card', { run: 'UPDATE task SET due_at = NEW.due WHERE id = OLD.id' })}`;
      const { call, undo } = open(t, view, { card: { key: ['id'], operations: ['read', 'update'] } });
      assert.match(undo(call('update', 'card', { id: 1, set: { due: '2026-04-01' } })), /^NOT_ALLOWED/);
    });

    it("of a delete is refused once a migration has converted a column's values", t => {
      const { call, sql, undo, publish } = open(t, 'CREATE TABLE pay (id int PRIMARY KEY, amount int); INSERT INTO pay VALUES (1, 1250);', { pay: {} });
      const deleted = call('delete', 'pay', { id: 1 });
      sql('ALTER TABLE pay ALTER amount TYPE numeric(10,2) USING amount / 100.0');
      publish({ pay: {} });
      assert.match(undo(deleted), /^CONFLICT.*another type/);
    });
  });

  onPostgres(it)('approves two children of a parent whose trigger counts them', t => {
    const counted = `${LISTS} INSERT INTO list VALUES (1, 'u1', 0);${trigger(Deployment, 'tally', 'AFTER INSERT', 'item', { run: 'UPDATE list SET items_count = items_count + 1 WHERE id = NEW.list_id' })}`;
    const { call, approve } = open(t, counted, { list: {}, item: { writes: {} } });
    assert.deepEqual([5, 6].map(id => call('create', 'item', { records: [{ id, list_id: 1 }] })).map(approve), ['applied', 'applied']);
  });

  it("shows an approver no change for a key that another row has since taken", t => {
    const members = { $or: [OWN.rows.read, { 'item.owner': '{{user.id}}' }] };
    const entities = { list: { rows: { read: members }, writes: {} }, item: { rows: { read: { $via: 'list' } }, writes: {} } };
    const { call, sql, deployment } = open(t, `${LISTS} INSERT INTO list VALUES (1, 'u1', 0);`, entities, { approvals: { roles: ['lead'] } });
    deployment.run('user', 'add', 'lee', '--role', 'lead');
    for (const [entity, record] of [['item', { id: 7, list_id: 1 }], ['list', { id: 2 }]]) assert.equal(call('create', entity, { records: [record] }).status, 'proposed');
    sql("DELETE FROM list; INSERT INTO list VALUES (1, 'lee', 0), (2, 'u2', 0); INSERT INTO item VALUES (1, 2, 'lee')");
    assert.deepEqual(deployment.list('proposals', 'list', '--as', 'lee'), []);
  });

  onPostgres(describe)('a parent whose key another row has taken', () => {
    const shop = key => `CREATE TABLE customer (id ${key}, name TEXT, city TEXT, note TEXT);
      CREATE TABLE invoice (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customer, total INTEGER);
      INSERT INTO customer VALUES (1, 'first', 'Oslo', 'a'), (2, 'other', 'Rome', 'b'); INSERT INTO invoice VALUES (1, 2, 90);`;
    const REPLACE = `DELETE FROM customer WHERE id = 2; INSERT INTO customer VALUES (2, 'second', 'Bern', 'b')`;

    it('makes an undo stale, of a delete and of an update', t => {
      const app = open(t, shop('INTEGER PRIMARY KEY') + 'INSERT INTO invoice VALUES (2, 2, 5);', { customer: {}, invoice: {} });
      const changes = [app.call('delete', 'invoice', { id: 1 }), app.call('update', 'invoice', { id: 2, set: { customer_id: 1 } })];
      app.sql(REPLACE);
      for (const change of changes) assert.match(app.undo(change), /^STALE/);
      assert.equal(app.sql('SELECT * FROM invoice'), '2|1|5');
    });

    it('makes a proposal stale', t => {
      const app = open(t, shop('INTEGER PRIMARY KEY') + 'DELETE FROM invoice;', { customer: {}, invoice: { writes: {} } });
      const proposal = app.call('create', 'invoice', { records: [{ id: 5, customer_id: 2 }] });
      app.sql(REPLACE);
      assert.match(app.approve(proposal), /^STALE/);
      assert.equal(app.sql('SELECT count(*) FROM invoice'), '0');
    });

    it('is told from an edit where the database cannot have reused the key', t => {
      const counted = open(t, shop(serial(Deployment)), { customer: {}, invoice: {} });
      const first = counted.call('delete', 'invoice', { id: 1 });
      counted.sql("UPDATE customer SET name = 'x', city = 'y', note = 'z'");
      assert.equal(counted.undo(first), 'undone');

      const plain = open(t, shop('INTEGER PRIMARY KEY') + 'UPDATE invoice SET customer_id = 1;', { customer: {}, invoice: {} });
      const second = plain.call('delete', 'invoice', { id: 1 });
      plain.sql("UPDATE customer SET note = 'z' WHERE id = 1");
      assert.equal(plain.undo(second), 'undone');
    });
  });

  onPostgres(describe)('undo after a migration', () => {
    const NOTES = "CREATE TABLE note (id INTEGER PRIMARY KEY, title TEXT, body TEXT); INSERT INTO note VALUES (1, 'a', 'b'), (2, 'c', 'd');";
    const changeAll = app => [app.call('update', 'note', { id: 1, set: { body: 'new' } }), app.call('delete', 'note', { id: 2 }), app.call('create', 'note', { records: [{ id: 3 }] })];

    it('works after an added column, unless it would delete what was put there', t => {
      const app = open(t, NOTES, { note: {} });
      const [changes, filled] = [changeAll(app), app.call('create', 'note', { records: [{ id: 4 }] })];
      app.sql("ALTER TABLE note ADD tag TEXT; ALTER TABLE note ADD stars INTEGER NOT NULL DEFAULT 3; UPDATE note SET stars = 5 WHERE id IN (1, 4);");
      app.publish({ note: {} });
      assert.deepEqual(changes.map(app.undo), ['undone', 'undone', 'undone']);
      assert.match(app.undo(filled), /^STALE/);
      assert.equal(app.sql('SELECT * FROM note ORDER BY id'), '1|a|b||5\n2|c|d||3\n4||||5');
    });

    for (const [migration, table, words] of [['RENAME body TO text', 'note', 'a column of note'], ['RENAME TO memo', 'memo', 'the table note']]) {
      it(`names it after ${migration}`, t => {
        const app = open(t, NOTES, { note: {} });
        const changes = changeAll(app);
        app.sql(`ALTER TABLE note ${migration}`);
        app.publish({ [table]: {} });
        for (const change of changes) assert.match(app.undo(change), new RegExp(`^CONFLICT: A migration .* ${words} was renamed or dropped`));
      });
    }
  });

  describe('a row that is too large to keep', () => {
    it('is refused before it is loaded, in words that say what is too large', t => {
      const [bytes, text] = postgres ? [n => `repeat('x', ${n})::bytea`, "repeat('x', 100000000)"] : [n => `zeroblob(${n})`, "printf('%.*c', 100000000, 'x')"];
      const sql = `CREATE TABLE doc (id INTEGER PRIMARY KEY, title TEXT, body ${postgres ? 'bytea' : 'BLOB'}, words TEXT, parent INTEGER REFERENCES doc ON DELETE CASCADE);
        INSERT INTO doc (id, body, words) VALUES (1, ${bytes(60e6)}, NULL), (2, NULL, ${text}), (3, NULL, NULL);
        WITH RECURSIVE n(i) AS (SELECT 10 UNION ALL SELECT i + 1 FROM n WHERE i < 70) INSERT INTO doc (id, body, parent) SELECT i, ${bytes(1e6)}, 3 FROM n;`;
      const { deployment } = open(t, sql, { doc: {} });
      const capped = (tool, args) => callCapped(deployment, tool, { entity: 'doc', ...args });
      assert.match(capped('update', { id: 1, set: { title: 'x' } }), /OVER_LIMIT: That doc row is too large to change here, because of its body/);
      assert.match(capped('delete', { id: 2 }), /OVER_LIMIT: That doc row is too large/);
      assert.match(capped('delete', { id: 3 }), /OVER_LIMIT: The doc rows that this would also delete are too large/);
      assert.match(capped('delete', { ids: Array.from({ length: 60 }, (_, n) => 10 + n) }), /OVER_LIMIT: Together these doc rows .* Change fewer at once/);
      assert.equal(deployment.sql('SELECT count(*) FROM doc'), '64');
    });
  });

  describe('a view that the database can write', () => {
    const instead = (event, view, run) => trigger(Deployment, `${view}_${event}`, `INSTEAD OF ${event}`, view, { run });
    const BASE = `CREATE TABLE topic (id INTEGER PRIMARY KEY, owner TEXT); INSERT INTO topic VALUES (1, 'u1'), (2, 'u2');
      CREATE TABLE note (id ${serial(Deployment)}, owner TEXT, body TEXT, topic_id INTEGER REFERENCES topic);
      CREATE TABLE reply (id INTEGER PRIMARY KEY, note_id INTEGER REFERENCES note ON DELETE CASCADE);
      INSERT INTO note VALUES (1, 'u1', 'mine', NULL), (2, 'u2', 'theirs', NULL), (3, 'u1', 'answered', NULL); INSERT INTO reply VALUES (1, 3);`;
    const view = (body, events = ['INSERT', 'UPDATE', 'DELETE']) => {
      const runs = {
        INSERT: `INSERT INTO note (${postgres ? '' : 'id, '}owner, body, topic_id) VALUES (${postgres ? '' : 'NEW.id, '}NEW.owner, NEW.body, NEW.about)`,
        UPDATE: 'UPDATE note SET owner = NEW.owner, body = NEW.body, topic_id = NEW.about WHERE id = OLD.id',
        DELETE: 'DELETE FROM note WHERE id = OLD.id',
      };
      return `${BASE} CREATE VIEW card AS SELECT id, owner, ${body} AS body, topic_id AS about FROM note; ${events.map(event => instead(event, 'card', runs[event])).join('')}`;
    };
    const entities = more => ({ topic: { ...OWN, operations: ['read'], writes: {} }, card: { ...OWN, key: ['id'], ...more } });
    const notes = app => app.sql('SELECT owner, body FROM note ORDER BY id').split('\n');

    it("takes writes under the entity's rules, and undoes them", t => {
      const app = open(t, view('body'), entities());
      const before = notes(app);
      const made = app.call('create', 'card', { records: [{ body: 'one', about: 1 }, { body: 'two' }] });
      assert.deepEqual(made.rows.map(row => [row.owner, row.body]), [['u1', 'one'], ['u1', 'two']]);
      const edited = app.call('update', 'card', { id: 1, set: { body: 'edited' } });
      assert.deepEqual(notes(app), ['u1|edited', 'u2|theirs', 'u1|answered', 'u1|one', 'u1|two']);
      assert.deepEqual([app.undo(edited), app.undo(made), notes(app)], ['undone', 'undone', before]);

      assert.match(app.call('update', 'card', { id: 2, set: { body: 'x' } }), /^NOT_FOUND/);
      assert.match(app.call('update', 'card', { id: 1, set: { owner: 'u2' } }), /^NOT_ALLOWED/);
      assert.match(app.call('create', 'card', { records: [{ about: 2 }] }), /^NOT_FOUND: about names no row/);
      assert.match(app.call('delete', 'card', { id: 3 }), /^NOT_ALLOWED: That would also change/);
      assert.deepEqual(notes(app), before);

      const deleted = app.call('delete', 'card', { id: 1 });
      assert.deepEqual(notes(app), before.slice(1));
      // The PostgreSQL trigger gives every row a new id, so it cannot bring this one back.
      assert.match(app.undo(deleted), postgres ? /cannot be undone/ : /^undone/);
    });

    it('takes proposals, and says that one cannot be undone if the view has no way back', t => {
      const app = open(t, view('upper(body)', ['INSERT', 'UPDATE']), entities({ operations: ['read', 'create', 'update'], writes: {} }));
      const proposals = [app.call('create', 'card', { records: [{ body: 'new' }] }), app.call('update', 'card', { id: 1, set: { body: 'edited' } })];
      assert.deepEqual(proposals.map(app.approve), ['applied', 'applied']);
      assert.deepEqual(notes(app), ['u1|edited', 'u2|theirs', 'u1|answered', 'u1|new']);
      // PostgreSQL deletes through such a view by itself.
      assert.match(app.undo(proposals[0]), postgres ? /^undone/ : /^NOT_ALLOWED: This cannot be undone/);
      assert.match(app.undo(proposals[1]), /^NOT_ALLOWED: This cannot be undone/);
    });

    it("does not take another's row for a new one", t => {
      const sql = `${BASE} CREATE VIEW card AS SELECT id, owner, body FROM note; ${instead('INSERT', 'card', 'UPDATE note SET owner = NEW.owner WHERE body = NEW.body')}`;
      const app = open(t, sql, entities({ operations: ['read', 'create'], writes: { create: 'direct' } }));
      for (const record of [{ body: 'theirs' }, { id: 2, body: 'theirs' }]) assert.match(app.call('create', 'card', { records: [record] }), /^(NOT_ALLOWED|CONSTRAINT)/);
      assert.equal(notes(app)[1], 'u2|theirs');
    });
  });

  describe("the application's own triggers", () => {
    const skipping = (name, event, run, when = 'true') => (postgres
      ? trigger(Deployment, name, `BEFORE ${event}`, 'task', { run: `${run}; RETURN NULL`, when })
      : trigger(Deployment, name, `BEFORE ${event}`, 'task', { run: `${run}; SELECT RAISE(IGNORE)`, when }));
    const NOTHING = postgres ? 'NULL' : 'SELECT 1';
    const TASKS = `CREATE TABLE task (id INTEGER PRIMARY KEY, name TEXT, gone INTEGER NOT NULL DEFAULT 0);
      CREATE TABLE step (id INTEGER PRIMARY KEY, task_id INTEGER REFERENCES task ON DELETE CASCADE);
      INSERT INTO task VALUES (1, 'a', 0); INSERT INTO step VALUES (1, 1);`;

    onPostgres(it)('may mark a row as deleted in place of deleting it', t => {
      const app = open(t, TASKS + skipping('soft', 'DELETE', 'UPDATE task SET gone = 1 WHERE id = OLD.id'), { task: { rows: { read: { gone: 0 } } }, step: { rows: { read: true } } });
      const deleted = app.call('delete', 'task', { id: 1 });
      assert.deepEqual([deleted.status, deleted.cascaded, app.sql('SELECT * FROM task, step')], ['applied', undefined, '1|a|1|1|1']);
      assert.deepEqual([app.undo(deleted), app.sql('SELECT * FROM task, step')], ['undone', '1|a|0|1|1']);
    });

    it('may skip a write, which is an error unless it would change nothing', t => {
      const app = open(t, TASKS + skipping('frozen', 'UPDATE', NOTHING) + skipping('picky', 'INSERT', NOTHING, "NEW.name = 'junk'"), { task: {} });
      assert.equal(app.call('update', 'task', { id: 1, set: { name: 'a' } }).status, 'applied');
      assert.match(app.call('update', 'task', { id: 1, set: { name: 'b' } }), /^NOT_ALLOWED: The application's own triggers/);
      assert.match(app.call('create', 'task', { records: [{ id: 2, name: 'junk' }] }), /^NOT_ALLOWED: The application's own triggers/);
      const { stdout, stderr } = importCsv(app.deployment, 'task', 'id,name\n1,a\n2,junk\n3,fine\n');
      assert.match(stdout, /1 added, 0 updated, 1 unchanged/);
      assert.match(stderr, /passed over 1 row/);
    });

    it('may be broken, which is not said to pass', t => {
      const app = open(t, TASKS + trigger(Deployment, 'broken', 'AFTER UPDATE', 'task', { run: 'UPDATE step SET id = no_such_function(id)' }), { task: {} });
      const refusal = app.call('update', 'task', { id: 1, set: { name: 'b' } });
      assert.match(refusal, /^SOURCE_FAULT/);
      assert.doesNotMatch(refusal, /again later|publish again/i);
    });
  });

  it('a daily ceiling resets at midnight in time_zone', t => {
    // At any moment the date in one of these is not the date in UTC.
    for (const [time_zone, hours] of [['Pacific/Kiritimati', 14], ['Pacific/Pago_Pago', -11]]) {
      const app = open(t, 'CREATE TABLE note (id INTEGER PRIMARY KEY)', { note: { daily_ceiling: 1 } }, { time_zone });
      app.call('create', 'note', { records: [{ id: 1 }] });
      const resets = Date.parse(app.call('create', 'note', { records: [{ id: 2 }] }).match(/resets at (\S+Z)/)[1]);
      assert.equal(resets + hours * 3600_000, (Number(app.sql('SELECT day FROM ai_quota_usage LIMIT 1')) + 1) * 86400_000);
      assert.ok(resets > Date.now() - 60_000 && resets <= Date.now() + 86400_000);
    }
  });

  onPostgres(it)("a write's reply counts the bytes that the call did not name", t => {
    const app = open(t, `CREATE TABLE scan (id INTEGER PRIMARY KEY, name TEXT, raw ${postgres ? 'bytea' : 'BLOB'})`, { scan: {} });
    assert.deepEqual(app.call('create', 'scan', { records: [{ id: 1, raw: { base64: 'AP8=' } }] }).rows[0].raw, { base64: 'AP8=' });
    assert.deepEqual(app.call('update', 'scan', { id: 1, set: { name: 'x' } }).rows[0].raw, { bytes: 2 });
  });

  onPostgres(describe)('an approver', () => {
    const SQL = `CREATE TABLE orders (id ${serial(Deployment)}, region TEXT, note TEXT);
      CREATE TABLE line (id INTEGER PRIMARY KEY, order_id INTEGER REFERENCES orders ON DELETE CASCADE);
      INSERT INTO orders VALUES (1, 'north', 'near'), (2, 'south', 'far'), (3, 'north', 'near'), (4, 'south', 'far'); INSERT INTO line VALUES (1, 3), (2, 4);`;
    const lead = read => ({ writes: {}, rows: { read: true }, roles: { lead: { rows: { read } } } });
    const ENTITIES = { orders: lead({ region: 'north' }), line: lead({ 'orders.region': 'north' }) };
    approverTests((t, approvals) => open(t, SQL, ENTITIES, { approvals, limits: { proposals_per_day: 1000, proposals_waiting: 1000, calls_per_minute: 10000 } }));
  });
}

/** The refusal of u1's call, in a process that has 512 MB of address space. A sanitizer needs far more, so it gets no cap. */
export function callCapped(deployment, tool, args) {
  const words = [`--as=${process.env.ASAN_OPTIONS ? 'unlimited' : 512 << 20}`, program, '-C', deployment.folder, 'call', tool, JSON.stringify(args), '--as', 'u1'];
  return spawnSync('prlimit', words, { encoding: 'utf8' }).stderr;
}

export function importCsv(deployment, entity, text) {
  fs.writeFileSync(deployment.path('rows.csv'), text);
  return deployment.attempt('import', entity, deployment.path('rows.csv'));
}

/** `open` gives orders 1 and 3, which a lead can read, and 2 and 4, which only others can. */
export function approverTests(open) {
  const start = (t, approvals) => {
    const app = open(t, { roles: ['lead'], ...approvals });
    app.deployment.run('user', 'add', 'lee', '--role', 'lead');
    const listed = (...words) => app.deployment.list('proposals', 'list', '--as', 'lee', ...words).map(one => one.id).sort();
    const propose = (region, id) => [
      app.call('update', 'orders', { id, set: { note: 'new' } }), app.call('delete', 'orders', { id: id + 2 }), app.call('create', 'orders', { records: [{ region }] }),
    ].map(answer => answer.proposal_id ?? assert.fail(answer));
    return { ...app, listed, near: propose('north', 1), far: propose('south', 2) };
  };

  it('sees, decides and undoes only changes to rows that they can read', t => {
    const { deployment, listed, near, far } = start(t);
    assert.deepEqual(listed(), [...near].sort());
    for (const id of far) for (const action of ['approve', 'reject']) assert.match(deployment.refused(action, id, '--as', 'lee'), /^NOT_FOUND/);
    deployment.run('approve', ...near, '--as', 'lee');
    deployment.run('approve', ...far, '--as', 'u1');
    assert.deepEqual(listed('--history'), [...near].sort());
    for (const id of far) assert.match(deployment.refused('undo', id, '--as', 'lee'), /^NOT_FOUND/);
    deployment.run('undo', ...near, '--as', 'lee');
    assert.deepEqual(listed('--history'), [...near].sort());
  });

  it('loses sight of a change when its row leaves their reach, and does not see what a row was before it came', t => {
    const { deployment, sql, listed, near } = start(t);
    sql("UPDATE orders SET region = CASE id WHEN 1 THEN 'south' ELSE 'north' END WHERE id IN (1, 2)");
    assert.deepEqual(listed(), near.slice(1).sort());
    assert.match(deployment.refused('approve', near[0], '--as', 'lee'), /^NOT_FOUND/);
  });

  it('sees every change with see_all_rows', t => {
    const { deployment, listed, near, far } = start(t, { see_all_rows: true });
    assert.deepEqual(listed(), [...near, ...far].sort());
    deployment.run('approve', ...far, '--as', 'lee');
  });
}
