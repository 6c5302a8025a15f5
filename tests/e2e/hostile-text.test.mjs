// Markup, quotes, formulas and terminal codes, planted wherever text comes in and sought wherever it
// goes out. views.test.mjs does so for views, and incidents.test.mjs reads the CSV back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { Admin, PAGES } from './support/admin.mjs';
import { column, eventually } from './support/answers.mjs';
import { openBrowser } from './support/browser.mjs';
import { Deployment } from './support/deployment.mjs';
import { ask, modernPost, rpc, send } from './support/http.mjs';
import { ALL, Decider } from './support/lists.mjs';
import { CALLBACK, Person, authorization, connect, formPost, register } from './support/oauth.mjs';

const LINE = `=1+1'"><x-planted planted=1>' planted=" planted={{form_token}}</textarea>;--\\{0}%s\u009b`;
const LINES = `${LINE}\r\nplanted: 1\n\u001b[2J`;
const quoted = name => `"${name.replaceAll('"', '""')}"`;
// eslint-disable-next-line no-control-regex
const OBEYED = /[\u0000-\u0009\u000b-\u001f\u007f-\u009f]|^planted/m;

// The sqlite3 program would drop a carriage return.
const [TABLE, COLUMN] = [`t${LINE}`, LINES.replace('\r', '')];
const SQL = `CREATE TABLE note (id INTEGER PRIMARY KEY, owner TEXT, body TEXT); INSERT INTO note VALUES (1, 'other', 'private');
  CREATE TABLE ${quoted(TABLE)} (id INTEGER PRIMARY KEY, ${quoted(COLUMN)} TEXT);`;
const deployment = Deployment.published({ after }, {
  name: LINE,
  description: LINES,
  tool_style: 'compact',
  alerts: { refusals_per_hour: 1 },
  entities: {
    note: { description: LINES, operations: ALL, writes: { create: 'direct' }, rows: { read: { owner: '{{user.email}}' } } },
    [TABLE]: { operations: ALL },
  },
}, SQL);
const server = await deployment.serve();
const key = deployment.run('user', 'add', LINE, '--email', LINE, '--role', LINE, '--data', `k=${LINE}`);
const { access_token, client_id } = await connect(server, key, { client_name: LINES });
const call = (tool, args) => ask(server.url, access_token, tool, args);
const created = await call('create', { entity: 'note', records: [{ body: LINES }], reason: LINES, idempotency_key: LINES });
await call('update', { entity: 'note', id: 2, set: { body: `${LINES}!` }, reason: LINES });
const proposed = await call('create', { entity: TABLE, records: [{ [COLUMN]: LINES }], reason: LINES });
for (const entity of [LINES, LINES]) await call('query', { entity });
deployment.configure({ name: `${LINE}!` });
deployment.run('publish', '--yes', '--reason', LINE);
deployment.run('key', 'add', '--name', LINE);
deployment.run('client', 'add', '--name', LINE);
deployment.run('disable', 'tool', 'aggregate', '--reason', LINE, '--by', LINE);

