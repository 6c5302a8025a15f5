// The whole of a Supabase deployment: its tokens, its policies, and state on its database.
import assert from 'node:assert/strict';
import { after, it } from 'node:test';
import { column } from './support/answers.mjs';
import { NEW_GIFT, PARTY_SQL, guardedOn, startGuardedCluster } from './support/enforcement.mjs';
import { ask, rpc, send } from './support/http.mjs';
import { claimsOf, nextSecond } from './support/jwt.mjs';
import { NOTES_SQL, deploymentsOn } from './support/postgres.mjs';
import { Supabase, startApp } from './support/supabase.mjs';
import { Traveller, doctor, refusal } from './support/traveller.mjs';

const cluster = await startGuardedCluster({ after });
const Guarded = guardedOn(cluster);

it("a Supabase token's claims reach row-level security, with state shared by two nodes", async t => {
  const supabase = await Supabase.start(t);
  const ann = supabase.addUser('ann@example.com', { app_metadata: { plan: 'gold' } });
  const deployment = new (deploymentsOn(cluster))(t);
  deployment.sql(`${NOTES_SQL} UPDATE note SET owner = '${ann.id}' WHERE id < 3;
    CREATE POLICY paid ON note AS RESTRICTIVE USING (auth.jwt() -> 'app_metadata' ->> 'plan' = 'gold' AND auth.jwt() ->> 'client_id' = 'one');`);
  deployment.publish({ state: deployment.source('state', 'postgres'), auth: { supabase: supabase.config }, entities: { note: { operations: ['read'] } } });
  await nextSecond();
  const nodes = [await deployment.serve(), await deployment.serve()];
  const tokenOf = (user, client_id) => supabase.openSession(user, { client_id }).access_token;
  const token = tokenOf(ann, 'one');
  for (const { url } of nodes) {
    const seen = [token, tokenOf(ann, 'two'), tokenOf(supabase.addUser(`${new URL(url).port}@example.com`), 'one')].map(async bearer => column(await ask(url, bearer, 'query_note')));
    assert.deepEqual(await Promise.all(seen), [[1, 2], [], []]);
  }
  deployment.run('user', 'remove', 'ann@example.com');
  for (const node of nodes) await refusal(node, token);
});

