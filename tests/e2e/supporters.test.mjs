// The right values for each of the 40 tools, worked out by hand from support/supporters.mjs.
import assert from 'node:assert/strict';
import { after, before, test } from 'node:test';
import { rpc, send } from './support/http.mjs';
import { AS_OF, CALLS, supportersApp } from './support/supporters.mjs';

const app = supportersApp({ after });
let server, staff;
before(async () => {
  server = await app.serve();
  staff = await app.assistant(server, 'uma', '--role', 'director', '--email', 'uma.hart@example.org');
});

const on = (tool, as_of = AS_OF, args = {}) => staff.ask(tool, { as_of, ...args });
const cells = (rows, names) => rows.map(row => names.split(' ').map(name => row[name]));
const ids = answer => answer.rows.map(row => row.id).join(' ');
const size = (supporters, value, by_email, by_phone, by_mail, channel_unknown) => ({ supporters, value, by_email, by_phone, by_mail, channel_unknown });

// Each check is given the answer to that tool's entry in CALLS.
const RIGHT = {
  health_check(answer) {
    assert.deepEqual(answer.health, { status: 'ok', latest_donation: '2025-07-04', latest_insight: '2025-06-29', undated_donations: 1, donors_without_record: 0 });
    assert.deepEqual(Object.fromEntries(cells(answer.records, 'entity count')), {
      Campaign: 2, Donation: 27, Engagement: 4, Event: 3, GeneratedCampaign: 2, Insight: 2, Participation: 4, Supporter: 17, TeamMember: 2, VaultDocument: 2, Volunteering: 5,
    });
  },
  auth_status(answer) {
    assert.deepEqual(cells([answer], 'auth organization scope read_only audience'), [['oauth', 'default', 'supporters:read', true, server.url]]);
    assert.equal(staff.expires_in, 30 * 60);
  },
  whoami: answer => assert.deepEqual(answer, { name: 'uma', organization: 'default', role: 'director' }),
  get_supporter: answer => assert.deepEqual(answer, {
    supporter: { id: 's01', name: 'Ada Quill', status: 'active', channel_restrictions: 'none', donation_total: '300.00', volunteer_hours: 0, region: 'North' },
    candidates: [],
  }),
  get_supporter_by_id: answer => assert.deepEqual(answer.supporter, {
    id: 's11', name: 'Zoë Adler', status: 'active', channel_restrictions: 'none', channel: 'email', donation_total: '40.05', gifts: 1,
    first_gift: '2025-05-31', last_gift: '2025-05-31', volunteer_hours: 0, region: 'North',
  }),
  list_supporters(answer) {
    assert.equal(ids(answer), 's01 s02 s03 s04 s05 s06 s07 s08 s12 s13 s14 s15 s16 s17 s09 s10 s11');
    assert.deepEqual(cells(answer.rows.slice(1, 8), 'channel donation_total last_gift'), [
      ['email', '80.00', '2024-08-31'], ['phone', '500.00', '2023-06-30'], ['mail', '100.00', '2023-06-29'], ['phone', '75.00', '2025-03-15'],
      ['none', '9000.00', '2024-01-10'], ['unknown', '300.00', '2024-02-29'], ['none', '1000.00', '2021-05-05'],
    ]);
  },
  get_donations(answer) {
    assert.deepEqual(answer.summary, { gifts: 24, total: '25110.05' });
    assert.match(ids(answer), /^d25 d16 d18 d15 d14 d10( d\d\d){19} d24 d27$/);
    assert.deepEqual(answer.rows[1], { id: 'd16', supporter_id: 's11', name: 'Zoë Adler', date: '2025-06-20', amount: '999.00', status: 'Failed', recurring: null, campaign_id: 'c2', method: null });
  },
  list_volunteers: answer => assert.deepEqual(cells(answer.rows, 'name hours shifts last_shift'), [
    ['Sam Lee', 26.5, 2, '2025-06-10'], ['Max Fox', 4, 1, '2024-06-29'], ['Kit Dunn', 3, 1, '2025-03-01'], ['Ned Gray', 2, 1, '2025-06-01'],
  ]),
  list_engagements: answer => assert.deepEqual(cells(answer.rows, 'name date type team_member'), [
    ['Jo Cruz', '2025-07-10', 'meeting', 'Uma Hart'], ['Jo Cruz', '2024-12-29', 'call', 'Uma Hart'],
    ['Ada Quill', '2024-09-02', 'call', 'Uma Hart'], ['Dev Tan', '2024-06-29', 'letter', 'Raj Iqbal'],
  ]),
  get_participation: answer => assert.deepEqual(cells(answer.rows, 'name event date attended'), [
    ['Max Fox', 'July gala', '2025-07-20', false], ['Max Fox', 'Spring tour', '2025-04-12', false],
    ['Ada Quill', 'Spring tour', '2025-04-12', true], ['Sam Lee', 'Summer picnic', '2024-06-30', true],
  ]),
  list_events: answer => assert.deepEqual(cells(answer.rows, 'name participants attended'), [['July gala', 1, 0], ['Spring tour', 2, 1], ['Summer picnic', 1, 1]]),
  get_supporter_timeline: answer => assert.deepEqual(cells(answer.rows, 'date type detail amount'), [
    ['2025-04-12', 'event', 'Spring tour (attended)', null], ['2024-09-02', 'engagement', 'call: Thanked her.', null],
    ['2024-08-30', 'donation', 'Roof fund', '200.00'], ['2023-08-30', 'donation', null, '100.00'],
  ]),
  export_supporters(answer) {
    assert.equal(answer.rows.length, 17);
    assert.deepEqual(answer.rows[0], { id: 's01', name: 'Ada Quill', email: 'a***@example.org' });
  },
  get_insights: answer => assert.deepEqual(cells(answer.rows, 'title name channel'), [['June is slow', null, null], ['May give more', 'Jo Cruz', 'email']]),
  get_at_risk_supporters(answer) {
    assert.deepEqual(answer.summary, size(4, '1024.59', 1, 2, 0, 1));
    assert.deepEqual(cells(answer.rows, 'name at_stake channel reason'), [
      ['Cara Stone', '500.00', 'phone', 'Last gave on 2023-06-30, 731 days ago.'],
      ['Gia West', '300.00', 'unknown', 'Last gave on 2024-02-29, 487 days ago.'],
      ['Ada Quill', '149.59', 'email', 'Last gave on 2024-08-30, 304 days ago.'], // 300 over twice 366 days
      ['Eve Usher', '75.00', 'phone', 'Usually gives every 30 days, but has not for 107.'],
    ]);
  },
  get_at_risk_brief(answer) {
    RIGHT.get_at_risk_supporters(answer);
    assert.deepEqual(cells(answer.groups, 'name supporters value'), [['Overdue', 1, '75.00'], ['Going quiet', 2, '449.59'], ['About to lapse', 1, '500.00']]);
  },
  get_conversion_opportunities(answer) {
    assert.deepEqual(answer.summary, size(2, '2383.34', 2, 0, 0, 0)); // 25025.05 in 21 gifts with an amount
    assert.deepEqual(cells(answer.rows, 'id volunteer_hours channel reason'), [
      ['s09', 26.5, 'email', 'Has never given, but volunteered 2 times, last on 2025-06-10.'],
      ['s10', 0, 'email', 'Has never given, but attended an event, last on 2024-06-30.'],
    ]);
  },
  get_conversion_brief(answer) {
    RIGHT.get_conversion_opportunities(answer);
    assert.deepEqual(cells(answer.groups, 'name supporters'), [['Attended', 1], ['Volunteered', 1]]);
  },
  get_recognition_queue(answer) {
    assert.deepEqual(answer.summary, size(4, '1140.05', 3, 1, 0, 0));
    assert.deepEqual(cells(answer.rows, 'id date channel reason'), [
      ['s03', '2025-06-30', 'phone', 'Anniversary: first gave 2 years ago.'], ['s12', '2025-06-15', 'email', 'Reached the milestone of 500 given.'],
      ['s09', '2025-06-10', 'email', 'Reached the milestone of 25 volunteer hours.'], ['s11', '2025-05-31', 'email', 'Made a first gift.'],
    ]);
  },
  get_campaign_recommendations: answer => assert.deepEqual(cells(answer.rows, 'segment supporters value channel'), [
    ['at_risk', 4, '1024.59', 'phone'], ['alerts', 3, '11225.00', 'email'], ['recognition', 4, '1140.05', 'email'],
    ['conversion', 2, '2383.34', 'email'], ['resurrection', 3, '2047.62', 'email'],
  ]),
  get_relationship_alerts(answer) {
    assert.deepEqual(answer.summary, size(3, '11225.00', 2, 1, 0, 0));
    assert.deepEqual(cells(answer.rows, 'name amount channel reason'), [
      ['Jo Cruz', '11000.00', 'email', 'A top donor, with no contact since 2024-12-29.'],
      ['Ian Boyd', '200.00', 'email', 'The latest gift fell to 200.00 from 400.00.'],
      ['Eve Usher', '25.00', 'phone', 'Missed a recurring gift that was due about 2025-04-12.'],
    ]);
  },
  get_resurrection_opportunities(answer) {
    assert.deepEqual(answer.summary, size(3, '2047.62', 2, 0, 1, 0));
    assert.deepEqual(cells(answer.rows, 'name rfm score donation_total channel reason'), [
      ['Kit Dunn', 241, 10, '30.00', 'email', 'Gave 3 times, last on 2022-01-15. Was in touch or took part on 2025-03-01.'],
      ['Dev Tan', 422, 8, '100.00', 'mail', 'Gave 2 times, last on 2023-06-29.'],
      ['Lou Eng', 114, 6, '2000.00', 'email', 'Gave once, last on 2019-09-09.'],
    ]);
  },
  get_resurrection_brief(answer) {
    RIGHT.get_resurrection_opportunities(answer);
    assert.deepEqual(cells(answer.groups, 'name supporters value'), [['2 years ago', 1, '37.63'], ['3 years ago', 1, '9.99'], ['5 years ago', 1, '2000.00']]);
  },
  list_campaigns: answer => assert.deepEqual(cells(answer.rows, 'name gifts raised percent_of_goal'), [['Summer appeal', 2, '240.05', 48], ['Roof fund', 2, '280.00', 28]]),
  get_generated_campaign(answer) {
    assert.deepEqual(cells([answer.campaign], 'name subject message'), [['June thanks', 'Thank you', 'Dear friend, thanks.']]);
    assert.deepEqual(cells(answer.others, 'id'), [['g1']]);
  },
  list_team: answer => assert.deepEqual(answer.rows, [{ id: 't2', name: 'Raj Iqbal', role: 'Coordinator', region: null }, { id: 't1', name: 'Uma Hart', role: 'Director', region: null }]),
  daily_overview(answer) {
    assert.deepEqual(answer.giving, { gifts_today: 0, today: '0.00', last_7_days: '0.00', last_30_days: '189.95', year_to_date: '6315.05', prior_year_to_date: '9700.00' });
    assert.deepEqual(cells(answer.queues, 'segment supporters'), [['at_risk', 4], ['alerts', 3], ['recognition', 4]]);
    assert.deepEqual(cells(answer.upcoming_events, 'name participants'), [['July gala', 1]]);
  },
  get_summary_stats(answer) {
    assert.deepEqual(answer.period, { year: 2024, type: 'calendar', start: '2024-01-01', end: '2024-12-31', complete: true });
    assert.deepEqual(answer.giving, { total: '9980.00', gifts: 5, average_gift: '1996.00', prior_year_total: '660.00' });
    assert.deepEqual(answer.donors, { count: 5, retention_percent: 33.3 });
    assert.deepEqual(answer.retention, { prior_year_donors: 3, retained: 1, lapsed: 2, recaptured: 1, new: 3 });
    assert.deepEqual(answer.community, { supporters: 17, volunteers: 1, volunteer_hours: 4, events: 1, engagements: 3 });
  },
  query_kindmind(answer) {
    assert.deepEqual(cells(answer.rows, 'title source'), [['LYBUNT and SYBUNT lists', 'Starter notes: lybunt']]);
    assert.match(answer.rows[0].snippet, /\*\*LYBUNT\*\*/);
  },
  query_vault: answer => assert.deepEqual(answer.rows, [{ title: 'Gift policy', source: 'policy.md', snippet: 'We decline gifts of **livestock**.' }]),
  get_schema(answer) {
    const names = answer.fields.map(field => field.name);
    assert.ok(names.includes('do_not_email') && !names.includes('notes'), names.join());
  },
  async help(answer) {
    const { tools } = (await rpc(server.url, staff.access_token, 'tools/list')).json.result;
    assert.deepEqual(answer.groups.flatMap(group => group.tools.map(tool => tool.name)), tools.map(tool => tool.name));
    assert.deepEqual(answer.groups.map(group => group.tools.length), [3, 10, 15, 3, 1, 8]);
  },
  supporter_pulse(answer) {
    assert.deepEqual(cells([answer.supporter], 'name donation_total gifts last_gift'), [['Ada Quill', '300.00', 2, '2024-08-30']]);
    assert.deepEqual(cells(answer.years, 'year total'), [['2023', '100.00'], ['2024', '200.00']]);
    RIGHT.get_supporter_timeline({ rows: answer.timeline });
  },
  morning_brief(answer) {
    RIGHT.daily_overview(answer);
    assert.equal(answer.days.length, 30);
    assert.deepEqual(cells(answer.days.filter(day => day.total !== '0.00'), 'date total'), [['2025-06-05', '-10.05'], ['2025-06-15', '200.00']]);
    assert.deepEqual(cells(answer.alerts, 'id').flat(), ['s13', 's12', 's05']);
  },
  at_risk_brief: answer => RIGHT.get_at_risk_brief(answer),
  recognition_brief(answer) {
    const { first_gifts, anniversaries, giving_milestones, hours_milestones, ...summary } = answer.summary;
    RIGHT.get_recognition_queue({ ...answer, summary });
    assert.deepEqual([first_gifts, anniversaries, giving_milestones, hours_milestones], [1, 1, 1, 1]);
  },
  resurrection_brief: answer => RIGHT.get_resurrection_brief(answer),
  conversion_brief: answer => RIGHT.get_conversion_brief(answer),
  foundation_stats(answer) {
    assert.equal(answer.period.complete, false);
    assert.deepEqual(answer.retention, { prior_year_donors: 5, retained: 1, lapsed: 4, recaptured: 1, new: 2 });
    assert.deepEqual(cells(answer.months, 'month total prior_year'), [
      ['2025-01', '25.00', '9000.00'], ['2025-02', '6025.00', '300.00'], ['2025-03', '25.00', '400.00'],
      ['2025-04', '0.00', '0.00'], ['2025-05', '50.10', '0.00'], ['2025-06', '189.95', '0.00'],
    ]);
  },
  campaigns_brief(answer) {
    RIGHT.list_campaigns({ rows: answer.campaigns });
    RIGHT.get_campaign_recommendations({ rows: answer.recommendations });
    assert.deepEqual(cells(answer.drafts, 'id').flat(), ['g2', 'g1']);
  },
};

