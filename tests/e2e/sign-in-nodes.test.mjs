// Other people's sign-in with the data and the state in PostgreSQL, on two nodes.
import assert from 'node:assert/strict';
import { after, it } from 'node:test';
import { column } from './support/answers.mjs';
import { ask } from './support/http.mjs';
import { Issuer, openSignedIn } from './support/issuer.mjs';
import { nextSecond } from './support/jwt.mjs';
import { NOTES_SQL, deploymentsOn, startCluster, stateDatabase, uid } from './support/postgres.mjs';
import { Supabase, startApp } from './support/supabase.mjs';
import { Traveller, refusal } from './support/traveller.mjs';

const cluster = await startCluster({ after });
const READ = { operations: ['read'] };
const BY_EMAIL = `CREATE POLICY shared ON note TO authenticated USING (id = 2 AND auth.jwt() ->> 'email' = 'cy@example.com');`;

/** Node `a` has the address, and `b` serves it too. */
async function twoNodes(t, auth) {
  const deployment = deploymentsOn(cluster).published(t, { state: stateDatabase(cluster).url, auth, entities: { note: READ } }, NOTES_SQL + BY_EMAIL);
  const a = await deployment.serve(['serve'], { POSTERN_NODE: 'a' });
  const b = await deployment.serve(['serve', '--url', a.origin], { POSTERN_NODE: 'b' });
  const onBoth = check => Promise.all([a, b, a, b].map(check));
  return {
    deployment,
    a,
    reads: (token, ids) => onBoth(async node => assert.deepEqual(column(await ask(node.url, token, 'query_note', {})), ids)),
    refuses: token => onBoth(node => refusal(node, token)),
    changeSurface: () => deployment.publish({ entities: { note: { ...READ, fields: { id: 'show' } } } }),
  };
}

it("Supabase's people reach row-level security, and both nodes end their connections", async t => {
  const supabase = await Supabase.start(t);
  const ann = supabase.addUser('ann@example.com', { id: uid(1) });
  const { deployment, a, reads, refuses, changeSurface } = await twoNodes(t, { supabase: supabase.config });
  supabase.siteUrl = await startApp(t, a, 'redirect');
  const person = new Traveller();
  await person.submit(await person.visit(a.origin), 'name="password"', { sign_in: 'password', email: ann.email, password: ann.password });
  const client = await supabase.client();
  const disconnect = async () => person.submit(await person.visit(`${a.origin}/connect`), 'name="disconnect"');
  for (const end of [disconnect, changeSurface, () => deployment.run('user', 'remove', ann.email)]) {
    const page = await person.visit(client.url);
    await nextSecond();
    const { access_token } = await client.exchange(await person.submit(page, '"approve"', { decision: 'approve' }));
    await reads(access_token, [1, 3]);
    await end();
    await refuses(access_token);
  }
  assert.equal(deployment.list('audit').filter(record => record.event === 'connect').length, 3);
});

it("an issuer's claims reach row-level security, and both nodes follow disconnect and Allow", async t => {
  const issuer = await Issuer.start(t);
  const { a, reads, refuses, changeSurface } = await twoNodes(t, { issuer: issuer.config });
  issuer.admit(a);
  const cy = email_verified => issuer.mint(a, { sub: uid(3), email: 'cy@example.com', email_verified });
  await reads(cy(true), [2]);
  await reads(cy(false), []);

  const ann = issuer.browser(uid(1));
  const press = async button => ann.submit(await openSignedIn(ann, `${a.origin}/connect`), `name="${button}"`);
  const tokens = await issuer.connect(a, ann);
  await reads(tokens.access_token, [1, 3]);
  for (const end of [() => press('disconnect'), changeSurface]) {
    await end();
    await refuses(tokens.access_token);
    await refuses(await tokens.refresh());
    await press('allow');
    await reads(tokens.access_token, [1, 3]);
  }
});

it("a provider signs in one of Postern's own users, and ties them to their sub", async t => {
  const issuer = await Issuer.start(t);
  const { deployment, a } = await twoNodes(t, { oidc: issuer.config });
  issuer.admit(a);
  deployment.run('user', 'add', 'kim', '--email', 'kim@example.com');
  for (const [sub, email, outcome] of [['kelvin', '\u212Aim@example.com', /no account/], ['one', 'KIM@example.com', /Sign out/], ['two', 'kim@example.com', /another sign-in/]]) {
    issuer.people[sub] = { email, email_verified: true };
    assert.match((await openSignedIn(issuer.browser(sub), a.origin)).text, outcome);
  }
});
