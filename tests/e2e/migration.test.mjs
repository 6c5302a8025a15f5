// `postern sql`, and how publish, doctor and Postern's own writes get on with what it installs.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { ALL, ANN, BO, NEW_GIFT, PARTY_ENTITIES, PARTY_SQL, guardedOn, literal, proposal, startGuardedCluster } from './support/enforcement.mjs';
import { Deployment } from './support/deployment.mjs';
import { PgBouncer, Postgres } from './support/services.mjs';
import { doctor } from './support/traveller.mjs';

const cluster = await startGuardedCluster({ after });
const pooler = await new PgBouncer({ after }).start(cluster, ['postern']);
const Guarded = guardedOn(cluster);

describe('postern sql', () => {
  it('can be applied again without loss, and --down leaves the database as it was', t => {
    const deployment = Guarded.drafted(t);
    const [before, script] = [deployment.dump(), deployment.run('sql')];
    deployment.migrate();
    assert.equal(deployment.token().run(NEW_GIFT), '');
    const installed = deployment.dump();
    assert.equal(deployment.run('sql'), script);
    deployment.migrate();
    assert.deepEqual(deployment.dump(), installed);
    for (let round = 0; round < 2; ++round) {
      deployment.migrate('--down');
      assert.deepEqual(deployment.dump(), before);
    }
  });

  it('survives a dump and a restore', t => {
    const deployment = Guarded.migrated(t);
    assert.equal(deployment.token().run(NEW_GIFT), '');
    deployment.sql(deployment.dump().join('\n'), 'copy');
    deployment.publish({ source: deployment.source('copy') });
    assert.equal(deployment.token(ANN, {}, { database: 'copy' }).run('SELECT status FROM ai_proposals; TABLE secret'), 'pending');
  });

  it('adds a permissive policy only where it turns row-level security on, and that gives way to a later one', t => {
    const deployment = Guarded.migrated(t, {}, `${PARTY_SQL} CREATE TABLE vault AS SELECT 1 AS id; ALTER TABLE vault ENABLE ROW LEVEL SECURITY;`);
    const permissive = () => deployment.sql("SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_policies WHERE permissive = 'PERMISSIVE' AND policyname ~ 'postern' AND tablename !~ '^ai_'");
    assert.equal(permissive(), 'gift secret venue');
    assert.equal(deployment.person().run('TABLE vault'), '');

    deployment.asOwner("INSERT INTO secret VALUES (2, 'public'); ALTER TABLE secret ENABLE ROW LEVEL SECURITY; CREATE POLICY few ON secret USING (id = 2)");
    const seen = () => deployment.person().run('SELECT word FROM secret');
    assert.equal(seen(), 'public');
    assert.match(deployment.refused('publish'), /does not cover public.secret\./);
    deployment.migrate();
    assert.deepEqual([permissive(), seen()], ['gift venue', 'public']);
    deployment.migrate('--down');
    assert.equal(seen(), 'public');
  });

  it('changes nothing where it would wake policies that are off, or take over a table of the application', t => {
    for (const [sql, error] of [
      ['CREATE POLICY asleep ON gift AS RESTRICTIVE USING (false)', /public.gift has policies, but its row-level security is off/],
      ['CREATE TABLE ai_proposals (id int)', /"ai_proposals" already exists/],
    ]) {
      const deployment = Guarded.drafted(t, {}, PARTY_SQL + sql);
      const before = deployment.dump();
      assert.throws(() => deployment.migrate(), error);
      deployment.migrate('--down');
      assert.deepEqual(deployment.dump(), before);
    }
  });

  it('lists what bypasses it', async t => {
    const deployment = Guarded.drafted(t, {}, `${PARTY_SQL}
      CREATE VIEW "every\nsecret" AS TABLE secret;
      CREATE VIEW safe WITH (security_invoker) AS TABLE secret;
      CREATE MATERIALIZED VIEW copied AS TABLE secret;
      CREATE FUNCTION tell(int) RETURNS text LANGUAGE sql SECURITY DEFINER RETURN (SELECT word FROM secret);
      CREATE FUNCTION shut() RETURNS int LANGUAGE sql SECURITY DEFINER RETURN 1;
      REVOKE ALL ON FUNCTION shut FROM PUBLIC;`);
    deployment.sql('CREATE SCHEMA storage; CREATE TABLE storage.objects (id int)');
    const { stdout, stderr } = deployment.attempt('sql');
    const expected = ['SECURITY DEFINER function public.tell(integer)', 'materialized view public.copied', 'table storage.objects', 'view public."every\\x0asecret"'];
    assert.deepEqual(stderr.match(/(?<=^ {2}).*/gm), expected);
    assert.deepEqual(stdout.match(/(?<=^-- {3}).*/gm), expected);
    assert.match(deployment.asOwner(stdout), /^SECURITY DEFINER function\|public.tell\(integer\)\nmaterialized view\|public.copied\n/);
    deployment.publish();
    assert.match((await doctor(deployment.folder)).at('warning').migration, /public.tell.*public.copied.*storage.objects/);
  });

  it('takes odd names for names', t => {
    const names = [`a"; DROP TABLE secret; --`, "it's $$ $guards$ $script$ %s %I", '{{login}} \\ :x\n', 'Fête 🎉'];
    const quoted = name => `"${name.replaceAll('"', '""')}"`;
    const direct = { operations: ALL, writes: { create: 'direct', delete: 'direct' }, daily_ceiling: 1 };
    const tables = names.map((name, n) => `CREATE TABLE ${quoted(name)} (id int PRIMARY KEY, ${quoted(name)} int REFERENCES ${quoted(names[Math.max(n - 1, 0)])} ON DELETE SET NULL);`);
    const deployment = Guarded.drafted(t, { entities: Object.fromEntries(names.map(name => [name, direct])), approvals: { first_party_clients: names } }, PARTY_SQL + tables.join(''));
    const before = deployment.dump('--schema-only');
    deployment.migrate();
    deployment.publish();
    for (const name of names) {
      assert.equal(deployment.token().run(`INSERT INTO ${quoted(name)} VALUES (1); SELECT used FROM ai_quota_usage WHERE kind = ${literal(`create ${name}`)}`), '1');
      assert.match(deployment.token().run(`INSERT INTO ${quoted(name)} VALUES (2)`), /OVER_LIMIT/);
      assert.equal(deployment.token(ANN, { client_id: name }).run('SELECT word FROM secret'), 'swordfish');
    }
    deployment.migrate('--down');
    assert.deepEqual(deployment.dump('--schema-only'), before);
  });

  it('is not for SQLite', t => assert.match(Deployment.published(t).refused('sql'), /This is for PostgreSQL/));
});