for (const [tool, args] of CALLS) {
  test(`${tool} gives the right values`, async () => {
    const answer = await staff.ask(tool, args);
    assert.equal(typeof answer, 'object', answer);
    assert.equal(answer.missing, undefined);
    await RIGHT[tool](answer);
  });
}

test('there are exactly these 40 tools, and no write tool or scope', async () => {
  const { tools } = (await rpc(server.url, staff.access_token, 'tools/list')).json.result;
  assert.equal(tools.length, 40);
  assert.deepEqual(tools.map(tool => tool.name).sort(), CALLS.map(([tool]) => tool).sort());
  assert.deepEqual(tools.filter(tool => tool.annotations.readOnlyHint !== true), []);
  for (const document of ['oauth-protected-resource', 'oauth-authorization-server']) {
    const { json } = await send(`${server.origin}/.well-known/${document}`);
    assert.deepEqual(json.scopes_supported.filter(scope => scope !== 'offline_access'), ['supporters:read']);
  }
});

test('the config leaves nothing undecided, and the trail holds no counts or durations', () => {
  app.run('review');
  const calls = app.list('audit').filter(record => record.tool === 'get_donations');
  assert.ok(calls.length > 0);
  for (const record of calls) assert.deepEqual([record.rows ?? null, record.duration_ms ?? null], [null, null]);
  assert.match(app.refused('tenant', 'add', 'other', '--shared'), /shared_sources/);
});

