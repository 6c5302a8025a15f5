// What the migration holds an assistant's token to, in plain SQL and with Postern stopped.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { ALL, ANN, BO, NEW_GIFT, PARTY_ENTITIES, PARTY_SQL, guardedOn, proposal, startGuardedCluster } from './support/enforcement.mjs';

const cluster = await startGuardedCluster({ after });
const Guarded = guardedOn(cluster);

const OVER_LIMIT = /^ERROR: +OVER_LIMIT/;
const REFUSED = /^ERROR: +(NOT_ALLOWED|permission denied|new row violates row-level security)/;
const events = count => `INSERT INTO event (title) SELECT gen_random_uuid() FROM generate_series(1, ${count})`;
const usage = deployment => deployment.sql('SELECT tenant, right(user_id, 1), kind, used FROM ai_quota_usage WHERE used > 0 ORDER BY 1, 2, 3');

/** Each statement is refused, and together they leave every row as it was. */
function refusesAll(deployment, session, statements) {
  const rows = () => deployment.dump('--data-only').filter(line => !line.includes('setval'));
  const before = rows();
  for (const statement of statements) assert.match(session.run(statement), REFUSED, statement);
  assert.deepEqual(rows(), before);
}

describe('a ceiling', () => {
  it('counts each row, for one person across their clients, and says when it resets', t => {
    const deployment = Guarded.migrated(t);
    const [one, two] = [deployment.token(), deployment.token(ANN, { client_id: 'two' })];
    assert.match(one.run(events(4)), OVER_LIMIT);
    assert.match(one.run(`WITH first AS (${events(2)}) ${events(2)}`), OVER_LIMIT);
    assert.match(one.run(`MERGE INTO event USING generate_series(1, 4) ON false WHEN NOT MATCHED THEN INSERT DEFAULT VALUES`), OVER_LIMIT);
    assert.equal(usage(deployment), '');
    assert.equal(one.run(events(2)) + two.run(events(1)), '');
    assert.match(two.run(events(1)), /OVER_LIMIT: the ceiling for "create event" is 3 a day. It resets at \d{4}-\d\d-\d\dT00:00:00Z/);
    assert.equal(deployment.token(BO).run(events(1)), '');
    assert.equal(usage(deployment), 'default|1|create event|3\ndefault|2|create event|1');
    assert.equal(one.run('SELECT action, entity, records FROM ai_activity_log'), 'create|event|2');

    deployment.sql('UPDATE ai_quota_usage SET day = day - 1');
    assert.equal(one.run(events(3)), '');
  });

  it('is not passed by an upsert, nor given back by a delete', t => {
    const deployment = Guarded.migrated(t, { entities: { event: { ...PARTY_ENTITIES.event, writes: { create: 'direct', update: 'direct', delete: 'direct' } } } });
    const token = deployment.token();
    const upsert = title => token.run(`INSERT INTO event (title) VALUES ('${title}') ON CONFLICT (title) DO UPDATE SET title = excluded.title RETURNING title`);
    assert.deepEqual([...'abaca'].map(upsert), [...'abaca']);
    assert.match(upsert('d'), OVER_LIMIT);
    assert.match(token.run(`DELETE FROM event; ${events(1)}`), OVER_LIMIT);
    assert.equal(token.run('DELETE FROM event; SELECT count(*) FROM event'), '0');
    assert.match(token.run(events(1)), OVER_LIMIT);
  });

  it('holds when sessions race, at each level of isolation', async t => {
    const deployment = Guarded.migrated(t, { limits: { proposals_waiting: 2 } });
    for (const isolation of ['READ COMMITTED', 'REPEATABLE READ', 'SERIALIZABLE']) {
      for (const [statement, most] of [[events(1), 3], [NEW_GIFT, 2]]) {
        const session = n => deployment.token(ANN, { client_id: `client ${n}`, tenant: isolation });
        const outcomes = await Promise.all([1, 2, 3, 4, 5, 6].map(n => session(n).race(statement, isolation)));
        for (const outcome of outcomes) assert.match(outcome, /^$|OVER_LIMIT|could not serialize/);
        // Those that lost to a conflict try again, as a client would.
        const retried = outcomes.map(outcome => (/serialize/.test(outcome) ? session(0).run(statement) : outcome));
        assert.equal(retried.filter(outcome => outcome === '').length, most, `${isolation}: ${retried}`);
      }
    }
    assert.equal(deployment.sql('SELECT (SELECT count(*) - 2 FROM event), count(*) FROM ai_proposals'), '9|6');
  });

  it('limits proposals for the day, and those waiting', t => {
    const deployment = Guarded.migrated(t, { limits: { proposals_per_day: 3, proposals_waiting: 2 } });
    const token = deployment.token();
    assert.equal(token.run(NEW_GIFT), '');
    assert.match(token.run('INSERT INTO ai_proposals (request) SELECT request FROM ai_proposals, generate_series(1, 2)'), /OVER_LIMIT.* 2 waiting/);
    assert.equal(token.run(NEW_GIFT), '');
    assert.match(token.run(NEW_GIFT), /OVER_LIMIT.* 2 waiting/);
    deployment.sql('UPDATE ai_proposals SET expires_at = created_at');
    assert.equal(token.run(NEW_GIFT), '');
    assert.match(token.run(NEW_GIFT), /OVER_LIMIT.*"proposals" is 3 a day/);
  });
});

