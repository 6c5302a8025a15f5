// Writes to a real application's schema on PostgreSQL: open transactions, rules, inheritance and deferred constraints.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { after, describe, it } from 'node:test';
import { OWN, approverTests, direct, hardWriteSuite, importCsv } from './suites/hard-writes.mjs';
import { eventually } from './support/answers.mjs';
import { program } from './support/deployment.mjs';
import { openLists, trigger, writableOn } from './support/lists.mjs';
import { startCluster } from './support/postgres.mjs';
import { PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });
const Deployment = writableOn(cluster, {});
// The login owns nothing, and import writes as the login.
cluster.sql('ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO authenticator; ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO authenticated, authenticator;', 'template1');
const open = (...parts) => direct(Deployment, ...parts);
const CLAIMS = "current_setting('request.jwt.claims')::jsonb";

hardWriteSuite(Deployment);

describe('a delete that waits for the application', () => {
  /** Deletes list 1 while the application's `edit` is uncommitted, and commits that once the delete waits. */
  async function race({ deployment, sql }, edit) {
    const app = spawn('psql', ['-qAt', deployment.source('data')]);
    app.stdin.write(`BEGIN; ${edit}; SELECT 1;\n`);
    await once(app.stdout, 'data');
    const deleting = new Promise(resolve => {
      execFile(program, ['-C', deployment.folder, 'call', 'delete', '{"entity": "list", "id": 1}', '--as', 'u1'], (error, stdout, stderr) => resolve(error ? stderr : JSON.parse(stdout)));
    });
    await eventually(() => assert.ok(sql("SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()")));
    app.stdin.end('COMMIT;\n');
    return deleting;
  }
  const lists = (action, more = '') => `CREATE TABLE list (id int PRIMARY KEY, owner text); INSERT INTO list VALUES (1, 'u1');
    CREATE TABLE item (id int PRIMARY KEY, list_id int REFERENCES list ON DELETE ${action}, owner text, name text); INSERT INTO item VALUES (1, 1, 'u1', 'old'); ${more}`;

  for (const [how, action, more] of [['reset', 'SET NULL'], ['deleted', 'CASCADE'], ['deleted by one who may not lock it', 'CASCADE', 'REVOKE UPDATE ON list, item FROM authenticated;']]) {
    const entities = { list: { ...OWN, operations: ['read', 'delete'], writes: { delete: 'direct' } }, item: more ? { ...OWN, operations: ['read', 'delete'], writes: { delete: 'direct' } } : OWN };

    it(`keeps for undo the edit of a child that is ${how}`, async t => {
      const app = open(t, lists(action, more), entities, { limits: { query_ms: 30000 } });
      assert.equal(app.undo(await race(app, "UPDATE item SET name = 'new'")), 'undone');
      assert.equal(app.sql('TABLE item'), '1|1|u1|new');
    });

    it(`is refused if a child that would be ${how} has become another's`, async t => {
      const app = open(t, lists(action, more), entities, { limits: { query_ms: 30000 } });
      assert.match(await race(app, "UPDATE item SET owner = 'u2'"), /NOT_ALLOWED: That would also change/);
      assert.equal(app.sql('TABLE item'), '1|1|u2|old');
    });
  }
});

