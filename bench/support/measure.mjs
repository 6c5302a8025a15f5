// @ts-check
// Load from wrk, and what it costs a process.
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const MICROSECONDS_A_TICK = 10000;

/** @typedef {{ after: (end: () => unknown) => void }} Context */
/** @typedef {{ rate: number, cpu: number, p99: number }} Figures Calls a second, µs a call, and ms. */

/**
 * @typedef {object} Workload
 * @property {string} url
 * @property {number[]} pids The servers, whose processor time is added up.
 * @property {object} call The params of tools/call, with "KEY" where the key goes.
 * @property {1 | 50} rows
 * @property {number} people
 * @property {number} organisations
 * @property {string} [tokens] A file with a line for each organisation.
 */

export const run = promisify(execFile);

/** The fields of /proc/PID/stat after the name; none if it has ended. @param {number} pid */
function statusOf(pid) {
  try {
    return fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  } catch {
    return [];
  }
}

/** User and system time of all its threads, in µs. @param {number} pid */
export function cpuOf(pid) {
  const fields = statusOf(pid);
  return (Number(fields[11]) + Number(fields[12])) * MICROSECONDS_A_TICK;
}

/** The same with its children, living and ended. @param {number} pid */
export function treeCpuOf(pid) {
  const children = fs.readdirSync('/proc').map(Number).filter(other => other && Number(statusOf(other)[1]) === pid);
  return [pid, ...children].flatMap(one => statusOf(one).slice(11, 15)).reduce((sum, ticks) => sum + Number(ticks), 0) * MICROSECONDS_A_TICK;
}

/** In MB. @param {number} pid @param {'VmRSS' | 'VmHWM' | 'RssAnon'} kind */
export function memoryOf(pid, kind = 'VmRSS') {
  return Number(fs.readFileSync(`/proc/${pid}/status`, 'utf8').match(`${kind}:\\s*(\\d+)`)?.[1]) / 1024;
}

/**
 * Throws if any reply is wrong.
 * @param {Workload} work @param {number} seconds @returns {Promise<Figures>}
 */
export async function measure(work, seconds, connections = 16) {
  const spent = () => work.pids.reduce((sum, pid) => sum + cpuOf(pid), 0);
  const before = spent();
  const { stdout } = await run('wrk', [
    '-t1', `-c${connections}`, `-d${seconds}s`, '--timeout=30s', '-s', fileURLToPath(new URL('calls.lua', import.meta.url)), work.url, '--',
    JSON.stringify(work.call).replace('"KEY"', 'KEY'), ...[work.rows, work.people, work.organisations].map(String), ...(work.tokens ? [work.tokens] : []),
  ]);
  const [right, wrong, duration, p99] = stdout.split('\nresult ')[1].split(' ').map(Number);
  if (wrong > 0 || right === 0) throw new Error(`${work.url} gave wrong replies:\n${stdout}`);
  return { rate: (right * 1e6) / duration, cpu: (spent() - before) / right, p99: p99 / 1000 };
}

/** @param {number[]} values */
export function median(values) {
  return [...values].sort((a, b) => a - b)[values.length >> 1];
}

/** @param {Figures[]} passes @returns {Figures} */
export function medians(passes) {
  return { rate: median(passes.map(one => one.rate)), cpu: median(passes.map(one => one.cpu)), p99: median(passes.map(one => one.p99)) };
}

/** One row of a Markdown table. @param {(string | number)[]} cells */
export function printRow(...cells) {
  const shown = cells.map(cell => (typeof cell === 'string' ? cell : cell.toLocaleString('en', { maximumFractionDigits: cell < 20 ? 1 : 0 })));
  console.log(`| ${shown.join(' | ')} |`);
}

/** @param {string[]} names */
export function printHead(...names) {
  console.log(`\n| ${names.join(' | ')} |\n${'|---'.repeat(names.length)}|`);
}

export function printMachine() {
  console.log(`${os.cpus()[0].model}, ${os.availableParallelism()} cores, Linux ${os.release()}`);
}

/** Ends whatever `work` starts. @param {(context: Context) => Promise<void>} work */
export async function benchmark(work) {
  /** @type {(() => unknown)[]} */
  const ends = [];
  try {
    await work({ after: end => ends.unshift(end) });
  } finally {
    for (const end of ends) await end();
  }
}
