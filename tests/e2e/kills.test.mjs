// kill -9 at seeded points, which SEED varies: 40 in each of five kinds of work on SQLite, and 10 in
// each of three with source and state in PostgreSQL.
// Only Postern opens a SQLite file between kills, so no other program mends what a kill left.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { Deployment, program } from './support/deployment.mjs';
import { buildKiller } from './support/faults.mjs';
import { ask, rpc } from './support/http.mjs';
import { Decider, serial, writableOn } from './support/lists.mjs';
import { Person, authorization, connect, register } from './support/oauth.mjs';
import { startCluster, stateDatabase } from './support/postgres.mjs';
import { Random } from './support/random.mjs';

const killedAt = buildKiller({ after });
const cluster = await startCluster({ after });

class OnSqlite extends Deployment {
  kills = 40;
  steps = 250;
}

class OnPostgres extends writableOn(cluster, {}) {
  kills = 10;
  // The same work takes more steps here.
  steps = 750;
  config = { state: stateDatabase(cluster).url };
}

const tables = Kind => `CREATE TABLE entry (id ${serial(Kind)}, batch TEXT, filler TEXT);
  CREATE TABLE number (id INTEGER PRIMARY KEY, version INTEGER, filler TEXT);
  WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n WHERE id < 500) INSERT INTO number SELECT id, 0, '' FROM n;
  ${Kind.postgres ? 'GRANT ALL ON number TO authenticator;' : ''}`;

// The address is fixed, and never contacted, so that tokens hold whatever port a restart gets.
function publish(t, entry, Kind = OnSqlite) {
  const limits = { calls_per_minute: 100000, proposals_per_day: 1000, proposals_waiting: 1000, query_ms: 60000 };
  return Kind.published(t, { url: 'https://db.example', limits, entities: { entry, number: { operations: ['read'] } } }, tables(Kind));
}

const onEither = (title, test) => [OnSqlite, OnPostgres].forEach(Kind => it(`${title} (${Kind.name})`, t => test(t, Kind)));

/** Three records of a page each, so that half a write would show. */
const batchOf = batch => ({ records: Array(3).fill({ batch, filler: 'x'.repeat(3000) }), idempotency_key: batch });
const batches = deployment => deployment.sql('SELECT batch, count(*) FROM entry GROUP BY batch ORDER BY batch').split('\n');
const whole = names => names.toSorted().map(name => `${name}|3`);

/** Repeats each of `chores` against a server until that is killed, `deployment.kills` times. `front` follows it. */
async function killServers(deployment, front, steps, chores) {
  const random = new Random();
  for (let kill = 0; kill < deployment.kills; kill++) {
    const server = await deployment.serve(['serve'], killedAt(1 + random.below(steps))).catch(() => {});
    Object.assign(front, server);
    const repeat = async chore => {
      try {
        for (;;) await chore();
      } catch (error) {
        if (!['ECONNRESET', 'ECONNREFUSED', 'EPIPE'].includes(error.code)) throw error;
      }
    };
    if (server) await Promise.all(chores.map(repeat));
    assert.deepEqual(await deployment.servers.at(-1).closed, [null, 'SIGKILL'], deployment.servers.at(-1).errors);
  }
  Object.assign(front, await deployment.serve());
}

/** Runs `next()`'s command until enough runs were killed, and `check`s after each, saying whether it finished. */
async function killCommands(deployment, next, check) {
  const random = new Random();
  for (let kills = 0, steps = 400; kills < deployment.kills; ) {
    const point = 1 + random.below(steps);
    const { status, signal, stderr } = spawnSync(program, ['-C', deployment.folder, ...next()], { env: { ...process.env, ...killedAt(point) }, encoding: 'utf8' });
    assert.ok(status === 0 || signal === 'SIGKILL', stderr);
    if (signal) kills++;
    else steps = point;
    await check(!signal);
  }
}

