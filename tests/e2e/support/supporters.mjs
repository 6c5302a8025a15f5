// A small organisation for the supporters app, with people on each side of each threshold on AS_OF,
// and one call of each of the 40 tools.
import fs from 'node:fs';
import { Deployment } from './deployment.mjs';

export const AS_OF = '2025-06-30';

const table = (columns, rows) => rows.map(row => Object.fromEntries(columns.split(' ').map((name, i) => [name, row[i] ?? null])));
const OPEN = { do_not_contact: false, do_not_email: false, do_not_call: false, do_not_mail: false };
const person = (id, name, rest = OPEN) => ({ id, name, status: 'active', region: 'North', ...rest });

/** Records by entity. A field that is absent is null. */
export const ROWS = {
  Supporter: [
    person('s01', 'Ada Quill', { ...OPEN, email: 'ada.quill@example.org', phone: '555-0100', notes: 'A private note' }),
    person('s02', 'Ben Ruiz'),
    person('s03', 'Cara Stone', { ...OPEN, do_not_email: true }),
    person('s04', 'Dev Tan', { restrictions: 'No e-mail, No phone' }),
    person('s05', 'Eve Usher', { ...OPEN, preferred_channel: 'Phone' }),
    person('s06', 'Finn Vale', { ...OPEN, do_not_contact: true }),
    person('s07', 'Gia West', {}),
    person('s08', 'Hal Young', { ...OPEN, status: 'Deceased' }),
    person('s09', 'Sam Lee'),
    person('s10', 'Sam Lee', { ...OPEN, region: 'South' }),
    person('s11', 'Zoë Adler'),
    person('s12', 'Ian Boyd'),
    person('s13', 'Jo Cruz'),
    person('s14', 'Kit Dunn'),
    person('s15', 'Lou Eng'),
    person('s16', 'Max Fox'),
    person('s17', 'Ned Gray'),
  ],
  Donation: table('id supporter_id date amount status recurring campaign_id', [
    ['d01', 's01', '2023-08-30', 100],
    ['d02', 's01', '2024-08-30', 200, 'received', false, 'c1'], // 10 months before AS_OF
    ['d03', 's02', '2022-12-31', null],
    ['d04', 's02', '2024-08-31', 80, null, null, 'c1'], // a day less
    ['d05', 's03', '2023-06-30', 500], // 24 months before
    ['d06', 's04', '2022-03-01', 40],
    ['d07', 's04', '2023-06-29', 60], // a day more
    ['d08', 's05', '2025-01-15', 25, null, true],
    ['d09', 's05', '2025-02-15', 25, null, true],
    ['d10', 's05', '2025-03-15', 25, null, true],
    ['d11', 's06', '2024-01-10', 9000],
    ['d12', 's07', '2024-02-29', 300],
    ['d13', 's08', '2021-05-05', 1000],
    ['d14', 's11', '2025-05-31', 50.1, null, null, 'c2'], // 30 days before
    ['d15', 's11', '2025-06-05', -10.05, null, null, 'c2'],
    ['d16', 's11', '2025-06-20', 999, 'Failed', null, 'c2'],
    ['d17', 's12', '2024-03-10', 400],
    ['d18', 's12', '2025-06-15', 200, null, null, 'c2'],
    ['d19', 's13', '2022-02-01', 5000],
    ['d20', 's13', '2025-02-01', 6000],
    ['d21', 's14', '2020-01-15', 10],
    ['d22', 's14', '2021-01-15', 10],
    ['d23', 's14', '2022-01-15', 10],
    ['d24', 's15', '2019-09-09', 2000],
    ['d25', 's15', '2025-07-04', 70, null, null, 'c2'], // after AS_OF
    ['d26', 's16', '2025-01-01', 500, 'Pledged'],
    ['d27', 's17', null, 15],
  ]),
  Volunteering: table('id supporter_id date hours activity', [
    ['v1', 's09', '2025-05-01', 20, 'Sorting'],
    ['v2', 's09', '2025-06-10', 6.5, 'Driving'],
    ['v3', 's14', '2025-03-01', 3, 'Sorting'],
    ['v4', 's16', '2024-06-29', 4, 'Garden'], // 12 months and a day before
    ['v5', 's17', '2025-06-01', 2, 'Garden'],
  ]),
  Engagement: table('id supporter_id date type summary team_member_id', [
    ['n1', 's13', '2024-12-29', 'call', 'Talked about the roof.', 't1'], // 6 months and a day before
    ['n2', 's04', '2024-06-29', 'letter', 'Sent the report.', 't2'],
    ['n3', 's01', '2024-09-02', 'call', 'Thanked her.', 't1'],
    ['n4', 's13', '2025-07-10', 'meeting', 'Lunch.', 't1'],
  ]),
  Event: table('id name date type location', [
    ['e1', 'Summer picnic', '2024-06-30', 'social', 'The park'], // 12 months before
    ['e2', 'Spring tour', '2025-04-12', 'tour', 'The barn'],
    ['e3', 'July gala', '2025-07-20', 'fundraiser', 'The hall'],
  ]),
  Participation: table('id supporter_id event_id status', [
    ['p1', 's10', 'e1', 'Attended'],
    ['p2', 's16', 'e2', 'No show'],
    ['p3', 's01', 'e2', 'Attended'],
    ['p4', 's16', 'e3', 'Registered'],
  ]),
  Campaign: table('id name status start_date end_date goal', [
    ['c1', 'Roof fund', 'completed', '2024-08-01', '2024-09-30', 1000],
    ['c2', 'Summer appeal', 'active', '2025-05-15', '2025-07-31', 500],
  ]),
  GeneratedCampaign: table('id name date segment audience_size subject message status source', [
    ['g1', 'Spring renewal', '2025-04-01', 'at_risk', 12, 'Stay with us', 'Dear friend, stay.', 'draft', 'planner'],
    ['g2', 'June thanks', '2025-06-01', 'recognition', 3, 'Thank you', 'Dear friend, thanks.', 'draft', 'planner'],
  ]),
  Insight: table('id date type supporter_id title detail source', [
    ['i1', '2025-06-28', 'capacity', 's13', 'May give more', 'Sold a business.', 'planner'],
    ['i2', '2025-06-29', 'trend', null, 'June is slow', 'Fewer gifts than in May.', 'planner'],
  ]),
  TeamMember: table('id name role email', [['t1', 'Uma Hart', 'Director', 'uma.hart@example.org'], ['t2', 'Raj Iqbal', 'Coordinator']]),
  VaultDocument: table('id title source body', [
    ['k1', 'Gift policy', 'policy.md', 'We decline gifts of livestock.'],
    ['k2', 'Roof plan', 'roof.md', 'The barn needs new slates.'],
  ]),
};

