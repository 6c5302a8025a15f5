// /admin: who gets in, what each kind of admin sees and changes, and invitations.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { Admin, PAGES, openShops } from './support/admin.mjs';
import { lookAt, openBrowser } from './support/browser.mjs';
import { Deployment } from './support/deployment.mjs';
import { ask, rpc, send } from './support/http.mjs';
import { CLIENT_SECRET, Issuer, openSignedIn } from './support/issuer.mjs';
import { Person, connect, findForm, formPost } from './support/oauth.mjs';

const ping = async (server, bearer) => (await rpc(server.url, bearer, 'ping')).status;
const rowsOf = page => page.text.match(/<td class="moment">/g)?.length ?? 0;

describe('access to the admin pages', async () => {
  const { deployment, server, root, north, nina, sam, accounts } = await openShops({ after });
  const routes = [...PAGES, `/person?account=${accounts.nina}`, `/sight?account=${accounts.nina}`, '/audit.csv'];
  const everything = () => deployment.sql(['users', 'tenants', 'grants', 'switches', 'admins', 'api_keys', 'invitations', 'secrets', 'pauses'].map(table => `SELECT * FROM ${table};`).join(''), '.postern/state');

  /** Every action that there is, aimed at tenant north or at the whole server. */
  async function actionsOnNorth() {
    const account = accounts.nina;
    const connection = findForm((await root.page(`/person?account=${account}`)).text, 'value="connection"').fields.id;
    const alert = deployment.list('alerts', 'list').find(one => one.tenant === 'north').id;
    return [
      ...['invite-again', 'suspend', 'reinstate', 'new-key', 'remove'].map(action => ({ action, account, sure: 'on' })),
      { action: 'role', account, role: 'admin' },
      { action: 'set-admin', account, level: 'tenant' },
      { action: 'count', account },
      { action: 'invite', name: 'mole', tenant: 'north' },
      { action: 'key-add', tenant: 'north' },
      { action: 'key-remove', id: deployment.list('key', 'list').find(key => key.tenant === 'north').id },
      { action: 'tenant-add', id: 'west' },
      { action: 'hosts', id: 'north', hosts: 'claude' },
      ...['resume', 'accept'].map(action => ({ action, id: alert })),
      ...['disable', 'enable', 'revoke'].flatMap(action =>
        [['tenant', 'north'], ['everything', ''], ['tool', 'describe'], ['client', nina.client_id], ['user', account], ['connection', connection], ['tenant', '']].map(([kind, id]) => ({ action, kind, id, sure: 'on' }))),
      { action: 'rotate-keys' },
    ];
  }

  it('a link works once, and looking at it does not use it up', async () => {
    const link = deployment.run('admin', 'link', '--url', server.origin);
    const admin = new Admin(server);
    for (let looks = 0; looks < 2; looks++) assert.equal((await admin.visit(link)).status, 200);
    assert.equal((await admin.page()).status, 401);
    assert.equal((await admin.visit(link, formPost({}, { origin: 'https://elsewhere.example' }))).status, 403);
    const entries = await Promise.all([admin, new Admin(server)].map(one => one.visit(link, formPost({}))));
    assert.deepEqual(entries.map(entry => entry.status).sort(), [200, 410]);

    const late = deployment.run('admin', 'link', '--url', server.origin);
    deployment.sql('UPDATE admin_passes SET expires_at = 1 WHERE is_session = 0', '.postern/state');
    assert.equal((await send(late, formPost({}))).status, 410);
    const leaver = await Admin.byLink(deployment, server);
    const cookies = new Map(leaver.cookies);
    await leaver.act({ action: 'leave' });
    assert.equal((await Object.assign(leaver, { cookies }).page()).status, 401);
  });

  it('an ordinary user, a stranger and any token are refused on every route', async () => {
    const user = new Admin(server, nina.key);
    assert.doesNotMatch((await user.open(`${server.origin}/connect`)).text, /href="\/admin"/);
    const adminsToken = (await connect(server, north.accessKey)).access_token;
    const [actions, before, admin_token] = [await actionsOnNorth(), everything(), await root.token()];
    for (const route of routes) {
      assert.equal((await user.page(route)).status, 403, route);
      for (const secret of [undefined, adminsToken, north.accessKey, ...root.cookies.values()]) {
        const headers = secret && { authorization: `Bearer ${secret}`, cookie: `${[...root.cookies.keys()][0]}=${adminsToken}` };
        assert.equal((await send(`${server.origin}/admin${route}`, { headers })).status, 401, route);
      }
    }
    for (const fields of actions) {
      assert.equal((await user.visit(`${server.origin}/admin`, formPost({ ...fields, admin_token }))).status, 403);
      assert.equal((await send(`${server.origin}/admin`, formPost({ ...fields, admin_token }, { authorization: `Bearer ${adminsToken}` }))).status, 401);
    }
    assert.equal(everything(), before);
    assert.ok(deployment.list('audit', '--event', 'admin', '--user', 'nina', '--status', 'error').length > 0);
  });

  it("another tenant's admin sees nothing of it and changes nothing in it", async () => {
    const actions = await actionsOnNorth();
    const marks = new RegExp(['north', 'nina', 'nora', accounts.nina, nina.client_id].join('|'), 'i');
    for (const south of [await Admin.byKey(server, deployment.run('user', 'rotate', 'sue')), await Admin.byLink(deployment, server, '--tenant', 'south')]) {
      const unchanged = everything();
      for (const route of routes) {
        const page = await south.page(route);
        assert.equal(page.status, route.includes('account=') ? 404 : 200, route);
        assert.doesNotMatch(page.text, marks, route);
        assert.equal((await south.page(`${route}${route.includes('?') ? '&' : '?'}tenant=north`)).status, 403, route);
      }
      assert.equal(rowsOf(await south.page('/audit?user=nina')), 0);
      for (const fields of actions) {
        const { status } = await south.act(fields, fields.action === 'count' ? `/sight?account=${fields.account}` : '');
        assert.ok([403, 404].includes(status), `${JSON.stringify(fields)} gave ${status}`);
      }
      assert.equal(everything(), unchanged);
    }
    for (const route of ['/tenants', '/people', '/connections', '/alerts', '/audit', '/audit.csv']) assert.match((await root.page(route)).text, marks, route);
    assert.equal(await ping(server, sam.access_token), 200);
  });

  it("a form needs this sign-in's token and this origin, and pages run no script", async () => {
    const fields = { action: 'disable', kind: 'everything' };
    const post = (more, headers) => root.visit(`${server.origin}/admin`, formPost({ ...fields, ...more }, headers));
    assert.equal((await post({})).status, 403);
    assert.equal((await post({ admin_token: await north.token() })).status, 403);
    assert.equal((await post({ admin_token: await root.token() }, { origin: 'https://elsewhere.example' })).status, 403);
    const { headers } = await root.page(`?${new URLSearchParams({ ...fields, admin_token: await root.token() })}`);
    assert.deepEqual(deployment.list('disabled'), []);
    assert.equal(headers['content-security-policy'], (await send(server.origin)).headers['content-security-policy']);
    for (const query of ['/audit?user=%00', '/people?q=%ff', `/people?q=${'x'.repeat(5000)}`]) assert.equal((await root.page(query)).status, 400, query);
    assert.equal((await root.page('/nothing')).status, 404);
  });

  it("a tenant's admin raises nobody beyond the tenant", async () => {
    const account = accounts.nina;
    const refused = async fields => assert.equal((await north.act(fields)).status, 403, JSON.stringify(fields));
    await refused({ action: 'set-admin', account, level: 'all' });
    await refused({ action: 'role', account, role: 'owner' });
    await refused({ action: 'invite', name: 'mole', role: 'owner' });
    await refused({ action: 'invite', name: 'mole', id: 'SAM' });
    await refused({ action: 'invite', name: 'mole', email: 'Sam@example.com' });
    await refused({ action: 'hosts', id: 'north', hosts: '' });
    await refused({ action: 'suspend', account: accounts.nora });

    const { secret: link } = await north.act({ action: 'invite', name: 'heir' });
    deployment.run('admin', 'add', 'heir', '--all-tenants');
    assert.equal((await send(link, formPost({}))).status, 410);
    const { secret: another } = await north.act({ action: 'invite', name: 'boss' });
    await root.act({ action: 'role', account: await root.accountOf('boss'), role: 'owner' });
    assert.equal((await send(another, formPost({}))).status, 410);
    deployment.run('disable', 'user', 'nina');
    for (const name of ['heir', 'boss', 'nina']) {
      for (const action of ['new-key', 'invite-again', 'role', 'set-admin', 'suspend', 'reinstate', 'remove']) {
        await refused({ action, account: await north.accountOf(name), role: 'clerk', level: 'none', sure: 'on' });
      }
    }
    await refused({ action: 'resume', id: deployment.list('alerts', 'list')[0].id });
    assert.deepEqual(deployment.list('admin', 'list').map(one => [one.name, one.all_tenants, one.through]), [['heir', true, 'name'], ['nora', false, 'role'], ['sue', false, 'role']]);
  });

  it('an admin is one no longer from the next request', async () => {
    const heir = await Admin.byKey(server, deployment.run('user', 'rotate', 'heir'));
    assert.match((await heir.page('/tenants')).text, /south/);
    deployment.run('admin', 'remove', 'heir');
    assert.equal((await heir.page()).status, 403);
    const byLink = await Admin.byLink(deployment, server, '--tenant', 'north');
    deployment.run('disable', 'tenant', 'north');
    assert.deepEqual([(await north.page()).status, (await byLink.page()).status], [401, 401]);
  });
});