test('a name is found in any case or in part, and an ambiguous one lists candidates', async () => {
  const find = name => staff.ask('get_supporter', { name });
  assert.equal((await find(' ZOË adler ')).supporter.id, 's11');
  assert.equal((await find('quill')).supporter.id, 's01');
  for (const answer of [await find('sam lee'), await on('supporter_pulse', AS_OF, { name: 'Sam' })]) {
    assert.equal(answer.supporter, null);
    assert.deepEqual(cells(answer.candidates, 'id region'), [['s09', 'North'], ['s10', 'South']]);
  }
  for (const name of ['Nobody', '%', 'A_a', "' OR 1 --"]) assert.match(await find(name), /^NOT_FOUND/);
  assert.match(await staff.ask('get_supporter_timeline', { supporter_id: 's99' }), /^NOT_FOUND/);
  assert.equal((await on('supporter_pulse')).supporter.name, 'Ian Boyd');
});

test('restrictions are spelled out, and totals count undated gifts but no pledges', async () => {
  const rows = await Promise.all(['s03', 's04', 's06', 's07', 's16', 's17'].map(async id => (await staff.ask('get_supporter_by_id', { id })).supporter));
  assert.deepEqual(cells(rows, 'channel_restrictions donation_total'), [
    ['no email', '500.00'], ['no email, no phone', '100.00'], ['do not contact', '9000.00'], ['unknown', '300.00'], ['none', '0.00'], ['none', '15.00'],
  ]);
});

