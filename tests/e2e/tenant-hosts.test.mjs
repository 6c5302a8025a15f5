// Restricting a tenant to named assistants. No redirect is ever followed off loopback.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { Deployment } from './support/deployment.mjs';
import { rpc, send } from './support/http.mjs';
import { Issuer } from './support/issuer.mjs';
import { CALLBACK, Person, authorization, connect, formPost, register } from './support/oauth.mjs';
import { Supabase, startApp } from './support/supabase.mjs';
import { Traveller, refusal } from './support/traveller.mjs';

const CLAUDE = 'https://claude.ai/api/mcp/auth_callback';
const ping = async (server, bearer) => (await rpc(server.url, bearer, 'ping')).status;

async function start(t, config) {
  const deployment = Deployment.published(t, config);
  return { deployment, server: await deployment.serve(), restrict: (...hosts) => deployment.run('tenant', 'hosts', 'default', ...hosts) };
}

it('consent goes by the redirect that is used, and never by the name', async t => {
  const { deployment, server, restrict } = await start(t);
  const ann = new Person(deployment.run('user', 'add', 'ann'));
  restrict('claude', 'example.com');
  const refused = [[CALLBACK, /a program on your device/], ['https://claude.ai.other.example/cb', /returns to claude\.ai\.other\.example/], ['claude://claude.ai/cb', /a program on your device/]];
  const { client_id } = await register(server, { client_name: 'claude', client_uri: 'https://claude.ai/', redirect_uris: [CLAUDE, ...refused.map(([uri]) => uri)] });
  for (const [redirect_uri, why] of refused) {
    const page = await ann.open(authorization(server, client_id, { redirect_uri }).url);
    assert.equal(page.status, 403);
    assert.match(page.text, why);
    assert.match(page.text, /Use claude or example\.com/);
    assert.doesNotMatch(page.text, /"approve"/);
  }
  const { event, code, user, client } = deployment.list('audit').at(-1);
  assert.deepEqual([event, code, user, client], ['denial', 'NOT_ALLOWED', 'ann', client_id]);

  const flow = authorization(server, client_id, { redirect_uri: CLAUDE });
  const { json: tokens } = await flow.exchange((await ann.consent(flow.url)).get('code'));
  assert.equal(await ping(server, tokens.access_token), 200);
  restrict('chatgpt');
  assert.match((await refusal(server, tokens.access_token)).why, /returns to claude\.ai/);
});

it("a tenant's tokens stop at the next request, and work again once it is lifted", async t => {
  const { deployment, server, restrict } = await start(t);
  deployment.sql('.restore ' + deployment.path('data.db'), 'north');
  deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
  const ann = await connect(server, deployment.run('user', 'add', 'ann'));
  const bo = await connect(server, deployment.run('user', 'add', 'bo', '--tenant', 'north'));
  const statuses = () => Promise.all([ann, bo].map(tokens => ping(server, tokens.access_token)));
  assert.deepEqual(await statuses(), [200, 200]);

  restrict('Claude,', 'https://example.com/');
  assert.deepEqual(await statuses(), [401, 200]);
  assert.equal((await ann.refresh()).json.error, 'invalid_grant');
  assert.match(deployment.refused('tenant', 'hosts', 'default', 'clade'), /neither a known assistant/);
  assert.match(deployment.refused('tenant', 'hosts', 'south'), /no tenant "south"/);
  assert.deepEqual(deployment.list('tenant', 'list').map(tenant => tenant.hosts), [['claude', 'example.com'], null]);
  assert.match(deployment.run('tenant', 'list'), /default .* claude example\.com.*\nnorth .* any/);
  assert.equal(restrict(), 'claude example.com');

  restrict('any');
  assert.deepEqual(await statuses(), [200, 200]);
  assert.equal((await ann.refresh()).status, 200);
  assert.equal(deployment.list('audit').filter(record => record.event === 'tenant-hosts').length, 2);
});

it('API keys and client credentials are refused unless they are listed', async t => {
  const { deployment, server, restrict } = await start(t);
  const [{ client_id, client_secret }] = deployment.list('client', 'add', '--name', 'claude', '--redirect-uri', CLAUDE);
  const token = () => send(`${server.origin}/oauth/token`, formPost({ grant_type: 'client_credentials', client_id, client_secret }));
  const bearers = [deployment.run('key', 'add'), (await token()).json.access_token];
  for (const [entry, statuses] of [['chatgpt', [401, 401, 401]], ['keys', [200, 200, 200]], [`client:${deployment.list('key', 'list')[0].id}`, [200, 401, 401]]]) {
    restrict('claude', entry);
    assert.deepEqual([await ping(server, bearers[0]), await ping(server, bearers[1]), (await token()).status], statuses, entry);
  }
});

it("an outside issuer's tokens prove no host, and are admitted only by client id or document", async t => {
  const issuer = await Issuer.start(t);
  const { server, restrict } = await start(t, { auth: { issuer: issuer.config } });
  const tokens = ['claude', 'https://claude.ai/oauth/metadata'].map(client_id => issuer.mint(server, { client_id }));
  for (const [entry, statuses] of [['any', [200, 200]], ['claude', [401, 401]], ['client:claude', [200, 401]], ['document:claude', [401, 200]]]) {
    restrict(entry);
    assert.deepEqual(await Promise.all(tokens.map(token => ping(server, token))), statuses, entry);
  }
});

it("with Supabase, only a redirect that Postern's own consent page saw is verified", async t => {
  const supabase = await Supabase.start(t);
  const ann = supabase.addUser('ann@example.com');
  const { server, restrict } = await start(t, { auth: { supabase: { ...supabase.config, sign_in: ['password'] } } });
  supabase.siteUrl = await startApp(t, server, 'redirect');
  const person = Object.assign(new Traveller(), { stopAt: CLAUDE });
  const client = await supabase.client('claude');
  supabase.clients.get(client.id).redirect_uris.push(CLAUDE);
  const viaClaude = new URL(client.url);
  viaClaude.searchParams.set('redirect_uri', CLAUDE);
  restrict('claude');

  const refused = await person.submit(await person.visit(client.url), 'name="password"', { sign_in: 'password', email: ann.email, password: ann.password });
  assert.deepEqual([refused.status, supabase.consents.size], [403, 0]);
  const { access_token } = await client.exchange(await person.submit(await person.visit(viaClaude), '"approve"', { decision: 'approve' }));
  assert.equal(await ping(server, access_token), 200);
  // Supabase now skips the question for this client, whichever redirect it uses.
  assert.match((await person.visit(client.url)).text, /a program on your device/);
  assert.ok((await person.visit(viaClaude)).url.searchParams.get('code'));

  assert.match((await refusal(server, supabase.openSession(ann, { client_id: 'approved elsewhere' }).access_token)).why, /nothing verifies/);
  restrict('chatgpt');
  await refusal(server, access_token);
});