describe("an assistant's token", () => {
  it('reads what is published and makes the direct writes, within the policies of the application', t => {
    const token = Guarded.migrated(t).token();
    assert.equal(token.run('SELECT title FROM event; SELECT name FROM gift; SELECT name FROM venue'), 'Picnic\nKite\nHall');
    assert.equal(token.run("INSERT INTO event (title) VALUES ('Tea') RETURNING title"), 'Tea');
    assert.match(token.run(`INSERT INTO event (owner) VALUES ('${BO}')`), REFUSED);
    assert.equal(token.run('DELETE FROM event RETURNING title'), 'Picnic\nTea');
  });

  it('cannot write a table that is proposal-only, read-only or closed, or read a closed one', t => {
    const deployment = Guarded.migrated(t, {}, `${PARTY_SQL}
      CREATE SCHEMA billing; GRANT USAGE ON SCHEMA billing TO authenticated; CREATE TABLE billing.card AS SELECT 1 AS id;
      CREATE VIEW gifts AS TABLE gift;
      CREATE FUNCTION wipe() RETURNS void LANGUAGE sql SECURITY DEFINER AS 'DELETE FROM gift';`);
    const writes = table => [`INSERT INTO ${table} VALUES (9)`, `UPDATE ${table} SET id = 9`, `DELETE FROM ${table}`];
    refusesAll(deployment, deployment.token(), [
      ...['gift', 'venue', 'secret', 'billing.card', 'gifts'].flatMap(writes),
      "UPDATE event SET title = 'Mine'",
      "INSERT INTO event (title) VALUES ('Picnic') ON CONFLICT (title) DO UPDATE SET title = 'Mine'",
      "MERGE INTO event USING venue ON true WHEN MATCHED THEN UPDATE SET title = 'Mine'",
      'TRUNCATE event', 'TRUNCATE gift', 'SELECT wipe()',
    ]);
    const closed = "SELECT word FROM secret; COPY secret TO STDOUT; SELECT id FROM billing.card; SELECT name FROM venue JOIN secret USING (id)";
    assert.equal(deployment.token().run(closed), '');
    assert.equal(deployment.person().run(closed), 'swordfish\n1\tswordfish\n1\nHall');
  });

  it('is held in any role, not only the one that Postern reads as', t => {
    const deployment = Guarded.drafted(t);
    deployment.sql('CREATE ROLE editor ROLE authenticator; GRANT ALL ON gift, secret TO editor');
    deployment.migrate();
    const read = 'SELECT name FROM gift UNION ALL SELECT word FROM secret';
    assert.equal(deployment.token(ANN, {}, { role: 'editor' }).run(read), 'Kite');
    refusesAll(deployment, deployment.token(ANN, {}, { role: 'editor' }), ['DELETE FROM gift']);
    assert.equal(deployment.person(ANN, {}, { role: 'editor' }).run(`${read}; DELETE FROM gift RETURNING id`), 'Kite\nswordfish\n1');
  });

  it('cannot reach other tables by a foreign key, a trigger or a partition', t => {
    const direct = { operations: ALL, writes: { create: 'direct', update: 'direct', delete: 'direct' }, daily_ceiling: 4 };
    const deployment = Guarded.migrated(t, { entities: { list: direct, item: { operations: ALL } } }, `
      CREATE TABLE list (id int PRIMARY KEY) PARTITION BY RANGE (id);
      CREATE TABLE list_all PARTITION OF list DEFAULT;
      CREATE TABLE item (id int PRIMARY KEY, goes int REFERENCES list ON DELETE CASCADE, stays int REFERENCES list ON DELETE SET NULL ON UPDATE CASCADE);
      CREATE SCHEMA private;
      CREATE TABLE private.ledger (list int REFERENCES list ON DELETE CASCADE);
      REVOKE ALL ON private.ledger FROM authenticated;
      INSERT INTO list VALUES (1), (2), (3), (4); INSERT INTO item VALUES (1, 1, 2); INSERT INTO private.ledger VALUES (3);
      CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO item VALUES (NEW.id); RETURN NULL; END';
      CREATE TRIGGER fill AFTER INSERT ON list FOR EACH ROW WHEN (NEW.id = 99) EXECUTE FUNCTION fill();
      CREATE FUNCTION sweep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN TRUNCATE item; RETURN NULL; END';
      CREATE TRIGGER sweep AFTER INSERT ON list FOR EACH ROW WHEN (NEW.id = 98) EXECUTE FUNCTION sweep();`);
    const token = deployment.token();
    refusesAll(deployment, token, [
      ...[1, 2, 3].map(id => `DELETE FROM list WHERE id = ${id}`),
      'UPDATE list SET id = 7 WHERE id = 2', 'INSERT INTO list VALUES (98)', 'INSERT INTO list VALUES (99)', 'INSERT INTO list_all VALUES (8)',
    ]);
    assert.equal(token.run('DELETE FROM list WHERE id = 4 RETURNING id; INSERT INTO list SELECT generate_series(10, 13)'), '4');
    assert.match(token.run('INSERT INTO list VALUES (14)'), OVER_LIMIT);
    assert.equal(deployment.person().run('DELETE FROM list; SELECT count(*) FROM item'), '0');
  });

  it('gains nothing from a policy that looks for a ban in a closed table', t => {
    const policies = {
      post: 'NOT EXISTS (SELECT FROM ban WHERE who = auth.uid())',
      reply: 'auth.uid() NOT IN (SELECT who FROM banned)',
      vote: 'NOT is_banned()',
      poll: 'is_welcome()',
      club: 'id = 1 OR EXISTS (SELECT FROM ban WHERE who = auth.uid())',
      forum: 'NOT is_surely_banned()',
    };
    const names = Object.keys(policies);
    const deployment = Guarded.migrated(t, { entities: Object.fromEntries(names.map(name => [name, { operations: ['read'] }])) }, `
      CREATE TABLE ban AS SELECT '${ANN}'::uuid AS who;
      CREATE VIEW banned WITH (security_invoker) AS TABLE ban;
      CREATE FUNCTION is_banned() RETURNS boolean LANGUAGE plpgsql AS 'BEGIN RETURN auth.uid() IN (SELECT who FROM public."ban"); END';
      CREATE FUNCTION is_welcome() RETURNS boolean LANGUAGE sql AS 'SELECT NOT is_banned()';
      CREATE FUNCTION is_surely_banned() RETURNS boolean LANGUAGE sql SECURITY DEFINER RETURN is_banned();
      ${names.map(name => `CREATE TABLE ${name} AS SELECT 1 AS id; ALTER TABLE ${name} ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON ${name} USING (${policies[name]});`).join('')}`);
    const seen = session => session.run(names.map(name => `SELECT '${name}' FROM ${name}`).join(';')).split('\n');
    assert.deepEqual([deployment.person(), deployment.token(), deployment.person(BO), deployment.token(BO)].map(seen), [['club'], ['club'], names, ['club', 'forum']]);
    assert.deepEqual(cluster.output.match(/(?<=WARNING: +Assistants can read public.)\w+/g).sort(), ['poll', 'post', 'reply', 'vote']);
    deployment.run('user', 'add', 'bo', '--id', BO);
    assert.deepEqual(deployment.call('bo', 'query_post').rows, [{ id: 1 }]);
  });

  for (const regranted of [false, true]) {
    it(`cannot reset usage, approve, forge a diff or change its settings${regranted ? ', even after GRANT ALL on every table' : ''}`, t => {
      const deployment = Guarded.migrated(t);
      const token = deployment.token();
      assert.equal(token.run(`${events(3)}; ${NEW_GIFT}`), '');
      deployment.sql(`INSERT INTO ai_connection_settings VALUES ('default', '${ANN}', 'one', 'propose_only')`);
      if (regranted) deployment.asOwner('GRANT ALL ON ALL TABLES IN SCHEMA public, postern TO authenticated; GRANT USAGE ON SCHEMA postern TO authenticated');
      refusesAll(deployment, token, [
        'UPDATE ai_quota_usage SET used = 0', 'DELETE FROM ai_quota_usage', 'TRUNCATE ai_quota_usage',
        `INSERT INTO ai_quota_usage VALUES ('default', '${ANN}', 99999, 'create event', -100)`,
        "UPDATE ai_proposals SET status = 'applied'", "UPDATE ai_proposals SET request = '{}'", 'DELETE FROM ai_proposals',
        `${NEW_GIFT} ON CONFLICT (id) DO UPDATE SET status = 'applied'`,
        "INSERT INTO postern.ai_change_details (id, diff) SELECT id, '[]' FROM ai_proposals",
        "UPDATE ai_connection_settings SET mode = 'full'", 'DELETE FROM ai_connection_settings', 'DELETE FROM ai_activity_log',
        "SELECT postern.charge('create event', 0)", "SELECT postern.note('approve', 'gift', NULL, 1)",
      ]);
      const forged = token.run(`INSERT INTO ai_proposals (id, user_id, client_id, status, decided_by, request)
        SELECT 'p_1', '${BO}', 'two', 'applied', user_id, request FROM ai_proposals RETURNING id = 'p_1', user_id, client_id, status, decided_by`);
      assert.match(forged, regranted ? new RegExp(`^f\\|${ANN}\\|one\\|pending\\|$`) : REFUSED);
    });
  }

  it('proposes only what is published, in a request of a bounded size', t => {
    const deployment = Guarded.migrated(t);
    const token = deployment.token();
    refusesAll(deployment, token, [proposal('venue', 'delete', { id: 1 }), proposal('secret', 'delete', { id: 1 }), proposal('gift', 'read')]);
    const insert = values => token.run(`INSERT INTO ai_proposals (request, reason) VALUES (${values})`);
    assert.match(insert("'{', ''"), /invalid input syntax for type json/);
    for (const request of ['NULL', "'[]'", `'{"entity": "gift", "operation": "create"}'`]) assert.match(insert(`${request}, ''`), /INVALID_ARGUMENT/);
    for (const values of ["repeat(' ', 1048577), ''", "'{}', repeat('x', 2001)"]) assert.match(insert(values), OVER_LIMIT);
    assert.equal(usage(deployment), '');
  });

  it("cannot claim Postern's own exemption", t => {
    const deployment = Guarded.migrated(t);
    const claiming = "SET LOCAL postern.gateway = 'on';";
    for (const [token, opening] of [[deployment.token(ANN, { postern: { gateway: 'on' } }), claiming], [deployment.token(ANN, {}, { login: 'postern' }), '']]) {
      assert.equal(token.run(`${opening} SELECT word FROM secret`), '');
      assert.match(token.run(`${opening} DELETE FROM gift`), REFUSED);
      assert.match(token.run(`${opening} ${events(4)}`), OVER_LIMIT);
    }
    assert.equal(deployment.token(ANN, {}, { login: 'postern' }).run(`${claiming} SELECT word FROM secret`), 'swordfish');
  });

  it("obeys its connection's mode, and does nothing once it is paused or disconnected", t => {
    const deployment = Guarded.migrated(t);
    const abilities = token => [
      token.run('SELECT 1 FROM event UNION SELECT 1 FROM venue UNION SELECT 1 FROM ai_proposals UNION SELECT 1 FROM ai_connection_settings') && 'read',
      !token.run(`${NEW_GIFT}; ROLLBACK`) && 'propose',
      !token.run(`${events(1)}; ROLLBACK`) && 'create',
      !token.run('DELETE FROM event; ROLLBACK') && 'delete',
    ].filter(Boolean).join(' ');
    const after = (change, claims) => (deployment.sql(`UPDATE ai_connection_settings SET ${change}`), abilities(deployment.token(ANN, claims)));
    const everything = 'read propose create delete';
    deployment.sql(`INSERT INTO ai_connection_settings VALUES ('default', '${ANN}', 'one')`);
    assert.deepEqual(['full', 'propose_only', 'read_only', 'paused'].map(mode => after(`mode = '${mode}'`)), [everything, 'read propose', 'read', '']);
    assert.equal(after("mode = 'full', disconnected = 1, disconnected_at = 2000500", { iat: 3000 }), '');
    assert.equal(abilities(deployment.token(ANN, { client_id: 'two' })), everything);
    assert.equal(abilities(deployment.token(BO)), everything);
    assert.deepEqual([1999, 2001].map(iat => after('disconnected = 0', { iat })), ['', everything]);
    assert.equal(abilities(deployment.token(null)), 'read');
  });
});