/** Connects ann, and leaves no server running. `front` is to stand for whichever runs. */
async function connected(deployment) {
  const key = deployment.run('user', 'add', 'ann');
  const front = { ...(await deployment.serve()) };
  const { access_token } = await connect(front, key);
  await front.stop();
  return { key, front, call: (tool, args) => ask(front.url, access_token, tool, args) };
}

function soundTrail(deployment) {
  assert.match(deployment.run('audit', 'verify'), /intact/);
  const files = deployment instanceof OnSqlite ? ['data', '.postern/state'] : [];
  for (const database of files) assert.equal(deployment.sql('PRAGMA integrity_check; PRAGMA foreign_key_check', database), 'ok');
  return deployment.list('audit');
}

describe(`kill -9 (SEED=${Random.SEED})`, () => {
  onEither('during calls loses no answered one from the trail, and a retried write lands once and whole', async (t, Kind) => {
    const deployment = publish(t, { operations: ['read', 'create'], writes: { create: 'direct' } }, Kind);
    const { front, call } = await connected(deployment);
    const [reads, writes] = [[], []];
    let sent = 0;
    // The trail holds no arguments, so each read is known by its number of rows.
    const read = async () => {
      const limit = 1 + (sent++ % 500);
      reads.push((await call('query_number', { limit, fields: ['id'] })).rows.length);
    };
    const write = async () => {
      const answer = await call('create_entry', batchOf(`b${writes.length}`));
      assert.equal(answer.status, 'applied', answer);
      writes.push(answer.change_id);
    };
    await killServers(deployment, front, deployment.steps, [read, write]);
    await write();

    const trail = soundTrail(deployment);
    const recorded = trail.filter(record => record.tool === 'query_number').map(record => record.rows);
    for (const rows of reads) assert.equal(recorded.splice(recorded.indexOf(rows) >>> 0, 1).length, 1, `a read of ${rows} rows is missing`);
    assert.deepEqual(writes.filter(id => !trail.some(record => record.change === id)), []);
    assert.deepEqual(batches(deployment), whole(writes.map((_, i) => `b${i}`)));
    assert.equal(deployment.sql(`SELECT count(*) FROM ${Kind.postgres ? 'postern.' : ''}ai_direct_writes`), `${writes.length}`);
    assert.ok(reads.length > 0 && writes.length > 1);
  });

  it('during token exchange keeps every token that was given, and lets no code work twice', async t => {
    const deployment = publish(t, { operations: ['read'] });
    const { key, front } = await connected(deployment);
    const [person, flows] = [new Person(key), []];
    const refresh = async flow => {
      const { json } = await flow.token({ grant_type: 'refresh_token', refresh_token: flow.tokens.refresh_token }, front);
      assert.ok(json.access_token, json.error_description);
      flow.tokens = json;
    };
    await killServers(deployment, front, 200, [async () => {
      if (flows.at(-1)?.tokens) await refresh(flows.at(-1));
      const { client_id } = await register(front);
      const flow = { client_id, ...authorization(front, client_id) };
      flow.code = (await person.consent(flow.url)).get('code');
      flows.push(flow);
      flow.tokens = (await flow.exchange(flow.code)).json;
      await refresh(flow);
    }]);

    const consents = soundTrail(deployment).filter(record => record.event === 'consent').map(record => record.client);
    assert.deepEqual(deployment.sql('SELECT client FROM grants ORDER BY client', '.postern/state').split('\n'), consents.toSorted());
    assert.equal(deployment.sql('SELECT count(*) FROM grants WHERE (renewed_at IS NULL) = (id IN (SELECT grant_id FROM refresh_tokens))', '.postern/state'), '0');
    for (const flow of flows) {
      assert.ok(consents.includes(flow.client_id));
      if (flow.tokens) {
        assert.equal((await rpc(front.url, flow.tokens.access_token, 'ping')).status, 200);
        await refresh(flow);
      } else {
        await flow.exchange(flow.code, {}, front);
      }
      assert.equal((await flow.exchange(flow.code, {}, front)).json.error, 'invalid_grant');
    }
    assert.ok(flows.some(flow => flow.tokens));
  });

  onEither('during approval applies each proposal once and whole', async (t, Kind) => {
    const deployment = publish(t, { operations: ['read', 'create'] }, Kind);
    const { key, front, call } = await connected(deployment);
    const person = new Decider(front, key);
    const [done, answered] = [[], []];
    let waiting;
    const proposeAndApprove = async () => {
      person.origin = front.origin;
      waiting ??= (await call('create_entry', batchOf(`b${done.length}`))).proposal_id;
      const [{ status }] = (await call('list_proposals', { proposal_id: waiting })).proposals;
      const { rows } = await call('query_entry', { where: { batch: `b${done.length}` }, fields: ['id'] });
      assert.equal(rows.length, { pending: 0, applied: 3 }[status]);
      if (status === 'pending') {
        assert.match(await person.approve(waiting), /^Approved/);
        answered.push(waiting);
      }
      done.push(`b${done.length}`);
      waiting = undefined;
    };
    await killServers(deployment, front, deployment.steps, [proposeAndApprove]);
    await proposeAndApprove();

    const trail = soundTrail(deployment);
    assert.deepEqual(batches(deployment), whole(done));
    assert.equal(deployment.sql('SELECT status, count(*) FROM ai_proposals GROUP BY status'), `applied|${done.length}`);
    assert.deepEqual(answered.filter(id => !trail.some(record => record.event === 'approve' && record.change === id)), []);
    assert.ok(answered.length > 0);
  });

  it('during publish leaves the old surface or the new, each with its record', async t => {
    const deployment = publish(t, {});
    deployment.run('user', 'add', 'ann');
    const live = [];
    let version = 0;
    const next = () => {
      const entity = { operations: ['read'], description: `Version ${++version}` };
      deployment.configure({ entities: { entry: entity, number: entity } });
      return ['publish', '--yes'];
    };
    deployment.run(...next());
    await killCommands(deployment, next, finished => {
      const [first, second] = JSON.stringify(deployment.call('ann', 'describe')).match(/(?<=Version )\d+/g).map(Number);
      assert.equal(first, second);
      if (first === version) live.push(version);
      else assert.deepEqual([finished, first], [false, live.at(-1) ?? 1]);
    });
    assert.equal(soundTrail(deployment).filter(record => record.event === 'publish').length, 2 + live.length);
  });

  onEither('during import loads all or nothing, and a read-only server goes on unaided', async (t, Kind) => {
    const deployment = publish(t, {}, Kind);
    const [key, server] = [deployment.run('key', 'add'), await deployment.serve()];
    const measures = ['min', 'max', 'count'].map(op => ({ op, field: 'version', as: op }));
    const loads = { finished: 0, loaded: 0 };
    let [version, live] = [0, 0];
    const next = () => {
      version++;
      fs.writeFileSync(deployment.path('numbers.csv'), ['id,version,filler', ...Array.from({ length: 500 }, (_, i) => `${i + 1},${version},${'x'.repeat(200)}`)].join('\n'));
      return ['import', 'number', deployment.path('numbers.csv')];
    };
    await killCommands(deployment, next, async finished => {
      if (version % 3 === 0) deployment.run('diff');
      const answer = await ask(server.url, key, 'aggregate', { entity: 'number', measures });
      if (finished || answer.rows?.[0].max === version) [live, loads.loaded] = [version, loads.loaded + 1];
      if (finished) loads.finished++;
      assert.deepEqual(answer, { rows: [{ min: live, max: live, count: 500 }] });
    });
    const count = wanted => soundTrail(deployment).filter(wanted).length;
    assert.ok(count(record => record.event === 'import') >= loads.finished);
    assert.ok(count(record => record.event === 'intent' && record.method === 'import') >= Math.max(1, loads.loaded));
  });
});
