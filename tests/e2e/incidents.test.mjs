// Turning things off and on, revoking and rotating: each from the next request, on every channel.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { Deployment, SHOP_SQL } from './support/deployment.mjs';
import { ask, mcpPost, openStream, rpc, send } from './support/http.mjs';
import { Issuer, openSignedIn } from './support/issuer.mjs';
import { nextSecond } from './support/jwt.mjs';
import { openLists } from './support/lists.mjs';
import { Person, authorization, connect, formPost, register } from './support/oauth.mjs';

const CLAUDE = 'https://claude.ai/api/mcp/auth_callback';
const ping = async (server, bearer) => (await rpc(server.url, bearer, 'ping')).status;
const pings = (server, ...holders) => Promise.all(holders.map(holder => ping(server, holder.access_token ?? holder)));
const pick = (record, ...names) => names.map(name => record[name]);

describe('a switch', async () => {
  const { deployment, server, ann, join, anotherClient } = await openLists(Deployment, { after }, { approvals: { roles: ['chief'], see_all_rows: true } });
  const bo = await join('bo');
  const chief = await join('chief', '--role', 'chief');
  const apiKey = deployment.run('key', 'add');
  const last = () => deployment.list('audit').at(-1);
  const propose = (who = ann) => who.propose('create_list', { records: [{ owner: 'ann', title: 'New' }] });
  const tryOnPage = async (who, tool) => (await who.person.submit(await who.person.open(`${server.origin}/?tool=${tool}`), 'name="arguments"', { tool, arguments: '{}' })).text;

  it('stops one tool on every channel, and no other', async () => {
    const waiting = await propose();
    const stream = await openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${ann.access_token}` } });
    const messages = server.origin + (await stream.next()).data;
    deployment.run('disable', 'tool', 'query_list', '--reason', 'It shows too much', '--by', 'dana');
    assert.deepEqual(pick(last(), 'event', 'tool', 'by', 'reason'), ['tool-disable', 'query_list', 'cli:dana', 'It shows too much']);
    deployment.run('disable', 'tool', 'create_list');
    assert.match(last().by, /^cli:./);

    assert.match(await ann.ask('query_list'), /^DISABLED/);
    assert.deepEqual(pick(last(), 'tool', 'user', 'code'), ['query_list', 'ann', 'DISABLED']);
    await send(messages, mcpPost(ann.access_token, { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'query_list' } }));
    assert.match((await stream.next()).data, /DISABLED/);
    stream.close();
    assert.match(await tryOnPage(ann, 'query_list'), /DISABLED/);
    assert.match(deployment.refusedCall('ann', 'query_list'), /^DISABLED/);
    assert.match(await ann.ask('create_list', { records: [{ owner: 'ann', title: 'More' }] }), /^DISABLED/);
    assert.match(await ann.person.approve(waiting), /^DISABLED/);
    assert.match(deployment.refused('approve', waiting, '--as', 'ann'), /DISABLED/);
    assert.equal((await ann.ask('query_item')).rows.length, 3);
    assert.deepEqual(deployment.list('disabled').map(one => pick(one, 'kind', 'name', 'reason')), [['tool', 'query_list', 'It shows too much'], ['tool', 'create_list', null]]);

    for (const tool of ['query_list', 'create_list']) deployment.run('enable', 'tool', tool);
    assert.equal((await ann.ask('query_list')).rows.length, 2);
    assert.match(await ann.person.approve(waiting), /^Approved/);
    assert.deepEqual(deployment.list('disabled'), []);
  });

  it('stops one client, its stream, its refresh, its consent and its proposals', async () => {
    const other = await anotherClient(ann.key);
    const waiting = await propose(other);
    const stream = await openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${other.access_token}` } });
    await stream.next();
    deployment.run('disable', 'client', other.client_id);
    assert.deepEqual(await pings(server, other, ann), [403, 200]);
    assert.deepEqual(pick(deployment.list('audit', '--client', other.client_id).at(-1), 'user', 'code'), ['ann', 'DISABLED']);
    assert.equal((await other.refresh()).status, 503);
    assert.equal((await ann.person.open(authorization(server, other.client_id).url)).status, 403);
    assert.match(await ann.person.approve(waiting), /^DISABLED/);
    assert.equal(await stream.next(), undefined);

    deployment.run('enable', 'client', other.client_id);
    assert.deepEqual([await ping(server, other.access_token), (await other.refresh()).status], [200, 200]);
    assert.match(await ann.person.approve(waiting), /^Approved/);
  });

  it('stops every client of a host, also one that registers later, and an API key', async () => {
    const start = async () => authorization(server, (await register(server, { redirect_uris: [CLAUDE] })).client_id, { redirect_uri: CLAUDE });
    const flow = await start();
    const { json: tokens } = await flow.exchange((await ann.person.consent(flow.url)).get('code'));
    const { proposal_id } = await ask(server.url, tokens.access_token, 'delete_pin', { id: 1 });
    const ids = ['claude', deployment.list('key', 'list')[0].id];
    for (const id of ids) deployment.run('disable', 'client', id);
    assert.deepEqual(await pings(server, tokens, apiKey, ann), [403, 403, 200]);
    assert.equal((await ann.person.open((await start()).url)).status, 403);
    assert.match(await ann.person.approve(proposal_id), /^DISABLED/);
    for (const id of ids) deployment.run('enable', 'client', id, '--revoke');
    assert.deepEqual(await pings(server, tokens, apiKey, ann), [401, 200, 200]);
  });

  it('stops one person everywhere, whoever approves for them', async () => {
    const waiting = await propose();
    deployment.run('disable', 'user', 'ann');
    assert.deepEqual(await pings(server, ann, bo), [403, 200]);
    const page = await ann.person.open(`${server.origin}/approvals`);
    assert.deepEqual([page.status, /suspended/.test(page.text)], [403, true]);
    assert.match(deployment.refusedCall('ann', 'query_list'), /^DISABLED/);
    assert.match(deployment.refused('reject', waiting, '--as', 'ann'), /DISABLED/);
    assert.match(await chief.person.approve(waiting), /^DISABLED/);
    deployment.run('enable', 'user', 'ann');
    assert.deepEqual(await pings(server, ann), [200]);
    assert.match(await chief.person.approve(waiting), /^Approved/);
  });

  it('stops everything but rejecting and undoing', async () => {
    const [waiting, applied] = [await propose(), await propose()];
    await ann.person.approve(applied);
    deployment.run('disable', 'everything');
    assert.deepEqual(await pings(server, ann, bo, apiKey), [403, 403, 403]);
    assert.equal((await send(`${server.origin}/sse`, { headers: { authorization: `Bearer ${apiKey}` } })).status, 403);
    assert.match(await tryOnPage(bo, 'query_list'), /DISABLED/);
    assert.match(deployment.refusedCall('bo', 'describe'), /^DISABLED/);
    assert.match(await ann.person.approve(waiting), /^DISABLED/);
    assert.match(await ann.person.reject(waiting), /^Rejected/);
    assert.match(await ann.person.press(await ann.person.desk('?history'), [['undo', applied]]), /^Undone/);
    const restarted = await deployment.serve();
    assert.deepEqual(await pings(restarted, apiKey), [403]);
    deployment.run('enable', 'everything');
    assert.deepEqual(await pings(server, ann, bo, apiKey), [200, 200, 200]);
  });

  it('refuses what names nothing, and changes nothing then', () => {
    assert.match(deployment.refused('disable', 'tool', 'query_lists'), /query_list"/);
    assert.match(deployment.refused('disable', 'client', 'clade'), /No client/);
    assert.match(deployment.refused('disable', 'user', 'anne'), /no user/);
    assert.match(deployment.refused('disable', 'tenant', 'south'), /no tenant/);
    assert.match(deployment.refused('disable', 'everything', '--reason', 'two\nlines'), /one line/);
    for (const words of [['disable', 'tool'], ['disable', 'everything', '--tenant', 'default'], ['revoke', 'tool', 'describe'], ['disable', 'tool', 'describe', '--revoke']]) {
      assert.equal(deployment.attempt(...words).status, 2, words.join(' '));
    }
    assert.deepEqual(deployment.list('disabled'), []);
  });
});

