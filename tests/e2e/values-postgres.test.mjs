// Values on PostgreSQL: the suite that every source passes, and its own types and collations.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { openValues, valueSuite } from './suites/values.mjs';
import { allRows, column } from './support/answers.mjs';
import { writableOn } from './support/lists.mjs';
import { startCluster } from './support/postgres.mjs';

const cluster = await startCluster({ after }, 'timezone=Asia/Shanghai');
// Import writes as the login, which owns nothing.
cluster.sql('ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO authenticator', 'template1');
const Deployment = writableOn(cluster, {});
const open = (t, sql, config) => openValues(Deployment, t, sql, config);

valueSuite(Deployment, { zoneOfClock: 'Asia/Shanghai', asTime: sql => sql, moment: 'timestamptz', blob: 'bytea', zeros: n => `decode(repeat('00', ${n}), 'hex')`, letters: n => `repeat('x', ${n})` });

describe('PostgreSQL', () => {
  it('starts a day at its first midnight, and pages by an index that has a collation of its own', async t => {
    const { ids, paged } = await open(t, `CREATE TABLE t (id int PRIMARY KEY, at timestamptz); INSERT INTO t VALUES (1, '2024-10-27 00:30Z');
      CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      CREATE TABLE word (a text COLLATE loose NOT NULL); CREATE UNIQUE INDEX ON word (a COLLATE "C"); INSERT INTO word VALUES ('a'), ('A'), ('b'), ('B');`, { time_zone: 'Atlantic/Azores' });
    assert.deepEqual([await ids({ at: '2024-10-27' }), await ids({ at: { $lte: '2024-10-26' } })], [[1], []]);
    assert.deepEqual(await paged([], 'word', 'a'), ['A', 'a', 'B', 'b']);
  });

  it('takes the zone of a timestamp from its default, unless Prisma fills it in, and reads a range of them likewise', async t => {
    const sql = `CREATE TABLE t (id int PRIMARY KEY, here timestamp DEFAULT now(), utc timestamp DEFAULT (now() AT TIME ZONE 'utc'), span tsrange);
      INSERT INTO t VALUES (1, '2024-04-01 08:00', '2024-04-01 08:00', '[2024-03-31 20:00, 2024-03-31 21:00)');`;
    const { query, deployment } = await open(t, sql, { time_zone: 'Asia/Tokyo' });
    const fields = ['here', 'utc'];
    assert.deepEqual((await query({ fields })).rows, [{ here: '2024-04-01T09:00:00+09:00', utc: '2024-04-01T17:00:00+09:00' }]);
    deployment.sql('CREATE TABLE _prisma_migrations (id text PRIMARY KEY)');
    deployment.publish();
    assert.deepEqual(column(deployment.call('ann', 'query', { entity: 't', fields }), 'here'), ['2024-04-01T17:00:00+09:00']);
    for (const [$contains, expected] of [['2024-04-01', [1]], ['2024-03-31', []], ['2024-04-01T05:30+09:00', [1]], ['2024-03-31 20:30', [1]]]) assert.deepEqual(column(deployment.call('ann', 'query', { entity: 't', where: { span: { $contains } } })), expected, $contains);
  });

  it("leaves policies and views in the database's zone, and takes a birthday under a policy for a day", async t => {
    const { ids, query } = await open(t, `CREATE TABLE t (id int PRIMARY KEY, publish_at timestamp DEFAULT now(), born timestamp);
      INSERT INTO t VALUES (1, now() + interval '1 hour', NULL), (2, now() - interval '1 hour', '1990-05-01');
      CREATE TABLE offer AS SELECT id, publish_at FROM t; CREATE VIEW live AS SELECT id FROM offer WHERE publish_at <= now();
      ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (publish_at <= now());`, { time_zone: 'Pacific/Auckland' });
    assert.deepEqual([await ids({}), await ids({}, 'live')], [[2], [2]]);
    assert.deepEqual(column(await query({}), 'born'), ['1990-05-01T00:00:00']);
  });

  it('shows and reads moments in time_zone wherever they are', async t => {
    const { deployment, ids, query, groups, paged } = await open(t, `CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1);
      CREATE TABLE t (id int PRIMARY KEY, p_id int REFERENCES p, at timestamptz, times timestamptz[], span tstzrange, clock timestamp);
      INSERT INTO t VALUES (1, 1, '2024-06-30 21:30Z', '{2024-06-30 21:30Z,NULL}', '[2024-06-30 21:30Z,2024-06-30 22:30Z)', '2024-06-30 23:30'),
        (2, NULL, '2024-06-30 22:30Z', NULL, NULL, '2024-07-01 00:30');`, { time_zone: 'CET' });
    const at = '2024-06-30T23:30:00+02:00';
    const row = { id: 1, p_id: 1, at, times: [at, null], span: '["2024-06-30 23:30:00+02","2024-07-01 00:30:00+02")', clock: '2024-06-30T23:30:00' };
    assert.deepEqual([(await query({ id: 1 })).rows, (await query({ include: ['t'] }, 'p')).rows[0].t], [[row], [row]]);
    for (const where of [{ times: '2024-06-30T23:30' }, { span: '[2024-06-30 23:30, 2024-07-01 00:30)' }, { span: { $contains: '[2024-06-30 23:45,2024-07-01)' } }]) assert.deepEqual(await ids(where), [1], JSON.stringify(where));
    assert.deepEqual(await groups({ group_by: ['at:month'], measures: [{ op: 'max', field: 'at' }] }), [['2024-06', at], ['2024-07', '2024-07-01T00:30:00+02:00']]);
    assert.deepEqual([await paged(['-at']), (await groups({ group_by: ['at'] })).length], [[2, 1], 2]);

    fs.writeFileSync(deployment.path('until.sql'), 'SELECT at, at AS day FROM {{t}} AS t WHERE clock <= :until');
    const results = { rows: { fields: { at: 'datetime', day: 'date' }, order: ['at'] } };
    deployment.publish({ tools: { until: { description: 'Times.', sql: 'until.sql', parameters: { until: { type: 'datetime' } }, results } } });
    assert.deepEqual(deployment.call('ann', 'until', { until: '2024-06-30T23:45' }).rows, [{ at, day: '2024-06-30' }]);
  });

  it('pages through citext whose operators are outside the search path', async t => {
    const { deployment, paged, groups, aggregate } = await open(t, `CREATE SCHEMA ext; CREATE EXTENSION citext SCHEMA ext;
      CREATE TABLE tag (name ext.citext PRIMARY KEY); INSERT INTO tag VALUES ('a'), ('B'), ('c'), ('D');
      CREATE TABLE t (id int PRIMARY KEY, name ext.citext); INSERT INTO t VALUES (1, 'c'), (2, 'B'), (3, NULL), (4, 'b'), (5, 'a');
      CREATE VIEW v AS SELECT name FROM t WHERE name IS NOT NULL;`, { entities: { v: { key: ['name'] } } });
    assert.deepEqual([await paged([], 'tag', 'name'), await paged(['-name'], 'tag', 'name')], [['a', 'B', 'c', 'D'], ['D', 'c', 'B', 'a']]);
    assert.deepEqual([await paged(['name']), await paged(['-name'])], [[5, 2, 4, 1, 3], [1, 2, 4, 5, 3]]);
    assert.deepEqual(await paged([], 'v', 'name'), ['a', 'B', 'b', 'c']);
    assert.deepEqual((await groups({ group_by: ['name'] })).map(([name, count]) => [name?.toLowerCase(), count]), [['a', 1], ['b', 2], ['c', 1], [undefined, 1]]);
    assert.deepEqual((await aggregate({ measures: ['min', 'max'].map(op => ({ op, field: 'name' })) }, 'tag')).rows, [{ min_name: 'a', max_name: 'D' }]);

    fs.writeFileSync(deployment.path('names.sql'), 'SELECT id, name FROM {{t}} AS t');
    const results = { rows: { fields: { id: 'integer', name: 'text' }, order: ['name', 'id'], paged: true } };
    deployment.publish({ tools: { names: { description: 'Names.', sql: 'names.sql', results } } });
    assert.deepEqual((await allRows((...call) => deployment.call('ann', ...call), 'names', { limit: 1 })).map(row => row.id), [5, 2, 4, 1, 3]);
  });

  it('searches and sorts ranges as ranges', async t => {
    const { ask, ids, paged } = await open(t, `CREATE TYPE span AS RANGE (subtype = float8);
      CREATE TABLE t (id int PRIMARY KEY, nights daterange, seats int4range, during tstzrange, sizes int4multirange, own span);
      INSERT INTO t VALUES (1, '[2026-03-01,2026-03-10)', '[2,9)', '[2026-03-01 10:00Z,2026-03-01 12:00Z)', '{[1,3),[7,9)}', '[1.5,2.5)'),
        (2, '[2026-02-20,2026-03-05)', '[10,20)', '[2026-03-02 00:00Z,)', '{[3,7)}', '[10,20)');`);
    const cases = [
      ['nights', '2026-03-05', [1]], ['nights', '[2026-03-02,2026-03-04]', [1, 2]], ['seats', 2, [1]], ['seats', 9, []], ['during', '2026-03-01', [1]],
      ['during', '2026-03-01T13:00', []], ['sizes', 5, [2]], ['sizes', '[7,8]', [1]], ['own', 2, [1]], ['own', '[11,12]', [2]],
    ];
    for (const [field, $contains, expected] of cases) assert.deepEqual(await ids({ [field]: { $contains } }), expected, `${field} ${$contains}`);
    assert.deepEqual([await ids({ seats: '[2,8]' }), await paged(['seats']), await paged(['-own'])], [[1], [1, 2], [2, 1]]);
    assert.match(await ask('query', { entity: 't', where: { seats: { $contains: 'many' } } }), /^INVALID_ARGUMENT/);
    assert.deepEqual((await ask('describe', { entity: 't' })).fields.map(field => field.type), ['integer', ...Array(5).fill('range')]);
  });

  it('adds up durations', async t => {
    const { aggregate } = await open(t, "CREATE TABLE t (id int PRIMARY KEY, took interval); INSERT INTO t VALUES (1, '90 minutes'), (2, '45 minutes');");
    assert.deepEqual((await aggregate({ measures: ['sum', 'avg'].map(op => ({ op, field: 'took', as: op })), sort: ['-sum'] })).rows, [{ sum: '02:15:00', avg: '01:07:30' }]);
  });

  it('pages through partitions that have no key, and says so where the role cannot read a ctid', async t => {
    const { paged, query } = await open(t, `CREATE TABLE t (id int) PARTITION BY LIST (id);
      CREATE TABLE odd PARTITION OF t FOR VALUES IN (1, 3); CREATE TABLE even PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (2), (3), (4);
      CREATE TABLE part (id int, pay int); INSERT INTO part VALUES (1, 1), (2, 2);
      REVOKE SELECT ON part FROM authenticated; GRANT SELECT (id) ON part TO authenticated;`);
    assert.deepEqual((await paged([])).sort(), [1, 2, 3, 4]);
    const answer = await query({ limit: 1 }, 'part');
    assert.deepEqual([column(answer), answer.truncated], [[1], true]);
  });

  it('finds an item of an array in another letter case', async t => {
    const { query } = await open(t, "CREATE TABLE t (id int PRIMARY KEY, tags text[]); INSERT INTO t VALUES (1, '{Red}');");
    assert.match((await query({ where: { tags: 'red' } })).note, /letter case/);
  });
});