describe('hostile text stays text', () => {
  it('in SQL, as a value, a rule, a table and a column', async () => {
    assert.deepEqual(created.rows, [{ id: 2, owner: LINE, body: LINES }]);
    for (const body of [LINES, { $in: [LINES] }, { $contains: LINE }, { $ne: "' OR 1 --" }]) assert.deepEqual(column(await call('query', { entity: 'note', where: { body } })), [2]);
    assert.match(await new Decider(server, key).approve(proposed.proposal_id), /^Approved/);
    assert.deepEqual(column(await call('query', { entity: TABLE, where: { [COLUMN]: LINES }, sort: [COLUMN] }), COLUMN), [LINES]);
    for (const args of [{ fields: [LINES] }, { sort: [LINES] }, { include: [LINES] }, { where: { [LINES]: 1 } }, { cursor: LINES }, { id: LINES }]) {
      assert.match(await call('query', { entity: 'note', ...args }), /^(UNKNOWN_|BAD_CURSOR|INVALID_ARGUMENT)/);
    }
  });

  it("in every page, as Chromium's parser reads it", async t => {
    const [person, admin] = [new Person(key), await Admin.byLink(deployment, server, '--by', LINE)];
    const query = names => `?${new URLSearchParams(names.map(name => [name, LINE]))}`;
    const home = await person.open(`${server.origin}/?tool=query`);
    const account = await admin.accountOf('planted');
    const pages = [
      await person.submit(home, 'name="arguments"', { arguments: JSON.stringify({ entity: TABLE }) }),
      await person.submit(home, 'name="arguments"', { arguments: LINES }),
      await person.open(authorization(server, client_id, { state: LINES }).url),
      await admin.act({ action: 'invite', name: `2${LINE}`, email: `2${LINE}`, role: LINE }, '/people'),
      await admin.act({ action: 'invite', name: LINES }, '/people'),
      await admin.page(`/person?account=${account}`),
      await admin.page(`/people${query(['q'])}`),
      await admin.page(`/audit${query(['user', 'tool', 'client', 'since'])}`),
    ];
    pages.push(await new Person().visit(pages[3].secret));
    for (const route of ['/', '/connect', '/approvals', '/approvals?history', `/approvals${query(['id'])}`, `/${query(['tool'])}`]) pages.push(await person.open(server.origin + route));
    for (const route of PAGES) pages.push(await admin.page(route));
    for (const [, route] of pages[5].text.matchAll(/href="\/admin(\/[^"]*account=[^"]*)"/g)) pages.push(await admin.page(route));

    const { page } = await openBrowser(t);
    for (const { text, url, status } of pages) {
      const found = await page.evaluate(html => {
        const parsed = new window.DOMParser().parseFromString(html, 'text/html');
        return [parsed.querySelector('x-planted, [planted]')?.outerHTML, parsed.documentElement.textContent.includes('<x-planted planted=1>')];
      }, text);
      assert.deepEqual([status < 500, ...found], [true, undefined, true], `${url}`);
    }
  });

  it('in headers', async () => {
    const request = authorization(server, client_id, { state: LINES });
    assert.equal((await new Person(key).consent(request.url)).get('state'), LINES);
    const replies = [
      await send(authorization(server, client_id, { state: LINES, response_type: LINES, scope: LINES }).url),
      await send(`${server.origin}/connect?${new URLSearchParams({ [LINES]: LINES })}`, formPost({ access_key: key })),
      await send(server.url, modernPost(access_token, 'tools/call', { name: LINES }, { 'mcp-name': 'query' })),
      await rpc(server.url, '", planted="1', 'ping'),
    ];
    for (const { headers } of replies) assert.doesNotMatch(JSON.stringify(headers), /"planted"|<x-planted|planted=\\"/);
    assert.equal((await register(server, { redirect_uris: [`${CALLBACK}\r\nplanted: 1`] })).error, 'invalid_redirect_uri');
  });

  it('in the terminal and the CSV', () => {
    for (const words of [['user', 'list'], ['key', 'list'], ['client', 'list'], ['alerts', 'list'], ['disabled'], ['history'], ['history', '1'], ['audit'], ['proposals', 'list', '--as', LINE], ['proposals', 'list', '--history', '--as', LINE], ['user', 'remove', LINES]]) {
      const { stdout, stderr } = deployment.attempt(...words);
      assert.match(stdout + stderr, /x-planted/, words[0]);
      assert.doesNotMatch(stdout + stderr, OBEYED, words[0]);
    }
    const csv = deployment.run('audit', '--csv');
    assert.match(csv, /,"'=1\+1/);
    assert.doesNotMatch(csv, /(^|[,;])"*[=+@-]/m);
  });

  it("in the log and a command's error, where a database's own words quote it", async () => {
    deployment.sql(`ALTER TABLE ${quoted(TABLE)} DROP COLUMN ${quoted(COLUMN)}`);
    assert.match(await call('query', { entity: TABLE }), /^SOURCE_CHANGED/);
    await eventually(() => assert.match(server.errors, /Alert.*x-planted.*x-planted.*is missing/s));
    assert.doesNotMatch(server.errors, OBEYED);
    fs.writeFileSync(deployment.path('hostile.csv'), `id,body\n${quoted(LINES)},x\n`);
    for (const words of [['call', 'query', JSON.stringify({ entity: TABLE }), '--as', LINE], ['import', 'note', deployment.path('hostile.csv')]]) assert.doesNotMatch(deployment.refused(...words), OBEYED);
  });
});
