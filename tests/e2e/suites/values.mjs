// That a value is right or the reply says why not, on any source.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { allRows, column } from '../support/answers.mjs';
import { importCsv } from './hard-writes.mjs';

/** Publishes `sql` with every table open, and gives ways to read it as a user whose id is ann. */
export async function openValues(Deployment, t, sql, config = {}) {
  const deployment = Deployment.published(t, { default_operations: ['read'], tool_style: 'compact', entities: {}, ...config }, sql);
  const server = await deployment.serve();
  const { ask } = await deployment.assistant(server, 'ann');
  const query = (args, entity = 't') => ask('query', { entity, ...args });
  const aggregate = (args, entity = 't') => ask('aggregate', { entity, ...args });
  return {
    deployment, server, ask, query, aggregate,
    ids: async (where, entity) => column(await query({ where }, entity)),
    paged: async (sort, entity = 't', field = 'id') => (await allRows(ask, 'query', { entity, sort, limit: 1 })).map(row => row[field]),
    groups: async (args, entity = 't') => (await allRows(ask, 'aggregate', { entity, limit: 1, ...args })).map(Object.values),
  };
}

/** `kinds` gives the source's words for a time with a zone and for bytes, SQL for long values and for comparing times, and the zone of its clock. */
export function valueSuite(Deployment, kinds) {
  const open = (...args) => openValues(Deployment, ...args);
  const TIMES = `CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);
    CREATE TABLE t (id INTEGER PRIMARY KEY, p_id INTEGER REFERENCES p, at ${kinds.moment}, clock TIMESTAMP, day DATE);
    INSERT INTO t VALUES (1, 1, '2024-03-31T14:00:00Z', '2024-03-31 00:00:00', '2024-03-30'),
      (2, 1, '2024-03-31T21:00:00-04:00', '2024-03-31 23:59:59', '2024-03-31'),
      (3, 1, '2024-03-31T03:59:59Z', '2024-04-01 00:00:00', '2024-04-01'), (4, 1, NULL, NULL, NULL);`;

  describe('days', () => {
    it('are whole under every operator', async t => {
      const { ids } = await open(t, TIMES);
      const day = '2024-03-31';
      const cases = [['$eq', [1, 2]], ['$ne', [3, 4]], ['$lte', [1, 2]], ['$lt', []], ['$gt', [3]], ['$gte', [1, 2, 3]]];
      for (const [op, expected] of cases) assert.deepEqual(await ids({ clock: { [op]: day } }), expected, op);
      assert.deepEqual(await ids({ clock: { $in: ['2024-04-01', '2024-03-31T23:59:59'] } }), [2, 3]);
      assert.deepEqual(await ids({ clock: { $nin: [day, null] } }), [3]);
      assert.deepEqual([await ids({ at: day }), await ids({ at: { $gt: day } }), await ids({ day: { $lte: day } })], [[1, 3], [2], [1, 2]]);
    });

    it('and months are those of time_zone, which a reply with buckets names', async t => {
      const tools = { today: { description: 'Today.', parameters: { on: { type: 'date', default: 'today' } }, sql: 'today.sql', results: { all: { one: true, fields: { day: 'date' } } } } };
      const entities = { t: { rows: { read: { $or: [{ at: { $lte: '2024-03-31' } }, { at: null }] } } } };
      const { deployment, ids, aggregate, groups, query } = await open(t, TIMES, { time_zone: 'America/New_York', entities });
      assert.deepEqual([await ids({ at: '2024-03-31' }), await ids({ at: '2024-03-30' }), await ids({ at: '2024-03-31T21:00' })], [[1, 2], [3], [2]]);
      assert.deepEqual([await ids({ clock: '2024-03-31T04:00:00Z' }), await ids({ day: '2024-03-31T00:00:00Z' })], [[1], [2]]);
      assert.deepEqual(await aggregate({ group_by: ['at:month'] }), { rows: [{ 'at:month': '2024-03', count: 3 }, { 'at:month': null, count: 1 }], time_zone: 'America/New_York' });
      assert.deepEqual(await groups({ group_by: ['clock:month', 'day:month'] }), [['2024-03', '2024-03', 2], ['2024-04', '2024-04', 1], [null, null, 1]]);
      assert.deepEqual(column((await query({ include: ['t'] }, 'p')).rows.map(row => ({ rows: row.t }))[0]), [1, 2, 3, 4]);
      assert.equal(column(await query({ id: 2 }), 'at')[0], '2024-03-31T21:00:00-04:00');

      fs.writeFileSync(deployment.path('today.sql'), 'SELECT :on AS day');
      // At any moment, one of these has another date than UTC.
      for (const time_zone of ['Pacific/Kiritimati', 'Pacific/Pago_Pago']) {
        deployment.publish({ time_zone, tools });
        const today = () => new Date().toLocaleDateString('sv', { timeZone: time_zone });
        assert.ok([today(), deployment.call('ann', 'today').all.day, today()].some((day, i, all) => i !== 1 && day === all[1]), time_zone);
      }
    });

    it('hold the rows that the database stamped, after init in another zone', t => {
      const deployment = new Deployment(t);
      deployment.sql('CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP); INSERT INTO t (id) VALUES (1), (2), (3);');
      const { TZ } = process.env;
      process.env.TZ = 'Asia/Tokyo';
      t.after(() => (TZ === undefined ? delete process.env.TZ : (process.env.TZ = TZ)));
      deployment.run('init', '--source', deployment.source(), '--expose', 'read');
      assert.match(fs.readFileSync(deployment.path('postern.jsonc'), 'utf8'), new RegExp(`"time_zone": "Asia/Tokyo",.*\\s+"stored_time_zone": "${kinds.zoneOfClock}"`));
      deployment.run('publish');
      deployment.run('user', 'add', 'ann');
      const [$gte, $lt] = [-1, 1].map(hours => new Date(Date.now() + hours * 1800e3).toISOString());
      assert.deepEqual(deployment.call('ann', 'aggregate', { entity: 't', where: { at: { $gte, $lt } } }).rows, [{ count: 3 }]);
    });

    it('are those of time_zone for times that are stored in UTC, however they are read or written', t => {
      const sql = `CREATE TABLE ar_internal_metadata (key TEXT); CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMP, born TIMESTAMP);
        INSERT INTO t VALUES (1, '2024-04-01 03:30:00', '2000-01-01 00:00:00'), (2, '2024-04-01 04:30:00', NULL);`;
      const entities = { t: { operations: ['read', 'create'], writes: { create: 'direct' }, rows: { read: { at: { $lte: '2024-03-31' } } } } };
      const deployment = Deployment.published(t, { time_zone: 'America/New_York', entities }, sql);
      deployment.run('user', 'add', 'ann');
      const shown = '2024-03-31T23:30:00-04:00';
      for (const at of ['2024-03-31', '2024-03-31T23:30', shown]) assert.deepEqual(column(deployment.call('ann', 'query_t', { where: { at } }), 'at'), [shown], at);
      assert.deepEqual(deployment.call('ann', 'aggregate', { entity: 't', group_by: ['at:month', 'born:year'] }).rows, [{ 'at:month': '2024-03', 'born:year': '2000', count: 1 }]);

      assert.deepEqual(column(deployment.call('ann', 'create_t', { records: [{ id: 3, at: '2024-03-31T22:00:00' }] }), 'at'), ['2024-03-31T22:00:00-04:00']);
      assert.match(importCsv(deployment, 't', 'id,at\n4,2024-03-31 21:00\n').stdout, /1 added/);
      assert.equal(deployment.sql('SELECT at FROM t WHERE id > 2 ORDER BY id'), '2024-04-01 02:00:00\n2024-04-01 01:00:00');

      fs.writeFileSync(deployment.path('since.sql'), `SELECT count(*) AS n FROM {{t}} AS t WHERE ${kinds.asTime('at')} >= ${kinds.asTime(':since')}`);
      deployment.publish({ tools: { since: { description: 'Counts.', sql: 'since.sql', parameters: { since: { type: 'datetime' } }, results: { all: { one: true, fields: { n: 'integer' } } } } } });
      assert.equal(deployment.call('ann', 'since', { since: '2024-03-31T21:30' }).all.n, 2);
    });

    it('are as written where a view computes them, and as stored where it passes them on', t => {
      const month = kinds.moment === 'timestamptz' ? "date_trunc('month', at)" : "datetime(at, 'start of month')";
      const sql = `CREATE TABLE t (id INTEGER PRIMARY KEY, at TIMESTAMP DEFAULT CURRENT_TIMESTAMP); INSERT INTO t VALUES (1, '2024-03-15 02:00:00');
        CREATE VIEW v AS SELECT ${month} AS start, max(coalesce(at, at)) AS latest FROM t GROUP BY 1; CREATE VIEW w AS SELECT start, latest FROM v;`;
      const deployment = Deployment.published(t, { time_zone: 'America/New_York', stored_time_zone: 'UTC', default_operations: ['read'], entities: {} }, sql);
      deployment.run('user', 'add', 'ann');
      for (const entity of ['v', 'w']) {
        const { rows } = deployment.call('ann', 'aggregate', { entity, where: { start: '2024-03-01' }, group_by: ['start:month', 'latest:day'] });
        assert.deepEqual(rows, [{ 'start:month': '2024-03', 'latest:day': '2024-03-14', count: 1 }], entity);
      }
    });

    it('are what an empty column holds if its name says so', async t => {
      const { deployment, groups } = await open(t, 'CREATE TABLE t (id INTEGER PRIMARY KEY, born TIMESTAMP, due_on TIMESTAMP, created_on TIMESTAMP, seen TIMESTAMP);', { time_zone: 'America/New_York', stored_time_zone: 'UTC' });
      deployment.sql(`INSERT INTO t VALUES (1${", '1990-05-01 00:00:00'".repeat(4)})`);
      assert.deepEqual(await groups({ group_by: ['born:day', 'due_on:day', 'created_on:day', 'seen:day'] }), [['1990-05-01', '1990-05-01', '1990-04-30', '1990-04-30', 1]]);
    });

    it('end the cursors of another time zone', async t => {
      const { deployment, query } = await open(t, TIMES);
      const { next_cursor: cursor } = await query({ sort: ['clock'], limit: 1 });
      deployment.publish({ time_zone: 'Asia/Tokyo' });
      assert.match(deployment.refusedCall('ann', 'query', { entity: 't', sort: ['clock'], cursor }), /^BAD_CURSOR/);
    });

    it('are whole in JSON too', async t => {
      const { ids } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, doc JSON);
        INSERT INTO t VALUES (1, '{"at": "2024-03-31T14:00:00Z"}'), (2, '{"at": "2024-03-31"}'), (3, '{"at": "2024-04-01 00:00"}');`);
      for (const [op, expected] of [['$eq', [1, 2]], ['$ne', [3]], ['$lte', [1, 2]], ['$gt', [3]]]) assert.deepEqual(await ids({ 'doc.at': { [op]: '2024-03-31' } }), expected, op);
    });

    it('do not stand for the times in them as an id', async t => {
      const { query } = await open(t, "CREATE TABLE t (at TIMESTAMP PRIMARY KEY); INSERT INTO t VALUES ('2024-03-31 14:00:00');");
      assert.match(await query({ id: '2024-03-31' }), /^NOT_FOUND/);
    });
  });

  describe('an empty answer', () => {
    it('tells of rows that differ only in letter case, if the caller may read them', async t => {
      const sql = `CREATE TABLE land (code TEXT PRIMARY KEY, name TEXT); INSERT INTO land VALUES ('NO', 'Norway');
        CREATE TABLE t (id INTEGER PRIMARY KEY, owner TEXT, city TEXT, land_code TEXT REFERENCES land, doc JSON);
        INSERT INTO t VALUES (1, 'ann', 'Ålesund', 'NO', '{"tag": "Red"}'), (2, 'bob', 'Bergen', 'NO', NULL);`;
      const { query, aggregate } = await open(t, sql, { entities: { t: { rows: { read: { owner: '{{user.id}}' } } } } });
      assert.match((await query({ where: { city: 'ålesund' } })).note, /letter case.*city is "Ålesund"/);
      assert.match((await aggregate({ where: { city: { $in: ['ÅLESUND', 'x'] } } })).note, /city is "Ålesund"/);
      assert.match((await query({ where: { 'land.name': 'norway' } })).note, /land\.name is "Norway"/);
      assert.match((await query({ where: { 'doc.tag': 'red' } })).note, /letter case/);
      assert.match((await query({ where: { 't.city': 'ålesund' } }, 'land')).note, /letter case/);
      assert.match(await query({ id: 'no' }, 'land'), /^NOT_FOUND.*code is "NO"/);
      for (const where of [{ city: 'bergen' }, { city: 'nowhere' }, { city: 'ålesund', id: 2 }]) assert.deepEqual(await query({ where }), { rows: [] });
      assert.deepEqual(await query({ where: { 't.city': 'bergen' } }, 'land'), { rows: [] });
    });
  });

  describe('paths', () => {
    const SQL = `CREATE TABLE maker (id INTEGER PRIMARY KEY, name TEXT, secret TEXT, open BOOLEAN);
      CREATE TABLE t (id INTEGER PRIMARY KEY, maker_id INTEGER REFERENCES maker, doc JSON);
      INSERT INTO maker VALUES (1, 'Zinc', 'a', true), (2, 'Alder', 'b', true), (3, 'Birch', 'c', false);
      INSERT INTO t VALUES (1, 1, '{"n": 10, "c": "x"}'), (2, 2, '{"n": 9.5, "c": "x y"}'), (3, 3, '{"n": "n/a", "c": true}'),
        (4, NULL, '{"n": null}'), (5, 2, '{"n": "0.25", "c": "x"}');`;
    const entities = { maker: { fields: { '*': 'show', secret: 'mask' }, rows: { read: { open: true } } }, t: { rows: { read: true } } };

    it("sort by a parent's field, under the parent's rules", async t => {
      const { paged, query } = await open(t, SQL, { entities });
      assert.deepEqual([await paged(['maker.name']), await paged(['-maker.name'])], [[2, 5, 1, 3, 4], [1, 2, 5, 3, 4]]);
      assert.match(await query({ sort: ['maker.secret'] }), /^NOT_ALLOWED/);
      assert.match(await query({ sort: ['t.id'] }, 'maker'), /^INVALID_ARGUMENT: maker has many t/);
    });

    it('order amounts that JSON holds as strings by their number', async t => {
      const { paged, ids, aggregate } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, doc JSON);
        INSERT INTO t VALUES (1, '{"p": "12.50"}'), (2, '{"p": "9.00"}'), (3, '{"p": 10}'), (4, '{"p": true}');`);
      assert.deepEqual([await paged(['doc.p']), await paged(['-doc.p'])], [[2, 3, 1, 4], [1, 3, 2, 4]]);
      assert.deepEqual([await ids({ 'doc.p': { $gt: 9.5 } }), await ids({ 'doc.p': { $lt: 10 } })], [[1, 3], [2]]);
      assert.deepEqual((await aggregate({ measures: ['min', 'max'].map(op => ({ op, field: 'doc.p', as: op })) })).rows, [{ min: '9.00', max: '12.50' }]);
    });

    it('sort, group and measure by a value in JSON', async t => {
      const { paged, groups, aggregate } = await open(t, SQL, { entities });
      assert.deepEqual([await paged(['doc.n']), await paged(['-doc.n'])], [[5, 2, 1, 3, 4], [1, 2, 5, 3, 4]]);
      assert.deepEqual(await groups({ group_by: ['doc.c'] }), [['x', 2], ['x y', 1], [true, 1], [null, 1]]);
      const answer = await aggregate({ measures: ['sum', 'min', 'max', 'count'].map(op => ({ op, field: 'doc.n', as: op })) });
      assert.deepEqual([answer.rows, answer.unreadable], [[{ sum: 19.75, min: '0.25', max: 10, count: 4 }], { 'doc.n': 1 }]);
    });
  });

  describe('a table without a primary key', () => {
    const SQL = `CREATE TABLE t (line TEXT); INSERT INTO t VALUES ('b'), ('a'), ('b'), (NULL);
      CREATE TABLE u (pay INTEGER NOT NULL UNIQUE, name TEXT); INSERT INTO u VALUES (30, 'first'), (10, 'second'), (20, 'third');
      CREATE TABLE v (code TEXT UNIQUE, n INTEGER); INSERT INTO v VALUES (NULL, 1), ('b', 2), (NULL, 3), ('a', 4);`;

    it('pages by a unique field, or else by its row id', async t => {
      const { deployment, paged, query } = await open(t, SQL);
      assert.deepEqual([await paged([], 't', 'line'), await paged(['-line'], 't', 'line')], [['b', 'a', 'b', null], ['b', 'b', 'a', null]]);
      assert.deepEqual(await paged([], 'v', 'n'), [4, 2, 1, 3]);
      const first = await query({ limit: 1 }, 'u');
      deployment.sql('UPDATE u SET name = name');
      assert.deepEqual([column(first, 'pay'), column(await query({ cursor: first.next_cursor }, 'u'), 'pay')], [[10], [20, 30]]);
    });

    for (const access of ['hide', 'mask']) {
      it(`is not ordered by a unique field under "${access}"`, async t => {
        const { paged } = await open(t, SQL, { entities: { u: { fields: { name: 'show', pay: access } } } });
        assert.deepEqual(await paged([], 'u', 'name'), ['first', 'second', 'third']);
      });
    }
  });

  describe('long values', () => {
    it('fill a default reply no further than clients pass on whole', async t => {
      const rows = Array.from({ length: 500 }, (_, i) => `(${i}, '${'"'.repeat(i % 2 ? 40 : 4)}')`);
      const { query } = await open(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT); INSERT INTO t VALUES ${rows};`);
      const answer = await query({ limit: 500 });
      const text = JSON.stringify(answer);
      assert.ok(answer.next_cursor && text.length < 12000 && JSON.stringify([text, answer]).length < 40000);
    });

    it('in a BLOB come only when named, unless the BLOB is a key', async t => {
      const sql = `CREATE TABLE p (id ${kinds.blob} PRIMARY KEY); INSERT INTO p VALUES (${kinds.zeros(2)});
        CREATE TABLE t (id INTEGER PRIMARY KEY, p_id ${kinds.blob} REFERENCES p, scan ${kinds.blob});
        INSERT INTO t VALUES (1, ${kinds.zeros(2)}, ${kinds.zeros(20000)}), (2, NULL, ${kinds.zeros(3)}), (3, NULL, NULL);`;
      const { query } = await open(t, sql);
      const answer = await query({});
      assert.deepEqual([column(answer, 'scan'), answer.rows[0].p_id], [[{ bytes: 20000 }, { bytes: 3 }, null], { base64: 'AAA=' }]);
      assert.match(answer.note, /BLOB.*fields/);
      assert.deepEqual(column(await query({ include: ['t'] }, 'p'), 't'), [[answer.rows[0]]]);
      assert.deepEqual(await query({ id: 2, fields: ['scan'] }), { rows: [{ scan: { base64: 'AAAA' } }] });
      let bytes = 0;
      for (let from_byte = 0; from_byte !== undefined; ) {
        const [scan] = column(await query({ id: 1, fields: ['scan'], from_byte }), 'scan');
        bytes += Buffer.from(scan.part.base64, 'base64').length;
        from_byte = scan.next_byte;
      }
      assert.equal(bytes, 20000);
    });

    it('are read in slices, and never loaded whole', async t => {
      const size = 70_000_000;
      const sql = `CREATE TABLE p (id INTEGER PRIMARY KEY); INSERT INTO p VALUES (1);
        CREATE TABLE t (id INTEGER PRIMARY KEY, p_id INTEGER REFERENCES p, body TEXT, scan ${kinds.blob});
        INSERT INTO t VALUES (1, 1, 'short', NULL), (2, 1, ${kinds.letters(size)}, NULL), (3, 1, 'é', ${kinds.zeros(size)});`;
      const { ask, query, server } = await open(t, sql, { limits: { query_ms: 60000 } });
      const peak = () => Number(fs.readFileSync(`/proc/${server.pid}/status`, 'utf8').match(/VmHWM:\s+(\d+)/)?.[1]) * 1024;
      await query({ id: 1 });
      const before = peak();
      const rows = await allRows(ask, 'query', { entity: 't' });
      assert.deepEqual([rows[0].body, rows[1].body.bytes, rows[2].body, rows[2].scan], ['short', size, 'é', { bytes: size }]);
      assert.deepEqual(column(await query({ id: 2, fields: ['body'], from_byte: size - 3 }), 'body'), [{ part: 'xxx', bytes: size }]);
      assert.equal(column(await query({ id: 3, fields: ['scan'] }), 'scan')[0].bytes, size);
      assert.equal(column(await query({ include: ['t'] }, 'p'), 't')[0][1].body.bytes, size);
      assert.ok(peak() - before < size / 2, `grew by ${peak() - before}`);
    });
  });
}
