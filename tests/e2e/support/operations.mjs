// Certificates, logs and metrics, as an operator meets them.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { eventually } from './answers.mjs';
import { openStream, overTls, rpc, send } from './http.mjs';

export const JSON_LOG = ['--log-format', 'json', '--access-log'];

/** A self-signed { chain, key } for shop.example and 127.0.0.1, which `send` trusts from now on. */
export function certificate(name = 'first') {
  const words = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', '-', '-days', '30', '-subj', `/CN=${name}`,
    '-addext', 'subjectAltName=DNS:shop.example,IP:127.0.0.1'];
  const [key, chain] = execFileSync('openssl', words, { encoding: 'utf8', stdio: 'pipe' }).split(/(?=-----BEGIN CERTIFICATE)/);
  overTls.ca.push(chain);
  return { chain, key };
}

export const logOf = server => server.errors.split('\n').slice(0, -1).map(line => JSON.parse(line));

/** The access log's line for a reply. */
export function lineFor(server, reply) {
  return eventually(() => {
    const line = logOf(server).find(one => one.message === 'request' && one.request_id === reply.headers['x-request-id']);
    assert.ok(line, server.errors);
    return line;
  });
}

export const privateOrigin = server => server.errors.match(/Metrics are at (\S+)\/metrics/)[1];

/** Each series, as it is written, with its value. */
export async function scrape(server) {
  const { text } = await send(`${privateOrigin(server)}/metrics`);
  const samples = text.split('\n').filter(line => line && !line.startsWith('#')).map(line => line.split(/ (?=\S+$)/));
  return Object.fromEntries(samples.map(([series, value]) => [series, Number(value)]));
}

/** Opens the old transport's stream, and sees a reply arrive on it. Gives it with its `address`. */
export async function workingStream(origin, token) {
  const stream = await openStream(`${origin}/sse`, { headers: { authorization: `Bearer ${token}` } });
  const address = origin + (await stream.next()).data;
  assert.equal((await rpc(address, token, 'ping')).status, 202);
  assert.deepEqual(JSON.parse((await stream.next()).data).result, {});
  return { ...stream, address };
}
