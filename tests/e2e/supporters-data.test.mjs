// The supporters app on other data than its fixture: a CRM's export, too little, and a neighbour's.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { test } from 'node:test';
import { Deployment, root, shared } from './support/deployment.mjs';
import { ask, callTool } from './support/http.mjs';
import { examplesIn, typeIn } from './support/manual.mjs';
import { AS_OF, CALLS, ROWS, insertions, supportersApp } from './support/supporters.mjs';

const sample = shared('data/ms-fundraising');
test("the manual's commands load a CRM's export", { skip: sample.skip }, t => {
  const app = new Deployment(t);
  const script = examplesIn('reference/supporters.md', 'sh').find(example => example.includes('import Supporter'));
  fs.cpSync(sample.file, app.path('export'), { recursive: true });
  fs.chmodSync(app.path('export'), 0o700);
  const output = typeIn(app.folder, script);
  assert.match(output, /"retention"/);
  const stats = app.call('ann', 'get_summary_stats', { year: 2024 });
  assert.deepEqual(stats.retention, { prior_year_donors: 163, retained: 26, lapsed: 137, recaptured: 20, new: 122 });
  assert.deepEqual(app.call('ann', 'get_donations').summary, { gifts: 1000, total: '5103698.79' });
  assert.equal(app.call('ann', 'list_volunteers', { limit: 500 }).rows.reduce((hours, row) => hours + row.hours, 0), 614);
  // The export says nothing of consent.
  const { summary, missing } = app.call('ann', 'get_at_risk_supporters', { as_of: '2025-07-30' });
  assert.ok(summary.supporters > 0);
  assert.deepEqual([summary.channel_unknown, missing.map(gap => gap.entity)], [summary.supporters, ['SupporterSummary']]);
});

async function askerOn(t, rows) {
  const app = supportersApp(t, rows);
  return { app, ...await app.assistant(await app.serve(), 'ann') };
}

/** The paths in an answer at which a figure is zero. */
function zeros(value, at = '') {
  if (value === 0 || value === '0.00') return [at];
  return value && typeof value === 'object' ? Object.entries(value).flatMap(([key, inner]) => zeros(inner, `${at}/${key}`)) : [];
}

test('with no records, each tool says what is missing and how to fill it, and gives no zero', async t => {
  const staff = await askerOn(t, {});
  staff.app.run('job', 'insights');
  const silent = [];
  for (const [tool, args] of CALLS) {
    const answer = await staff.ask(tool, args);
    assert.equal(typeof answer, 'object', `${tool}: ${answer}`);
    if (!answer.missing) silent.push(tool);
    for (const gap of answer.missing ?? []) assert.match(gap.how_to_fill, /import|postern job|documents load/, tool);
    if (tool !== 'health_check') assert.deepEqual(zeros(answer), [], tool);
  }
  assert.deepEqual(silent, ['auth_status', 'whoami', 'export_supporters', 'query_kindmind', 'get_schema', 'help']);
});

test('with only names and gifts, hours and channels are unknown', async t => {
  const staff = await askerOn(t, { Supporter: ROWS.Supporter.map(({ id, name }) => ({ id, name })), Donation: ROWS.Donation });
  const gaps = answer => answer.missing.map(gap => gap.entity).sort();
  const ada = await staff.ask('get_supporter', { name: 'Ada Quill' });
  assert.deepEqual([ada.supporter.donation_total, ada.supporter.volunteer_hours, ada.supporter.channel_restrictions], ['300.00', null, 'unknown']);
  assert.deepEqual(gaps(ada), ['SupporterSummary', 'Volunteering']);
  const conversion = await staff.ask('get_conversion_opportunities', { as_of: AS_OF });
  assert.deepEqual([conversion.summary, gaps(conversion)], [null, ['Participation', 'SupporterSummary', 'Volunteering']]);
  const alerts = await staff.ask('get_relationship_alerts', { as_of: AS_OF });
  assert.deepEqual([alerts.rows.map(row => row.type), gaps(alerts)], [['halved_gift', 'missed_recurring_gift'], ['Engagement', 'SupporterSummary']]);
  const { rows } = await staff.ask('get_campaign_recommendations', { as_of: AS_OF });
  assert.deepEqual(rows.map(row => row.segment), ['at_risk', 'alerts', 'recognition', 'resurrection']);
  assert.deepEqual((await staff.ask('get_summary_stats', { year: 2024 })).community, { supporters: 17, volunteers: null, volunteer_hours: null, events: null, engagements: null });
  for (const [tool, args] of CALLS) assert.doesNotMatch(JSON.stringify(await staff.ask(tool, args)), /"channel":"(?!unknown)|"channel_restrictions":"(?!unknown)/, tool);
});