describe('an admin', async () => {
  const { deployment, server, root, north, nina, sam, accounts } = await openShops({ after });
  const last = event => deployment.list('audit', '--event', event).at(-1);

  it('sees what an assistant sees, with the counts that it would get', async () => {
    const route = `/sight?account=${accounts.nina}`;
    const { text } = await north.act({ action: 'count' }, route);
    assert.match(text, /Rows where <bdi>(?=[^<]*org is “north”)(?=[^<]*rep is 3)/);
    assert.match(text, /email <span class="badge warn">masked/);
    assert.doesNotMatch(text, /password|hunter2|Ada|Payroll/);
    assert.deepEqual([...text.matchAll(/"counted">(\d+)/g)].map(found => Number(found[1])), [2, 1]);
    assert.match((await north.page(`/sight?account=${accounts.nora}`)).text, /No rows.*Payroll/s);
    const { tools } = (await rpc(server.url, nina.access_token, 'tools/list')).json.result;
    const listed = [...text.matchAll(/<\/span> <code>(\w+)<\/code><\/li>/g)].map(found => found[1]);
    assert.deepEqual(listed.slice(0, tools.length), tools.map(tool => tool.name));
  });

  it('sees usage, searches the trail page by page, and downloads it', async () => {
    for (let i = 0; i < 55; i++) await sam.ask('describe');
    await sam.ask('query_customer', { limit: -1 });
    const today = async admin => [...(await admin.page()).text.matchAll(/(\d+) answered, (\d+) refused/g)].reduce((sum, day) => [sum[0] + Number(day[1]), sum[1] + Number(day[2])], [0, 0]);
    const calls = (...words) => ['ok', 'error'].map(status => deployment.list('audit', '--status', status, ...words).filter(one => one.method === 'tools/call' && one.event === 'request').length);
    assert.deepEqual([await today(root), await today(north)], [calls(), calls('--tenant', 'north')]);

    const first = await root.page('/audit?user=sam&tool=describe&since=1h');
    const second = await root.page(first.text.match(/href="\/admin([^"]*)">Older/)[1].replaceAll('&amp;', '&'));
    assert.deepEqual([rowsOf(first), rowsOf(second), /Older/.test(second.text)], [50, 5, false]);
    assert.match((await root.page('/audit?since=soon')).text, /is not a time/);
    const expected = deployment.run('audit', '--csv', '--tenant', 'north');
    assert.equal((await north.page('/audit.csv')).text.replaceAll('\r', '').trim(), expected);
    assert.equal(last('audit-export').by, 'north/nora');
  });

  it('resumes a paused assistant', async () => {
    assert.match(await nina.ask('describe'), /^PAUSED/);
    await north.submit(await north.page('/alerts'), 'value="resume"', { action: 'resume' });
    assert.ok((await nina.ask('describe')).entities);
    assert.equal(last('alert-resume').by, 'north/nora');
  });

  it('invites by a link that works once and ends on the set-up steps', async () => {
    const name = '<b>Ivy</b>';
    const mistyped = await north.act({ action: 'invite', name, data: 'rep' }, '/people');
    assert.deepEqual([mistyped.status, mistyped.text.includes('value="&lt;b&gt;Ivy')], [400, true]);
    const { secret: link, text } = await north.act({ action: 'invite', name, data: 'rep=4\r\n' }, '/people');
    assert.ok(text.includes('Invited') && !text.includes(name));
    const ivy = new Person();
    const welcome = await ivy.submit(await ivy.visit(link), 'Accept');
    assert.match(welcome.text, /claude mcp add.*No assistant is connected as you/s);
    assert.equal((await send(link, formPost({}))).status, 410);
    const { access_token } = await connect(server, welcome.text.match(/pst_user_\w+/)[0]);
    assert.deepEqual((await ask(server.url, access_token, 'query_customer')).rows.map(row => row.name), ['Bo']);

    const again = await north.act({ action: 'invite-again', account: await north.accountOf('Ivy') });
    assert.equal(await ping(server, access_token), 401);
    deployment.sql('UPDATE invitations SET expires_at = 1', '.postern/state');
    assert.equal((await send(again.secret)).status, 410);
  });

  it('suspends, changes a role, issues a key, disconnects and removes', async () => {
    const account = accounts.nina;
    const route = `/person?account=${account}`;
    await north.submit(await north.page(route), 'value="suspend"', { action: 'suspend', reason: 'On leave' });
    assert.deepEqual([await ping(server, nina.access_token), last('user-disable').by, last('user-disable').reason], [403, 'north/nora', 'On leave']);
    await north.act({ action: 'reinstate', account });
    assert.equal(await ping(server, nina.access_token), 200);

    await north.submit(await north.page(route), 'value="role"', { role: 'admin' });
    assert.deepEqual([await ping(server, nina.access_token), last('user-role').reason], [401, 'user to admin.']);
    const promoted = await connect(server, nina.key);
    assert.match((await rpc(server.url, promoted.access_token, 'tools/list')).text, /query_payroll/);

    const { secret: key } = await north.act({ action: 'new-key', account });
    assert.equal((await new Person(nina.key).open(server.origin)).status, 401);
    const [kept, ended] = [await connect(server, key), await connect(server, key)];
    assert.match((await north.submit(await north.page('/connections'), 'value="connection"')).text, /connection-revoke/);
    assert.deepEqual([await ping(server, kept.access_token), await ping(server, ended.access_token)], [200, 401]);

    assert.equal((await north.act({ action: 'remove', account })).status, 400);
    await north.submit(await north.page(route), 'value="remove"', { sure: 'on' });
    assert.deepEqual([await ping(server, kept.access_token), (await north.page(route)).status], [401, 404]);
  });

  it('makes and removes API keys', async () => {
    const { secret: key } = await north.act({ action: 'key-add', name: 'Reports' });
    assert.deepEqual((await ask(server.url, key, 'query_sale')).rows.map(row => row.org), ['north']);
    await north.act({ action: 'key-remove', id: last('key-add').client });
    assert.equal(await ping(server, key), 401);
  });

  it('of every tenant adds and stops tenants, turns things off, revokes and rotates', async () => {
    await root.submit(await root.page('/tenants'), 'tenant-add', { id: 'west' });
    await root.act({ action: 'hosts', id: 'west', hosts: 'claude' });
    assert.deepEqual(deployment.list('tenant', 'list').at(-1).hosts, ['claude']);
    for (const [kind, id, status] of [['tenant', 'south', 401], ['client', sam.client_id, 403], ['everything', '', 403], ['tool', 'describe', 200]]) {
      await root.act({ action: 'disable', kind, id });
      assert.deepEqual([await ping(server, sam.access_token), deployment.list('disabled')[0].kind], [status, kind]);
      await root.submit(await root.page('/incidents'), 'value="enable"');
      assert.ok((await sam.ask('describe')).entities);
    }
    await root.act({ action: 'rotate-keys' });
    assert.equal(last('keys-rotate').by, 'link:dana');
    assert.equal(await ping(server, sam.access_token), 401);
    const { json: renewed } = await sam.refresh();
    await root.act({ action: 'revoke', kind: 'everything', sure: 'on' });
    assert.deepEqual([await ping(server, renewed.access_token), (await root.page()).status, (await north.page()).status], [401, 200, 401]);
  });

  it('sees the live surface and its history, without its source', async () => {
    deployment.publish({ entities: { Sale: deployment.config.entities.Sale } });
    const { text } = await root.page('/surface');
    assert.match(text, /Publish 2 is live.*query_sale.*ended all connections/s);
    assert.doesNotMatch(text, /Customer|data\.db/);
  });
});

