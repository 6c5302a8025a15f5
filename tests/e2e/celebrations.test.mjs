// The celebrations app on both databases. With SCREENSHOTS set to a folder, its pages are saved there.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { column } from './support/answers.mjs';
import { lookAt, openBrowser } from './support/browser.mjs';
import { MemoryProvider, connectClient, v1, v2 } from './support/clients.mjs';
import { Deployment } from './support/deployment.mjs';
import { ask } from './support/http.mjs';
import { Decider } from './support/lists.mjs';
import { connect } from './support/oauth.mjs';
import { listen } from './support/ports.mjs';
import { deploymentsOn, startCluster } from './support/postgres.mjs';

const cluster = await startCluster({ after });
const TABLES = ['celebrations', 'helpers', 'guests', 'rsvps'];
const [WEDDING, BIRTHDAY, ARCHIVED, VIEWED, UNSEEN] = [1, 2, 3, 4, 5];
const guests = (count, celebration_id = BIRTHDAY) => ({ records: Array.from({ length: count }, (_, n) => ({ celebration_id, name: `Cousin ${n + 1}` })) });

const SETUPS = {
  SQLite: { Kind: Deployment, sdk: v2, options: { viewport: { width: 1000, height: 760 } } },
  PostgreSQL: { Kind: deploymentsOn(cluster), sdk: v1, options: { viewport: { width: 375, height: 700 }, colorScheme: 'dark', isMobile: true } },
};

