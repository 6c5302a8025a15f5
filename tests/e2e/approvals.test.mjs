// The desk with other people's sign-in, and the webhook. Supabase is a mock.
import assert from 'node:assert/strict';
import { createHmac } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { describe, it } from 'node:test';
import { eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { ask, rpc } from './support/http.mjs';
import { Issuer, openSignedIn } from './support/issuer.mjs';
import { nextSecond } from './support/jwt.mjs';
import { ALL, deskApi, openLists } from './support/lists.mjs';
import { listen } from './support/ports.mjs';
import { Supabase, startApp } from './support/supabase.mjs';
import { Traveller } from './support/traveller.mjs';

const SALES = { Sale: { operations: ALL } };
const REFUND = ['delete_sale', { id: 1 }];

describe('the desk, with Supabase', () => {
  async function start(t, approvals, fields) {
    const supabase = await Supabase.start(t);
    const ann = supabase.addUser('ann@example.com', fields);
    const deployment = Deployment.published(t, { auth: { supabase: { ...supabase.config, sign_in: ['password'] } }, entities: SALES, approvals });
    const server = await deployment.serve();
    supabase.siteUrl = await startApp(t, server, 'redirect');
    const signIn = async (browser, address) => {
      const page = await browser.submit(await browser.visit(address), 'name="password"', { sign_in: 'password', email: ann.email, password: ann.password });
      return ann.totp ? browser.submit(page, 'second_factor', { code: ann.totp }) : page;
    };
    const [client, browser] = [await supabase.client(), new Traveller()];
    const { access_token } = await client.exchange(await browser.submit(await signIn(browser, client.url), '"approve"', { decision: 'approve' }));
    const { proposal_id: id } = await ask(server.url, access_token, ...REFUND);
    return { supabase, ann, deployment, server, browser, access_token, id };
  }

  it("takes the person's own session, and no token that merely lacks a client", async t => {
    const { supabase, ann, server, access_token, id } = await start(t);
    const own = supabase.openSession(ann).access_token;
    const { hash } = (await deskApi(server, own)(`/${id}`)).json;
    const approve = async bearer => (await deskApi(server, bearer)(`/${id}/approve`, { hash })).status;
    assert.equal(await approve(access_token), 403);
    for (const claims of [{ role: 'service_role' }, { role: 'anon' }, { session_id: undefined }, { is_anonymous: true }, { client_id: '' }, { exp: 1 }]) {
      assert.ok([401, 403].includes(await approve(supabase.alter(own, claims))), JSON.stringify(claims));
    }
    assert.equal(await approve(supabase.openSession(supabase.addUser('bo@example.com')).access_token), 404);
    assert.deepEqual([(await rpc(server.url, own, 'ping')).status, await approve(own)], [401, 200]);
  });

  it('can require a second factor, of the page and of the API', async t => {
    const { supabase, ann, server, browser, id } = await start(t, { require_aal2: true });
    const page = await browser.visit(`${server.origin}/approvals`);
    assert.deepEqual([page.status, /second factor/.test(page.text)], [403, true]);
    const reject = async aal => (await deskApi(server, supabase.openSession(ann, { aal }).access_token)(`/${id}/reject`, {})).status;
    assert.deepEqual([await reject('aal1'), await reject('aal2')], [403, 200]);
  });

  it('lets in someone who gave a second factor at the page', async t => {
    const { server, browser, id } = await start(t, { require_aal2: true }, { factor: 'totp', totp: '123456' });
    assert.match((await browser.submit(await browser.visit(`${server.origin}/approvals`), 'class="column desk"', { approve: id })).text, /Approved: Delete 1 record in Sale/);
  });
});

describe('the desk, with an issuer', () => {
  it('takes a page sign-in or a listed client, and no token that merely lacks a client', async t => {
    const issuer = await Issuer.start(t);
    const deployment = Deployment.published(t, { auth: { issuer: issuer.config }, entities: SALES, approvals: { first_party_clients: ['app'] } });
    const server = await deployment.serve();
    issuer.admit(server);
    await nextSecond();
    const mint = claims => issuer.mint(server, { scope: 'data:read data:write', ...claims });
    const propose = async () => (await ask(server.url, mint(), ...REFUND)).proposal_id;
    const id = await propose();
    const reject = async claims => (await deskApi(server, mint(claims))(`/${id}/reject`, {})).status;
    for (const claims of [{}, { client_id: undefined }, { client_id: 'app', aud: 'https://other.example' }]) assert.ok([401, 403].includes(await reject(claims)), JSON.stringify(claims));
    assert.equal(await reject({ client_id: 'app' }), 200);
    const [browser, approve] = [issuer.browser('ann'), await propose()];
    assert.match((await browser.submit(await openSignedIn(browser, `${server.origin}/approvals`), 'class="column desk"', { approve })).text, /Approved/);
  });
});

describe('the webhook', () => {
  it('announces each new proposal, signed, without its values, and tries again', async t => {
    const key = Buffer.from('a key for the webhook');
    process.env.HOOK_SECRET = `whsec_${key.toString('base64')}`;
    const calls = [];
    const url = await listen(t, async (request, response) => {
      calls.push({ headers: request.headers, body: await text(request) });
      response.writeHead(calls.length === 1 ? 500 : 204).end();
    });
    const { ann } = await openLists(Deployment, t, { approvals: { webhook: { url, secret: '${HOOK_SECRET}' } } });
    const args = { id: 1, set: { name: 'Gin' }, reason: 'Gin', idempotency_key: 'k' };
    const { proposal_id, review_url } = await ann.ask('update_item', args);
    await ann.ask('update_item', args);
    await eventually(() => assert.equal(calls.length, 2));
    const next = await ann.propose('delete_item', { id: 1 });
    await eventually(() => assert.deepEqual(calls.map(call => call.headers['webhook-id']), [proposal_id, proposal_id, next]));
    for (const { headers, body } of calls) {
      const signed = `${headers['webhook-id']}.${headers['webhook-timestamp']}.${body}`;
      assert.equal(headers['webhook-signature'], `v1,${createHmac('sha256', key).update(signed).digest('base64')}`);
      assert.doesNotMatch(body, /Gin|Milk/);
    }
    const { type, data } = JSON.parse(calls[0].body);
    assert.deepEqual([type, data.proposal_id, data.review_url, data.user, data.entity], ['proposal.created', proposal_id, review_url, 'ann', 'item']);
  });

  it('makes a third attempt at one event, and delivers others while it waits', async t => {
    process.env.HOOK_SECRET = 'a key for the webhook';
    const ids = [];
    const url = await listen(t, (request, response) => {
      ids.push(request.headers['webhook-id']);
      response.writeHead(ids.at(-1) === ids[0] ? 503 : 204).end();
    });
    const { ann } = await openLists(Deployment, t, { approvals: { webhook: { url, secret: '${HOOK_SECRET}' } } });
    const refused = await ann.propose('update_item', { id: 1, set: { name: 'Gin' } });
    await eventually(() => assert.deepEqual(ids, [refused, refused]));
    const taken = await ann.propose('delete_item', { id: 1 });
    await eventually(() => assert.deepEqual(ids, [refused, refused, taken, refused]), 60);
  });

  it('needs its secret in the environment', t => {
    const deployment = Deployment.published(t);
    deployment.configure({ approvals: { webhook: { url: 'https://app.example/hook', secret: 'plain' } } });
    assert.match(deployment.refused('publish', '--yes'), /secret in the environment/);
  });
});