it('a tenant with its own database that missed a publish is turned on only by the command', async t => {
  const deployment = Deployment.published(t);
  deployment.sql('.restore ' + deployment.path('data.db'), 'north');
  deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
  const root = await Admin.byLink(deployment, await deployment.serve());
  const turn = async action => (await root.act({ action, kind: 'tenant', id: 'north' })).status;
  assert.deepEqual([await turn('disable'), await turn('enable'), await turn('disable')], [200, 200, 200]);
  deployment.publish({ entities: { Sale: { operations: ['read'] } } });
  assert.equal(await turn('enable'), 409);
  assert.equal((await root.act({ action: 'tenant-add', id: 'west' })).status, 403);
});

it('where people sign in through a provider, an invitation needs their address and gives no key', async t => {
  const issuer = await Issuer.start(t);
  issuer.people = { ivy: { email: 'ivy@example.com', email_verified: true } };
  const deployment = Deployment.published(t, { auth: { oidc: issuer.config } });
  const server = await deployment.serve(['serve'], { PAGES_SECRET: CLIENT_SECRET });
  issuer.admit(server);
  const root = await Admin.byLink(deployment, server);
  assert.equal((await root.act({ action: 'invite', name: 'Ivy' })).status, 400);
  const { secret: link } = await root.act({ action: 'invite', name: 'Ivy', email: 'ivy@example.com' });
  const ivy = issuer.browser('ivy');
  const welcome = await ivy.submit(await ivy.visit(link), 'Accept');
  assert.doesNotMatch(welcome.text, /pst_user_/);
  assert.match((await ivy.submit(welcome, 'name="provider"')).text, /No assistant is connected as you/);
});