test('each threshold turns on its day', async () => {
  const has = async (tool, id, ...days) => Promise.all(days.map(async day => (await on(tool, day)).rows.some(row => row.id === id)));
  const turns = async (...question) => assert.deepEqual(await has(...question), [false, true], question.join(' '));
  await turns('get_at_risk_supporters', 's01', '2025-06-29', '2025-06-30');
  await turns('get_at_risk_supporters', 's02', '2025-06-30', '2025-07-01');
  await turns('get_at_risk_supporters', 's03', '2025-07-01', '2025-06-30');
  await turns('get_resurrection_opportunities', 's03', '2025-06-30', '2025-07-01');
  await turns('get_at_risk_supporters', 's05', '2025-05-13', '2025-05-14');
  await turns('get_at_risk_supporters', 's07', '2024-12-28', '2024-12-29');
  await turns('get_resurrection_opportunities', 's07', '2026-02-28', '2026-03-01');
  await turns('get_resurrection_opportunities', 's15', '2025-07-04', '2025-07-03');
  await turns('get_conversion_opportunities', 's10', '2025-07-01', '2025-06-30');
  await turns('get_recognition_queue', 's11', '2025-07-01', '2025-06-30');
  await turns('get_relationship_alerts', 's13', '2025-06-29', '2025-06-30');
  await turns('get_relationship_alerts', 's13', '2025-07-10', '2025-07-09');
  await turns('get_relationship_alerts', 's05', '2025-04-22', '2025-04-23');
  // A first gift on 29 February.
  await turns('get_recognition_queue', 's07', '2025-02-27', '2025-02-28');
  await turns('get_recognition_queue', 's07', '2028-02-28', '2028-02-29');
});

