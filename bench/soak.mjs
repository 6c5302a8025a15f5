// @ts-check
// Mixed traffic at a fixed rate. Fails if a reply is wrong, or the server's memory or open files grow.
// Usage: node bench/soak.mjs [--minutes N] [--rate CALLS_A_SECOND]
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Deployment } from '../tests/e2e/support/deployment.mjs';
import { ask, mcpPost, modernPost, openStream, rpc, send } from '../tests/e2e/support/http.mjs';
import { connect, formPost } from '../tests/e2e/support/oauth.mjs';
import { benchmark, median, memoryOf, printHead, printMachine, printRow } from './support/measure.mjs';
import { LIMITS, OWN_ORGANISATION, addUsers, peopleSql } from './support/people.mjs';

const ORGANISATIONS = 20;
const PEOPLE = 50 * ORGANISATIONS;
const PERIODS = 15;
const SAMPLES_A_PERIOD = 12;
/** From the middle third of the run to the last. The first third is for caches to fill. */
const ALLOWED_GROWTH = { megabytes: 2, files: 5 };

const { values: options } = parseArgs({ options: { minutes: { type: 'string', default: '15' }, rate: { type: 'string', default: '100' } } });
const duration = Number(options.minutes) * 60000;

/** @typedef {{ origin: string, url: string, pid: number }} Server */
/** @typedef {{ org: number, client_id: string, access_token: string, refresh_token: string }} Assistant */
/** @typedef {(who: Assistant, turn: number) => Promise<unknown>} Step */
/** @typedef {{ resident: number, megabytes: number, files: number }} Sample */

/** Each kind of step, with its share in a hundred. @param {Server} server @returns {[number, Step][]} */
function mixOf({ origin, url }) {
  /** On a connection that is kept. @param {Assistant} who @param {string} name @param {object} args */
  const call = async (who, name, args) => {
    const response = await fetch(url, mcpPost(who.access_token, { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } }));
    assert.equal(response.status, 200);
    const { result } = /** @type {any} */ (await response.json());
    return result.isError ? result.content[0].text : result.structuredContent;
  };
  return [
    [40, async (who, turn) => assert.equal((await call(who, 'query_people', { id: who.org + ORGANISATIONS * (turn % 50) })).rows.length, 1)],
    [10, async (who, turn) => assert.equal((await call(who, 'query_people', { where: { name: { $ne: `Nobody ${turn}` } } })).rows.length, 50)],
    [5, async who => {
      const { next_cursor: cursor } = await call(who, 'query_people', { limit: 5 });
      assert.equal((await call(who, 'query_people', { limit: 5, cursor })).rows.length, 5);
    }],
    [8, async (who, turn) => assert.equal((await call(who, 'update_people', { id: who.org, set: { note: `Turn ${turn}` } })).status, 'applied')],
    [3, async (who, turn) => {
      const { proposal_id } = await call(who, 'create_people', { records: [{ name: `Guest ${turn}` }] });
      assert.match(JSON.stringify(await call(who, 'withdraw_proposal', { proposal_id })), /withdrawn/);
    }],
    [2, async who => {
      const { status, json } = await send(`${origin}/oauth/token`, formPost({ grant_type: 'refresh_token', client_id: who.client_id, refresh_token: who.refresh_token }));
      assert.equal(status, 200);
      Object.assign(who, json);
    }],
    [5, async who => assert.match(await call(who, 'query_people', { id: (who.org % ORGANISATIONS) + 1 }), /NOT_FOUND/)],
    [5, async (who, turn) => assert.match(await call(who, 'query_people', { where: { [`field_${turn}`]: 1 } }), /field_/)],
    [5, async (_, turn) => assert.equal((await rpc(url, `wrong_${turn}`, 'tools/list')).status, 401)],
    [2, async who => {
      const stream = await openStream(url, modernPost(who.access_token, 'subscriptions/listen', { notifications: { toolsListChanged: true } }));
      assert.match((await stream.next())?.data ?? '', /acknowledged/);
      stream.close();
    }],
    [3, async who => assert.ok((await rpc(url, who.access_token, 'tools/list')).json.result.tools.length)],
    [12, async who => assert.equal((await ask(url, who.access_token, 'query_people', { id: who.org })).rows.length, 1)],
  ];
}

/** One assistant's steps, one after another and on schedule. Gives their count. @param {Assistant} who @param {Step[]} steps */
async function keepCalling(who, steps) {
  const interval = (1000 * ORGANISATIONS) / Number(options.rate);
  const start = performance.now() + (interval * who.org) / ORGANISATIONS;
  let turn = 0;
  for (; performance.now() < start + duration; ++turn) {
    await sleep(Math.max(0, start + turn * interval - performance.now()));
    // A stride that is prime to the hundred visits every step, and spreads each kind.
    await steps[(turn * 37 + who.org * 5) % steps.length](who, turn);
  }
  return turn;
}

/** @param {Sample[]} samples @param {keyof Sample} figure */
const medianOf = (samples, figure) => median(samples.map(sample => sample[figure]));

/** Prints a row for each period. @param {Server} server */
async function keepSampling({ pid }) {
  /** @type {Sample[]} */
  const samples = [];
  printHead('Minute', 'Resident kB', 'Of which anonymous', 'Open files');
  for (let period = 1; period <= PERIODS; ++period) {
    for (let i = 0; i < SAMPLES_A_PERIOD; ++i) {
      await sleep(duration / PERIODS / SAMPLES_A_PERIOD, undefined, { ref: false });
      samples.push({ resident: memoryOf(pid), megabytes: memoryOf(pid, 'RssAnon'), files: fs.readdirSync(`/proc/${pid}/fd`).length });
    }
    const last = samples.slice(-SAMPLES_A_PERIOD);
    printRow((period * Number(options.minutes)) / PERIODS, medianOf(last, 'resident') * 1024, medianOf(last, 'megabytes') * 1024, medianOf(last, 'files'));
  }
  return samples;
}

await benchmark(async context => {
  const deployment = new Deployment(context);
  deployment.sql(`${peopleSql(PEOPLE, ORGANISATIONS)} PRAGMA journal_mode = WAL;`);
  deployment.publish({
    limits: { ...LIMITS, proposals_per_day: 100000 },
    entities: { people: { ...OWN_ORGANISATION, operations: ['read', 'create', 'update'], writes: { update: 'direct' } } },
  });
  const keys = addUsers(deployment, ORGANISATIONS);
  const server = await deployment.serve();
  /** @type {Assistant[]} */
  const assistants = [];
  for (const [i, key] of keys.entries()) assistants.push({ org: i + 1, ...(await connect(server, key)) });

  printMachine();
  const steps = mixOf(server).flatMap(([share, step]) => Array(share).fill(step));
  const [samples, ...turns] = await Promise.all([keepSampling(server), ...assistants.map(who => keepCalling(who, steps))]);
  console.log(`\n${turns.reduce((sum, count) => sum + count)} steps, all answered as expected.`);
  const third = samples.length / 3;
  for (const figure of /** @type {const} */ (['megabytes', 'files'])) {
    const growth = medianOf(samples.slice(-third), figure) - medianOf(samples.slice(third, -third), figure);
    console.log(`Growth in ${figure}: ${growth.toFixed(2)}, of ${ALLOWED_GROWTH[figure]} allowed.`);
    if (growth > ALLOWED_GROWTH[figure]) process.exitCode = 1;
  }
  assert.equal(await server.stop(), 0);
});