it("an outside issuer's admin manages its people, but not their accounts", async t => {
  const issuer = await Issuer.start(t);
  issuer.people = { ann: {}, bob: {} };
  const deployment = Deployment.published(t, { auth: { issuer: issuer.config } });
  const server = await deployment.serve(['serve'], { PAGES_SECRET: CLIENT_SECRET });
  issuer.admit(server);
  const [browser, bob] = [issuer.browser('ann'), issuer.mint(server, { sub: 'bob' })];
  assert.deepEqual([(await openSignedIn(browser, `${server.origin}/admin`)).status, await ping(server, bob)], [403, 200]);
  deployment.run('admin', 'add', 'ann');
  const ann = Object.assign(new Admin(server), { cookies: browser.cookies });
  const account = await ann.accountOf('bob');
  assert.equal((await ann.act({ action: 'count' }, `/sight?account=${account}`)).status, 200);
  for (const action of ['new-key', 'role', 'invite']) assert.equal((await ann.act({ action, account, name: 'cy', role: 'clerk' })).status, 403);
  await ann.submit(await ann.page('/connections'), 'value="connection"');
  assert.equal(await ping(server, bob), 401);
  assert.equal((await send(`${server.origin}/admin`, { headers: { authorization: `Bearer ${issuer.mint(server)}` } })).status, 401);
});

