// The official conformance scenarios that need no fixture tools and no sessions.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { describe, it } from 'node:test';
import { freePort, listen } from './support/ports.mjs';
import { Deployment, root } from './support/deployment.mjs';
import { send } from './support/http.mjs';
import { Person, register } from './support/oauth.mjs';
import { publishScenes } from './support/scenes.mjs';

const SCENARIOS = {
  '2025-11-25': ['server-initialize', 'ping', 'tools-list', 'resources-list', 'dns-rebinding-protection'],
  '2026-07-28': [
    'server-stateless', 'tools-list', 'resources-list', 'caching', 'dns-rebinding-protection', 'http-header-validation',
    'sep-2164-resource-not-found', 'server-sse-multiple-streams', 'input-required-result-unsupported-methods',
  ],
};

const WITH_A_VIEW = {
  '2025-11-25': ['server-initialize', 'resources-list'],
  '2026-07-28': ['server-stateless', 'resources-list', 'caching', 'sep-2164-resource-not-found'],
};

// Checks of server-stateless that call the suite's own fixture tools.
const NEED_FIXTURES = [
  'server-rejects-undeclared-capability', 'missing-capability-http-400', 'http-server-no-independent-requests-on-stream',
  'server-no-log-without-loglevel', 'server-sends-tools-list-changed-on-subscription',
].map(check => `server-stateless:sep-2575-${check}`);

async function runSuite(deployment, words, onOutput = () => {}) {
  const hooks = fs.globSync ? [] : ['--no-warnings', '--loader', new URL('support/older-node.mjs', import.meta.url).href];
  const child = spawn(process.execPath, [...hooks, path.join(root, 'node_modules/@modelcontextprotocol/conformance/dist/index.js'), ...words], { cwd: deployment.folder });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', data => onOutput((output += data)));
  assert.equal((await once(child, 'close'))[0], 0, output);
  assert.match(output, /Passed: [1-9]|[1-9]\d* passed/);
}

describe('conformance', () => {
  // A server with a view declares more, and has a resource to read.
  const runs = [...Object.entries(SCENARIOS), ...Object.entries(WITH_A_VIEW).map(run => [...run, true])];
  for (const [revision, scenarios, hasView] of runs) {
    it(`of the MCP server in ${revision}${hasView ? ', with a view' : ''}`, async t => {
      const deployment = hasView ? publishScenes(t) : Deployment.published(t);
      const [server, key] = [await deployment.serve(), deployment.run('key', 'add')];
      // The suite cannot send a token, so a proxy adds one.
      const proxy = await listen(t, (request, response) => {
        const onward = http.request(server.origin + request.url, { method: request.method, headers: { ...request.headers, authorization: `Bearer ${key}` } });
        onward.on('response', reply => reply.pipe(response.writeHead(reply.statusCode, reply.headers))).on('error', () => response.destroy());
        response.on('close', () => onward.destroy());
        request.pipe(onward);
      });
      fs.writeFileSync(deployment.path('expected.yml'), JSON.stringify({ server: NEED_FIXTURES }));
      for (const scenario of scenarios) {
        await t.test(scenario, () => runSuite(deployment, ['server', '--url', `${proxy}/mcp`, '--scenario', scenario, '--spec-version', revision, '--expected-failures', 'expected.yml']));
      }
    });
  }

  it('of the authorization server', async t => {
    const deployment = Deployment.published(t);
    const [server, port] = [await deployment.serve(), await freePort()];
    const callback = `http://127.0.0.1:${port}/callback`;
    const { client_id } = await register(server, { redirect_uris: [callback] });
    const ann = new Person(deployment.run('user', 'add', 'ann'));
    let approval;
    await runSuite(deployment, ['authorization', '--url', server.origin, '--client-id', client_id, '--resource', server.url, '-p', String(port)], output => {
      const address = output.match(/(http\S+\/oauth\/authorize\?\S+)\s/)?.[1];
      if (address) approval ??= ann.consent(address).then(answer => send(`${callback}?${answer}`));
    });
    assert.equal((await approval).status, 200);
  });
});