describe('tokens and the trail', async () => {
  const deployment = Deployment.published({ after });
  deployment.sql('.restore ' + deployment.path('data.db'), 'north');
  deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
  const server = await deployment.serve();
  const keys = [deployment.run('user', 'add', 'ann', '--id', '7'), deployment.run('user', 'add', 'bo', '--id', '7', '--tenant', 'north')];
  const [client] = deployment.list('client', 'add', '--tenant', 'north');
  const serviceToken = async () => (await send(`${server.origin}/oauth/token`, formPost({ grant_type: 'client_credentials', ...client }))).json;
  const connectAll = () => Promise.all([...keys.map(key => connect(server, key)), serviceToken()]);

  it("a tenant's tokens wait while it is off, unless they are revoked", async () => {
    const all = await connectAll();
    deployment.run('tenant', 'disable', 'north', '--reason', 'Unpaid');
    assert.deepEqual(await pings(server, ...all), [200, 401, 401]);
    assert.deepEqual(deployment.list('disabled').map(one => pick(one, 'kind', 'name', 'reason')), [['tenant', 'north', 'Unpaid']]);
    deployment.run('enable', 'tenant', 'north');
    assert.deepEqual(await pings(server, ...all), [200, 200, 200]);
    deployment.run('disable', 'tenant', 'north', '--revoke');
    deployment.run('tenant', 'enable', 'north');
    assert.deepEqual(await pings(server, ...all), [200, 401, 401]);
  });

  it('revoking ends tokens, codes and sign-ins, and new ones work at once', async () => {
    const apiKey = deployment.run('key', 'add');
    const all = await connectAll();
    deployment.run('revoke', 'user', 'ann');
    assert.deepEqual(await pings(server, ...all), [401, 200, 200]);
    deployment.run('revoke', 'client', client.client_id);
    assert.deepEqual(await pings(server, ...all), [401, 200, 401]);

    const [again, ann, flow] = [await connectAll(), new Person(keys[0]), authorization(server, all[0].client_id)];
    const code = (await ann.consent(flow.url)).get('code');
    deployment.run('revoke', 'all', '--reason', 'A leak');
    assert.deepEqual(pick(deployment.list('audit').at(-1), 'event', 'reason', 'rows'), ['everything-revoke', 'A leak', 4]);
    assert.deepEqual(await pings(server, ...again, apiKey), [401, 401, 401, 200]);
    assert.deepEqual([(await again[0].refresh()).json.error, (await flow.exchange(code)).json.error], ['invalid_grant', 'invalid_grant']);
    assert.match((await ann.visit(server.origin)).text, /access_key/);
    assert.deepEqual(await pings(server, ...(await connectAll())), [200, 200, 200]);
  });

  it('rotating refuses what the old key signed, and a refresh goes on', async () => {
    const kids = async () => (await send(`${server.origin}/.well-known/jwks.json`)).json.keys.map(key => key.kid);
    const [all, before] = [await connectAll(), await kids()];
    assert.deepEqual(await pings(server, ...all), [200, 200, 200]);
    deployment.run('rotate-keys', '--reason', 'A lost backup');
    assert.deepEqual(pick(deployment.list('audit').at(-1), 'event', 'reason'), ['keys-rotate', 'A lost backup']);
    assert.deepEqual(await pings(server, ...all), [401, 401, 401]);
    assert.ok(!(await kids()).includes(before[0]));
    assert.deepEqual(await pings(server, (await all[0].refresh()).json, await serviceToken()), [200, 200]);
  });

  it('audit filters by tool, client, user, tenant and time', async () => {
    const [ann, bo] = await connectAll();
    for (const [who, tool] of [[ann, 'query_sale'], [ann, 'describe'], [bo, 'query_sale']]) await ask(server.url, who.access_token, tool);
    deployment.run('enable', 'everything', '--reason', '","tenant":"north","user":"7"');
    const all = deployment.list('audit');
    const middle = all[Math.floor(all.length / 2)].time;
    for (const [words, wanted] of [
      [['--tool', 'query_sale'], one => one.tool === 'query_sale'],
      [['--client', ann.client_id], one => one.client === ann.client_id],
      [['--user', '7'], one => one.user === '7'],
      [['--user', 'bo'], one => one.user === '7' && one.tenant === 'north'],
      [['--tenant', 'north', '--status', 'ok'], one => one.tenant === 'north' && one.status === 'ok'],
      [['--event', 'consent'], one => one.event === 'consent'],
      [['--since', middle], one => one.time >= middle],
      [['--since', '2h', '--until', middle], one => one.time < middle],
      [['--until', all.at(-1).time.slice(0, 10)], () => true],
    ]) {
      assert.ok(all.some(wanted));
      assert.deepEqual(deployment.list('audit', ...words), all.filter(wanted), words.join(' '));
    }
    assert.deepEqual(deployment.list('audit', '--tenant', 'nort'), []);
    assert.equal(deployment.attempt('audit', '--since', 'yesterday').status, 2);
  });

  it('its CSV reads back whole, with no formula in it', () => {
    const reasons = { '=1+1': "'=1+1", '+1': "'+1", '-1': "'-1", '@A1': "'@A1", '＝1': "'＝1", 'a;=1': "a;'=1", 'a, "=1"': 'a, "\'=1"', 'e-mail, "café"': 'e-mail, "café"' };
    for (const reason of Object.keys(reasons)) deployment.run('enable', 'tool', 'describe', `--reason=${reason}`);
    const csv = deployment.run('audit', '--csv', '--event', 'tool-enable');
    fs.writeFileSync(deployment.path('audit.csv'), csv);
    const rows = JSON.parse(execFileSync('sqlite3', ['-json', ':memory:', `.import --csv ${deployment.path('audit.csv')} trail`, 'SELECT * FROM trail'], { encoding: 'utf8' }));
    assert.deepEqual(rows.map(row => pick(row, 'tool', 'reason', 'node')), Object.values(reasons).map(reason => ['describe', reason, 'local']));
  });
});

