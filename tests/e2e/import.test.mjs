// postern import: files as people save them, keys, tenants, and what each database adds.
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

describe('files as they are saved', () => {
  const deployment = OnSqlite.of({ after }, `${GIFTS}
    CREATE TABLE cell (id INTEGER PRIMARY KEY, day DATE, at DATETIME, amount NUMERIC(10,2), size REAL, count INTEGER, flag BOOLEAN, data JSON, loose)`);
  const CLEAN = 'id,donor_id,day,amount,monthly,note\ng1,a,2024-03-15,1234.50,true,Café\ng2,b,2024-01-02,-20,false,"x, ""y"""\n';
  const GIVES = ['g1|a|2024-03-15|1234.5|1|Café', 'g2|b|2024-01-02|-20|0|x, "y"'];
  const gifts = () => deployment.rows('SELECT * FROM gift ORDER BY id; DELETE FROM gift');

  for (const [name, text, ...flags] of [
    ['a clean file', CLEAN],
    ['a mark of byte order and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
    ['CR alone, and no last line end', CLEAN.trim().replaceAll('\n', '\r')],
    ['semicolons and decimal commas', 'id;donor_id;day;amount;monthly;note\ng1;a;15.03.2024;1.234,50 €;ja;Café\ng2;b;02.01.2024;-20,00 €;nein;"x, ""y"""'],
    ['tabs, with an empty cell', 'id\t\tdonor_id\tday\tamount\tmonthly\tnote\ng1\t\ta\t3/15/2024\t$1,234.50\tY\tCafé\ng2\t\tb\t1/2/2024\t($20.00)\tN\tx, "y"'],
    ['a sep= line', 'sep=^\nid^donor_id^day^amount^monthly^note\ng1^a^45366^1234.5^1^Café\ng2^b^45293^20-^0^x, "y"'],
    ['a title, and headings in words', `"Gifts" by date,,\n# Exported: today\n,,\nID , Donor Id,DAY,Amount:,"Month\nly",Note\n${CLEAN.slice(CLEAN.indexOf('g1'))}`],
    ['blank rows, the header again, totals and a footer', `${CLEAN.replace('\ng2', '\n\n   \n,,,,,\nid,donor_id,day,amount,monthly,note\ng2')}Grand Total (2 records),,,"1,214.50",,\n\nMade by the CRM,,,,,\n`],
    ['units under the header, and totals in words', `${CLEAN.replace('\ng1', '\n,,(ISO),USD,,\ng1')}Total giving,,,1214.50,,\nTotal,2 donors,,,,`],
    ['ragged rows', CLEAN.replace('note', 'note,extra').replace('Café', 'Café,,,')],
    ['some of its rows', `${CLEAN}g3,c,never,,true,\ng4,a,never,,no,`, '--only', 'Donor ID=A', '--only', 'donor_id=b', '--only', 'monthly=true', '--only', 'monthly=false'],
    ['a code fence', `\`\`\`csv\n${CLEAN}\`\`\`\n`],
    ['separate accents and guarded text', CLEAN.normalize('NFD').replace('g1', '="g1"')],
    ['a row given twice', `${CLEAN}g1,a,2024-03-15,1234.5,yes,Café`],
    ['Windows text, when told', Buffer.from(CLEAN, 'latin1'), '--encoding', 'windows-1252'],
    ['UTF-16, when told', Buffer.from(`\ufeff${CLEAN}`, 'utf16le'), '--encoding', 'utf-16'],
    ['other names, one of them taken', CLEAN.replace('donor_id', 'Who').replace('note', 'Memo,note').replace('Café', 'Café,no'), '--map', 'who=donor_id', '--map', 'Memo=note'],
  ]) {
    it(`reads ${name}`, () => {
      load(deployment, 'gift', text, ...flags);
      assert.deepEqual(gifts(), GIVES);
    });
  }

  const csvOf = (field, cells) => `id,${field}\n${cells.map((cell, i) => `${i + 1},"${cell.replaceAll('"', '""')}"`).join('\n')}`;
  for (const [field, pairs, ...flags] of [
    ['day', { '2024/1/31': '2024-01-31', 20240131: '2024-01-31', '31 Jan 2024': '2024-01-31', '5-Sept-24': '2024-09-05', 'Monday, March 4th, 2024': '2024-03-04', '2024-03-04 23:30:00.123456-08:00': '2024-03-04', 'N/A': 'NULL' }],
    ['day', { '01/02/2024': '2024-02-01', '13/02/1999 9:05': '1999-02-13', '1/2/99': '1999-02-01' }],
    ['day', { '01/02/2024': '2024-01-02' }, '--dates', 'month-first'],
    ['at', { '1/31/2024 12:05am': '2024-01-31T00:05:00', 'Jan 5, 2024 at 1:05:09 PM GMT': '2024-01-05T13:05:09Z', 45322.75: '2024-01-31T18:00:00', '2024-01-31 10:00:00.5': '2024-01-31 10:00:00.5' }],
    ['amount', { '1.234': 1234, '2,5': 2.5, '1 234,5 kr': 1234.5, '−7': -7, '5,-': 5 }],
    ['amount', { '1.234': 1.23, '.5': 0.5, 'USD 1,23,456.00': 123456, "1'000.25": 1000.25, '１２': 12, '1.5E+03': 1500, '25e-2': 0.25, '0.005': 0.01 }],
    ['amount', { '$1,500': 1500, '-$20': -20, '$ -': 0 }],
    ['amount', { '1.234': 1234 }, '--decimal', 'comma'],
    ['count', { '9007199254740993': 9007199254740993n, '12.0': 12, '007': 7 }],
    ['flag', { Yes: 1, FALSE: 0, checked: 1, n: 0, '': 'NULL' }],
    ['data', { '{"a": [1, "x"]}': '{"a": [1, "x"]}' }],
    ['loose', { '007': '007', 7: 7, '1.50': '1.50' }],
  ]) {
    it(`reads ${field} from ${Object.keys(pairs).join(' and ')}`, () => {
      load(deployment, 'cell', csvOf(field, Object.keys(pairs)), ...flags);
      const quoted = value => (typeof value === 'string' && value !== 'NULL' ? `'${value}'` : String(value));
      assert.deepEqual(deployment.rows(`SELECT quote(${field}) FROM cell ORDER BY id; DELETE FROM cell`), Object.values(pairs).map(quoted));
    });
  }

  it('names the line, the column and the cause of a cell that it cannot trust', () => {
    for (const [field, cells, cause, ...flags] of [
      ['day', ['2024-01-01', '01/02/2024'], /could be 2024-02-01 or 2024-01-02.*--dates day-first or --dates month-first/],
      ['day', ['13/02/2024', '02/13/2024'], /month first, but line 2 is written day first/],
      ['day', ['', '02/13/2024'], /you gave --dates day-first/, '--dates', 'day-first'],
      ['day', ['', '2023-02-29'], /is not a date/],
      ['day', ['', '2024'], /is not a date/],
      ['at', ['', '1/31/2024 10:00 EST'], /is not a date or time/],
      ['amount', ['5', '1.234'], /could be 1.234 or 1234.*--decimal point or --decimal comma/],
      ['size', ['5', '1,234'], /could be 1234 or 1.234/],
      ['amount', ['$5', '€5'], /one currency/],
      ...['about 5', '5%', '1.5k', '1,23.4', '#DIV/0!', 'NaN', '(5', '5²'].map(cell => ['amount', ['5', cell], /is not a number/]),
      ['count', ['5', '1.5'], /whole number/],
      ['count', ['5', '1.23457E+15'], /shortened by a spreadsheet/],
      ['flag', ['no', 'maybe'], /yes or no/],
      ['data', ['1', '{a'], /not JSON/],
    ]) {
      const message = refusal(deployment, 'cell', csvOf(field, cells), ...flags);
      assert.match(message, new RegExp(`in.csv, line 3, column "${field}"`));
      assert.match(message, cause);
    }
    assert.equal(deployment.sql('SELECT count(*) FROM cell'), '0');
  });

  it('refuses a file whose shape is in doubt', () => {
    for (const [text, cause, ...flags] of [
      ['', /is empty/],
      [Buffer.from(CLEAN, 'latin1'), /line 2: this is not UTF-8 text.*--encoding/],
      ['id,note\ng1,"open\ng2,"x"\ng3,y', /line 2, column 2: a quote/],
      ['id,note\ng1,"two\nlines"\ng2,"open', /line 4, column 2: a quote/],
      ['id,note\ng1,x, y', /line 2, column 3: "y" is beyond/],
      ['id,amount,note\ng1,1,234.50,', /line 2, column 2: .*looks like one number/],
      ['id,amount\ng1,5\n,5', /line 3, column "id": the key is empty/],
      ['day,amount\n2024-01-01,5.25\n2024-01-02,7\n,12.25', /line 4: this last row holds only the sum/, '--new-keys'],
      ['id,note,Note\ng1,x,y', /columns 2 .* and 3 .* would both fill note/],
      ['Who,What\na,b', /no column has the name of a field.*\nColumns: "Who", "What"/],
      [CLEAN, /no column "Donr_id" to map. Did you mean "donor_id"/, '--map', 'Donr_id=note'],
      [CLEAN, /no field "nte".*"note"/, '--map', 'note=nte'],
      [`id,note\ng1,${'x'.repeat(5 << 20)}`, /line 2: a line has at most 4 MiB/],
    ]) assert.match(refusal(deployment, 'gift', text, ...flags), cause);
    assert.deepEqual(gifts(), []);
  });

  it('says what it skipped, and keeps what only looks like totals or a note', () => {
    const said = notices(deployment, 'donor', 'Report\nname,id,Shoe\nTotal,17,\n\nAda Byron,18,\nTotal,,5\n');
    assert.match(said, /1 column that no field of donor takes: "Shoe"[^]*1 line above the header[^]*1 line of totals, from line 6/);
    assert.deepEqual(deployment.rows("SELECT name FROM donor WHERE id IN ('17', '18') ORDER BY id"), ['Total', 'Ada Byron']);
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
