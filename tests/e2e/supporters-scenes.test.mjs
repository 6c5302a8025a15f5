// The eight scenes in Chromium. With SCREENSHOTS set to a folder, each is saved there.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openBrowser } from './support/browser.mjs';
import { Deployment } from './support/deployment.mjs';
import { rpc } from './support/http.mjs';
import { CALLS, supportersApp } from './support/supporters.mjs';
import { drawnView, openHost, photograph, readView } from './support/views.mjs';

// For each scene on the fixture: its title, and each panel's figures or first row.
const SCENES = {
  supporter_pulse: ['Supporter pulse', {
    Supporter: 'Ada Quill|$300.00|2|Aug 30, 2024|0|none', 'Giving by year': '2023|$100.00', History: 'Apr 12, 2025|event|Spring tour (attended)',
  }],
  morning_brief: ['Morning brief', {
    Giving: '$0.00|$0.00|$6,315.05|$9,700.00', 'The last 30 days': 'Jun 1, 2025|$0.00', 'Needs attention': 'Renewal|4|$1,024.59',
    Alerts: 'Jo Cruz|A top donor, with no contact since 2024-12-29.|email', 'Coming events': 'Jul 20, 2025|July gala|The hall|1',
  }],
  at_risk_brief: ['Donors at risk', {
    'In all': '4|$1,024.59|1|2|0|1', 'Giving at stake': 'Overdue|$75.00', 'Start with these': 'Cara Stone|$500.00|Last gave on 2023-06-30, 731 days ago.|phone',
  }],
  recognition_brief: ['People to thank', {
    'In all': '4|3|1|0|0', Occasions: '1|1|1|1', 'The latest': 'Jun 30, 2025|Cara Stone|Anniversary: first gave 2 years ago.|phone',
  }],
  resurrection_brief: ['Lapsed donors', {
    'In all': '3|$2,047.62|2|0|1|0', 'When they last gave': '2 years ago|1',
    'Start with these': 'Kit Dunn|10|$30.00|Gave 3 times, last on 2022-01-15. Was in touch or took part on 2025-03-01.|email',
  }],
  conversion_brief: ['Likely first-time donors', {
    'In all': '2|$2,383.34|2|0|0|0', 'How they take part': 'Attended|1',
    'Start with these': 'Sam Lee|26.5|Has never given, but volunteered 2 times, last on 2025-06-10.|email',
  }],
  foundation_stats: ['The year in figures', {
    Giving: '$6,315.05|6|$1,052.51|$9,980.00', 'By month': 'Jan 2025|$25.00|$9,000.00', Donors: '4|20%', Retention: '5|1|4|1|2', Community: '17|3|31.5|1',
  }],
  campaigns_brief: ['Campaigns', {
    'Raised against goal': 'Summer appeal|$240.05|$500.00',
    'Worth running next': 'Renewal|4|$1,024.59|phone|They have gone quiet, but have not lapsed. Ask them to renew.', Drafts: 'June thanks|Jun 1, 2025|3|draft',
  }],
};

const firstLine = panel => panel.blank ?? (panel.figures ? Object.values(panel.figures) : (panel.rows ?? panel.events)[0]).join('|');

test('the scenes show the right values through the official bridge', async t => {
  const app = supportersApp(t);
  const [key, server] = [app.run('key', 'add'), await app.serve()];
  const { tools } = (await rpc(server.url, key, 'tools/list')).json.result;
  assert.deepEqual(tools.filter(tool => tool._meta?.ui?.resourceUri).map(tool => tool.name), Object.keys(SCENES));
  const { problems, draw } = await openHost(t, server, key, { locale: 'en-US' });
  for (const [tool, args] of CALLS.filter(([name]) => name in SCENES)) {
    const { title, notices, panels } = await readView((await draw(tool, args)).view);
    assert.deepEqual([title, Object.fromEntries(panels.map(panel => [panel.title, firstLine(panel)])), notices], [...SCENES[tool], []]);
  }
  assert.deepEqual(problems, []);
});

test("the demo's page draws each scene in one click, with something in every panel", async t => {
  const app = new Deployment(t);
  const server = await app.serve(['demo', 'supporters']);
  const { page, problems } = await openBrowser(t, { viewport: { width: 1280, height: 800 }, locale: 'en-US' });
  await page.goto(server.origin);
  await page.fill('[name=access_key]', app.run('user', 'rotate', 'maya'));
  await page.getByRole('button', { name: 'Sign in' }).click();
  for (const [tool, [title, expected]] of Object.entries(SCENES)) {
    await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: title, exact: true }).click()]);
    const shown = await readView(await drawnView(page));
    assert.deepEqual([shown.title, shown.notices, shown.panels.map(panel => panel.blank ?? panel.title)], [title, [], Object.keys(expected)]);
    await photograph(page, tool);
  }
  assert.deepEqual(problems, []);
});
