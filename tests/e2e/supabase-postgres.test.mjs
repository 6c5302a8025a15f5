// The whole of a Supabase deployment: its tokens, its policies, and state on its database.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { column } from './support/answers.mjs';
import { ask } from './support/http.mjs';
import { nextSecond } from './support/jwt.mjs';
import { NOTES_SQL, deploymentsOn, startCluster } from './support/postgres.mjs';
import { Supabase } from './support/supabase.mjs';
import { refusal } from './support/traveller.mjs';

it("a Supabase token's claims reach row-level security, with state shared by two nodes", async t => {
  const [supabase, cluster] = [await Supabase.start(t), await startCluster(t)];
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
