// Ways to hurt a deployment: a kill at a chosen point, a full disk, a lock, a memory cap.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { program } from './deployment.mjs';

/** Gives a function from a point to the environment under which the program is killed there. */
export function buildKiller(context) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'postern-killer-'));
  context.after(() => fs.rmSync(folder, { recursive: true }));
  const LD_PRELOAD = path.join(folder, 'kill_at.so');
  execFileSync('cc', ['-shared', '-fPIC', '-o', LD_PRELOAD, new URL('kill_at.c', import.meta.url).pathname, '-ldl']);
  const ASAN_OPTIONS = `${process.env.ASAN_OPTIONS ?? ''}:verify_asan_link_order=0`;
  return point => ({ LD_PRELOAD, ASAN_OPTIONS, KILL_AT: `${point}` });
}

/** From now on the server can write no file past `bytes`. Only the soft limit moves, which needs no privilege. */
export function limitFiles(server, bytes) {
  execFileSync('prlimit', ['--pid', `${server.pid}`, `--fsize=${bytes}:`]);
}

/** As Deployment.attempt, for a command that can write no file past `bytes`. */
export function attemptWithin(deployment, bytes, ...words) {
  // ThreadSanitizer would write a file of its own there, and be killed before the program began.
  const env = { ...process.env, TMPDIR: deployment.path('absent') };
  return spawnSync('prlimit', [`--fsize=${bytes}`, program, '-C', deployment.folder, ...words], { encoding: 'utf8', env });
}

/** Has another process lock a SQLite file. Gives a function that releases it. */
export async function lock(context, file) {
  const holder = spawn('sqlite3', ['-bail', '-cmd', '.timeout 30000', file]);
  const closed = once(holder, 'close');
  context.after(() => holder.kill());
  holder.stdin.write("BEGIN EXCLUSIVE; SELECT 'held';\n");
  await once(holder.stdout, 'data');
  return () => (holder.stdin.end(), closed);
}

/**
 * Caps the server's writable memory, thread stacks included, at 1 GiB. Gives a check that it never
 * had more than `mebibytes` resident. A sanitizer's own memory would spoil both, so it gets neither.
 */
export function capMemory(server, mebibytes) {
  const status = name => fs.readFileSync(`/proc/${server.pid}/status`, 'utf8').match(`${name}:\\s+(\\d+)`)[1] / 1024;
  if (status('VmSize') > 2 ** 20) return () => {};
  execFileSync('prlimit', ['--pid', `${server.pid}`, `--data=${2 ** 30}:`]);
  return () => assert.ok(status('VmHWM') < mebibytes, `the server took ${status('VmHWM')} MiB`);
}