test('lists filter and page', async () => {
  const donations = async args => {
    const answer = await staff.ask('get_donations', args);
    return [ids(answer), answer.summary.gifts, answer.summary.total];
  };
  assert.deepEqual(await donations({ supporter_id: 's11' }), ['d16 d15 d14', 1, '40.05']);
  assert.deepEqual(await donations({ supporter_id: 's01', year: 2023 }), ['d01', 1, '100.00']);
  assert.deepEqual(await donations({ campaign_id: 'c2', to: '2025-06-15' }), ['d18 d15 d14', 2, '240.05']);
  assert.deepEqual(await donations({ from: '2024-08-30', to: '2024-08-31' }), ['d04 d02', 2, '280.00']);
  assert.deepEqual(await donations({ year: 2010 }), ['', 0, '0.00']);
  assert.equal(ids(await staff.ask('list_supporters', { query: 'lee', region: 'south' })), 's10');
  assert.equal(ids(await staff.ask('list_supporters', { status: 'deceased' })), 's08');
  assert.equal(ids(await staff.ask('list_volunteers', { from: '2025-06-01', to: '2025-06-01' })), 's17');
  assert.equal(ids(await staff.ask('list_engagements', { supporter_id: 's13', type: 'Call' })), 'n1');
  assert.equal(ids(await staff.ask('get_participation', { event_id: 'e2', supporter_id: 's16' })), 'p2');
  assert.equal(ids(await staff.ask('list_events', { from: '2025-01-01', to: AS_OF })), 'e2');
  assert.equal(ids(await staff.ask('list_campaigns', { status: 'Active' })), 'c2');
  assert.equal(ids(await on('get_insights', '2025-06-28')), 'i1');
  assert.equal((await staff.ask('get_generated_campaign', { segment: 'at_risk' })).campaign.id, 'g1');
  assert.equal((await on('get_summary_stats', AS_OF, { year: 2026 })).retention, null);

  for (const [tool, args] of CALLS.filter(([name]) => /^(list_|get_(donations|partic|.*(timeline|supporters|opportunities|queue|alerts|insights)$))/.test(name))) {
    const rows = [];
    for (let page = {}; rows.length === 0 || page.next_cursor;) {
      page = await staff.ask(tool, { ...args, limit: 1, cursor: page.next_cursor });
      rows.push(...page.rows);
    }
    assert.deepEqual(rows, (await staff.ask(tool, args)).rows, tool);
  }
});

