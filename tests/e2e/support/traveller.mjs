// What the tests of other people's sign-in share.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { column } from './answers.mjs';
import { program } from './deployment.mjs';
import { ask, rpc } from './http.mjs';
import { CALLBACK, Person } from './oauth.mjs';

/** A person whose browser follows redirects between origins, until one starts with `stopAt`. */
export class Traveller extends Person {
  stopAt = CALLBACK;

  async visit(address, options) {
    if (String(address).startsWith(this.stopAt)) return { headers: {}, url: new URL(address) };
    const response = await super.visit(address, options);
    const { location } = response.headers;
    return location ? this.visit(new URL(location, response.url)) : response;
  }
}

/** The names of the customers that a token can read. */
export async function customers(server, token) {
  return column(await ask(server.url, token, 'query_customer', {}), 'name');
}

/** The response to a token that must be refused. */
export async function refusal(server, token, status = 401) {
  const response = await rpc(server.url, token, 'tools/call', { name: 'query_customer', arguments: {} });
  assert.equal(response.status, status, response.text);
  return { ...response, why: response.json.error_description };
}

/** Runs `postern doctor` while this process goes on serving. `at(level)` gives those findings by subject. */
export function doctor(folder, ...words) {
  return new Promise(resolve => {
    execFile(program, ['-C', folder, 'doctor', '--json', ...words], (error, stdout, stderr) => {
      const findings = stdout.split('\n').filter(Boolean).map(line => JSON.parse(line));
      const at = level => Object.fromEntries(findings.filter(one => one.level === level).map(one => [one.subject, `${one.text} ${one.fix ?? ''}`]));
      resolve({ status: error?.code ?? 0, output: stdout + stderr, at });
    });
  });
}
