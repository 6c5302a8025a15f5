// The tools read summaries that triggers keep. On random records, on past days, and after random
// edits, they must agree with a plain reading of the records.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { allRows } from './support/answers.mjs';
import { Donors, dateOf } from './support/donors.mjs';
import { ask } from './support/http.mjs';
import { Random } from './support/random.mjs';
import { insertions, literal, supportersApp } from './support/supporters.mjs';

const random = new Random();
const [FIRST_DAY, DAYS, PEOPLE, EVENTS] = [18262, 2000, 150, 20]; // from 2020-01-01
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const someDate = () => dateOf(FIRST_DAY + random.below(DAYS));
const flag = () => random.pick([false, false, true, null]);
const someone = () => `s${random.below(PEOPLE)}`;

const MAKERS = {
  Supporter: () => ({ do_not_contact: random.below(15) === 0, do_not_email: flag(), do_not_call: flag(), do_not_mail: flag() }),
  Donation: () => ({
    supporter_id: someone(), date: random.below(30) ? someDate() : null, amount: random.pick([10, 25.25, 50, 100, 250, 499.99, 1000, -20, -900]),
    status: random.pick([null, null, null, 'received', 'received', 'received', 'failed', 'pledged']), recurring: random.pick([null, null, false, true]),
  }),
  Volunteering: () => ({ supporter_id: `s${3 * random.below(PEOPLE / 3)}`, date: someDate(), hours: random.pick([2.5, 8, 20]) }),
  Engagement: () => ({ supporter_id: someone(), date: someDate() }),
  Event: () => ({ date: someDate() }),
  Participation: () => ({ supporter_id: someone(), event_id: `e${random.below(EVENTS)}`, date: random.below(4) ? null : someDate(), status: random.pick(['attended', 'attended', 'no show']) }),
};

/** A run of gifts at a steady gap, which may be none at all. */
function habit(person) {
  const [usual, start, gap] = [MAKERS.Donation(), FIRST_DAY + random.below(DAYS), random.pick([0, 7, 30, 30, 91, 365])];
  return many(random.below(8), turn => ({ ...(random.below(5) ? usual : MAKERS.Donation()), supporter_id: `s${person}`, date: dateOf(start + turn * gap) }));
}

function randomRows() {
  const sizes = { Supporter: PEOPLE - 5, Donation: 150, Volunteering: 250, Engagement: 200, Participation: 200, Event: EVENTS };
  const rows = Object.fromEntries(Object.entries(sizes).map(([entity, size]) => [entity, many(size, MAKERS[entity])]));
  rows.Donation.push(...many(PEOPLE, habit).flat());
  for (const [entity, records] of Object.entries(rows)) {
    rows[entity] = records.map((record, i) => [random.below(1e6), { id: entity[0].toLowerCase() + i, ...record }]).sort(([a], [b]) => a - b).map(([, record]) => record);
  }
  return rows;
}

/** Changes or removes about a third of `rows`, and gives the SQL that does the same. */
function edit(rows) {
  return Object.entries(rows).flatMap(([entity, records]) => many(Math.floor(records.length / 3), () => {
    const record = random.pick(records);
    if (random.below(3) === 0) {
      records.splice(records.indexOf(record), 1);
      return `DELETE FROM ${entity} WHERE id = '${record.id}';`;
    }
    const [name, value] = random.pick(Object.entries(MAKERS[entity]()));
    record[name] = value;
    const row = `INTO ${entity} (${Object.keys(record)}) VALUES (${Object.values(record).map(literal)})`;
    return random.pick([
      `UPDATE ${entity} SET ${name} = ${literal(value)} WHERE id = '${record.id}';`,
      `INSERT ${row} ON CONFLICT DO UPDATE SET ${name} = excluded.${name};`,
      `INSERT OR IGNORE ${row}; REPLACE ${row};`,
      `PRAGMA recursive_triggers = ON; REPLACE ${row}; PRAGMA recursive_triggers = OFF;`,
    ]);
  })).join('\n');
}

const SEGMENTS = {
  at_risk: ['get_at_risk_supporters', 'atRisk'], alerts: ['get_relationship_alerts', 'alerts'], recognition: ['get_recognition_queue', 'recognition'],
  conversion: ['get_conversion_opportunities', 'conversion'], resurrection: ['get_resurrection_opportunities', 'resurrection'],
};

test(`segments and fiscal years agree with a plain model (SEED=${Random.SEED})`, async t => {
  const rows = randomRows();
  const app = supportersApp(t, {}, { '"fiscal_year_start_month": 1': '"fiscal_year_start_month": 7', '"top_donors": 100': '"top_donors": 8' });
  app.sql(insertions(rows), 'supporters');
  const [key, server] = [app.run('key', 'add'), await app.serve()];
  const met = new Set();

  async function compare(as_of) {
    const model = new Donors(rows, as_of, 8);
    const sizes = (await ask(server.url, key, 'get_campaign_recommendations', { as_of })).rows;
    for (const [segment, [tool, method]] of Object.entries(SEGMENTS)) {
      const [expected, answer] = [model[method](), await ask(server.url, key, tool, { as_of, limit: 1 })];
      const lines = list => list.map(row => Object.keys(expected[0] ?? row).map(name => row[name]).join(' ')).sort();
      const listed = await allRows((...call) => ask(server.url, key, ...call), tool, { as_of, limit: 500 });
      assert.deepEqual(lines(listed), lines(expected), `${tool} on ${as_of}`);
      const people = new Set(expected.map(row => row.id)).size;
      assert.deepEqual([answer.summary.supporters, sizes.find(row => row.segment === segment).supporters], [people, people], `${segment} on ${as_of}`);
      for (const row of expected) met.add(row.type ?? segment);
    }
    const current = Number(as_of.slice(0, 4)) + (as_of.slice(5) >= '07' ? 1 : 0);
    for (const year of [undefined, current - 1]) {
      const { giving, retention } = await ask(server.url, key, 'get_summary_stats', { as_of, year });
      assert.deepEqual({ total: giving.total, ...retention }, model.year(`${(year ?? current) - 1}-07-01`), `year ${year} on ${as_of}`);
    }
  }

  for (const as_of of ['2024-02-29', '2025-03-31', ...many(6, someDate)]) await compare(as_of);
  app.sql(`BEGIN;\n${edit(rows)}\nCOMMIT;`, 'supporters');
  for (const as_of of ['2025-07-01', ...many(6, someDate)]) await compare(as_of);
  assert.equal(met.size, 10, `only ${[...met]} came up`);
});