describe("triggers and rules that reach another's rows", () => {
  const BOARDS = `CREATE TABLE board (id int PRIMARY KEY, owner text, title text, cards int DEFAULT 0); INSERT INTO board VALUES (1, 'u1', 'A', 0), (2, 'u2', 'B', 0);
    CREATE TABLE card (id serial PRIMARY KEY, board_id int REFERENCES board, owner text, body text);
    INSERT INTO card (board_id, owner, body) VALUES (1, 'u1', 'mine'), (1, 'u2', 'theirs');`;
  const mine = `owner = ${CLAIMS} ->> 'sub'`;
  const policies = readable => `ALTER TABLE board ENABLE ROW LEVEL SECURITY; ALTER TABLE card ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON board USING (${mine}); CREATE POLICY own ON card USING (${mine}); CREATE POLICY open ON board FOR SELECT USING (true);
    CREATE POLICY open ON card FOR SELECT USING (${readable});`;
  const definer = (name, event, table, run) => trigger(Deployment, name, event, table, { run, options: 'SECURITY DEFINER' });
  const TRIGGERS = definer('sweep', 'BEFORE DELETE', 'board', 'DELETE FROM card WHERE board_id = OLD.id')
    + definer('copy', 'AFTER UPDATE OF title', 'board', 'UPDATE card SET body = NEW.title WHERE board_id = NEW.id')
    + definer('up', 'AFTER INSERT', 'card', 'UPDATE board SET cards = cards + 1 WHERE id = NEW.board_id');
  const RULED = { board: { rows: { read: true, update: OWN.rows.read, delete: OWN.rows.read } }, card: OWN };
  const REFUSED = /^NOT_ALLOWED: That would also change/;

  for (const [owners, sql, entities] of [
    ['the config', '', RULED], ['policies that hide them', policies('false'), { board: {}, card: {} }], ['policies that show them', policies('true'), { board: {}, card: {} }],
  ]) {
    it(`are refused by ${owners}, while counters and changes to one's own rows work`, t => {
      const { call, sql: ask } = open(t, BOARDS + sql + TRIGGERS, entities);
      const rename = () => call('update', 'board', { id: 1, set: { title: 'New' } });
      assert.match(call('delete', 'board', { id: 1 }), REFUSED);
      assert.match(rename(), REFUSED);
      assert.deepEqual(call('create', 'card', { records: [{ board_id: 2, owner: 'u1', body: 'x' }] }).rows.map(row => row.id), [3]);
      ask('UPDATE card SET board_id = 2 WHERE id = 2');
      assert.deepEqual([rename().status, ask('SELECT body FROM card ORDER BY id')], ['applied', 'New\ntheirs\nx']);
      assert.deepEqual([call('delete', 'board', { id: 1 }).status, ask('SELECT id FROM card ORDER BY id; SELECT cards FROM board')], ['applied', '2\n3\n1']);
    });
  }

  it("may keep a parent's score, but not set its flags or reach past it", t => {
    const sets = { score: 'score = 0.00001', flag: 'is_public = 0', gone: 'deleted_at = now()', name: "last_name = 'x'" };
    const run = Object.entries(sets).map(([body, set]) => `UPDATE board SET ${set} WHERE id = NEW.board_id AND NEW.body = '${body}'`).join(';');
    const { call } = open(t, `${BOARDS} ALTER TABLE board ADD score float8, ADD is_public int, ADD deleted_at timestamp, ADD last_name text;
      ${definer('sets', 'AFTER INSERT', 'card', run)}${definer('pick', 'AFTER UPDATE', 'card', 'UPDATE board SET title = NEW.body')}`, RULED);
    const create = body => call('create', 'card', { records: [{ board_id: 2, body }] });
    assert.equal(create('score').status, 'applied');
    for (const body of ['flag', 'gone', 'name']) assert.match(create(body), REFUSED);
    assert.match(call('update', 'card', { id: 1, set: { body: 'x', board_id: 1 } }), REFUSED);
  });

  it('are refused at approval, and in a table without a key', t => {
    const sql = `${BOARDS} CREATE TABLE tag (owner text, word text); INSERT INTO tag VALUES ('u1', 'a');
      CREATE RULE retag AS ON UPDATE TO board DO ALSO UPDATE tag SET word = NEW.title;`;
    const app = open(t, sql, { board: { writes: {} }, tag: { ...OWN, operations: ['read'], writes: {} } });
    const proposal = app.call('update', 'board', { id: 1, set: { title: 'New' } });
    app.sql("INSERT INTO tag VALUES ('u2', 'b')");
    assert.match(app.approve(proposal), REFUSED);
    app.sql("DELETE FROM tag WHERE owner = 'u2'");
    assert.deepEqual([app.approve(proposal), app.sql('TABLE tag')], ['applied', 'u1|New']);
  });
});

