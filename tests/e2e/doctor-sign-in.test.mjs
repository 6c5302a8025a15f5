// `postern doctor` on a sign-in set-up, and on a running address.
import assert from 'node:assert/strict';
import http from 'node:http';
import { it } from 'node:test';
import { Deployment } from './support/deployment.mjs';
import { CLIENT_SECRET, Issuer } from './support/issuer.mjs';
import { listen } from './support/ports.mjs';
import { Supabase, startApp } from './support/supabase.mjs';
import { doctor } from './support/traveller.mjs';

async function assertFault(run, subject, pattern) {
  const { status, at, output } = await run;
  assert.equal(status, 1, output);
  assert.deepEqual(Object.keys(at('fault')), [subject], output);
  assert.match(at('fault')[subject], pattern);
}

async function assertSound(run, subjects) {
  const result = await run;
  assert.equal(result.status, 0, result.output);
  for (const subject of subjects) assert.ok(result.at('ok')[subject], `${subject}: ${result.output}`);
  return result;
}

it('checks an outside issuer', async t => {
  const issuer = await Issuer.start(t);
  const deployment = Deployment.published(t, { auth: { issuer: issuer.config } });
  const check = changes => (deployment.configure({ auth: { issuer: { ...issuer.config, ...changes } } }), doctor(deployment.folder));
  assert.ok(!(await assertSound(check(), ['issuer', 'keys', 'pkce', 'clients', 'pages'])).output.includes(CLIENT_SECRET));
  await assertSound(doctor(deployment.folder, (await deployment.serve()).url), ['oauth', 'pkce', 'clients']);
  await assertFault(check({ url: `${issuer.url}/` }), 'issuer', /names the issuer/);
  await assertFault(check({ client_secret: '${NOT_SET_ANYWHERE}' }), 'pages', /NOT_SET_ANYWHERE/);

  const metadata = await (await fetch(`${issuer.url}/.well-known/openid-configuration`)).json();
  const serve = changes => (issuer.trouble = (_, response) => response.end(JSON.stringify({ ...metadata, keys: [issuer.keys[0].jwk()], ...changes })));
  serve({ code_challenge_methods_supported: ['plain'] });
  await assertFault(check(), 'pkce', /S256/);
  serve({ keys: [{ kty: 'oct', k: 'c2VjcmV0' }] });
  await assertFault(check(), 'keys', /HS256.*RS256/);
  serve({ registration_endpoint: undefined });
  assert.match((await check()).at('warning').clients, /registered by hand/);
  issuer.trouble = request => request.destroy();
  await assertFault(check(), 'issuer', /let this machine reach it/);
});

it('checks a Supabase project, and names each wrong setting with its fix', async t => {
  const supabase = await Supabase.start(t);
  const auth = { supabase: { ...supabase.config, sign_in: ['password', 'github'] } };
  const deployment = Deployment.published(t, { auth });
  const server = await deployment.serve();
  const sound = { siteUrl: await startApp(t, server, 'rewrite'), redirectUrls: [`${server.origin}/oauth/callback`], symmetric: false, oauthServer: true, autoconfirm: false, external: supabase.external };
  const check = changes => (Object.assign(supabase, sound, changes), doctor(deployment.folder));
  assert.match((await assertSound(check(), ['site-url'])).at('warning').redirect, /Put "url"/);

  deployment.publish({ url: server.origin });
  for (const siteUrl of [sound.siteUrl, await startApp(t, server, 'redirect'), server.origin]) {
    await assertSound(check({ siteUrl }), ['issuer', 'keys', 'pkce', 'clients', 'sign-in', 'site-url', 'redirect']);
  }
  await assertFault(check({ symmetric: true }), 'keys', /HS256.*JWT Keys/);
  await assertFault(check({ siteUrl: await startApp(t, server) }), 'site-url', /The Site URL is http:\/\/localhost:\d+.*answers 200 itself.*redirect \/oauth\/consent to/);
  const forgetful = await listen(t, (_, response) => response.writeHead(302, { location: `${server.origin}/oauth/consent` }).end());
  await assertFault(check({ siteUrl: forgetful }), 'site-url', /query is lost/);
  await assertFault(check({ redirectUrls: [] }), 'redirect', /add http.*\/oauth\/callback to the Redirect URLs/);
  await assertFault(check({ oauthServer: false }), 'oauth', /OAuth Server/);
  await assertFault(check({ external: { email: true } }), 'sign-in', /turned off github/);
  assert.match((await check({ autoconfirm: true })).at('warning')['sign-in'], /Confirm email/);
  deployment.configure({ auth: { supabase: { ...auth.supabase, publishable_key: 'sb_publishable_other' } } });
  await assertFault(check(), 'api-key', /401/);
  assert.deepEqual([supabase.clients.size, supabase.sessions.size], [0, 0]);
});

it('checks a running address without a deployment, and finds the endpoint from an origin', async t => {
  const server = await Deployment.published(t, { mcp_path: '/api/mcp' }).serve();
  const { folder } = new Deployment(t);
  for (const address of [server.url, server.origin]) {
    const { at } = await assertSound(doctor(folder, address), ['health', 'challenge', 'bearer', 'cors', 'resource', 'oauth', 'pkce', 'clients']);
    assert.deepEqual(Object.keys(at('warning')), ['address']);
    assert.match(at('ok').clients, /dynamic registration or client metadata documents/);
  }
  await assertFault(doctor(folder, `${server.origin}/mcp`), 'challenge', /no MCP endpoint/);
  await assertFault(doctor(folder, await listen(t, request => request.destroy())), 'health', /gives no answer/);
  assert.equal((await doctor(folder, 'not an address')).status, 2);
});

it("names a proxy's faults", async t => {
  const deployment = Deployment.published(t);
  const server = await deployment.serve();
  let meddle;
  const proxy = await listen(t, (request, response) => {
    meddle?.(request, response);
    if (response.writableEnded) return;
    const { method, headers } = request;
    request.pipe(http.request(server.origin + request.url, { method, headers }, answer => answer.pipe(response.writeHead(answer.statusCode, answer.headers))));
  });
  const check = how => ((meddle = how), doctor(deployment.folder, `${proxy}/mcp`));
  const answering = (path, ...head) => check((request, response) => request.url.startsWith(path) && response.writeHead(...head).end());
  await assertFault(check(), 'challenge', new RegExp(`calls itself ${server.origin}.*--url ${proxy}`));

  deployment.publish({ url: proxy });
  await assertSound(check(), ['resource', 'oauth']);
  await assertFault(check(request => (request.headers.host = 'app:8080')), 'host', /app:8080.*allowed_hosts/);
  await assertFault(check(request => delete request.headers.authorization), 'bearer', /Authorization header/);
  await assertFault(answering('/.well-known/', 404), 'resource', /pass every path/);
  await assertFault(check((request, response) => /authorization-server|openid/.test(request.url) && response.writeHead(404).end()), 'oauth', /serves no metadata/);
  await assertFault(answering('/mcp', 401), 'challenge', /WWW-Authenticate/);
  await assertFault(answering('/mcp', 308, { location: '/mcp/' }), 'challenge', /redirects to/);
  await assertFault(answering('/', 502), 'health', /502/);
  assert.match((await check((request, response) => request.method === 'OPTIONS' && response.writeHead(405).end())).at('warning').cors, /OPTIONS/);
});