it('works in Chromium without scripts, on a desk and on a phone', async t => {
  const { deployment, server, sam } = await openShops(t);
  await sam.ask('describe');
  const { page, problems } = await openBrowser(t, { javaScriptEnabled: false, viewport: { width: 1200, height: 800 } });
  const press = name => page.getByRole('button', { name, exact: true }).first().click();
  const follow = name => page.getByRole('link', { name, exact: true }).first().click();
  await page.goto(deployment.run('admin', 'link', '--url', server.origin));
  await press('Continue');

  await follow('Incidents');
  await page.getByLabel('Tool').selectOption('aggregate');
  await page.getByLabel('Reason').first().fill('Too slow this morning');
  await press('Turn off');
  assert.equal(await page.getByRole('status').innerText(), 'Turned off tool aggregate.');
  await follow('People and keys');
  await page.getByLabel('Name').fill('Ivy');
  await press('Make an invitation link');
  const invitation = await page.locator('.secret').innerText();
  await lookAt(page, 'admin-invited');
  await follow('nina');
  const person = page.url();
  await follow("What can this person's assistant see?");
  await press('Count the rows');
  assert.deepEqual(await page.locator('.counted').allInnerTexts(), ['2 rows', '1 row']);
  await lookAt(page, 'admin-sight');
  for (const [size, width] of [['desk', 1200], ['phone', 390]]) {
    await page.setViewportSize({ width, height: 800 });
    for (const address of [...PAGES.map(route => `${server.origin}/admin${route}`), person]) {
      await page.goto(address);
      await lookAt(page, `admin-${size}-${new URL(address).pathname.split('/').at(-1)}`);
    }
  }
  await page.goto(invitation);
  await press('Accept the invitation');
  assert.deepEqual(await page.locator('h1').allInnerTexts(), ['Welcome, Ivy', 'Connect an assistant']);
  await lookAt(page, 'admin-welcome');
  assert.deepEqual(problems, []);
});