it('publish insists on the migration for a writable surface, and doctor advises it for any', async t => {
  const supabase = await Supabase.start(t);
  const deployment = Guarded.drafted(t, { auth: { supabase: supabase.config } });
  assert.match(deployment.refused('publish', '--yes'), /also works on the project's own API.*postern sql/);
  deployment.publish({ entities: { venue: { operations: ['read'] } } });
  assert.match((await doctor(deployment.folder)).at('warning').migration, /all that its person can/);
});

/** `connect` goes through consent. `abilities` says what that token can do on the project's own API. */
async function project(t, { claims, approved_only, approvals } = {}) {
  const supabase = await Supabase.start(t);
  const ann = supabase.addUser('ann@example.com', { app_metadata: { org: 'default' } });
  const deployment = Guarded.migrated(t, { auth: { supabase: { ...supabase.config, claims, approved_only } }, approvals });
  await nextSecond();
  const server = await deployment.serve();
  supabase.siteUrl = await startApp(t, server, 'redirect');
  const person = new Traveller();
  const open = async address => {
    const page = await person.visit(address);
    return page.text?.includes('name="password"') ? person.submit(page, 'name="password"', { sign_in: 'password', email: ann.email, password: ann.password }) : page;
  };
  const connect = async (client, allow_write = 'yes') => {
    const page = await open(client.url);
    const shown = allow_write ? page : { ...page, text: page.text.replace(' checked', '') };
    return (await client.exchange(await person.submit(shown, '"approve"', { decision: 'approve' }))).access_token;
  };
  const manage = async (marker, fields) => person.submit(await open(`${server.origin}/connect`), marker, fields);
  const session = token => deployment.person(ann.id, claimsOf(token));
  const abilities = token => [
    session(token).run('SELECT 1 FROM venue') && 'read',
    !session(token).run(`${NEW_GIFT}; ROLLBACK`) && 'propose',
    !session(token).run('INSERT INTO event DEFAULT VALUES; ROLLBACK') && 'create',
  ].filter(Boolean).join(' ');
  const selfApproved = () => supabase.openSession(ann, { client_id: 'another' }).access_token;
  return { supabase, ann, deployment, server, connect, manage, session, abilities, selfApproved };
}

it("what the person chooses on Postern's pages holds on the project's own API", async t => {
  const { supabase, deployment, connect, manage, abilities, selfApproved } = await project(t);
  const client = await supabase.client();
  const token = await connect(client);
  const both = () => [token, selfApproved()].map(abilities);
  assert.deepEqual(both(), ['read propose create', 'read']);
  await manage('name="configure"', { mode: 'paused' });
  assert.deepEqual(both(), ['', '']);
  await manage('name="configure"', { mode: 'propose_only' });
  assert.deepEqual(both(), ['read propose', 'read']);

  await nextSecond();
  await manage('name="disconnect"');
  assert.deepEqual(both(), ['', '']);
  const again = await connect(client, '');
  assert.deepEqual([token, again].map(abilities), ['', 'read']);
  assert.deepEqual(deployment.attempt('user', 'remove', 'ann@example.com').stderr.match(/Warning|Removed/g), ['Removed']);
  assert.equal(abilities(again), '');
});

it('removing a person ends at the database a client that never passed the consent page', async t => {
  const { deployment, server, abilities, selfApproved } = await project(t);
  const token = selfApproved();
  assert.deepEqual([(await rpc(server.url, token, 'ping')).status, abilities(token)], [200, 'read propose create']);
  deployment.run('user', 'remove', 'ann@example.com');
  assert.equal(abilities(token), '');
});

it('a revocation holds at the database too, until the person consents again', async t => {
  const { supabase, deployment, server, connect, abilities } = await project(t);
  const client = await supabase.client();
  const token = await connect(client);
  assert.deepEqual([abilities(token), (await rpc(server.url, token, 'ping')).status], ['read propose create', 200]);
  deployment.run('revoke', 'all');
  assert.equal(abilities(token), '');
  await refusal(server, token);
  await nextSecond();
  const again = await connect(client);
  assert.deepEqual([abilities(again), (await rpc(server.url, again, 'ping')).status], ['read propose create', 200]);
});

it('with approved_only, the database refuses a client that did not come through consent', async t => {
  const { supabase, connect, abilities, selfApproved } = await project(t, { approved_only: true });
  assert.equal(abilities(selfApproved()), '');
  assert.equal(abilities(await connect(await supabase.client())), 'read propose create');
});

it("a token's request is filed under the tenant that Postern takes from it, and is decided with a second factor", async t => {
  const { supabase, ann, deployment, server, session, abilities, selfApproved } = await project(t, { claims: { tenant: 'app_metadata.org' }, approvals: { require_aal2: true } });
  const token = supabase.alter(selfApproved(), { tenant: 'south' });
  assert.equal(abilities(supabase.alter(token, { app_metadata: {} })), '');
  assert.equal(session(supabase.alter(token, { app_metadata: { org: 'north' } })).run(`${NEW_GIFT} RETURNING tenant`), 'north');
  assert.equal(session(token).run(`${NEW_GIFT} RETURNING tenant`), 'default');

  const desk = (bearer, path = '', body) => send(`${server.origin}/approvals/api/proposals${path}`, { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${bearer}` }, body: JSON.stringify(body) });
  const [weak, strong] = ['aal1', 'aal2'].map(aal => supabase.openSession(ann, { aal }).access_token);
  const { proposals } = (await desk(strong)).json;
  assert.deepEqual(proposals.map(one => one.changes[0].after), [{ id: 2, name: 'Drum' }]);
  const [{ id, hash }] = proposals;
  for (const [bearer, status] of [[supabase.alter(token, { aal: 'aal2' }), 403], [weak, 403], [strong, 200]]) {
    assert.equal((await desk(bearer, `/${id}/approve`, { hash })).status, status);
  }
  assert.equal(deployment.sql('SELECT name FROM gift ORDER BY id'), 'Kite\nDrum');
});

it('an assistant that verifies a second factor loses its client_id, and is still an assistant', async t => {
  const { supabase, ann, deployment, server, connect, manage, session, abilities } = await project(t, { approvals: { require_aal2: true } });
  const token = await connect(await supabase.client());
  const { proposal_id } = await ask(server.url, token, 'delete_gift', { id: 1 });
  const { access_token: raised } = await supabase.enrol(token);
  assert.deepEqual([claimsOf(raised).aal, claimsOf(raised).client_id], ['aal2', undefined]);

  const desk = (bearer, path = '', body) => send(`${server.origin}/approvals/api/proposals/${proposal_id}${path}`, { method: body ? 'POST' : 'GET', headers: { authorization: `Bearer ${bearer}` }, body: JSON.stringify(body) });
  const own = supabase.openSession(ann, { aal: 'aal2' }).access_token;
  const { hash } = (await desk(own)).json;
  const byScope = supabase.alter(raised, { amr: [], session_id: 'unknown' });
  const byMethod = supabase.alter(raised, { scope: undefined, session_id: 'unknown' });
  const bySession = supabase.alter(raised, { scope: undefined, amr: [] });
  for (const bearer of [raised, byScope, byMethod, bySession]) assert.equal((await desk(bearer, '/approve', { hash })).status, 401);
  for (const bearer of [raised, byScope, byMethod]) {
    assert.equal(session(bearer).run('TABLE secret'), '');
    assert.match(session(bearer).run('DELETE FROM gift'), /NOT_ALLOWED/);
  }
  assert.equal(deployment.sql('SELECT name FROM gift'), 'Kite');
  assert.equal(session(supabase.alter(own, { amr: [{ method: 'oauth' }] })).run('SELECT word FROM secret'), 'swordfish');

  assert.equal(abilities(raised), 'read');
  ann.factor = undefined;
  await manage('name="configure"', { mode: 'paused' });
  assert.equal(abilities(raised), '');
  assert.equal((await desk(own, '/approve', { hash })).status, 200);
});

it('publish and doctor name the tables whose policies ask for a second factor', async t => {
  const supabase = await Supabase.start(t);
  const read = { operations: ['read'] };
  const deployment = Guarded.drafted(t, { auth: { supabase: supabase.config }, entities: { event: read, gift: read, venue: read } }, `${PARTY_SQL}
    CREATE FUNCTION level() RETURNS text LANGUAGE sql AS $$SELECT auth.jwt() ->> 'aal'$$;
    CREATE FUNCTION is_strong() RETURNS boolean LANGUAGE sql AS $$SELECT level() LIKE '%2'$$;
    ${['gift', 'venue', 'secret'].map(table => `ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY;`).join('')}
    CREATE POLICY mfa ON event AS RESTRICTIVE USING ((SELECT auth.jwt() ->> 'aal') = 'aal2');
    CREATE POLICY strong ON gift USING (is_strong());
    CREATE POLICY either ON venue USING (is_strong() OR auth.jwt() ->> 'client_id' IS NOT NULL);
    CREATE POLICY unpublished ON secret USING (is_strong());`);
  const named = /asks for aal2: event \(policy mfa\), gift \(policy strong\)\./;
  assert.match(deployment.attempt('publish', '--yes').stderr, named);
  assert.match((await doctor(deployment.folder)).at('warning')['second-factor'], named);
});