describe('publish and doctor', () => {
  it('refuse while the migration differs from the surface or the limits', async t => {
    const deployment = Guarded.migrated(t);
    assert.match((await doctor(deployment.folder)).at('ok').migration, /enforces the surface/);
    deployment.publish({ name: 'Parties', entities: { ...PARTY_ENTITIES, venue: { operations: ['read'], fields: { id: 'show' } } } });
    for (const change of [
      { entities: { ...PARTY_ENTITIES, secret: { operations: ['read'] } } },
      { entities: { ...PARTY_ENTITIES, event: { ...PARTY_ENTITIES.event, daily_ceiling: 4 } } },
      { entities: { event: { operations: ['read'] } } },
      { limits: { proposals_per_day: 7 } },
    ]) {
      deployment.configure(change);
      assert.match(deployment.refused('publish', '--yes'), /is for another surface.*postern sql/);
      deployment.migrate();
      assert.match((await doctor(deployment.folder)).at('fault').migration, /is for another surface/);
      deployment.publish();
    }
    assert.equal(deployment.token().run('TABLE venue'), '');
  });

  it('notice a new table, and a guard that was weakened', async t => {
    const deployment = Guarded.migrated(t);
    for (const [table, change] of Object.entries({
      later: 'CREATE TABLE later (id int)',
      secret: 'ALTER POLICY postern_ai_select ON secret USING (true)',
      event: 'DROP TRIGGER postern_ai_write ON event',
      gift: 'ALTER TABLE gift DISABLE TRIGGER postern_ai_statement',
      venue: 'ALTER TABLE venue DISABLE ROW LEVEL SECURITY',
      ai_proposals: 'DROP TRIGGER postern_ai_proposal ON ai_proposals',
    })) {
      deployment.asOwner(change);
      const refusal = new RegExp(`does not cover public.${table}\\.`);
      assert.match(deployment.refused('publish', '--yes'), refusal);
      assert.match((await doctor(deployment.folder)).at('fault').migration, refusal);
      deployment.migrate();
    }
    deployment.asOwner('ALTER TABLE gift ADD colour text; CREATE POLICY more ON event USING (false); DROP TABLE later');
    deployment.publish();
  });

  it('need no migration where the login can make the proposal tables, which nobody else can then use', async t => {
    const deployment = Guarded.drafted(t, { auth: {} });
    assert.match(deployment.refused('publish', '--yes'), /cannot make its tables.*postern sql/);
    deployment.sql('GRANT authenticated TO owner');
    t.after(() => cluster.sql('REVOKE authenticated FROM owner'));
    deployment.publish({ source: deployment.source('data', 'owner') });
    assert.match((await doctor(deployment.folder)).at('ok').migration, /Postern alone enforces/);
    assert.match(deployment.token().run('TABLE ai_proposals'), /permission denied/);

    deployment.run('user', 'add', 'ann', '--id', ANN);
    const { proposal_id } = deployment.call('ann', 'delete_gift', { id: 1 });
    deployment.migrate();
    assert.match(deployment.run('proposals', 'approve', proposal_id, '--as', 'ann'), /applied/);
    deployment.migrate('--down');
    assert.match((await doctor(deployment.folder)).at('fault').migration, /are missing/);
  });

  it("ask for it in a tenant's own database too", t => {
    const deployment = Guarded.migrated(t);
    const source = deployment.source('north');
    deployment.makeTables(PARTY_SQL, 'north');
    assert.match(deployment.refused('tenant', 'add', 'north', '--source', source), /Tenant north: .*postern sql/);
    const migrateNorth = () => deployment.asOwner(deployment.run('sql', '--source', source), 'north');
    migrateNorth();
    deployment.run('tenant', 'add', 'north', '--source', source);
    deployment.configure({ limits: { proposals_waiting: 5 } });
    deployment.migrate();
    assert.match(deployment.refused('publish', '--yes'), /Tenant north: .*another surface/);
    deployment.run('tenant', 'disable', 'north');
    deployment.publish();
    assert.match(deployment.refused('tenant', 'enable', 'north'), /Tenant north: .*another surface/);
    migrateNorth();
    deployment.run('tenant', 'enable', 'north');
  });
});

