// The points of RFC 9700 that no other test shows, and a check of the page that lists them all.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, it } from 'node:test';
import { column } from './support/answers.mjs';
import { Deployment, root } from './support/deployment.mjs';
import { ask, send } from './support/http.mjs';
import { CALLBACK, Person, authorization, formPost, register } from './support/oauth.mjs';

const deployment = Deployment.published({ after });
const server = await deployment.serve();
const key = deployment.run('user', 'add', 'ann', '--data', 'rep=3');
const { client_id } = await register(server);

it('there is no implicit or password grant', async () => {
  for (const response_type of ['token', 'code token', 'id_token']) {
    const { hash, searchParams } = new URL((await send(authorization(server, client_id, { response_type }).url)).headers.location);
    assert.deepEqual([hash, searchParams.get('error')], ['', 'unsupported_response_type']);
  }
  assert.equal((await authorization(server, client_id).token({ grant_type: 'password', username: 'ann', password: key })).json.error, 'unsupported_grant_type');
});

it('PKCE cannot be left out or weakened, even by a client with a secret', async () => {
  const [confidential] = deployment.list('client', 'add', '--redirect-uri', CALLBACK);
  for (const weaker of [{ code_challenge: '', code_challenge_method: '' }, { code_challenge_method: '' }, { code_challenge_method: 'plain' }]) {
    const { headers } = await send(authorization(server, confidential.client_id, weaker).url);
    assert.equal(new URL(headers.location).searchParams.get('error'), 'invalid_request');
  }
  const { url, exchange } = authorization(server, confidential.client_id);
  const code = (await new Person(key).consent(url)).get('code');
  const statusWith = async fields => (await exchange(code, { client_secret: confidential.client_secret, ...fields })).status;
  assert.deepEqual([await statusWith({ code_verifier: '' }), await statusWith({ code_verifier: new URL(url).searchParams.get('code_challenge') }), await statusWith({})], [400, 400, 200]);
});

it('consent is asked every time, on a page that cannot be framed, fetched or leak its address', async () => {
  const person = new Person(key);
  await person.consent(authorization(server, client_id).url);
  const start = authorization(server, client_id, { prompt: 'none' }).url;
  const page = await person.visit(start, { headers: { origin: 'https://other.example' } });
  assert.match(page.headers['content-security-policy'], /default-src 'none'.*frame-ancestors 'none'/);
  assert.deepEqual([page.status, page.headers['referrer-policy'], page.headers['cache-control']], [200, 'same-origin', 'no-store']);
  for (const { headers } of [page, await send(start), await send(start, { method: 'OPTIONS' })]) assert.equal(headers['access-control-allow-origin'], undefined);
});

it('a form is answered with 303, so no browser sends it on, and tokens are not cached', async () => {
  const [person, flow] = [new Person(key), authorization(server, client_id)];
  const page = await person.open(flow.url);
  const approved = await person.submit(page, '"approve"', { decision: 'approve' });
  assert.deepEqual([(await send(page.url, formPost({ access_key: key }))).status, approved.status], [303, 303]);
  assert.equal((await flow.exchange(new URL(approved.headers.location).searchParams.get('code'))).headers['cache-control'], 'no-store');
});

it('a client cannot choose its id, nor pass for a person who has the same', async () => {
  assert.match((await register(server, { client_id: 'ann' })).client_id, /^client_/);
  const [client] = deployment.list('client', 'add');
  deployment.run('user', 'add', client.client_id, '--data', 'rep=3');
  const { json } = await send(`${server.origin}/oauth/token`, formPost({ grant_type: 'client_credentials', client_id: client.client_id, client_secret: client.client_secret }));
  assert.deepEqual([column(deployment.call(client.client_id, 'query_customer')), column(await ask(server.url, json.access_token, 'query_customer'))], [[1, 3], []]);
});

it('every test that the manual cites as a defence exists', () => {
  const read = name => fs.readFileSync(path.join(root, 'docs/explanation', name), 'utf8');
  const page = read('security.md');
  const files = new Map([...page.matchAll(/^\[(.+)\]: (.+)$/gm)].map(([, label, file]) => [label, file]));
  const titlesIn = label => read(files.get(label)).match(/^\s*(it|describe|TEST\w*)\(.*/gm).join('\n');
  const cited = [...page.matchAll(/\[([^\]]+)\]\[([\w-]+)\]/g)];
  assert.deepEqual([cited.length > 0, cited.filter(([, words, label]) => !titlesIn(label).includes(words)).map(([link]) => link)], [true, []]);
});