test('gifts without amounts are counted, and no sum of them is zero', async t => {
  const staff = await askerOn(t, { ...ROWS, Donation: ROWS.Donation.filter(one => !(one.amount < 0)).map(one => ({ ...one, amount: null })) });
  for (const [tool, args] of CALLS) assert.doesNotMatch(JSON.stringify(await staff.ask(tool, args)), /"0\.00"/, tool);
  const { giving, retention, missing } = await staff.ask('get_summary_stats', { year: 2024 });
  assert.deepEqual([giving.total, giving.gifts, retention.retained], [null, 5, 1]);
  assert.deepEqual(missing.map(gap => [gap.entity, gap.fields]), [['Donation', ['amount']]]);
  assert.equal((await staff.ask('recognition_brief', { as_of: AS_OF })).summary.giving_milestones, null);
});

test('gifts with only amounts have a total, and none for a year, a campaign or a supporter', async t => {
  const staff = await askerOn(t, { ...ROWS, Donation: [{ id: 'd1', amount: 12.5 }] });
  assert.deepEqual((await staff.ask('get_donations', {})).summary, { gifts: 1, total: '12.50' });
  for (const args of [{ year: 2024 }, { campaign_id: 'c1' }, { supporter_id: 's01' }]) assert.equal((await staff.ask('get_donations', args)).summary, null);
  for (const [tool, args] of CALLS) assert.doesNotMatch(JSON.stringify(await staff.ask(tool, args)), /"0\.00"|"gifts":0/, tool);
});

test('two organisations with the same ids never see each other, through any of the 40 tools', async t => {
  const marked = (name, value) => {
    if (value === null) return value;
    if (['amount', 'hours', 'goal'].includes(name)) return 3 * value;
    return ['name', 'title', 'body', 'summary', 'activity', 'message'].includes(name) ? `${value} Southern` : value;
  };
  const south = Object.fromEntries(Object.entries(ROWS).map(([entity, records]) => [entity,
    [...records, { ...records[0], id: `only-${entity}` }].map(record => Object.fromEntries(Object.entries(record).map(([name, value]) => [name, marked(name, value)])))]));

  // What each is told in a deployment that holds nobody else.
  const alone = await Promise.all([ROWS, south].map(rows => askerOn(t, rows)));
  const app = supportersApp(t);
  app.sql(fs.readFileSync(path.join(root, 'apps/supporters/schema.sql'), 'utf8') + insertions(south), 'south');
  app.run('tenant', 'add', 'south', '--source', app.source('south'));
  for (const one of [app, ...alone.map(each => each.app)]) one.run('job', 'insights', '--as-of', AS_OF);
  const server = await app.serve();
  const together = [await app.assistant(server, 'ann'), await app.assistant(server, 'ann', '--tenant', 'south')];

  const alike = [];
  for (const [tool, args] of CALLS) {
    const answers = await Promise.all(together.map(staff => staff.ask(tool, args)));
    if (['whoami', 'auth_status'].includes(tool)) {
      assert.deepEqual(answers.map(answer => answer.organization), ['default', 'south']);
      continue;
    }
    assert.deepEqual(answers, await Promise.all(alone.map(staff => staff.ask(tool, args))), tool);
    assert.doesNotMatch(JSON.stringify(await callTool(server.url, together[0].access_token, tool, args)), /Southern|only-/, tool);
    if (JSON.stringify(answers[0]) === JSON.stringify(answers[1])) alike.push(tool);
  }
  assert.deepEqual(alike, ['query_kindmind', 'get_schema', 'help']);

  const north = together[0];
  assert.match(await north.ask('get_supporter_by_id', { id: 'only-Supporter' }), /^NOT_FOUND/);
  assert.match(await north.ask('get_supporter', { name: 'Southern' }), /^NOT_FOUND/);
  assert.deepEqual((await north.ask('query_vault', { query: 'Southern' })).rows, []);
  const { next_cursor } = await together[1].ask('list_supporters', { limit: 1 });
  assert.match(await north.ask('list_supporters', { limit: 1, cursor: next_cursor }), /^[A-Z_]+:/);
  assert.equal((await ask(server.url, app.run('key', 'add', '--tenant', 'south'), 'query_vault', { query: 'Southern' })).rows.length, 3);
});
