// Writes to a real application's schema on SQLite, and what outlives a restore or a restart.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { callCapped, direct, hardWriteSuite, importCsv } from './suites/hard-writes.mjs';
import { eventually } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { listen } from './support/ports.mjs';
import { DIRECT, deskApi, firstParty, listEntities, openLists } from './support/lists.mjs';

hardWriteSuite(Deployment);

it('writes and imports a date in the form that its column has', t => {
  const sql = `CREATE TABLE visit (id INTEGER PRIMARY KEY, at DATETIME, left_at DATETIME, day DATE, noted TIMESTAMP);
    INSERT INTO visit VALUES (1, 1700000000000, NULL, 20231114, '2023-11-14 10:00:00');`;
  const app = direct(Deployment, t, sql, { visit: {} }, { time_zone: 'America/New_York' });
  app.call('create', 'visit', { records: [{ id: 2, at: '2026-01-31T21:00:00', left_at: '2026-02-01T03:00:00Z', day: '2026-01-31', noted: '2026-01-31 21:00:00' }] });
  importCsv(app.deployment, 'visit', 'id,at,left_at,day,noted\n3,2026-01-31 21:00,2026-02-01T03:00:00Z,2026-01-31,\n');
  const [at, left] = ['02', '03'].map(hour => Date.parse(`2026-02-01T${hour}:00:00Z`));
  assert.equal(app.sql('SELECT * FROM visit WHERE id > 1'), `2|${at}|${left}|20260131|2026-01-31 21:00:00\n3|${at}|${left}|20260131|`);
});

it('refuses a text that only its escapes make too large, within 512 MB', t => {
  const sql = "CREATE TABLE doc (id INTEGER PRIMARY KEY, body TEXT); INSERT INTO doc VALUES (1, printf('%.*c', 16000000, char(1)));";
  assert.match(callCapped(direct(Deployment, t, sql, { doc: {} }).deployment, 'delete', { entity: 'doc', id: 1 }), /OVER_LIMIT: That doc row is too large/);
});

it('neither expires a proposal nor deletes what undo needs while the clock is far ahead', t => {
  const app = direct(Deployment, t, 'CREATE TABLE note (id INTEGER PRIMARY KEY); INSERT INTO note VALUES (1);', { note: { writes: { delete: 'direct' } } });
  const [deleted, proposal] = [app.call('delete', 'note', { id: 1 }), app.call('create', 'note', { records: [{ id: 2 }] })];
  // To move all that is stored back by a year is to move the clock on.
  const shift = ms => {
    app.sql(`UPDATE ai_change_details SET purge_at = purge_at + ${ms}; UPDATE ai_direct_writes SET created_at = created_at + ${ms}; UPDATE ai_proposals SET expires_at = expires_at + ${ms};`);
    app.deployment.sql(`UPDATE clock_readings SET trusted_at = trusted_at + ${ms}, read_at = read_at + ${ms}, jumped_at = NULL`, '.postern/state');
  };
  shift(-365 * 86400_000);
  assert.deepEqual(app.deployment.list('proposals', 'list', '--as', 'u1'), []);
  shift(365 * 86400_000);
  assert.deepEqual([app.undo(deleted), app.approve(proposal)], ['undone', 'applied']);
});

it("pages an approver's desk by what they may see", async t => {
  const entities = listEntities({ list: { roles: { boss: { rows: { read: { locked: 1 } } } } } });
  const { deployment, server, ann, join } = await openLists(Deployment, t, { entities, approvals: { roles: ['boss'] }, limits: { proposals_per_day: 100, proposals_waiting: 100 } });
  const api = deskApi(server, await firstParty(deployment, server)((await join('cy', '--role', 'boss')).key));
  const ids = [];
  for (let n = 0; n < 60; n++) ids.push(await ann.propose('update_list', { id: n % 2 ? 3 : 1, set: { title: `t${n}` } }));
  const pages = [(await api('')).json, (await api('?page=1')).json];
  assert.deepEqual(pages.map(page => [page.proposals.length, page.more]), [[25, true], [5, false]]);
  const seen = ids.filter((_, n) => n % 2).sort();
  assert.deepEqual(pages.flatMap(page => page.proposals.map(one => one.id)).sort(), seen);
  assert.deepEqual(deployment.list('proposals', 'list', '--as', 'cy').map(one => one.id).sort(), seen);
  assert.equal((await api(`/${ids[0]}`)).status, 404);
});

describe("a restore of the application's file", () => {
  const DELETE = ['delete_pin', { id: 1 }];
  const start = async t => {
    const lists = await openLists(Deployment, t, { entities: listEntities({}, { writes: DIRECT }) });
    const [live, old] = ['data.db', 'old.db'].map(name => lists.deployment.path(name));
    fs.copyFileSync(live, old);
    const restore = () => {
      fs.copyFileSync(old, `${old}.new`);
      fs.renameSync(`${old}.new`, live);
    };
    return { ...lists, restore };
  };

  it('widens no connection, and the person still can', async t => {
    const { ann, restore } = await start(t);
    await ann.person.setMode(ann.client_id, 'paused');
    restore();
    assert.match(await ann.ask('query_pin'), /^PAUSED/);
    restore();
    assert.match(await ann.ask(...DELETE), /^PAUSED/);
    await ann.person.setMode(ann.client_id, 'read_only');
    restore();
    assert.match(await ann.ask(...DELETE), /^NOT_ALLOWED.*read-only/);
    await ann.person.setMode(ann.client_id, 'propose_only');
    restore();
    assert.equal((await ann.ask(...DELETE)).status, 'proposed');
    await ann.person.setMode(ann.client_id, 'full');
    assert.equal((await ann.ask(...DELETE)).status, 'applied');
  });

  it('keeps a pause that only the file held, once a call has met it', async t => {
    const { deployment, ann, restore } = await start(t);
    await ann.ask('list_proposals');
    deployment.sql(`INSERT INTO ai_connection_settings (tenant, user_id, client_id, mode) VALUES ('default', 'ann', '${ann.client_id}', 'paused')`);
    assert.match(await ann.ask('query_pin'), /^PAUSED/);
    restore();
    assert.match(await ann.ask('query_pin'), /^PAUSED/);
    deployment.sql("UPDATE ai_connection_settings SET mode = 'full'");
    assert.equal((await ann.ask('query_pin')).rows.length, 1);
  });
});

it('a webhook gets after a restart what it refused before, unless the proposal has ended', async t => {
  process.env.HOOK_SECRET = 'a key for the webhook';
  const [refused, taken] = [new Set(), []];
  let isMended = false;
  const url = await listen(t, (request, response) => {
    const id = request.headers['webhook-id'];
    if (isMended) taken.push(id);
    else refused.add(id);
    response.writeHead(isMended ? 204 : 503).end();
  });
  const webhook = { url, secret: '${HOOK_SECRET}' };
  const { deployment, server, ann } = await openLists(Deployment, t, { approvals: { webhook }, alerts: { webhook, rows_when_new: 2 } });
  const ids = [];
  for (const id of [1, 2, 4]) ids.push(await ann.propose('delete_item', { id }));
  await ann.ask('query_item');
  await eventually(() => assert.equal(refused.size, 4));
  await ann.ask('withdraw_proposal', { proposal_id: ids[0] });
  await ann.person.reject(ids[1]);
  await server.stop();
  isMended = true;
  await deployment.serve();
  await eventually(() => assert.equal(deployment.sql('SELECT count(*) FROM webhook_events', '.postern/state'), '0'));
  assert.deepEqual(taken.sort(), [deployment.list('alerts', 'list')[0].id, ids[2]]);
});