describe('rows that land in another table', () => {
  const READINGS = 'CREATE TABLE reading (id serial PRIMARY KEY, owner text, day date); CREATE TABLE reading_2026 () INHERITS (reading);';
  const routes = {
    trigger: `CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO reading_2026 VALUES (NEW.*); RETURN NULL; END $$;
      CREATE TRIGGER route BEFORE INSERT ON reading FOR EACH ROW EXECUTE FUNCTION route();`,
    rule: 'CREATE RULE route AS ON INSERT TO reading DO INSTEAD INSERT INTO reading_2026 VALUES (NEW.*);',
  };
  for (const [by, sql] of Object.entries(routes)) {
    it(`are created, changed, undone and imported when a ${by} sends them there`, t => {
      const app = open(t, READINGS + sql, { reading: OWN });
      const made = app.call('create', 'reading', { records: [{ day: '2026-02-02' }, { day: '2026-02-03' }] });
      assert.deepEqual(made.rows, [{ id: 1, owner: 'u1', day: '2026-02-02' }, { id: 2, owner: 'u1', day: '2026-02-03' }]);
      assert.match(app.call('create', 'reading', { records: [{ id: 1 }] }), /^CONSTRAINT/);
      const later = [app.call('update', 'reading', { id: 1, set: { day: '2026-03-03' } }), app.call('delete', 'reading', { id: 2 })];
      assert.deepEqual([later.map(app.undo), app.sql('SELECT day FROM reading_2026 ORDER BY id')], [['undone', 'undone'], '2026-02-02\n2026-02-03']);
      assert.deepEqual([app.undo(made), app.sql('TABLE reading')], ['undone', '']);
      assert.match(importCsv(app.deployment, 'reading', 'day\n2026-02-02\n').stdout, /1 added, 0 updated, 0 unchanged/);
      assert.match(importCsv(app.deployment, 'reading', 'id,day\n3,2026-02-02\n9,2026-02-09\n').stdout, /1 added, 0 updated, 1 unchanged/);
    });
  }

  it('must pass the rules where they land', t => {
    const app = open(t, READINGS + routes.trigger.replace('NEW.*', "NEW.id, 'u2', NEW.day"), { reading: OWN });
    assert.match(app.call('create', 'reading', { records: [{ day: '2026-02-02' }] }), /^NOT_ALLOWED/);
    assert.equal(app.sql('TABLE reading'), '');
  });

  it("go back to their own table, and take no other's rows along by its keys", t => {
    const sql = `${READINGS} ALTER TABLE reading_2026 ADD PRIMARY KEY (id); INSERT INTO reading_2026 VALUES (1, 'u1'), (2, 'u1');
      CREATE TABLE remark (reading_id int REFERENCES reading_2026 ON DELETE CASCADE); INSERT INTO remark VALUES (2);`;
    const app = open(t, sql, { reading: OWN });
    assert.deepEqual([app.undo(app.call('delete', 'reading', { id: 1 })), app.sql('SELECT count(*) FROM reading_2026')], ['undone', '2']);
    assert.match(app.call('delete', 'reading', { id: 2 }), /^NOT_ALLOWED: That would also change/);
  });

  it('can move to another partition and back', t => {
    const sql = `CREATE TABLE job (id int, state text) PARTITION BY LIST (state); CREATE TABLE job_open PARTITION OF job FOR VALUES IN ('open');
      CREATE TABLE job_rest PARTITION OF job DEFAULT; INSERT INTO job VALUES (1, 'open');`;
    const app = open(t, sql, { job: { key: ['id'] } });
    assert.deepEqual([app.undo(app.call('update', 'job', { id: 1, set: { state: 'done' } })), app.sql('TABLE job_open')], ['undone', '1|open']);
  });
});

it('an update that changes nothing succeeds under suppress_redundant_updates_trigger', t => {
  const sql = `CREATE TABLE price (id int PRIMARY KEY, amount numeric(6,2), doc json); INSERT INTO price VALUES (1, 1.5, '{}');
    CREATE TRIGGER quiet BEFORE UPDATE ON price FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger();`;
  const app = open(t, sql, { price: {} });
  const same = app.call('update', 'price', { id: 1, set: { amount: '1.5', doc: {} } });
  assert.deepEqual([same.status, app.undo(same)], ['applied', 'undone']);
});

