// The official clients find the OAuth server, register, get consent and call a tool, in every revision.
import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { column } from './support/answers.mjs';
import { MemoryProvider, connectClient, v1, v2 } from './support/clients.mjs';
import { Deployment } from './support/deployment.mjs';
import { Person } from './support/oauth.mjs';

const only = revision => ({ supportedProtocolVersions: [revision] });
const WAYS = [
  ['v1', v1, {}],
  ['v1 over SSE', v1, { sse: true }],
  ['v2 by default', v2, {}, '2025-11-25'],
  ['v2 negotiating', v2, { options: { versionNegotiation: { mode: 'auto' } } }, '2026-07-28'],
  ['v2 pinned', v2, { options: { versionNegotiation: { mode: { pin: '2026-07-28' } } } }, '2026-07-28'],
  ...['2025-06-18', '2025-03-26', '2024-11-05'].map(revision => [`v2 in ${revision}`, v2, { options: only(revision) }, revision]),
  ['v2 over SSE', v2, { sse: true, options: only('2024-11-05') }, '2024-11-05'],
];

describe('the official clients', () => {
  const cleanups = [];
  let deployment, server, key;
  after(() => Promise.all(cleanups.map(cleanup => cleanup())));
  before(async () => {
    deployment = Deployment.published({ after: cleanup => cleanups.push(cleanup) }, { mcp_path: '/api/mcp' });
    key = deployment.run('user', 'add', 'ann', '--data', 'rep=3');
    server = await deployment.serve();
  });
  const provider = () => new MemoryProvider(url => new Person(key).consent(url));

  for (const [name, sdk, way, revision] of WAYS) {
    it(`${name}: signs in, calls, and refreshes unaided`, async t => {
      const auth = provider();
      const client = await connectClient(sdk, way.sse ? `${server.origin}/sse` : server.url, auth, way);
      t.after(() => client.close());
      if (revision) assert.equal(client.getNegotiatedProtocolVersion(), revision);
      assert.deepEqual((await client.listTools()).tools.map(tool => tool.name), ['describe', 'query_customer', 'query_sale', 'aggregate']);

      const result = await client.callTool({ name: 'query_customer', arguments: {} });
      assert.deepEqual(column(JSON.parse(result.content[0].text), 'name'), ['Ada', 'Cy']);
      assert.deepEqual(result.structuredContent, JSON.parse(result.content[0].text));

      const spent = auth.saved.tokens.refresh_token;
      auth.saved.tokens.access_token = 'expired';
      const refused = await client.callTool({ name: 'query_customer', arguments: { id: 2 } });
      assert.equal(refused.isError, true);
      assert.match(refused.content[0].text, /^NOT_FOUND/);
      assert.notEqual(auth.saved.tokens.refresh_token, spent);
    });
  }

  it('connect by the name localhost too', async t => {
    const client = await connectClient(v2, server.url.replace('127.0.0.1', 'localhost'), provider());
    t.after(() => client.close());
    assert.equal((await client.listTools()).tools.length, 4);
  });

  it('use client credentials, as a tenant and no user', async t => {
    const { client_id: clientId, client_secret: clientSecret } = JSON.parse(deployment.run('client', 'add'));
    const client = await connectClient(v2, server.url, new v2.ClientCredentialsProvider({ clientId, clientSecret, expectedIssuer: server.origin }));
    t.after(() => client.close());
    const rows = async name => (await client.callTool({ name, arguments: {} })).structuredContent.rows.length;
    assert.deepEqual([await rows('query_sale'), await rows('query_customer')], [3, 0]);
  });
});