describe("a person's own session", () => {
  it('keeps all its rights, is never charged, and cannot insert a proposal', t => {
    const deployment = Guarded.migrated(t, { approvals: { first_party_clients: ['web'] } });
    for (const person of [deployment.person(ANN, { user_metadata: { client_id: 'one' } }), deployment.person(ANN, { client_id: 'web' })]) {
      assert.equal(person.run(`${events(5)}; UPDATE gift SET name = 'Bell'; TRUNCATE venue; INSERT INTO venue VALUES (2); SELECT word FROM secret`), 'swordfish');
      refusesAll(deployment, person, [NEW_GIFT]);
    }
    assert.equal(deployment.person().run('SELECT count(*) FROM event'), '11');
    assert.equal(usage(deployment) + deployment.sql('TABLE ai_activity_log'), '');
  });

  it('keeps working where a policy reads its own table', t => {
    const deployment = Guarded.migrated(t, { entities: { profile: { operations: ['read'] } } }, `
      CREATE TABLE profile AS SELECT '${ANN}'::uuid AS id, true AS admin;
      ALTER TABLE profile ENABLE ROW LEVEL SECURITY;
      CREATE POLICY see ON profile FOR SELECT USING (true);
      CREATE POLICY edit ON profile FOR UPDATE USING (EXISTS (SELECT FROM profile WHERE id = auth.uid() AND admin));`);
    assert.equal(deployment.person().run('UPDATE profile SET admin = true RETURNING admin'), 't');
    assert.equal(deployment.token().run('SELECT admin FROM profile'), 't');
  });

  it("sees its own proposals and usage, and can pause its own assistant, in its own tenant alone", t => {
    const deployment = Guarded.migrated(t);
    const [north, south] = [{ tenant: 'north' }, { tenant: 'south' }];
    for (const claims of [north, south]) assert.equal(deployment.token(ANN, claims).run(`${events(3)}; ${NEW_GIFT}`), '');
    assert.equal(usage(deployment), 'north|1|create event|3\nnorth|1|proposals|1\nsouth|1|create event|3\nsouth|1|proposals|1');
    deployment.sql(`INSERT INTO ai_connection_settings VALUES ('north', '${ANN}', 'one'), ('south', '${ANN}', 'one')`);
    const tenantsSeen = ['ai_proposals', 'ai_quota_usage', 'ai_activity_log', 'ai_connection_settings'].map(name => `SELECT DISTINCT tenant FROM ${name}`).join(';');
    assert.equal(deployment.person(ANN, north).run(tenantsSeen), 'north\nnorth\nnorth\nnorth');
    assert.equal(deployment.token(ANN, south).run(tenantsSeen), 'south\nsouth\nsouth\nsouth');
    assert.equal(deployment.token(ANN, { ...south, client_id: 'two' }).run(tenantsSeen), 'south');
    assert.equal(deployment.person(BO, north).run(tenantsSeen), '');

    const pause = "UPDATE ai_connection_settings SET mode = 'paused' RETURNING tenant";
    assert.deepEqual([BO, ANN].map(sub => deployment.person(sub, north).run(pause)), ['', 'north']);
    assert.deepEqual([north, south].map(claims => deployment.token(ANN, claims).run('SELECT name FROM venue')), ['', 'Hall']);
    refusesAll(deployment, deployment.person(ANN, south), ["UPDATE ai_proposals SET status = 'applied'", 'DELETE FROM ai_quota_usage', 'TABLE postern.ai_change_details']);
  });
});