it('a rule may mark a row as deleted, and a rule that logs sees imported rows', t => {
  const sql = `CREATE TABLE task (id int PRIMARY KEY, gone boolean DEFAULT false); INSERT INTO task VALUES (1); CREATE TABLE log (id int);
    CREATE RULE soft AS ON DELETE TO task DO INSTEAD UPDATE task SET gone = true WHERE id = OLD.id;
    CREATE RULE logs AS ON INSERT TO task DO ALSO INSERT INTO log VALUES (NEW.id);`;
  const app = open(t, sql, { task: {} });
  const deleted = app.call('delete', 'task', { id: 1 });
  assert.deepEqual([app.sql('TABLE task'), app.undo(deleted), app.sql('TABLE task')], ['1|t', 'undone', '1|f']);
  assert.match(importCsv(app.deployment, 'task', 'id\n1\n2\n').stdout, /1 added, 0 updated, 1 unchanged/);
  assert.equal(app.sql('TABLE log'), '2');
});

it('a view that PostgreSQL updates by itself takes writes, but no undo that would lose a column', t => {
  const sql = `CREATE TABLE note (id uuid PRIMARY KEY DEFAULT gen_random_uuid(), owner text, body text, secret text);
    CREATE VIEW card AS SELECT id, owner, body, length(body) AS letters FROM note WHERE body <> '' WITH CHECK OPTION;`;
  const app = open(t, sql, { card: { ...OWN, key: ['id'] } });
  const [one, two] = app.call('create', 'card', { records: [{ body: 'a' }, { body: 'b' }] }).rows;
  assert.equal(app.undo(app.call('update', 'card', { id: one.id, set: { body: 'long' } })), 'undone');
  assert.equal(app.undo(app.call('delete', 'card', { id: one.id })), 'undone');
  assert.match(app.call('update', 'card', { id: one.id, set: { body: '' } }), /^CONSTRAINT/);
  app.sql("UPDATE note SET secret = 'kept'");
  assert.match(app.undo(app.call('delete', 'card', { id: two.id })), /cannot be undone/);
});

it('a view that computes a column takes a create by its trigger, also through PgBouncer', async t => {
  const { port } = await new PgBouncer(t).start(cluster, ['authenticator']);
  const sql = `CREATE TABLE note (id serial PRIMARY KEY, body text); CREATE VIEW shout AS SELECT id, upper(body) body FROM note;
    CREATE FUNCTION put() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO note (body) VALUES (NEW.body) RETURNING id INTO NEW.id; RETURN NEW; END $$;
    CREATE TRIGGER put INSTEAD OF INSERT ON shout FOR EACH ROW EXECUTE FUNCTION put();`;
  const app = direct(writableOn(cluster, { port }), t, sql, { shout: { operations: ['read', 'create'], writes: { create: 'direct' }, key: ['id'] } });
  const made = app.call('create', 'shout', { records: [{ body: 'hi' }] });
  assert.deepEqual([made.rows ?? made, app.sql('TABLE note'), app.undo(made), app.sql('TABLE note')], [[{ id: 1, body: 'HI' }], '1|hi', 'undone', '']);
});

describe('deferred constraints', () => {
  const STEPS = 'CREATE TABLE step (id int PRIMARY KEY, pos int UNIQUE DEFERRABLE INITIALLY DEFERRED); INSERT INTO step VALUES (1, 1), (2, 2);';
  const SWAP = { records: [{ id: 1, set: { pos: 2 } }, { id: 2, set: { pos: 1 } }] };
  const order = app => app.sql('SELECT id FROM step ORDER BY pos');

  it("are checked after a call's last record, and after its undo", t => {
    const app = open(t, STEPS, { step: {} });
    const swapped = app.call('update', 'step', SWAP);
    assert.deepEqual([order(app), app.undo(swapped), order(app)], ['2\n1', 'undone', '1\n2']);
    assert.match(app.call('update', 'step', { id: 1, set: { pos: 2 } }), /^CONSTRAINT: Another step row already has the same pos/);
  });

  it('are checked in a trial too', t => {
    const app = open(t, STEPS, { step: { writes: {} } });
    assert.match(app.call('update', 'step', { id: 1, set: { pos: 2 } }), /^CONSTRAINT/);
    const proposal = app.call('update', 'step', SWAP);
    assert.deepEqual([app.approve(proposal), order(app), app.undo(proposal), order(app)], ['applied', '2\n1', 'undone', '1\n2']);
  });
});

