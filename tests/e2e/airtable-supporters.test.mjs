// The supporters app gives the same answers from SQLite and from a base with the same records.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { Airtable, AirtableDeployment, defineTables, link, money, select } from './support/airtable.mjs';
import { ask } from './support/http.mjs';
import { connect } from './support/oauth.mjs';
import { CALLS, ROWS, insertions, supportersApp } from './support/supporters.mjs';

const airtable = await new Airtable().start({ after });

const LINKS = { supporter_id: 'Supporter', campaign_id: 'Campaign', event_id: 'Event', team_member_id: 'TeamMember' };
const inBase = name => [...name].reverse().join('');

/** How a base holds a field: its type there, its cell for a value, and its mapping. */
function holding(entity, name) {
  const from = inBase(name);
  if (LINKS[name]) return { type: link(inBase(LINKS[name]), `Of ${entity}`), cell: id => [id], from };
  if (name === 'hours') return { type: 'duration', cell: hours => hours * 3600, from: { from, divide_by: 3600 } };
  // A checkbox cannot be unknown.
  if (/^do_not|recurring/.test(name)) return { type: select('Yes', 'No'), cell: flag => (flag ? 'Yes' : 'No'), from: { from, values: { Yes: true, No: false } } };
  const types = { amount: money, goal: money, audience_size: 'number', email: 'email', phone: 'phoneNumber', body: 'richText' };
  return { type: types[name] ?? (name.endsWith('date') ? 'date' : 'singleLineText'), cell: value => value, from };
}

const fieldsOf = entity => [...new Set(ROWS[entity].flatMap(Object.keys))].filter(name => name !== 'id');
const byEntity = (key, value) => Object.fromEntries(Object.keys(ROWS).map(entity => [key(entity), value(entity)]));
const recordOf = (entity, { id, ...row }) => ({
  id, ...Object.fromEntries(Object.entries(row).map(([name, value]) => [inBase(name), value === null ? null : holding(entity, name).cell(value)])),
});

/** The app on a base of ROWS, of which `entities` are mapped. */
async function onAirtable(t, entities, jobs) {
  const base = airtable.add(defineTables(byEntity(inBase, entity => Object.fromEntries(fieldsOf(entity).map(name => [inBase(name), holding(entity, name).type])))));
  for (const [entity, rows] of Object.entries(ROWS)) base.table(inBase(entity)).fill(rows.map(row => recordOf(entity, row)));
  const tables = Object.fromEntries(entities.map(entity => [entity, {
    table: inBase(entity), fields: Object.fromEntries(fieldsOf(entity).map(name => [name, holding(entity, name).from])),
  }]));
  const deployment = new AirtableDeployment(t, base);
  await deployment.run('init', '--app', 'supporters', '--source', deployment.source());
  if (!jobs) deployment.edit(/"jobs": \["insights"\],/, '');
  deployment.edit(/"confirmed": false,[^]*?^ {4}\}/m, () => `"calls_per_second": 1000, "tables": ${JSON.stringify(tables)}`);
  deployment.edit(/"calls_per_minute": \d+, "rows_per_day": \d+/, '"calls_per_minute": 100000');
  await deployment.run('publish');
  await deployment.run('mirror', 'refresh');
  return deployment;
}

/** Gives a function that asks a deployment's server, as a person there. */
async function askerOf(deployment) {
  const key = await deployment.run('user', 'add', 'ann');
  const server = await deployment.serve();
  const { access_token } = await connect(server, key);
  return (tool, args) => ask(server.url, access_token, tool, args);
}

async function assertSame(plain, mirrored, calls = CALLS) {
  const without = [];
  for (const [tool, args] of calls) {
    const [expected, answer] = await Promise.all([plain(tool, args), mirrored(tool, args)]);
    assert.equal(typeof answer, 'object', `${tool}: ${answer}`);
    const { mirror, ...rest } = answer;
    if (!mirror) without.push(tool);
    assert.equal(mirror?.note, undefined);
    // The way to fill what is missing differs, and so does a connection.
    for (const one of [expected, rest].flatMap(whole => whole.missing ?? [])) delete one.how_to_fill;
    if (tool === 'auth_status') assert.deepEqual(Object.keys(rest), Object.keys(expected));
    else assert.deepEqual(rest, expected, tool);
  }
  return without;
}

describe('the supporters app on Airtable', () => {
  it('answers all 40 tools as on SQLite, before and after records change', async t => {
    const [sqlite, mirrored] = [supportersApp(t), await onAirtable(t, Object.keys(ROWS))];
    const askers = await Promise.all([sqlite, mirrored].map(askerOf));
    assert.equal(new Set(CALLS.map(([tool]) => tool)).size, 40);
    assert.deepEqual((await assertSame(...askers)).sort(), ['auth_status', 'get_schema', 'help', 'query_kindmind', 'whoami']);

    const change = (entity, row) => mirrored.base.table(inBase(entity)).put(recordOf(entity, row));
    const gift = { id: 'd99', supporter_id: 's09', date: '2025-06-29', amount: 12.34 };
    change('Donation', gift);
    change('Donation', { id: 'd02', supporter_id: 's02', amount: 150 });
    change('Supporter', { id: 's03', do_not_email: false, name: 'Cara Flint' });
    change('VaultDocument', { id: 'k2', body: 'No livestock in the barn.' });
    sqlite.sql(`${insertions({ Donation: [gift] })}
      UPDATE Donation SET supporter_id = 's02', amount = 150 WHERE id = 'd02';
      UPDATE Supporter SET do_not_email = 0, name = 'Cara Flint' WHERE id = 's03';
      UPDATE VaultDocument SET body = 'No livestock in the barn.' WHERE id = 'k2';`, 'supporters');
    assert.match(await mirrored.run('mirror', 'refresh'), /incremental pass read 4 records/);
    await assertSame(...askers);
  });

  it('says what is unmapped, and runs the insights job on the copy', async t => {
    const { Supporter, Donation } = ROWS;
    const [sqlite, mirrored] = [supportersApp(t, { Supporter, Donation }), await onAirtable(t, ['Supporter', 'Donation'], true)];
    sqlite.run('job', 'insights');
    const [plain, mirror] = await Promise.all([sqlite, mirrored].map(askerOf));
    await assertSame(plain, mirror, [...CALLS, ['get_insights', {}]]);
    assert.match(JSON.stringify(await mirror('get_insights', {})), /May come back/);
    const { missing } = await mirror('list_volunteers', {});
    assert.deepEqual(missing.map(one => [one.entity, /maps it under "airtable"/.test(one.how_to_fill)]), [['Volunteering', true]]);
  });
});