for (const [way, options] of [['directly', { config: { postgres: { direct: true } } }], ['through PgBouncer', { port: pooler.port }]]) {
  describe(`Postern, ${way}`, () => {
    it('shares one ceiling with the token, charges each write once, approves and undoes', async t => {
      const deployment = guardedOn(cluster, options).migrated(t);
      const ann = await deployment.assistant(await deployment.serve(), 'ann', '--id', ANN);
      const token = deployment.token(ANN, { client_id: ann.client_id });
      const decide = (action, id) => deployment.run('proposals', action, id, '--as', 'ann');
      const create = title => ann.ask('create_event', { records: [{ title }] });
      const [tea] = [await create('Tea'), await create('Fair')];
      assert.equal(token.run("INSERT INTO event (title) VALUES ('Ball')"), '');
      assert.match(await create('Gala'), /^OVER_LIMIT/);
      assert.match(token.run("INSERT INTO event (title) VALUES ('Gala')"), /OVER_LIMIT/);
      decide('undo', tea.change_id);
      assert.equal(token.run('SELECT title FROM event ORDER BY id'), 'Picnic\nFair\nBall');

      const { proposal_id } = await ann.ask('update_gift', { id: 1, set: { name: 'Bell' } });
      const gift = () => token.run('SELECT name, status FROM gift, ai_proposals');
      assert.equal(gift(), 'Kite|pending');
      decide('approve', proposal_id);
      assert.equal(gift(), 'Bell|applied');
      decide('undo', proposal_id);
      assert.equal(gift(), 'Kite|undone');
      assert.equal(token.run('SELECT kind, used FROM ai_quota_usage ORDER BY 1'), 'create event|3\nproposals|1');

      deployment.sql(`INSERT INTO ai_connection_settings VALUES ('default', '${ANN}', '${ann.client_id}', 'paused') ON CONFLICT (tenant, user_id, client_id) DO UPDATE SET mode = 'paused'`);
      assert.match(await ann.ask('query_venue'), /^PAUSED/);
    });
  });
}