it('each command on accounts records who ran it and why', t => {
  const deployment = Deployment.published(t);
  const run = (...words) => deployment.run(...words, '--by', 'olga', '--reason', 'Ticket 7');
  run('user', 'add', 'ann');
  run('user', 'rotate', 'ann');
  run('user', 'remove', 'ann');
  run('key', 'remove', run('key', 'add'));
  run('client', 'remove', JSON.parse(run('client', 'add')).client_id);
  deployment.sql(SHOP_SQL, 'north');
  run('tenant', 'add', 'north', '--source', deployment.source('north'));
  run('tenant', 'hosts', 'north', 'claude');
  assert.deepEqual(deployment.list('audit').filter(one => one.by === 'cli:olga' && one.reason === 'Ticket 7').map(one => one.event),
    ['user-add', 'user-rotate', 'user-remove', 'key-add', 'key-remove', 'client-add', 'client-remove', 'tenant-add', 'tenant-hosts']);
});

it("an outside issuer's people are turned off, and its tokens revoked, even unseen ones", async t => {
  const issuer = await Issuer.start(t);
  issuer.people = { ann: {}, bob: {} };
  const deployment = Deployment.published(t, { auth: { issuer: issuer.config } });
  const server = await deployment.serve();
  issuer.admit(server);
  const browser = issuer.browser('ann');
  const ann = await issuer.connect(server, browser);
  const unseen = issuer.mint(server, { sub: 'bob' });
  assert.deepEqual(await pings(server, ann), [200]);
  deployment.run('disable', 'user', 'ann');
  assert.deepEqual(await pings(server, ann, issuer.mint(server, { client_id: 'another' })), [403, 403]);
  deployment.run('enable', 'user', 'ann');
  assert.deepEqual(await pings(server, ann), [200]);

  deployment.run('revoke', 'all');
  await nextSecond();
  assert.deepEqual(await pings(server, ann, await ann.refresh(), unseen, issuer.mint(server, { sub: 'bob', client_id: 'later' })), [401, 401, 401, 200]);
  await browser.submit(await openSignedIn(browser, `${server.origin}/connect`), '<bdi>desk</bdi>');
  assert.deepEqual(await pings(server, await ann.refresh()), [200]);
});
