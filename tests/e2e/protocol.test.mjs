// MCP on the wire: admission, streams and bad input. tests/unit/mcp covers each method and revision.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { describe, it } from 'node:test';
import { Deployment, SHOP_ENTITIES } from './support/deployment.mjs';
import { mcpPost, modernPost, openStream, rpc, send } from './support/http.mjs';
import { Person } from './support/oauth.mjs';

async function served(t, config, sql) {
  const deployment = Deployment.published(t, config, sql);
  return { deployment, key: deployment.run('key', 'add'), ...(await deployment.serve()) };
}

const ping = id => ({ jsonrpc: '2.0', id, method: 'ping' });

describe('admission checks', () => {
  it('point to discovery before looking at the method', async t => {
    const { origin, url } = await served(t);
    for (const method of ['POST', 'GET', 'HEAD', 'DELETE']) {
      const { status, headers } = await send(url, { method });
      assert.deepEqual([status, headers['www-authenticate']], [401, `Bearer resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp", scope="data:read"`]);
    }
    for (const [suffix, resource] of [['', url], ['/mcp', url], ['/sse', `${origin}/sse`]]) {
      assert.equal((await send(`${origin}/.well-known/oauth-protected-resource${suffix}`)).json.resource, resource);
    }
  });

  it("refuse an altered token, another server's, an access key and a token in the query", async t => {
    const [here, there] = [await served(t), await served(t)];
    const ann = await here.deployment.assistant(here, 'ann');
    const foreign = await there.deployment.assistant(there, 'ann');
    for (const bearer of [ann.access_token.replace('.e', '.f'), foreign.access_token, there.key, ann.key, ann.refresh_token]) {
      const { status, headers } = await rpc(here.url, bearer, 'ping');
      assert.equal(status, 401);
      assert.match(headers['www-authenticate'], /error="invalid_token"/);
    }
    assert.equal((await rpc(`${here.url}?access_token=${ann.access_token}`, '', 'ping')).status, 401);
  });

  it('run in the order origin, credential, rate', async t => {
    const { deployment, key, url } = await served(t, { limits: {}, allowed_origins: ['https://app.example'] });
    const status = async (bearer, origin) => (await rpc(url, bearer, 'ping', {}, origin && { origin })).status;
    assert.deepEqual([await status('', 'https://other.example'), await status(key, 'null'), await status('')], [403, 403, 401]);
    for (let i = 0; i < 60; i++) assert.equal(await status(key, 'https://app.example'), 200);
    const over = await rpc(url, key, 'ping');
    assert.ok(over.status === 429 && over.headers['retry-after'] > 0 && over.headers['retry-after'] <= 60);
    assert.deepEqual([await status(key, 'https://other.example'), await status(deployment.run('key', 'add'))], [403, 200]);
  });

  it("answer to the public host and a proxy's, and name the setting for any other", async t => {
    const { key, url } = await served(t, { url: 'https://db.example', allowed_hosts: ['app:8080'] });
    for (const host of ['db.example', 'app:8080']) assert.equal((await rpc(url, key, 'ping', {}, { host })).status, 200);
    const refused = await rpc(url, key, 'ping', {}, { host: 'other.example' });
    assert.deepEqual([refused.status, /allowed_hosts/.test(refused.text)], [403, true]);
    assert.match((await send(url)).headers['www-authenticate'], /"https:\/\/db\.example\//);
  });

  it('let a browser client through preflight and read the challenge, without cookies', async t => {
    const { origin, url } = await served(t);
    const asked = 'mcp-protocol-version,mcp-method,mcp-name';
    for (const address of [url, `${origin}/oauth/token`, `${origin}/oauth/register`, `${origin}/.well-known/oauth-authorization-server`]) {
      const { status, headers } = await send(address, { method: 'OPTIONS', headers: { origin: 'http://localhost:6274', 'access-control-request-headers': asked } });
      assert.deepEqual([status, headers['access-control-allow-origin'], headers['access-control-allow-headers'], headers['access-control-allow-credentials']], [204, '*', asked, undefined]);
    }
    assert.match((await send(url)).headers['access-control-expose-headers'], /WWW-Authenticate/);
  });
});

describe('access ends at the very next request', () => {
  const endings = {
    'when the user is removed': deployment => deployment.run('user', 'remove', 'ann'),
    'when the key is replaced': deployment => deployment.run('user', 'rotate', 'ann'),
    'when the tenant is disabled': deployment => deployment.run('tenant', 'disable', 'default'),
    'when an entity closes': deployment => deployment.publish({ entities: { Sale: SHOP_ENTITIES.Sale } }),
    'when a rule changes and no tool does': deployment => deployment.publish({ entities: { ...SHOP_ENTITIES, Sale: { operations: ['read'], rows: { read: { id: 1 } } } } }),
  };
  for (const [when, end] of Object.entries(endings)) {
    it(`${when}, for tokens, refreshes and streams`, async t => {
      const server = await served(t, { tool_style: 'compact' });
      const ann = await server.deployment.assistant(server, 'ann');
      const stream = await openStream(`${server.origin}/sse`, { headers: { authorization: `Bearer ${ann.access_token}` } });
      assert.equal((await stream.next()).event, 'endpoint');
      end(server.deployment);
      assert.equal((await rpc(server.url, ann.access_token, 'ping')).status, 401);
      assert.equal((await ann.refresh()).json.error, 'invalid_grant');
      if (server.deployment.list('history').length > 1) assert.match((await stream.next()).data, /tools\/list_changed/);
      assert.equal(await stream.next(), undefined);
    });
  }

  it('when an API key is removed or turned off', async t => {
    const { deployment, key, url } = await served(t);
    const second = deployment.run('key', 'add');
    const statuses = async () => [(await rpc(url, key, 'ping')).status, (await rpc(url, second, 'ping')).status];
    assert.deepEqual(await statuses(), [200, 200]);
    deployment.run('key', 'remove', deployment.list('key', 'list')[0].id);
    assert.deepEqual(await statuses(), [401, 200]);
    deployment.publish({ auth: { api_keys: false } });
    assert.deepEqual(await statuses(), [401, 401]);
  });

  it('and not for a republish, a setting, or an edit that is unpublished', async t => {
    const server = await served(t);
    const ann = await server.deployment.assistant(server, 'ann');
    server.deployment.publish();
    server.deployment.publish({ limits: { calls_per_minute: 99 } });
    server.deployment.configure({ entities: {} });
    assert.equal((await ann.ask('query_sale')).rows.length, 3);
  });
});

describe('messages', () => {
  it('tell a subscriber of a publish', async t => {
    const { deployment, key, url } = await served(t);
    const stream = await openStream(url, modernPost(key, 'subscriptions/listen', { notifications: { toolsListChanged: true } }));
    t.after(stream.close);
    assert.match((await stream.next()).data, /acknowledged/);
    deployment.publish({ tool_style: 'compact' });
    assert.match((await stream.next()).data, /tools\/list_changed/);
  });

  it("on the old transport each need the credential of the stream's own caller", async t => {
    const { deployment, key, origin } = await served(t);
    const stream = await openStream(`${origin}/sse`, { headers: { authorization: `Bearer ${key}` } });
    t.after(stream.close);
    const address = origin + (await stream.next()).data;
    const post = async (bearer, id) => (await send(address, mcpPost(bearer, ping(id)))).status;
    assert.deepEqual([await post('', 1), await post(deployment.run('key', 'add'), 2), await post(key, 3)], [401, 404, 202]);
    assert.equal(JSON.parse((await stream.next()).data).id, 3);
  });

  it('cannot be padded or authorised through chunk extensions or trailers', async t => {
    const { key, origin } = await served(t);
    const statusOf = async chunks => {
      const socket = net.connect(new URL(origin).port, '127.0.0.1');
      socket.write(`POST /mcp HTTP/1.1\r\nHost: localhost\r\n${chunks.includes(key) ? '' : `Authorization: Bearer ${key}\r\n`}Transfer-Encoding: chunked\r\n\r\n${chunks}\r\n\r\n`);
      const [reply] = await once(socket, 'data');
      socket.destroy();
      return Number(String(reply).split(' ')[1]);
    };
    const padding = 'b'.repeat(66000);
    for (const chunks of [`0\r\na: ${padding}`, `1;x=${padding}\r\na\r\n0`]) assert.equal(await statusOf(chunks), 413);
    assert.equal(await statusOf(`0\r\nAuthorization: Bearer ${key}`), 401);
  });

  it('are refused when malformed, too large or too deep', async t => {
    const { key, url } = await served(t);
    const nested = depth => `{"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;
    const padded = size => JSON.stringify(ping(1)).padEnd(size);
    const cases = [['{"jsonrpc":', 400], ['5', 400], [nested(64), 200], [nested(65), 400, /64/], ['['.repeat(500000), 400, /64/], [padded(2 ** 20), 200], [padded(2 ** 20 + 1), 413, /1 MiB/]];
    for (const [body, status, text = /./] of cases) {
      const response = await send(url, mcpPost(key, body));
      assert.equal(response.status, status, body.slice(0, 60));
      assert.match(response.text, text);
    }
  });
});

describe('tool definitions', () => {
  it('warn past 100 tools, and a long describe comes in pages', t => {
    const deployment = new Deployment(t);
    deployment.sql(`BEGIN; ${Array.from({ length: 99 }, (_, i) => `CREATE TABLE t${i} (id INTEGER PRIMARY KEY);`).join('')} COMMIT;`);
    deployment.configure({ default_operations: ['read'], limits: { reply_bytes: 2000 } });
    assert.match(deployment.attempt('publish', '--yes').stderr, /101 tools.*compact/);
    deployment.run('user', 'add', 'ann');
    const first = deployment.call('ann', 'describe');
    assert.equal(first.entities.length + deployment.call('ann', 'describe', { cursor: first.next_cursor }).entities.length, 99);
  });
});

it('another way of signing in ends the tokens and page sessions of the old one', async t => {
  const deployment = Deployment.published(t);
  const server = await deployment.serve();
  const ann = await deployment.assistant(server, 'ann');
  const browser = new Person(ann.key);
  await browser.open(server.origin);
  deployment.publish({ auth: { oidc: { url: server.origin, client_id: 'postern' } } });
  deployment.publish({ auth: {} });
  assert.equal((await rpc(server.url, ann.access_token, 'ping')).status, 401);
  assert.match((await browser.visit(server.origin)).text, /name="access_key"/);
});
