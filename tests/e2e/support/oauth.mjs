// A person with a browser that runs no scripts, and an OAuth client beside them.
import assert from 'node:assert/strict';
import { createHash, randomUUID } from 'node:crypto';

import { send } from './http.mjs';

/** Never contacted: the tests stop at the redirect to it. */
export const CALLBACK = 'http://127.0.0.1:8976/callback';

export function formPost(fields, headers = {}) {
  return {
    method: 'POST',
    headers: { 'content-type': 'application/x-www-form-urlencoded', ...headers },
    body: new URLSearchParams(fields).toString(),
  };
}

const ENTITIES = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", '#39': "'" };

function attributesOf(tag) {
  const pairs = [...tag.matchAll(/\s([\w-]+)(?:="([^"]*)")?/g)];
  return Object.fromEntries(pairs.map(([, name, value = '']) => [name, value.replace(/&(#?\w+);/g, (all, key) => ENTITIES[key] ?? all)]));
}

/** The first form that holds `marker`: its action, and what it would send untouched. */
export function findForm(html, marker) {
  const form = html.split('<form').slice(1).map(part => part.split('</form>')[0]).find(part => part.includes(marker));
  if (!form) return undefined;
  const inputs = (form.match(/<input[^>]*>/g) ?? []).map(attributesOf);
  const sent = inputs.filter(input => input.type === 'hidden' || 'checked' in input);
  return {
    action: attributesOf(form.slice(0, form.indexOf('>'))).action,
    fields: Object.fromEntries(sent.map(input => [input.name, input.value ?? 'on'])),
  };
}

export class Person {
  cookies = new Map();

  constructor(accessKey) {
    this.accessKey = accessKey;
  }

  /** Follows redirects within the origin. Gives the last response, with its `url`. */
  async visit(address, options = {}) {
    const url = new URL(address);
    const cookie = [...this.cookies].map(pair => pair.join('=')).join('; ');
    const response = await send(url, { ...options, headers: { ...(cookie && { cookie }), ...options.headers } });
    for (const line of response.headers['set-cookie'] ?? []) this.cookies.set(...line.match(/^([^=]+)=([^;]*)/).slice(1));
    const next = response.headers.location && new URL(response.headers.location, url);
    return next?.origin === url.origin ? this.visit(next) : { ...response, url };
  }

  submit(page, marker, fields = {}) {
    const form = findForm(page.text, marker);
    assert.ok(form, `${page.url.pathname} gave ${page.status} and no form with ${marker}`);
    return this.visit(new URL(form.action ?? '', page.url), formPost({ ...form.fields, ...fields }, { origin: page.url.origin }));
  }

  /** Opens a page, signing in if it asks. */
  async open(address) {
    const page = await this.visit(address);
    return findForm(page.text, 'access_key') ? this.submit(page, 'access_key', { access_key: this.accessKey }) : page;
  }

  /** Decides at consent. Gives the parameters that the client's callback would get. */
  async consent(authorizeUrl, decision = 'approve') {
    const response = await this.submit(await this.open(authorizeUrl), `"${decision}"`, { decision });
    return new URL(response.headers.location).searchParams;
  }
}

export async function register(server, metadata = {}) {
  const { json } = await send(`${server.origin}/oauth/register`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ client_name: 'Test client', redirect_uris: [CALLBACK], token_endpoint_auth_method: 'none', ...metadata }),
  });
  return json;
}

/** An authorization request. `token(fields)` and `exchange(code)` post to the token endpoint. */
export function authorization(server, client_id, parameters = {}) {
  const code_verifier = randomUUID() + randomUUID();
  const query = new URLSearchParams({
    response_type: 'code',
    client_id,
    redirect_uri: CALLBACK,
    code_challenge: createHash('sha256').update(code_verifier).digest('base64url'),
    code_challenge_method: 'S256',
    ...parameters,
  });
  const token = (fields, at = server) => send(`${at.origin}/oauth/token`, formPost({ client_id, ...fields }));
  const exchange = (code, fields, at) => token({ grant_type: 'authorization_code', code, code_verifier, redirect_uri: query.get('redirect_uri'), ...fields }, at);
  return { url: `${server.origin}/oauth/authorize?${query}`, token, exchange };
}

/** Registers a client and takes `accessKey`'s owner through the code flow. */
export async function connect(server, accessKey, metadata) {
  const { client_id } = await register(server, metadata);
  const { url, token, exchange } = authorization(server, client_id);
  const { json: tokens } = await exchange((await new Person(accessKey).consent(url)).get('code'));
  assert.ok(tokens.access_token, JSON.stringify(tokens));
  return { ...tokens, client_id, refresh: () => token({ grant_type: 'refresh_token', refresh_token: tokens.refresh_token }) };
}
