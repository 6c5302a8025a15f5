import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { describe, it } from 'node:test';
import { column } from './support/answers.mjs';
import { Deployment, program } from './support/deployment.mjs';
import { attemptWithin } from './support/faults.mjs';
import { rpc } from './support/http.mjs';
import { Person } from './support/oauth.mjs';
import { examplesIn } from './support/manual.mjs';
import { startCluster } from './support/postgres.mjs';

const status = async (server, bearer) => (await rpc(server.url, bearer, 'ping')).status;
const signsIn = async (server, key) => (await new Person(key).open(`${server.origin}/connect`)).status === 200;
const serveAgain = (deployment, server) => deployment.serve(['serve', '--listen', new URL(server.origin).host]);

describe('backup and restore', () => {
  it('copies a state that is being written, and restores it after a total loss with no token alive', async t => {
    const deployment = Deployment.published(t, { limits: { calls_per_minute: 100000, rows_per_day: 1000000 } });
    const file = deployment.path('saved.db');
    const first = await deployment.serve();
    const ann = await deployment.assistant(first, 'ann', '--data', 'rep=3');
    const key = deployment.run('key', 'add');
    await ann.ask('query_customer');
    const backup = spawn(program, ['-C', deployment.folder, 'backup', file], { stdio: 'ignore' });
    const ended = once(backup, 'close');
    while (backup.exitCode === null) assert.deepEqual(column(await ann.ask('query_customer')), [1, 3]);
    assert.equal((await ended)[0], 0);
    assert.equal(fs.statSync(file).mode & 0o777, 0o600);
    assert.match(deployment.refused('restore', file), new RegExp(`Process ${first.pid} is using`));
    await first.stop();
    fs.writeFileSync(deployment.path('drained'), deployment.run('audit', '--json'));

    fs.rmSync(deployment.path('.postern'), { recursive: true });
    assert.match(deployment.attempt('restore', file).stderr, /keys that were removed since are valid again/);
    assert.equal(fs.statSync(deployment.path('.postern/state.db')).mode & 0o777, 0o600);
    assert.equal(deployment.sql('PRAGMA journal_mode', '.postern/state'), 'wal');
    deployment.run('audit', 'verify');
    assert.match(deployment.refused('audit', 'verify', '--drained', deployment.path('drained')), /differs/);
    assert.ok(deployment.list('audit', '--tool', 'query_customer').length);
    const server = await serveAgain(deployment, first);
    assert.equal(await status(server, key), 403);
    deployment.run('enable', 'everything');
    assert.deepEqual([await status(server, key), await status(server, ann.access_token), await signsIn(server, ann.key)], [200, 401, true]);
    assert.equal((await ann.refresh()).json.error, 'invalid_grant');
  });

  it('over a later state, keeps its trail and revives nothing that it had ended', async t => {
    const deployment = Deployment.published(t);
    const file = deployment.path('saved.db');
    const people = ['ann', 'bo', 'cy'].map(name => deployment.run('user', 'add', name));
    const keys = [deployment.run('key', 'add'), deployment.run('key', 'add')];
    const [{ client_id }] = deployment.list('client', 'add');
    deployment.run('admin', 'add', 'ann');
    deployment.run('backup', file);
    for (const words of [['user', 'remove', 'bo'], ['user', 'rotate', 'cy'], ['key', 'remove', keys[1]], ['client', 'remove', client_id],
      ['admin', 'remove', 'ann'], ['disable', 'tool', 'query_sale'], ['user', 'add', 'di']]) deployment.run(...words);
    const trail = deployment.run('audit', '--json');

    assert.match(deployment.attempt('restore', file, '--reason', 'A drill').stderr, /kept as .*state\.db\.replaced-\d+\.\n.*trail goes on, and what it had removed/);
    assert.ok(deployment.run('audit', '--json').startsWith(trail));
    deployment.run('audit', 'verify');
    assert.deepEqual(deployment.list('audit', '--event', 'state-restore').map(one => one.reason), ['A drill']);
    assert.deepEqual(deployment.list('user', 'list').map(one => one.name), ['ann', 'bo', 'cy']);
    assert.deepEqual([deployment.list('client', 'list'), deployment.list('admin', 'list')], [[], []]);
    assert.deepEqual(deployment.list('disabled').map(one => one.kind).sort(), ['everything', 'tool', 'user']);
    deployment.run('enable', 'everything');
    deployment.run('enable', 'user', 'bo');
    const server = await deployment.serve();
    assert.deepEqual(await Promise.all(people.map(key => signsIn(server, key))), [true, false, false]);
    assert.deepEqual(await Promise.all(keys.map(key => status(server, key))), [200, 401]);
    assert.ok(await signsIn(server, deployment.run('user', 'rotate', 'cy')));
  });

  it('refuses what is not a sound backup, overwrites nothing, and leaves nothing behind', t => {
    const deployment = Deployment.published(t);
    const file = deployment.path('saved.db');
    deployment.run('backup', file);
    const whole = fs.readFileSync(file);
    fs.writeFileSync(deployment.path('cut.db'), whole.subarray(0, whole.length / 2));
    fs.writeFileSync(deployment.path('empty.db'), '');
    fs.writeFileSync(deployment.path('newer.db'), whole);
    deployment.sql('PRAGMA user_version = 999', 'newer');
    const contents = () => [fs.readdirSync(deployment.folder), deployment.sql('.dump', '.postern/state'), fs.readdirSync(deployment.path('.postern'))];
    const before = contents();
    assert.match(deployment.refused('backup', file), /exists already/);
    assert.match(deployment.refused('backup', deployment.path('absent/saved.db')), /Cannot write/);
    assert.match(attemptWithin(deployment, 65536, 'backup', deployment.path('full.db')).stderr, /Cannot write/);
    for (const [name, why] of Object.entries({ cut: /cannot be read|damaged/, empty: /cannot be read/, data: /cannot be read/, newer: /format 999/, absent: /no state/ })) {
      assert.match(deployment.refused('restore', deployment.path(`${name}.db`)), why);
    }
    assert.deepEqual(contents(), before);
    assert.deepEqual(fs.readFileSync(file), whole);
  });

  it("leaves PostgreSQL to the manual's commands, which work", async t => {
    const cluster = await startCluster(t);
    const state = cluster.url('postgres');
    const deployment = Deployment.published(t, { state });
    for (const command of ['backup', 'restore']) assert.match(deployment.refused(command, deployment.path('saved.db')), /pg_dump --schema=postern_state/);
    const first = await deployment.serve();
    const ann = await deployment.assistant(first, 'ann');
    const [dump, restore] = examplesIn('how-to/backup.md', 'sh').find(script => script.startsWith('pg_dump')).split(/^#.*$/m);
    const env = { ...process.env, STATE_URL: state, PATH: `${path.dirname(program)}:${cluster.options.env.PATH}` };
    const shell = script => execFileSync('sh', ['-ec', script], { cwd: deployment.folder, env, stdio: 'pipe' });
    shell(dump);
    deployment.run('user', 'remove', 'ann');
    await first.stop();
    shell(restore);
    deployment.run('audit', 'verify');
    deployment.run('enable', 'everything');
    const server = await serveAgain(deployment, first);
    assert.deepEqual([await status(server, ann.access_token), await signsIn(server, ann.key)], [401, true]);
  });
});
