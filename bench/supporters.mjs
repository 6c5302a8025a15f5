// @ts-check
// Times each tool of the supporters app through a running server, on the data of supporters.sql.
// Usage: node bench/supporters.mjs [--as-of DATE] [--runs N] [--only REGEX] [--folder DIR]
// The data stays in the folder for the next run; remove it when the schema changes.
// Exits with 1 if a median is over the budget.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { Deployment, root } from '../tests/e2e/support/deployment.mjs';
import { ask } from '../tests/e2e/support/http.mjs';
import { CALLS, editApp } from '../tests/e2e/support/supporters.mjs';

const BUDGET_MS = 200;
const { values: options } = parseArgs({
  options: {
    'as-of': { type: 'string' },
    runs: { type: 'string', default: '7' },
    only: { type: 'string', default: '' },
    folder: { type: 'string', default: path.join(root, 'build/bench-supporters') },
  },
});

const database = path.resolve(options.folder, 'supporters.db');
if (!fs.existsSync(database)) {
  console.error(`Making ${database}, which takes a minute or two.`);
  fs.mkdirSync(options.folder, { recursive: true });
  fs.rmSync(`${database}.new`, { force: true });
  const input = ['apps/supporters/schema.sql', 'bench/supporters.sql'].map(file => fs.readFileSync(path.join(root, file))).join('\n');
  execFileSync('sqlite3', ['-bail', `${database}.new`], { input });
  fs.renameSync(`${database}.new`, database);
}

/** The milliseconds for which a process's threads have run. @param {number} pid */
function processorTime(pid) {
  const threads = fs.readdirSync(`/proc/${pid}/task`);
  return threads.reduce((total, thread) => total + parseInt(fs.readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1e6, 0);
}

const deployment = new Deployment({ after() {} });
try {
  deployment.run('init', '--app', 'supporters');
  editApp(deployment, { 'sqlite:supporters.db': `sqlite:${database}`, '"calls_per_minute": 120, "rows_per_day": 20000': '"calls_per_minute": 100000, "rows_per_day": 100000000' });
  deployment.run('job', 'insights');
  const key = deployment.run('key', 'add');
  const server = await deployment.serve();
  const [{ id, name }] = (await ask(server.url, key, 'export_supporters', { limit: 1, sort: ['name'] })).rows;
  /** @type {Record<string, unknown>} */
  const real = { id, name, supporter_id: id, as_of: options['as-of'], year: new Date().getFullYear() - 1, query: 'gift' };

  console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores; as of ${options['as-of'] ?? 'today'}\n`);
  console.log('| Tool | Least ms | Median | Most | Processor time, mean |\n|---|---|---|---|---|');
  const calls = [
    ...CALLS.map(([tool, sample]) => [tool, Object.fromEntries(Object.entries(sample).map(([key, value]) => [key, key in real ? real[key] : value]))]),
    ['list_supporters', { query: 'Zoë' }, ' by name'],
    ['get_donations', { year: real.year }, ' of a year'],
    ['get_donations', { campaign_id: 'C9' }, ' of a campaign'],
    ['get_donations', { supporter_id: id }, ' of a supporter'],
    ['list_volunteers', { from: `${real.year}-01-01` }, ' since a date'],
  ];
  const timed = calls.filter(([one]) => one.match(options.only))
    .map(([tool, args, variant = '']) => ({ tool, args, variant, times: /** @type {number[]} */ ([]), spent: 0 }));
  // In rounds, so that a slow spell of the machine falls on every tool alike.
  for (let run = 0; run < Number(options.runs); ++run) {
    for (const call of timed) {
      const before = processorTime(server.pid);
      const start = performance.now();
      const answer = await ask(server.url, key, call.tool, call.args);
      call.times.push(performance.now() - start);
      call.spent += processorTime(server.pid) - before;
      if (typeof answer === 'string' || answer.missing) throw new Error(`${call.tool}: ${JSON.stringify(answer.missing ?? answer)}`);
    }
  }
  for (const { tool, variant, times, spent } of timed) {
    times.sort((a, b) => a - b);
    const median = times[times.length >> 1];
    if (median > BUDGET_MS) process.exitCode = 1;
    console.log(`| ${tool}${variant} | ${[times[0], median, times.at(-1), spent / times.length].map(ms => Math.round(Number(ms))).join(' | ')} |`);
  }
} finally {
  await deployment.dispose();
}