const dated = names => names.split(' ').map(name => [name, { as_of: AS_OF }]);

/** [tool, arguments] for each of the 40 tools. No answer depends on today, except auth_status. */
export const CALLS = [
  ['health_check', {}], ['auth_status', {}], ['whoami', {}],
  ['get_supporter', { name: 'Ada Quill' }], ['get_supporter_by_id', { id: 's11' }], ['list_supporters', {}],
  ['get_donations', {}], ['list_volunteers', {}], ['list_engagements', {}], ['get_participation', {}], ['list_events', {}],
  ['get_supporter_timeline', { supporter_id: 's01' }], ['export_supporters', { fields: ['id', 'name', 'email'] }],
  ...dated('get_insights get_at_risk_supporters get_at_risk_brief get_conversion_opportunities get_conversion_brief'),
  ...dated('get_recognition_queue get_campaign_recommendations get_relationship_alerts get_resurrection_opportunities'),
  ...dated('get_resurrection_brief list_campaigns daily_overview'),
  ['get_generated_campaign', {}], ['list_team', {}], ['get_summary_stats', { year: 2024, as_of: AS_OF }],
  ['query_kindmind', { query: 'LYBUNT' }], ['query_vault', { query: 'livestock' }], ['get_schema', { entity: 'Supporter' }],
  ['help', {}], ['supporter_pulse', { supporter_id: 's01', as_of: AS_OF }],
  ...dated('morning_brief at_risk_brief recognition_brief resurrection_brief conversion_brief foundation_stats campaigns_brief'),
];

export const literal = value => (typeof value === 'string' ? `'${value.replaceAll("'", "''")}'` : String(value ?? null));

/** SQL that inserts records given as in ROWS. */
export function insertions(rows) {
  const statements = Object.entries(rows).flatMap(([entity, records]) =>
    records.map(record => `INSERT INTO ${entity} (${Object.keys(record)}) VALUES (${Object.values(record).map(literal)});`));
  return `BEGIN;\n${statements.join('\n')}\nCOMMIT;`;
}

/** Replaces each key of `changes` in the app's config with its value, and publishes. */
export function editApp(deployment, changes = {}) {
  const file = deployment.path('postern.jsonc');
  const edited = Object.entries(changes).reduce((text, [from, to]) => {
    if (!text.includes(from)) throw new Error(`the config lacks ${from}`);
    return text.replace(from, to);
  }, fs.readFileSync(file, 'utf8'));
  fs.writeFileSync(file, edited);
  deployment.run('publish', '--yes');
}

/** The published app, holding `rows`, with limits that tests do not meet by accident. */
export function supportersApp(context, rows = ROWS, changes = {}) {
  const deployment = new Deployment(context);
  deployment.run('init', '--app', 'supporters');
  deployment.sql(insertions(rows), 'supporters');
  editApp(deployment, { '"calls_per_minute": 120, "rows_per_day": 20000': '"calls_per_minute": 100000', ...changes });
  return deployment;
}