it('a request that came straight to the database reaches the desk with a diff that Postern derives', t => {
  const deployment = Guarded.migrated(t);
  for (const [name, id] of [['ann', ANN], ['bo', BO]]) deployment.run('user', 'add', name, '--id', id);
  const ask = statement => deployment.token().run(`${statement} RETURNING id`);
  const request = { entity: 'event', operation: 'update', records: [{ id: 1, set: { title: 'Feast' } }], changes: [], diff: 'Nothing' };
  const own = ask(`INSERT INTO ai_proposals (request) VALUES (${literal(JSON.stringify(request))})`);
  const others = ask(proposal('event', 'update', { id: 2, set: { title: 'Mine' } }));
  const desk = Object.fromEntries(deployment.list('proposals', 'list', '--as', 'ann').map(one => [one.id, one]));
  assert.deepEqual(desk[own].changes.map(({ before, after }) => [before.title, after.title]), [['Picnic', 'Feast']]);
  assert.match(desk[others].problem, /^NOT_FOUND/);
  assert.doesNotMatch(JSON.stringify(desk), /Regatta/);
  assert.deepEqual(deployment.list('proposals', 'list', '--as', 'bo'), []);
  deployment.refused('proposals', 'approve', others, '--as', 'ann');
  deployment.run('proposals', 'approve', own, '--as', 'ann');
  assert.equal(deployment.sql('SELECT title FROM event ORDER BY id'), 'Feast\nRegatta');
});

it('the celebrations demo runs on PostgreSQL, under policies of its own and the migration', async t => {
  // A new server, where the app has to make its role too.
  const bare = await new Postgres(t).start();
  const deployment = new (guardedOn(bare))(t);
  deployment.sql(`CREATE ROLE maker LOGIN CREATEROLE PASSWORD '${Postgres.PASSWORD}'; ALTER DATABASE "${deployment.database()}" OWNER TO maker`);
  const demo = ['demo', 'celebrations', '--source', deployment.source('data', 'maker')];
  for (let round = 0; round < 2; ++round) await (await deployment.serve(demo)).stop();
  const config = deployment.path('postern.jsonc');
  fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace('"auth": {', '"auth": { "tokens_reach_database": true,'));
  deployment.sql(`SET SESSION AUTHORIZATION maker;\n${deployment.run('sql')}`);
  bare.sql('CREATE ROLE authenticator IN ROLE authenticated');
  const [host, planner] = [deployment.token('host'), deployment.token('planner')];
  const guests = (celebration, count) => `INSERT INTO guests (celebration_id, name) SELECT ${celebration}, 'Guest' FROM generate_series(1, ${count})`;
  const parties = count => `INSERT INTO celebrations (title, owner_id) SELECT 'Party', 'host' FROM generate_series(1, ${count})`;
  assert.equal(planner.run('SELECT id FROM celebrations ORDER BY 1'), '1\n2');
  assert.deepEqual(deployment.call('planner', 'query_celebrations', { fields: ['id'] }).rows, [{ id: 1 }, { id: 2 }]);
  assert.match(planner.run(guests(2, 1)), /row-level security/);
  assert.match(host.run(guests(3, 1)), /row-level security/);
  assert.equal(host.run(`${guests(1, 500)}; ${parties(10)}`), '');
  for (const statement of [guests(2, 1), parties(1)]) assert.match(host.run(statement), /OVER_LIMIT/);
  assert.match(deployment.refusedCall('host', 'create_guests', { records: [{ celebration_id: 1, name: 'Pia' }] }), /OVER_LIMIT/);
  assert.match(host.run('DELETE FROM guests'), /NOT_ALLOWED/);
  assert.equal(deployment.person('host').run(`${parties(1)}; DELETE FROM guests WHERE id = 1 RETURNING id`), '1');
});