test('an export cannot reach a hidden field or filter on a masked one', async () => {
  assert.match(await staff.ask('export_supporters', { fields: ['notes'] }), /^UNKNOWN_FIELD/);
  assert.match(await staff.ask('export_supporters', { where: { email: { $contains: 'quill' } } }), /^[A-Z_]+:/);
  assert.doesNotMatch(JSON.stringify(await staff.ask('export_supporters', {})), /private note|ada\.quill|555-0100/);
});

test("help lists only the tools that the caller's role has", async t => {
  const own = supportersApp(t, {}, { '"sql": "sql/list_team.sql",': '"sql": "sql/list_team.sql", "roles": ["director"],' });
  const helpFor = role => {
    own.run('user', 'add', role, '--role', role);
    return own.call(role, 'help').groups.flatMap(group => group.tools.map(tool => tool.name));
  };
  const [all, fewer] = [helpFor('director'), helpFor('intern')];
  assert.deepEqual([all.length, all.filter(name => !fewer.includes(name))], [40, ['list_team']]);
});

test('a channel is offered only where the record permits it', async t => {
  const CASES = [
    [{}, 'unknown', 'unknown'],
    [{ do_not_contact: false }, 'unknown', 'unknown'],
    [{ do_not_email: true }, 'unknown', 'no email, phone unknown, mail unknown'],
    [{ do_not_mail: false, preferred_channel: 'phone' }, 'mail', 'email unknown, phone unknown'],
    [{ do_not_email: true, do_not_call: true, do_not_mail: true }, 'none', 'do not contact'],
    [{ restrictions: 'None', preferred_channel: 'Post' }, 'mail', 'none'],
    [{ restrictions: 'none', do_not_email: true, preferred_channel: 'email' }, 'phone', 'no email'],
    [{ restrictions: 'No mail' }, 'email', 'no mail'],
    [{ restrictions: 'Do not call; no e-mail', do_not_email: false }, 'mail', 'no email, no phone'],
    [{ restrictions: 'Email only', do_not_call: false }, 'unknown', 'unknown'],
    [{ restrictions: 'Ask Uma first', do_not_email: false }, 'unknown', 'unknown'],
    [{ restrictions: 'Do not solicit', do_not_email: false }, 'none', 'do not contact'],
    [{ restrictions: 'none', status: 'Opted out' }, 'none', 'do not contact'],
  ];
  const own = supportersApp(t, {
    Supporter: CASES.map(([fields], i) => ({ id: `s${i}`, ...fields })),
    Donation: CASES.map((_, i) => ({ id: `d${i}`, supporter_id: `s${i}`, date: '2024-01-01', amount: 100 - i })),
  });
  const { ask } = await own.assistant(await own.serve(), 'ann');
  for (const [i, [fields, ...expected]] of CASES.entries()) {
    const { supporter } = await ask('get_supporter_by_id', { id: `s${i}` });
    assert.deepEqual([supporter.channel, supporter.channel_restrictions], expected, JSON.stringify(fields));
  }
  const atRisk = async () => cells((await ask('get_at_risk_supporters', { as_of: AS_OF })).rows, 'id channel');
  const reachable = CASES.map(([, channel], i) => [`s${i}`, channel]).filter(([, channel]) => channel !== 'none');
  assert.deepEqual(await atRisk(), reachable);
  own.sql("UPDATE Supporter SET do_not_contact = 1 WHERE id = 's0'", 'supporters');
  assert.deepEqual(await atRisk(), reachable.slice(1));
});

