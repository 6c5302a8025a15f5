// postern import: its flags, keys, tenants, and what each database adds. tests/unit/import reads the files.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { after, describe, it } from 'node:test';
import { program, shared } from './support/deployment.mjs';
import { OnSqlite, ownedOn } from './support/loading.mjs';
import { startCluster } from './support/postgres.mjs';

const OnPostgres = ownedOn(await startCluster({ after }));

const GIFTS = `
  CREATE TABLE donor (id TEXT PRIMARY KEY, name TEXT NOT NULL, region TEXT, tier TEXT NOT NULL DEFAULT 'new');
  CREATE TABLE gift (id TEXT PRIMARY KEY, donor_id TEXT REFERENCES donor, day DATE,
    amount NUMERIC(10,2) CHECK (amount < 100000), monthly BOOLEAN, note TEXT);
  INSERT INTO donor (id, name) VALUES ('a', 'Ada'), ('b', 'Bo');`;

const load = (deployment, entity, text, ...flags) => deployment.run('import', entity, deployment.file('in.csv', text), ...flags);
const refusal = (deployment, entity, text, ...flags) => deployment.refused('import', entity, deployment.file('in.csv', text), ...flags);
const notices = (deployment, entity, text, ...flags) => {
  const { status, stderr } = deployment.attempt('import', entity, deployment.file('in.csv', text), ...flags);
  assert.equal(status, 0, stderr);
  return stderr;
};