it("a trigger's own SQLSTATE is a refusal, in a call and in an import", t => {
  const sql = `CREATE TABLE task (id int PRIMARY KEY);
    CREATE FUNCTION shut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'closed' USING ERRCODE = 'U0001'; END $$;
    CREATE TRIGGER shut BEFORE INSERT ON task FOR EACH ROW WHEN (NEW.id = 2) EXECUTE FUNCTION shut();`;
  const app = open(t, sql, { task: {} });
  assert.match(app.call('create', 'task', { records: [{ id: 2 }] }), /^CONSTRAINT: The application's own rules refuse/);
  assert.match(importCsv(app.deployment, 'task', 'id\n1\n2\n').stderr, /line 3.*closed/);
});

it("times are written, judged and shown in time_zone, while the application's defaults keep the database's", t => {
  const sql = "CREATE TABLE sale (id int PRIMARY KEY, at timestamptz, local timestamp, zone text DEFAULT current_setting('timezone'))";
  const app = open(t, sql, { sale: { rows: { read: { at: { $lte: '2026-01-31' } } } } }, { time_zone: 'America/New_York' });
  const zone = app.sql('SHOW timezone');
  const made = app.call('create', 'sale', { records: [{ id: 1, at: '2026-01-31T21:00:00.5', local: '2026-02-01T02:00:00Z' }] });
  assert.deepEqual(made.rows ?? made, [{ id: 1, at: '2026-01-31T21:00:00.5-05:00', local: '2026-01-31T21:00:00', zone }]);
  importCsv(app.deployment, 'sale', 'id,at,local\n2,2026-01-31 21:00,2026-02-01T02:00:00Z\n');
  assert.equal(app.sql("SELECT at AT TIME ZONE 'UTC', local, zone FROM sale WHERE id = 2"), `2026-02-01 02:00:00|2026-01-31 21:00:00|${zone}`);
  assert.equal(app.undo(made), 'undone');
});

it('a proposal reaches no row that a policy keeps from assistants', t => {
  const sql = `CREATE TABLE note (id int PRIMARY KEY, private boolean); INSERT INTO note VALUES (1, true), (2, false); ALTER TABLE note ENABLE ROW LEVEL SECURITY;
    CREATE POLICY shy ON note USING (NOT private OR ${CLAIMS} ->> 'client_id' IS NULL);`;
  const app = open(t, sql, { note: { writes: {} } });
  assert.match(app.call('delete', 'note', { id: 1 }), /^NOT_FOUND/);
  assert.equal(app.call('delete', 'note', { id: 2 }).status, 'proposed');
});

it('a restored database gets its pauses and disconnects back when the server starts', async t => {
  const { deployment, server, ann, anotherClient } = await openLists(Deployment, t);
  const other = await anotherClient(ann.key);
  await ann.person.setMode(ann.client_id, 'paused');
  deployment.sql(`UPDATE ai_connection_settings SET disconnected = 1, disconnected_at = 7 WHERE client_id = '${other.client_id}'`);
  await ann.person.open(`${server.origin}/connect`);
  const settings = () => deployment.sql('SELECT mode, disconnected, disconnected_at FROM ai_connection_settings ORDER BY 1');
  await server.stop();
  deployment.sql("UPDATE ai_connection_settings SET mode = 'full', disconnected = 0, disconnected_at = 0; DELETE FROM ai_activity_log;");
  await deployment.serve();
  await eventually(() => assert.equal(settings(), 'full|1|7\npaused|0|0'));
});

describe('an approver under policies alone', () => {
  const sql = `CREATE TABLE orders (id serial PRIMARY KEY, region text, note text);
    INSERT INTO orders (region) VALUES ('north'), ('south'), ('north'), ('south'); ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
    CREATE TABLE turf (role text, region text); INSERT INTO turf VALUES ('lead', 'north');
    CREATE POLICY staff ON orders TO authenticated USING (${CLAIMS} ->> 'user_role' <> 'lead');
    CREATE POLICY leads ON orders FOR SELECT USING (EXISTS (SELECT FROM turf WHERE turf.region = orders.region));`;
  approverTests((t, approvals) => open(t, sql, { orders: { writes: {} } }, { approvals }));
});
