import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { column } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { mcpPost, send } from './support/http.mjs';
import { formPost, Person } from './support/oauth.mjs';
import { examplesIn } from './support/manual.mjs';
import { certificate, JSON_LOG, lineFor, workingStream } from './support/operations.mjs';
import { freePort, listen } from './support/ports.mjs';
import { Caddy, Nginx } from './support/services.mjs';

const deployment = Deployment.published({ after });

/** The manual's recipe, with only its addresses and files changed. */
function recipe(language, changes) {
  let [text] = examplesIn('how-to/https.md', language);
  for (const [from, to] of Object.entries(changes)) {
    assert.ok(text.includes(from), from);
    text = text.replaceAll(from, to);
  }
  return text;
}

async function serveBehind(port) {
  const origin = `https://shop.example:${port}`;
  const server = await deployment.serve(['serve', '--url', origin, '--trusted-proxy', '127.0.0.1', ...JSON_LOG]);
  return { server, inner: new URL(server.origin).host, front: { origin, url: `${origin}/mcp` } };
}

async function checkThrough(front, server, name) {
  const challenge = await send(front.url, { ...mcpPost('', {}, { 'x-forwarded-for': '203.0.113.9' }), localAddress: '127.0.0.2' });
  assert.equal((await lineFor(server, challenge)).address, '127.0.0.2');
  const resource = await send(challenge.headers['www-authenticate'].match(/resource_metadata="(.*?)"/)[1]);
  assert.equal(resource.json.resource, front.url);
  const { json: metadata } = await send(`${front.origin}/.well-known/oauth-authorization-server`);
  assert.ok((await send(metadata.jwks_uri)).json.keys.length);

  const assistant = await deployment.assistant(front, name, '--data', 'rep=3');
  assert.deepEqual(column(await assistant.ask('query_customer')), [1, 3]);
  assert.equal((await assistant.refresh()).status, 200);
  (await workingStream(front.origin, assistant.access_token)).close();
  assert.match((await send(front.url, mcpPost(assistant.access_token, ' '.repeat((1 << 20) + 1)))).text, /OVER_LIMIT/);

  deployment.run('admin', 'add', name, '--all-tenants');
  const person = new Person(assistant.key);
  for (const address of ['/connect', '/approvals', '/admin']) {
    const page = await person.open(front.origin + address);
    assert.equal(page.status, 200, address);
    for (const [, link] of page.text.matchAll(/(?:href|src)="(\/[^"#]+)"/g)) {
      assert.ok((await person.visit(front.origin + link)).headers['x-request-id'], `${link} did not reach Postern`);
    }
  }
}

describe("the manual's recipes", () => {
  it("nginx serves Postern and the app on the app's domain", async t => {
    const port = await freePort();
    const { server, inner, front } = await serveBehind(port);
    const app = await listen(t, (request, response) => response.end('the app'));
    const site = recipe('nginx', { '127.0.0.1:8080': inner, 'listen 443': `listen 127.0.0.1:${port}`, 'http://127.0.0.1:3000': app,
      '/etc/ssl/shop.example/fullchain.pem': 'chain.pem', '/etc/ssl/shop.example/privkey.pem': 'key.pem' });
    const nginx = await new Nginx(t).start(port, site, certificate('nginx'));
    await checkThrough(front, server, 'ann');
    assert.equal(fs.readFileSync(path.join(nginx.folder, 'access.log'), 'utf8'), '');
    for (const address of ['/', '/assets/app.js', '/administration', '/.well-known/acme-challenge/x']) {
      assert.equal((await send(front.origin + address)).text, 'the app');
    }
  });

  it('Caddy serves Postern on a domain of its own', async t => {
    const port = await freePort();
    const { server, inner, front } = await serveBehind(port);
    const site = recipe('caddyfile', { '127.0.0.1:8080': inner, 'shop.example {': `${front.origin} {\ntls chain.pem key.pem` });
    await new Caddy(t).start(port, site, certificate('caddy'));
    await checkThrough(front, server, 'bo');
  });
});

describe('forwarded headers', () => {
  const started = () => deployment.serve(['serve', ...JSON_LOG, ...['127.0.0.1', '10.16.0.0/12', '2001:db8::/32'].flatMap(one => ['--trusted-proxy', one])]);

  it('name the client only as far back as proxies are trusted', async () => {
    const server = await started();
    for (const [localAddress, forwarded, expected] of [
      ['127.0.0.2', '203.0.113.9', '127.0.0.2'],
      ['127.0.0.1', '198.51.100.1, 203.0.113.9', '203.0.113.9'],
      ['127.0.0.1', ['198.51.100.1', '203.0.113.9:4711, 10.31.255.255'], '203.0.113.9'],
      ['127.0.0.1', '203.0.113.9, 10.32.0.0', '10.32.0.0'],
      ['127.0.0.1', '[2001:DB9::1]:80, 2001:db8::7, ::ffff:10.16.0.1', '2001:db9::1'],
      ['127.0.0.1', '203.0.113.9, unknown', '127.0.0.1'],
      ['127.0.0.1', '', '127.0.0.1'],
    ]) {
      const reply = await send(`${server.origin}/health`, { localAddress, headers: { 'x-forwarded-for': forwarded } });
      assert.equal((await lineFor(server, reply)).address, expected, String(forwarded));
    }
    const headers = { 'x-forwarded-host': 'other.example', 'x-forwarded-proto': 'https', forwarded: 'host=other.example' };
    assert.equal((await send(`${server.origin}/.well-known/oauth-protected-resource/mcp`, { headers })).json.resource, server.url);
  });

  it('give each client its own throttle, and a stranger no way round theirs', async () => {
    const server = await started();
    const guess = async (localAddress, client) => (await send(`${server.origin}/connect`,
      { localAddress, ...formPost({ access_key: 'wrong' }, { 'x-forwarded-for': client }) })).status;
    for (let n = 0; n < 10; n++) await Promise.all([guess('127.0.0.1', '203.0.113.1'), guess('127.0.0.2', `203.0.113.${n + 10}`)]);
    assert.deepEqual([await guess('127.0.0.1', '203.0.113.1'), await guess('127.0.0.1', '203.0.113.2'), await guess('127.0.0.2', '203.0.113.3')], [429, 401, 429]);
  });

  it('are not trusted from everyone, or from what is no network', () => {
    for (const value of ['0.0.0.0/0', '::/0', '10.0.0.0/33', '10.0.0.0/', 'proxy', '']) {
      const { status, stderr } = deployment.attempt('serve', '--listen', '127.0.0.1:0', '--trusted-proxy', value);
      assert.deepEqual([status, /--trusted-proxy/.test(stderr)], [2, true], value);
    }
  });
});
