// @ts-check
// MCP Toolbox for Databases, with no sign-in, rule, limit or audit.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';
import { eventually } from '../../tests/e2e/support/answers.mjs';
import { send } from '../../tests/e2e/support/http.mjs';
import { freePort } from '../../tests/e2e/support/ports.mjs';
import { COLUMNS } from './people.mjs';

const PROGRAM = fileURLToPath(new URL('../node_modules/@toolbox-sdk/server-linux-x64/bin/toolbox', import.meta.url));

/**
 * Serves the tools "one" and "fifty", each of which takes `k`.
 * @param {import('./measure.mjs').Context} context
 * @param {string} config Where to write its config.
 * @param {{ type: string } & Record<string, unknown>} source
 * @param {string} table
 */
export async function startToolbox(context, config, source, table) {
  const mark = source.type === 'sqlite' ? '?' : '$1';
  const tools = Object.entries({ one: `id = ${mark}`, fifty: `org_id = ${mark} ORDER BY id LIMIT 50` }).map(([name, rest]) => ({
    kind: 'tool',
    name,
    type: `${source.type}-sql`,
    source: 'db',
    description: name,
    statement: `SELECT ${COLUMNS} FROM ${table} WHERE ${rest}`,
    parameters: [{ name: 'k', type: 'integer', description: 'The key.' }],
  }));
  const yamlOf = (/** @type {object} */ part) => Object.entries(part).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join('');
  fs.writeFileSync(config, [{ kind: 'source', name: 'db', ...source }, ...tools].map(yamlOf).join('---\n'));
  const port = String(await freePort());
  const child = spawn(PROGRAM, ['--config', config, '--address', '127.0.0.1', '--port', port, '--disable-version-check', '--disable-reload', '--log-level', 'ERROR'], { stdio: ['ignore', 'ignore', 'inherit'] });
  context.after(() => child.kill('SIGKILL'));
  await eventually(() => send(`http://127.0.0.1:${port}/`));
  return { url: `http://127.0.0.1:${port}/mcp`, pid: Number(child.pid) };
}
