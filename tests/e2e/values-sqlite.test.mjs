// Values on SQLite: the suite that every source passes, and what drivers and loose types leave in a file.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { openValues, valueSuite } from './suites/values.mjs';
import { column } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';

const open = (t, sql, config) => openValues(Deployment, t, sql, config);
const measuresOf = (field, ...ops) => ({ measures: ops.map(op => ({ op, field, as: op })) });

valueSuite(Deployment, { zoneOfClock: 'UTC', asTime: sql => `datetime(${sql})`, moment: 'DATETIME', blob: 'BLOB', zeros: n => `zeroblob(${n})`, letters: n => `printf('%.*c', ${n}, 'x')` });

describe('SQLite', () => {
  const DAYS = `CREATE TABLE t (id INTEGER PRIMARY KEY, day DATE, at DATETIME, owner TEXT DEFAULT 'ann');
    INSERT INTO t (day) VALUES ('2024-03-05'), ('2024-03-05T00:00:00'), ('2024-03-05 00:00:00'), (1735689600), ('3/15/2024'); UPDATE t SET at = day;`;

  it('takes no year or count of days for a time in 1970, and no stray text for a date', async t => {
    const { groups, query } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, at DATETIME, words TEXT);
      INSERT INTO t VALUES (1, 45356, 'n/a'), (2, 2024, '3/5/2023'), (3, 20240305143000, '2024-03-07');`);
    assert.deepEqual(await groups({ group_by: ['at:day'] }), [['2024-03-05', 1], [null, 2]]);
    const answer = await query({ where: { words: { $gte: '2024-03-06' } } });
    assert.deepEqual([column(answer), answer.unreadable], [[3], { words: 2 }]);
  });

  it('sorts and groups dates by the moment, and counts those that it cannot read', async t => {
    const { paged, groups, aggregate, query } = await open(t, DAYS, { time_zone: 'America/New_York' });
    assert.deepEqual([await paged(['day']), await paged(['-day'])], [[1, 2, 3, 4, 5], [4, 1, 2, 3, 5]]);
    assert.deepEqual(await groups({ group_by: ['day'] }), [['2024-03-05', 3], ['2025-01-01', 1], ['3/15/2024', 1]]);
    assert.deepEqual(await groups({ group_by: ['at'], sort: ['-at'] }), [[1735689600, 1], ['2024-03-05', 3], ['3/15/2024', 1]]);
    const answers = [
      await aggregate(measuresOf('day', 'count_distinct')), await aggregate({ group_by: ['day:month'] }),
      await query({ where: { day: { $gte: '2024-03-01', $lte: '2024-03-31' } } }), await query({ sort: ['day'] }),
    ];
    for (const answer of answers) assert.deepEqual([answer.unreadable, /1 value of day could not be read as a date/.test(answer.note)], [{ day: 1 }, true]);
    assert.deepEqual([answers[0].rows, column(answers[2])], [[{ count_distinct: 3 }], [1, 2, 3]]);
    assert.equal((await query({ where: { day: '2024-03-05', id: { $lt: 5 } } })).note, undefined);
  });

  it('counts no unreadable value in a row that the caller may not read', async t => {
    const { query } = await open(t, `${DAYS} UPDATE t SET owner = 'bob' WHERE id = 5;`, { entities: { t: { rows: { read: { owner: '{{user.id}}' } } } } });
    assert.deepEqual(Object.keys(await query({ sort: ['day'] })), ['rows']);
  });

  it('lets no unreadable date through a rule by way of a negation', async t => {
    const { ids } = await open(t, DAYS, { entities: { t: { rows: { read: { $nor: [{ day: { $gt: '2024-03-10' } }] } } } } });
    assert.deepEqual(await ids({}), [1, 2, 3]);
  });

  it("reads a column's numbers in that column's unit", async t => {
    const days = [Date.UTC(1968, 4, 1), Date.UTC(1970, 0, 15), Date.UTC(1972, 4, 1), Date.UTC(1985, 4, 1)].map(BigInt);
    const units = { s: ms => ms / 1000n, ms: ms => ms, us: ms => ms * 1000n, ns: ms => ms * 1000000n, ticks: ms => (ms + 62135596800000n) * 10000n };
    const names = Object.keys(units);
    const { groups, ids, paged, query } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, ${names.map(name => `${name} DATETIME`)});
      INSERT INTO t (${names}) VALUES ${days.map(ms => `(${Object.values(units).map(inUnit => inUnit(ms))})`)};`);
    for (const name of names) {
      assert.deepEqual((await groups({ group_by: [`${name}:day`] })).map(([day]) => day), ['1968-05-01', '1970-01-15', '1972-05-01', '1985-05-01'], name);
      assert.deepEqual([await ids({ [name]: { $lt: '1980-01-01' } }), await paged([`-${name}`])], [[1, 2, 3], [4, 3, 2, 1]], name);
    }
    assert.deepEqual(await ids({ ms: { $gte: column(await query({ id: 3 }), 'ms')[0] } }), [3, 4]);
  });

  it('takes a date as the whole day in a text column, except in a rule', async t => {
    const sql = "CREATE TABLE t (id INTEGER PRIMARY KEY, at TEXT); INSERT INTO t (at) VALUES ('2024-03-31 14:00:00'), ('2024-03-31'), ('2024-04-01T00:00:00Z'), ('2024-04-02_report');";
    const { deployment, ids } = await open(t, sql);
    assert.deepEqual([await ids({ at: '2024-03-31' }), await ids({ at: { $lte: '2024-03-31' } }), await ids({ at: { $gt: '2024-03-31' } })], [[1, 2], [1, 2], [3, 4]]);
    deployment.publish({ entities: { t: { rows: { read: { at: '2024-03-31' } } } } });
    assert.deepEqual(column(deployment.call('ann', 'query', { entity: 't' })), [2]);
  });

  it('adds decimals before it rounds them', async t => {
    const { aggregate, ids } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, amount NUMERIC(10,2));
      WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) INSERT INTO t SELECT i, 0.125 FROM n; INSERT INTO t VALUES (101, 100.1 - 100);`);
    const totals = async id => (await aggregate({ ...measuresOf('amount', 'sum', 'avg'), where: { id } })).rows[0];
    assert.deepEqual([await totals({ $lte: 100 }), await totals({ $lte: 3 }), await totals(101)], [
      { sum: '12.50', avg: '0.125000' }, { sum: '0.375', avg: '0.125000' }, { sum: '0.10', avg: '0.100000' },
    ]);
    assert.deepEqual(await ids({ amount: 0.125, id: 1 }), [1]);
  });

  it('ranks no text above a number, and counts what it leaves out', async t => {
    const { aggregate, paged, groups, query } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, amount NUMERIC(10,2), loose);
      INSERT INTO t (amount) VALUES ('$5'), (10), (NULL), ('1,200.00'), (2); UPDATE t SET loose = amount;
      CREATE TABLE line (id INTEGER PRIMARY KEY, t_id INTEGER REFERENCES t); INSERT INTO line VALUES (1, 1), (2, 2);`);
    const answer = await aggregate(measuresOf('amount', 'sum', 'max', 'count'));
    assert.deepEqual([answer.rows, answer.unreadable], [[{ sum: '12.00', max: '10.00', count: 4 }], { amount: 2 }]);
    assert.match(answer.note, /2 values of amount could not be read as a number/);
    assert.deepEqual([await paged(['-amount']), await paged(['amount']), await paged(['-loose'])], [[2, 5, 1, 3, 4], [5, 2, 1, 4, 3], [2, 5, 4, 1, 3]]);
    assert.deepEqual((await groups({ group_by: ['amount'], sort: ['-amount'] })).map(([amount]) => amount), ['10.00', '2.00', '1,200.00', '$5', null]);
    assert.deepEqual((await aggregate(measuresOf('loose', 'sum', 'max'))).rows, [{ sum: 12, max: 10 }]);
    assert.deepEqual((await query({ where: { 't.amount': { $gt: 1 } } }, 'line')).unreadable, { 't.amount': 2 });
  });

  it("pages through a key whose index has another collation, and follows a parent's", async t => {
    const { paged } = await open(t, `CREATE TABLE k (name TEXT NOT NULL COLLATE NOCASE, PRIMARY KEY (name COLLATE BINARY)); INSERT INTO k VALUES ('a'), ('A'), ('B');
      CREATE TABLE p (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE); INSERT INTO p VALUES (1, 'B'), (2, 'a');
      CREATE TABLE t (id INTEGER PRIMARY KEY, p_id INTEGER REFERENCES p); INSERT INTO t VALUES (1, 1), (2, 2);`);
    assert.deepEqual([await paged([], 'k', 'name'), await paged(['-name'], 'k', 'name'), await paged(['p.name'])], [['A', 'a', 'B'], ['B', 'A', 'a'], [2, 1]]);
  });

  it('compares bytes where only the application has the collation, and says so', async t => {
    const { ids, paged, query } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE); CREATE INDEX by_name ON t (name);
      INSERT INTO t (name) VALUES ('a'), ('B'), ('c'), ('D'); CREATE VIEW v AS SELECT id, name FROM t;
      PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = replace(sql, 'NOCASE', 'LOCALIZED');`, { entities: { v: { key: ['id'] } } });
    for (const entity of ['t', 'v']) {
      assert.deepEqual([await ids({ name: { $in: ['a', 'D'] } }, entity), await paged(['name'], entity)], [[1, 4], [2, 4, 1, 3]]);
      assert.match((await query({ sort: ['name'] }, entity)).note, /byte by byte.*"localized"/);
    }
  });

  it('gives the size of bytes in a column of any type, also in a file in UTF-16', async t => {
    const { query } = await open(t, `PRAGMA encoding = 'UTF-16'; CREATE TABLE t (id INTEGER PRIMARY KEY, scan BLOB, loose, body TEXT);
      INSERT INTO t VALUES (1, zeroblob(120), zeroblob(20000), 'short'), (2, 'words', 7, printf('%.*c', 20000, 'x'));`);
    assert.deepEqual((await query({ id: 1 })).rows, [{ id: 1, scan: { bytes: 120 }, loose: { bytes: 20000 }, body: 'short' }]);
    const [row] = (await query({ id: 2 })).rows;
    assert.deepEqual([row.scan, row.loose, row.body.bytes, row.body.part.slice(0, 3)], ['words', 7, 20000, 'xxx']);
  });
});