for (const [database, { Kind, sdk, options }] of Object.entries(SETUPS)) {
  async function demo(t) {
    const deployment = new Kind(t);
    const server = await deployment.serve(['demo', 'celebrations', ...(Kind === Deployment ? [] : ['--source', deployment.source('celebrations', 'postgres')])]);
    const keyOf = name => server.output.match(new RegExp(`${name} +(pst_\\w+)`))[1];
    const as = async name => {
      const { access_token } = await connect(server, keyOf(name));
      return { ask: (tool, args) => ask(server.url, access_token, tool, args), person: new Decider(server, keyOf(name)) };
    };
    const sql = text => deployment.sql(text, 'celebrations');
    return { deployment, server, keyOf, as, sql, dump: () => sql(TABLES.map(table => `SELECT * FROM ${table} ORDER BY 1, 2;`).join('')) };
  }

  describe(`celebrations on ${database}`, () => {
    it('shows each person their own, and refuses with the codes of its config', async t => {
      const { as, dump } = await demo(t);
      const [host, planner, before] = [await as('host'), await as('planner'), dump()];
      assert.deepEqual([column(await host.ask('query_celebrations')), column(await planner.ask('query_celebrations'))], [[1, 2, 3, 4], [1, 2]]);
      for (const [who, tool, args, code] of [
        [planner, 'create_guests', guests(1, BIRTHDAY), 'NOT_OWNER_OR_PLANNER'],
        [planner, 'update_celebrations', { id: BIRTHDAY, set: { venue: 'x' } }, 'NOT_OWNER_OR_PLANNER'],
        [planner, 'delete_rsvps', { id: 66 }, 'NOT_OWNER_OR_PLANNER'],
        [host, 'update_guests', { id: 1, set: { celebration_id: VIEWED } }, 'NOT_OWNER_OR_PLANNER'],
        [planner, 'delete_celebrations', { id: WEDDING }, 'NOT_OWNER'],
        [planner, 'update_helpers', { id: { celebration_id: BIRTHDAY, person_id: 'planner' }, set: { role: 'planner' } }, 'NOT_OWNER'],
        [planner, 'update_celebrations', { id: WEDDING, set: { owner_id: 'planner' } }, 'OWNER_IS_FIXED'],
        [host, 'create_guests', guests(1, ARCHIVED), 'EVENT_ARCHIVED'],
        [host, 'delete_guests', { id: 90 }, 'EVENT_ARCHIVED'],
        [host, 'update_celebrations', { id: ARCHIVED, set: { status: 'planning' } }, 'EVENT_ARCHIVED'],
        [host, 'create_guests', guests(1, UNSEEN), 'NOT_FOUND'],
        [host, 'create_celebrations', { records: [{ title: 'Gift', owner_id: 'planner' }] }, 'NOT_ALLOWED'],
      ]) assert.match(await who.ask(tool, args), new RegExp(`^${code}: `), JSON.stringify([tool, args]));
      assert.equal(dump(), before);
      assert.equal((await planner.ask('create_guests', guests(1, WEDDING))).status, 'applied');
    });

    it('takes 10 celebrations and 500 guests a day', async t => {
      const { as } = await demo(t);
      const host = await as('host');
      const parties = count => ({ records: Array(count).fill({ title: 'Picnic' }) });
      for (const [tool, make, most] of [['create_celebrations', parties, 10], ['create_guests', guests, 500]]) {
        assert.equal((await host.ask(tool, make(most))).count, most);
        assert.match(await host.ask(tool, make(1)), new RegExp(`^OVER_LIMIT.* ${most} .*resets at \\d{4}-`));
      }
    });

    it('brings back a deleted wedding with its helpers, guests and replies', async t => {
      const { as, dump, sql } = await demo(t);
      const [host, before] = [await as('host'), dump()];
      const { proposal_id } = await host.ask('delete_celebrations', { id: WEDDING });
      assert.match((await host.person.desk()).text, /Also deletes 64 records in guests.*1 record in helpers.*52 records in rsvps/s);
      assert.match(await host.person.approve(proposal_id), /^Approved/);
      assert.equal(sql('SELECT count(*) FROM guests'), '66');
      assert.match(await host.person.undo(proposal_id), /^Undone/);
      assert.equal(dump(), before);
    });

    it('is connected, adds 40 guests, proposes, approves, undoes and disconnects in Chromium', async t => {
      const { server, keyOf, sql, dump } = await demo(t);
      const { page, problems } = await openBrowser(t, options);
      const look = name => lookAt(page, `celebrations-${name}-${database}`);
      const press = name => page.getByRole('button', { name, exact: true }).first().click();
      const callback = await listen(t, (request, response) => response.end('Connected'));
      const auth = new MemoryProvider(async url => {
        await page.goto(url.href);
        await page.fill('[name=access_key]', keyOf('host'));
        await press('Sign in');
        await page.getByText('Without asking you, it can then: create celebrations, create guests.').waitFor();
        await look('consent');
        await press('Approve');
        await page.waitForURL(`${callback}/**`);
        return new URL(page.url()).searchParams;
      }, { name: 'Party assistant', redirectUrl: `${callback}/callback` });
      const client = await connectClient(sdk, server.url, auth);
      t.after(() => client.close());
      await client.listTools(); // So that it checks each answer against its tool's schema.
      const call = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

      assert.equal((await call('create_guests', guests(40))).rows.length, 40);
      assert.equal(sql('SELECT count(*) FROM guests WHERE celebration_id = 2'), '62');
      const before = dump();
      await call('delete_guests', { ids: [66, 67], reason: 'They wrote to say that they are abroad in March.' });
      const { proposal_id, review_url } = await call('update_celebrations', { id: BIRTHDAY, set: { held_on: '2027-03-13', venue: 'The Old Boathouse' }, reason: 'The village hall is booked on the 6th.' });
      await page.goto(`${server.origin}/approvals`);
      await look('desk');
      await page.getByRole('checkbox').last().press('Enter'); // It must approve nothing.

      await page.goto(review_url);
      assert.equal(sql("SELECT count(*) FROM ai_proposals WHERE status = 'pending'"), '2');
      assert.ok(await page.locator('.scroll').evaluate(box => box.scrollWidth <= box.clientWidth), 'the new values are out of sight');
      assert.deepEqual(await page.locator('.was, .now').allTextContents(), ['2027-03-06', '2027-03-13', 'Village hall', 'The Old Boathouse']);
      await press('Approve');
      await page.getByText('Approved: Update 1 record in celebrations').waitFor();
      assert.deepEqual(column(await call('query_celebrations', { id: BIRTHDAY }), 'held_on'), ['2027-03-13']);
      await page.getByRole('link', { name: 'History' }).click();
      await page.getByText('Create 40 records in guests').waitFor();
      await look('history');
      await press('Undo');
      await page.getByText('Undone: Update 1 record in celebrations').waitFor();
      assert.deepEqual([dump(), (await call('list_proposals', { proposal_id })).proposals[0].status], [before, 'undone']);

      await page.getByRole('link', { name: 'Connect' }).click();
      await page.getByText('Recent activity').click();
      await page.getByText('40 of 500').waitFor();
      await look('connect');
      await press('Disconnect');
      await page.getByText('No assistant is connected').waitFor();
      auth.authorize = () => Promise.reject(new Error('It must ask the person again.'));
      await assert.rejects(call('delete_guests', { id: 68 }), /ask the person again/);
      assert.deepEqual([sql('SELECT count(*) FROM ai_proposals'), problems], ['2', []]);
    });
  });
}