test('the insights job runs while MCP is disabled, and replaces only its own records', async t => {
  const own = supportersApp(t);
  const site = await own.serve();
  const { ask, access_token } = await own.assistant(site, 'ann');
  own.run('tenant', 'disable', 'default');
  assert.notEqual((await rpc(site.url, access_token, 'tools/list')).status, 200);
  own.run('job', 'insights', '--as-of', '2025-06-29');
  own.sql("UPDATE GeneratedCampaign SET status = 'approved' WHERE id = '2025-06-29:conversion'", 'supporters');
  own.run('job', 'insights', '--as-of', AS_OF);
  own.run('job', 'insights', '--as-of', AS_OF);
  own.run('tenant', 'enable', 'default');

  const { rows } = await ask('get_insights', { as_of: AS_OF });
  const about = type => rows.filter(row => row.type === type).map(row => row.supporter_id).sort().join(' ');
  assert.deepEqual(['at_risk', 'alerts', 'recognition', 'conversion', 'resurrection', 'capacity'].map(about),
    ['s01 s03 s05 s07', 's05 s12 s13', 's03 s09 s11 s12', 's09 s10', 's04 s14 s15', 's13']);
  assert.deepEqual(cells(rows.slice(0, 1), 'name date detail value'), [['Jo Cruz', AS_OF, 'A top donor, with no contact since 2024-12-29.', '11000.00']]);
  const { campaign, others } = await ask('get_generated_campaign', { segment: 'at_risk' });
  assert.deepEqual(cells([campaign], 'date audience_size value channel'), [[AS_OF, 4, '1024.59', 'phone']]);
  assert.deepEqual(cells(others, 'id').flat(), ['g1']);
  assert.deepEqual(cells((await ask('get_generated_campaign', { segment: 'conversion' })).others, 'date status'), [['2025-06-29', 'approved']]);
});