describe('the command', () => {
  const deployment = OnSqlite.of({ after }, GIFTS);

  it('passes each of its flags on, and says what it skipped', () => {
    const text = Buffer.from('Gifts\nid;Who;day;amount;note\ng1;a;01/02/2024;1.234;Café\ng2;b;01/02/2024;1.234;', 'latin1');
    const said = notices(deployment, 'gift', text, '--encoding', 'windows-1252', '--map', 'who=donor_id', '--only', 'who=A', '--only', 'who=c', '--dates', 'month-first', '--decimal', 'comma');
    assert.match(said, /1 line above the header[^]*1 row that --only leaves out/);
    load(deployment, 'gift', 'id,day,amount\ng3,01/02/2024,1.234', '--dates', 'day-first', '--decimal', 'point');
    assert.deepEqual(deployment.rows('SELECT * FROM gift ORDER BY id'), ['g1|a|2024-01-02|1234||Café', 'g3||2024-02-01|1.23||']);
  });

  it('draws a progress bar on a terminal alone', () => {
    const file = deployment.file('in.csv', 'id,name\na,Ada');
    const { stdout } = spawnSync('script', ['-qec', `'${program}' -C '${deployment.folder}' import donor '${file}'`, '/dev/null'], { encoding: 'utf8' });
    assert.match(stdout, /Reading +\[[# ]+\] +\d+%[^]*Writing[^]*\rdonor: 0 added/);
    assert.equal(deployment.attempt('import', 'donor', file).stderr, '');
  });
});

const TENANTS = `
  CREATE TABLE club (id TEXT PRIMARY KEY, org TEXT, name TEXT);
  CREATE TABLE member (id TEXT PRIMARY KEY, club_id TEXT REFERENCES club, name TEXT);
  CREATE TABLE country (id TEXT PRIMARY KEY);
  CREATE TABLE unruled (id TEXT PRIMARY KEY);
  INSERT INTO club VALUES ('n', 'north', 'North'), ('s', 'south', 'South'), ('x', NULL, 'Nobody');
  INSERT INTO member VALUES ('m', 's', 'Sam');`;

function importSuite(Kind, numbered) {
  it('updates by key, and touches only the columns of the file', t => {
    const deployment = Kind.of(t, GIFTS);
    assert.equal(load(deployment, 'donor', 'id,name,region,tier\na,Ada,,\nb,Bo,West,gold\nc,Cy,East,'), 'donor: 1 added, 1 updated, 1 unchanged.');
    assert.equal(load(deployment, 'donor', 'id,region\nb,\nc,North'), 'donor: 0 added, 2 updated, 0 unchanged.');
    assert.deepEqual(deployment.rows('SELECT * FROM donor ORDER BY id'), ['a|Ada||new', 'b|Bo||gold', 'c|Cy|North|new']);
    assert.match(refusal(deployment, 'donor', 'id,name\nd,Di\ne,Ed\nd,Dee'), /line 4, column "id": the key "d" is also on line 2/);
    assert.match(refusal(deployment, 'donor', 'id,region\na,East\nz,East'), /line 3: .*name.* No column fills name/);
    const trail = deployment.list('audit', '--event', 'import');
    assert.deepEqual(trail.map(line => [line.event, line.status, line.rows]), [['import', 'ok', 2], ['import', 'ok', 2], ['import', 'error', null], ['import', 'error', null]]);
    assert.doesNotMatch(JSON.stringify(trail), /Ada|West|Dee/);
  });

  it('loads nothing when the database refuses a late row, and names it', t => {
    const deployment = Kind.of(t, GIFTS);
    const rows = Array.from({ length: 20100 }, (_, i) => `g${i},${i === 20050 ? 100000 : 5}`);
    assert.match(refusal(deployment, 'gift', `id,Sum\n${rows.join('\n')}`, '--map', 'Sum=amount'), /line 20052, column "Sum": .*(check|CHECK)[^]*Nothing was changed/);
    assert.match(refusal(deployment, 'gift', 'id,donor_id\ng1,a\ng2,\ng3,zed'), /line 4, column "donor_id": donor has no row "zed"/);
    assert.equal(deployment.sql('SELECT count(*) FROM gift'), '0');
  });

  it('says what it does without a key column', t => {
    const deployment = Kind.of(t, `${GIFTS} CREATE TABLE staff (id ${numbered} PRIMARY KEY, email TEXT UNIQUE, name TEXT, boss INTEGER REFERENCES staff)`);
    assert.match(refusal(deployment, 'gift', 'amount\n5'), /--map COLUMN=id.*--new-keys/);
    assert.match(notices(deployment, 'gift', 'amount\n5\n5', '--new-keys'), /would add them again/);
    assert.equal(deployment.sql('SELECT count(DISTINCT id) FROM gift'), '2');
    load(deployment, 'staff', 'id,email,boss\n1,a@example.com,7\n7,b@example.com,');
    assert.match(notices(deployment, 'staff', 'email,name\na@example.com,Al\nc@example.com,Cy'), /recognised by email/);
    assert.deepEqual(deployment.rows('SELECT id, name, boss FROM staff ORDER BY id'), ['1|Al|7', '7||', '8|Cy|']);
  });

  it("neither overwrites nor plants another tenant's rows", t => {
    const entities = { club: { tenant: { org: '{{user.tenant}}' } }, member: { tenant: { 'club.org': '{{user.tenant}}' } }, country: { tenant: 'common' } };
    const deployment = Kind.of(t, TENANTS, { entities });
    for (const tenant of ['north', 'south']) deployment.run('tenant', 'add', tenant, '--shared');
    for (const [entity, text, cause] of [
      ['club', 'id,name\ns,Taken', /line 2, column "id": "s" is the key of a row that is not tenant north's/],
      ['club', 'id,name\nx,Taken', /not tenant north's/],
      ['club', 'id,org\nnew,south', /line 2, column "org": "south" is not tenant north/],
      ['member', 'id,club_id\nm,n', /not tenant north's/],
      ['member', 'id,club_id\nnew,s', /club has no row "s" for tenant north/],
      ['member', 'id,name\nnew,Stray', /line 2: this row would not belong to tenant north/],
      ['country', 'id\nfr', /common to all tenants/],
      ['unruled', 'id\n1', /nothing says whose/],
    ]) assert.match(refusal(deployment, entity, text, '--tenant', 'north'), cause);
    load(deployment, 'club', 'id,name\nn,Renamed\no,Other', '--tenant', 'north');
    load(deployment, 'member', 'id,club_id,name\nk,o,Kim', '--tenant', 'north');
    load(deployment, 'country', 'id\nfr');
    assert.deepEqual(deployment.rows('SELECT * FROM club ORDER BY id'), ['n|north|Renamed', 'o|north|Other', 's|south|South', 'x||Nobody']);
    assert.deepEqual(deployment.rows('SELECT * FROM member ORDER BY id'), ['k|o|Kim', 'm|s|Sam']);
  });

  it("loads a tenant's own source and no other", t => {
    const deployment = Kind.of(t, GIFTS);
    deployment.tables(GIFTS, 'west');
    deployment.run('tenant', 'add', 'west', '--source', deployment.source('west'));
    load(deployment, 'gift', 'id\ng1', '--tenant', 'west');
    assert.deepEqual(['data', 'west'].map(name => deployment.sql('SELECT count(*) FROM gift', name)), ['0', '1']);
    assert.match(refusal(deployment, 'gift', 'id\ng1', '--tenant', 'east'), /no tenant "east"/);
    assert.match(refusal(deployment, 'gifts', 'id\ng1'), /Did you mean "gift"/);
  });
}

describe('SQLite', () => {
  importSuite(OnSqlite, 'INTEGER');

  it('never replaces a row, whatever the table declares', t => {
    const deployment = OnSqlite.of(t, "CREATE TABLE seat (id INTEGER PRIMARY KEY, place TEXT UNIQUE ON CONFLICT REPLACE); INSERT INTO seat VALUES (1, 'A')");
    assert.match(refusal(deployment, 'seat', 'id,place\n2,A'), /line 2, column "place": .*UNIQUE/);
    assert.deepEqual(deployment.rows('SELECT * FROM seat'), ['1|A']);
  });

  it("matches by the config's key, and leaves no index behind", t => {
    const deployment = OnSqlite.of(t, "CREATE TABLE loose (code TEXT, name TEXT); INSERT INTO loose VALUES ('a', 'Old')", { entities: { loose: { key: ['code'] } } });
    assert.equal(load(deployment, 'loose', 'code,name\na,New\nb,Bo'), 'loose: 1 added, 1 updated, 0 unchanged.');
    assert.deepEqual(deployment.rows('SELECT name FROM sqlite_schema'), ['loose']);
  });

  it('loads nothing when a trigger ends the transaction', t => {
    const deployment = OnSqlite.of(t, `${GIFTS} CREATE TRIGGER stop BEFORE INSERT ON gift WHEN new.id = 'g3' BEGIN SELECT raise(ROLLBACK, 'not that'); END`);
    assert.match(refusal(deployment, 'gift', 'id\ng1\ng2\ng3'), /not that/);
    assert.equal(deployment.sql('SELECT count(*) FROM gift'), '0');
  });

  it('refuses an Airtable source', t => {
    const deployment = OnSqlite.of(t, GIFTS, { source: 'airtable:appAAAAAAAAAAAAAA', airtable: { schema: 'schema.sql' } });
    deployment.file('schema.sql', GIFTS);
    assert.match(refusal(deployment, 'gift', 'id\ng1'), /Airtable, which Postern only reads/);
  });

  const sample = shared('data/ms-fundraising');
  it("loads a CRM's export into the supporters app", { skip: sample.skip }, t => {
    const deployment = new OnSqlite(t);
    deployment.run('init', '--app', 'supporters');
    const maps = pairs => pairs.flatMap(pair => ['--map', pair]);
    deployment.run('import', 'Supporter', `${sample.file}/Constituent.csv`, ...maps(['ConstituentId=id']));
    const gifts = ['import', 'Donation', `${sample.file}/Transaction.csv`, ...maps(['TransactionId=id', 'ConstituentId=supporter_id', 'TransactionDate=date'])];
    assert.equal(deployment.run(...gifts), 'Donation: 1000 added, 0 updated, 0 unchanged.');
    assert.equal(deployment.run(...gifts), 'Donation: 0 added, 0 updated, 1000 unchanged.');
    const totals = "SELECT (SELECT count(*) FROM Supporter), printf('%.2f', sum(amount)), count(DISTINCT iif(date LIKE '2023-__-__', supporter_id, NULL)) FROM Donation";
    assert.equal(deployment.sql(totals, 'supporters'), '1200|5103698.79|163');
    const volunteers = 'ParticipationTypeId=e36b0963-f9d0-4cca-8a43-dc3fbcad1e86';
    deployment.run('import', 'Volunteering', `${sample.file}/Participation.csv`, '--only', volunteers, ...maps(['ParticipationId=id']));
    assert.equal(deployment.sql('SELECT sum(hours) FROM Volunteering', 'supporters'), '614.0');
  });
});

describe('PostgreSQL', () => {
  importSuite(OnPostgres, 'int GENERATED ALWAYS AS IDENTITY');

  it('fills its own types exactly, and names a value that one cannot hold', t => {
    const deployment = OnPostgres.of(t, `CREATE TYPE mood AS ENUM ('Calm', 'Cross');
      CREATE TABLE thing (id int PRIMARY KEY, tags text[], data json, mood mood, at timestamp, big numeric, flag bool, code varchar(3),
        twice int GENERATED ALWAYS AS (id * 2) STORED)`);
    const text = `id,tags,data,mood,at,big,flag,code,twice
      1,"[""a,b"", ""c\\""d"", null]","{""n"": 1}",calm,2024-01-31T10:00:00+02:00,"12,345,678,901,234,567,890.123",yes,abc,9
      2,x; y,,,,,,,`;
    load(deployment, 'thing', text);
    assert.deepEqual(deployment.rows('SELECT * FROM thing ORDER BY id'), ['1|{"a,b","c\\"d",NULL}|{"n": 1}|Calm|2024-01-31 08:00:00|12345678901234567890.123|t|abc|2', '2|{x,y}|||||||4']);
    assert.equal(load(deployment, 'thing', text), 'thing: 0 added, 0 updated, 2 unchanged.');
    assert.match(refusal(deployment, 'thing', 'id,code\n3,abc\n4,abcd'), /line 3, column "code": .*too long/);
  });

  it('needs a role that may write, and that no policy hides rows from', t => {
    const deployment = OnPostgres.of(t, `${GIFTS} GRANT ALL ON gift TO authenticated, service_role; ALTER TABLE gift ENABLE ROW LEVEL SECURITY`);
    deployment.configure({ source: deployment.source('data', 'authenticator') });
    assert.match(refusal(deployment, 'gift', 'id\ng1'), /--role/);
    assert.match(refusal(deployment, 'gift', 'id\ng1', '--role', 'authenticated'), /row-level security/);
    assert.equal(load(deployment, 'gift', 'id\ng1', '--role', 'service_role'), 'gift: 1 added, 0 updated, 0 unchanged.');
  });

  it('keeps to the policies where those keep tenants apart', t => {
    const deployment = OnPostgres.of(t, `${TENANTS} GRANT ALL ON club TO authenticated; ALTER TABLE club ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON club TO authenticated USING (org = current_setting('request.jwt.claims')::jsonb ->> 'tenant') WITH CHECK (true)`, { entities: { club: { tenant: 'rls' } } });
    deployment.run('tenant', 'add', 'north', '--shared');
    assert.match(refusal(deployment, 'club', 'id,org\ns,north', '--tenant', 'north'), /line 2.*duplicate key/);
    assert.match(refusal(deployment, 'club', 'id,org\nnew,south', '--tenant', 'north'), /line 2: this row would not belong/);
    assert.equal(load(deployment, 'club', 'id,org,name\nn,north,Renamed\no,north,Other', '--tenant', 'north'), 'club: 1 added, 1 updated, 0 unchanged.');
  });
});
