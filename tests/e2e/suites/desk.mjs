// Proposals, and the person who decides and undoes them, on any source.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { eventually } from '../support/answers.mjs';
import { rpc, send } from '../support/http.mjs';
import { ALL, DIRECT, Decider, deskApi, firstParty, listEntities, openLists, postgresOnly, trigger } from '../support/lists.mjs';
import { Person, formPost } from '../support/oauth.mjs';

const RENAME = ['update_item', { id: 1, set: { name: 'Oat milk' } }];
const ADD_TWO = ['create_item', { records: [{ list_id: 1, name: 'New' }, { list_id: 1, name: 'Newer' }] }];

export function deskSuite(Deployment) {
  const onPostgres = postgresOnly(Deployment);
  const open = (t, config) => openLists(Deployment, t, config);
  const direct = (t, config) => open(t, { entities: listEntities({}, { writes: DIRECT }), ...config });
  const statusOf = async (assistant, proposal_id) => (await assistant.ask('list_proposals', { proposal_id })).proposals[0].status;

  describe('a proposal', () => {
    it('changes nothing until the person approves it, and then once', async t => {
      const { deployment, server, ann, dump } = await open(t);
      const before = dump();
      const { status, proposal_id: id, review_url } = await ann.ask(...RENAME);
      assert.deepEqual([status, review_url, dump(), await statusOf(ann, id)], ['proposed', `${server.origin}/approvals?id=${id}`, before, 'pending']);
      assert.doesNotMatch((await send(review_url)).text, /milk/i);
      const page = await ann.person.open(review_url);
      assert.match(page.text, /For <bdi>ann<\/bdi>, through <bdi>Test client<\/bdi>.*<td>name<\/td><td class="was">Milk<\/td><td class="now">Oat milk</s);
      assert.equal(await ann.person.press(page, [['approve', id]]), 'Approved: Update 1 record in item.');
      assert.deepEqual([deployment.sql('SELECT name FROM item WHERE id = 1'), await statusOf(ann, id)], ['Oat milk', 'applied']);
      assert.match(await ann.person.press(page, [['approve', id]]), /^CONFLICT: It is applied/);
    });

    onPostgres(it)('is refused at once if it is impossible, and is then not kept', async t => {
      const { ann } = await open(t);
      assert.match(await ann.ask('update_item', { id: 1, set: { amount: 99 } }), /^CONSTRAINT/);
      assert.match(await ann.ask('delete_item', { id: 3 }), /^NOT_FOUND/);
      assert.deepEqual(await ann.ask('list_proposals'), { proposals: [] });
    });

    onPostgres(it)('can be withdrawn, and looked up, by its own connection alone', async t => {
      const { ann, join, anotherClient } = await open(t);
      const proposal_id = await ann.propose(...RENAME);
      for (const other of [await join('bo'), await anotherClient(ann.key)]) {
        assert.deepEqual(await other.ask('list_proposals'), { proposals: [] });
        for (const tool of ['list_proposals', 'withdraw_proposal']) assert.match(await other.ask(tool, { proposal_id }), /^NOT_FOUND/);
      }
      assert.equal((await ann.ask('withdraw_proposal', { proposal_id })).status, 'withdrawn');
      assert.match(await ann.person.approve(proposal_id), /^CONFLICT: It is withdrawn/);
      const applied = await ann.propose(...RENAME);
      await ann.person.approve(applied);
      assert.match(await ann.ask('withdraw_proposal', { proposal_id: applied }), /^CONFLICT/);
    });

    onPostgres(it)('expires, and then takes no place among those that wait', async t => {
      const { deployment, ann } = await open(t, { approvals: { expire_hours: 2 }, limits: { proposals_waiting: 1 } });
      const id = await ann.propose(...RENAME);
      const page = await ann.person.desk();
      assert.equal(deployment.sql('SELECT expires_at - created_at FROM ai_proposals'), '7200000');
      deployment.sql('UPDATE ai_proposals SET expires_at = created_at');
      assert.match(await ann.person.press(page, [['approve', id]]), /^CONFLICT: It is expired/);
      assert.equal(await statusOf(ann, id), 'expired');
      await ann.propose(...RENAME);
    });

    onPostgres(it)('goes stale if a row that it touches has changed, even in a hidden field or by a cascade', async t => {
      const { deployment, ann, dump } = await open(t);
      for (const [call, edit] of [
        [['update_list', { id: 1, set: { title: 'x' } }], "UPDATE list SET secret = 'new' WHERE id = 1"],
        [['delete_list', { id: 1 }], "INSERT INTO item VALUES (9, 1, 'Late', 1, 1)"],
        [RENAME, 'DELETE FROM item WHERE id = 1'],
        [['delete_list', { id: 3 }], "UPDATE list SET owner = 'bo' WHERE id = 3"],
      ]) {
        const id = await ann.propose(...call);
        deployment.sql(edit);
        const before = dump();
        assert.match(await ann.person.approve(id), /^STALE/, edit);
        assert.deepEqual([dump(), await statusOf(ann, id)], [before, 'stale']);
      }
    });

    onPostgres(it)('meets the rights and the surface of the moment of approval', async t => {
      const checks = [{ code: 'LOCKED', message: 'Unlock it.', rule: { 'list.locked': 0 } }];
      const { deployment, ann, dump } = await open(t, { entities: listEntities({ item: { checks } }) });
      const id = await ann.propose(...RENAME);
      deployment.sql('UPDATE list SET locked = 1');
      const before = dump();
      const refusal = () => deployment.refused('approve', id, '--as', 'ann');
      assert.match(refusal(), /^LOCKED/);
      deployment.publish({ entities: listEntities({ item: { operations: ['read'] } }) });
      assert.match(refusal(), /^NOT_ALLOWED/);
      deployment.publish({ entities: listEntities({ item: { fields: { '*': 'show', name: 'hide' } } }) });
      assert.match(refusal(), /^UNKNOWN_FIELD/);
      assert.doesNotMatch(deployment.run('proposals', 'list', '--as', 'ann'), /milk/i);
      assert.equal(dump(), before);
    });

    it('is approved only as it was shown', async t => {
      const { deployment, ann, dump } = await open(t);
      const [before, id] = [dump(), await ann.propose(...RENAME)];
      const page = await ann.person.desk();
      deployment.sql("UPDATE ai_proposals SET request = replace(request, 'Oat milk', 'Gin')");
      assert.match(await ann.person.press(page, [['approve', id]]), /^CONFLICT: This is not the proposal that you were shown/);
      assert.match(deployment.refused('approve', id, '--hash', '0', '--as', 'ann'), /^CONFLICT/);
      assert.match((await ann.person.desk()).text, /class="now">Gin</);
      deployment.sql("UPDATE ai_proposals SET request = '[7]'");
      assert.match((await ann.person.desk()).text, /A malformed request.*This cannot be applied/s);
      assert.match(await ann.person.reject(id), /^Rejected/);
      assert.equal(dump(), before);
    });

    it('is applied once when approvals race on two servers, and is undone once', async t => {
      const { deployment, ann } = await open(t);
      const id = await ann.propose(...ADD_TWO);
      const people = [ann.person, new Decider(await deployment.serve(), ann.key)];
      const pages = [await people[0].desk(), await people[1].desk()];
      for (const [action, done, count] of [['approve', 'Approved', '6'], ['undo', 'Undone', '4']]) {
        const said = await Promise.all(Array.from({ length: 8 }, (_, n) => people[n % 2].press(pages[n % 2], [[action, id]])));
        assert.deepEqual(said.map(text => text.split(':')[0]).sort(), [done, ...Array(7).fill('CONFLICT')].sort());
        assert.equal(deployment.sql('SELECT count(*) FROM item'), count);
      }
    });

    it('is still pending, with nothing written, after kill -9 in the middle of its approval', async t => {
      // While "stall" has a row, the second record's insert does not end.
      const run = Deployment.postgres ? 'WHILE EXISTS (SELECT FROM stall) LOOP PERFORM pg_sleep(0.02); END LOOP' : 'SELECT count(*) FROM endless';
      const sql = `CREATE TABLE stall (id INTEGER PRIMARY KEY);
        CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT id FROM stall UNION ALL SELECT i FROM n) SELECT i FROM n;
        ${trigger(Deployment, 'stalls', 'AFTER INSERT', 'item', { when: "NEW.name = 'Newer'", run })}`;
      const { deployment, server, ann } = await open(t, { sql, limits: { query_ms: 60000 } });
      const id = await ann.propose(...ADD_TWO);
      const page = await ann.person.desk();
      deployment.sql('INSERT INTO stall VALUES (1)');
      const lost = assert.rejects(ann.person.press(page, [['approve', id]]));
      await eventually(() => assert.ok(Deployment.postgres
        ? deployment.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
        : fs.existsSync(deployment.path('data.db-journal'))));
      await server.stop('SIGKILL');
      await lost;
      deployment.sql('DELETE FROM stall');
      const state = () => deployment.sql('SELECT status FROM ai_proposals; SELECT count(*) FROM item;');
      assert.deepEqual([state(), deployment.list('audit').at(-1).event], ['pending\n4', 'intent']);
      deployment.run('approve', id, '--as', 'ann');
      assert.match(deployment.refused('approve', id, '--as', 'ann'), /^CONFLICT/);
      assert.equal(state(), 'applied\n6');
    });
  });

  describe('the desk', () => {
    it('shows what a delete would take along, and no hidden or masked value', async t => {
      const { ann } = await open(t);
      await ann.propose('delete_list', { id: 1 });
      const { text } = await ann.person.desk();
      assert.match(text, /Groceries.*Also deletes 2 records in item.*Milk.*Rice.*Also updates 1 record in pin/s);
      assert.doesNotMatch(text, /hunter2|secret|ann\.l@|cannot be undone/);
    });

    it('keeps markup and terminal codes as text', async t => {
      const { deployment, server, ann, anotherClient } = await open(t);
      const markup = '<i>"{{form_token}}\u001b[2J\u202e';
      const aide = await anotherClient(ann.key, { client_name: '<i>"Aide' });
      await aide.propose('update_item', { id: 1, set: { name: markup }, reason: markup });
      await aide.propose('create_item', { records: [{ list_id: 1, name: markup }] });
      const { text } = await ann.person.desk();
      assert.equal(text.split('&lt;i&gt;&quot;{{form_token}}').length - 1, 3);
      assert.match(text, /\[2J\[U\+202E\]<\/td>/);
      assert.doesNotMatch(text + (await ann.person.open(`${server.origin}/connect`)).text, /<i>/);
      assert.ok(!deployment.run('proposals', 'list', '--as', 'ann').includes('\u001b'));
    });

    it('decides several at once, each by itself, and keeps a history', async t => {
      const { ann } = await open(t);
      const ids = [];
      for (const call of [RENAME, RENAME, ADD_TWO, ADD_TWO, ADD_TWO]) ids.push(await ann.propose(...call));
      const selected = async (action, some) => (await ann.person.press(await ann.person.desk(), [['selected', action], ...some.map(id => ['id', id])])).match(/^\w+/gm);
      assert.deepEqual(await selected('approve', ids.slice(0, 3)), ['Approved', 'STALE', 'Approved']);
      assert.deepEqual(await selected('reject', ids.slice(3)), ['Rejected', 'Rejected']);
      assert.match((await ann.person.desk()).text, /Nothing is waiting/);
      assert.deepEqual((await ann.person.desk('?history')).text.match(/(?<=class="badge[^>]*>)\w+/g).sort(), ['applied', 'applied', 'rejected', 'rejected', 'stale']);
    });

    it('is in the terminal too, under either spelling', async t => {
      const { deployment, ann, dump } = await open(t);
      const before = dump();
      for (const prefix of [[], ['proposals']]) {
        const [first, second] = [await ann.propose(...RENAME), await ann.propose('delete_item', { id: 4, reason: 'Rusty' })];
        assert.match(deployment.run('proposals', 'list', '--as', 'ann'), /Reason: Rusty.*name: "Milk" -> "Oat milk"/s);
        assert.deepEqual(deployment.list('proposals', 'list', '--as', 'ann').map(one => one.id), [second, first]);
        const decide = (action, id) => deployment.list(...prefix, action, id, '--as', 'ann')[0].status;
        assert.deepEqual([decide('approve', first), decide('reject', second), decide('undo', first)], ['applied', 'rejected', 'undone']);
        assert.match(deployment.refused(...prefix, 'approve', 'p_none', '--as', 'ann'), /^NOT_FOUND/);
      }
      assert.deepEqual([dump(), deployment.list('proposals', 'list', '--history', '--as', 'ann').length], [before, 4]);
    });

    it("has a rate limit of its own, which the person's assistant cannot use up", async t => {
      const { server, ann } = await open(t, { limits: { calls_per_minute: 2 } });
      const statuses = [];
      for (let n = 0; n < 3; n++) statuses.push((await rpc(server.url, ann.access_token, 'tools/list')).status);
      for (let n = 0; n < 3; n++) statuses.push((await ann.person.desk()).status);
      assert.deepEqual(statuses, [200, 200, 429, 200, 200, 429]);
      assert.ok((await ann.person.desk()).headers['retry-after']);
    });
  });

  describe('who decides', () => {
    const common = changes => listEntities(changes, { tenant: 'common' });

    it('is not another person, nor anyone of another tenant', async t => {
      const { deployment, ann, join, dump } = await open(t, { entities: common(), approvals: { roles: ['boss'] } });
      deployment.run('tenant', 'add', 'north', '--shared');
      const [before, id] = [dump(), await ann.propose(...RENAME)];
      for (const { person } of [await join('bo'), await join('twin', '--tenant', 'north', '--id', 'ann'), await join('cy', '--tenant', 'north', '--role', 'boss')]) {
        assert.doesNotMatch((await person.desk()).text, /milk/i);
        assert.equal((await person.desk(`?id=${id}`)).status, 404);
        for (const action of ['approve', 'reject', 'undo']) assert.match(await person[action](id), /^NOT_FOUND/);
      }
      assert.deepEqual([dump(), await statusOf(ann, id)], [before, 'pending']);
    });

    it("may be an approver role, which sees its own fields and applies the proposer's rights", async t => {
      const entities = listEntities({ item: { roles: { boss: { fields: { '*': 'show', price: 'hide' } } } }, pin: { roles: { boss: { operations: [] } } } });
      const { deployment, ann, join } = await open(t, { entities, approvals: { roles: ['boss'], see_all_rows: true } });
      const { person: boss } = await join('cy', '--role', 'boss');
      const [list, item, pin] = [await ann.propose('create_list', { records: [{ title: 'Trip' }] }), await ann.propose('delete_item', { id: 1 }), await ann.propose('delete_pin', { id: 1 })];
      assert.match((await boss.desk(`?id=${item}`)).text, /<td>Milk<\/td><td>2<\/td><td>\*\*\*<\/td>/);
      assert.match(await boss.approve(pin), /^NOT_ALLOWED: You cannot see/);
      assert.match(await boss.approve(list), /^Approved/);
      assert.equal(deployment.sql("SELECT owner FROM list WHERE title = 'Trip'"), 'ann');
      assert.match((await ann.person.desk('?history')).text, /by <bdi>cy</);
      deployment.run('user', 'remove', 'ann');
      assert.match(await boss.approve(item), /^NOT_ALLOWED.*no account/);
    });

    it('sees that a field changes which is not theirs to see, and decides nothing that reaches a closed entity', async t => {
      const entities = listEntities({ item: { fields: { '*': 'show', price: { read: { 'list.owner': '{{user.id}}' } } } }, pin: { roles: { boss: { operations: [] } } } });
      const { deployment, ann, join } = await open(t, { entities, approvals: { roles: ['boss'], see_all_rows: true } });
      const { person: boss } = await join('cy', '--role', 'boss');
      const id = await ann.propose('update_item', { id: 1, set: { price: '7.25' } });
      assert.match((await ann.person.desk()).text, /<td>price<\/td><td class="was">1\.10<\/td><td class="now">7\.25</);
      assert.match((await boss.desk()).text, /<td>price<\/td><td class="was">\*{3}<\/td><td class="now">\*{3} \(changed\)</);
      assert.match(await boss.approve(id), /^Approved/);
      const unpins = await ann.propose('delete_item', { id: 2 });
      assert.match(await boss.approve(unpins), /^NOT_ALLOWED: You cannot see/);
      assert.match(await ann.person.approve(unpins), /^Approved/);
      assert.match(await boss.undo(unpins), /^NOT_ALLOWED: You cannot see/);
      deployment.configure({ approvals: { roles: [''] } });
      assert.match(deployment.refused('diff'), /A role needs a name/);
    });

    it("is never an assistant's token, an access key or an API key, by any route", async t => {
      const { deployment, server, ann } = await open(t);
      firstParty(deployment, server);
      const id = await ann.propose(...RENAME);
      const [{ hash }] = deployment.list('proposals', 'list', '--as', 'ann');
      for (const [bearer, status] of [[ann.access_token, 403], [deployment.run('key', 'add'), 403], [ann.key, 401], [ann.refresh_token, 401], ['', 401]]) {
        const api = deskApi(server, bearer);
        assert.deepEqual([(await api('')).status, (await api(`/${id}/approve`, { hash })).status], [status, status]);
        const form = formPost({ approve: id, [`hash.${id}`]: hash }, { authorization: `Bearer ${bearer}` });
        assert.equal((await send(`${server.origin}/approvals`, form)).status, 401);
      }
      assert.match((await new Person(ann.access_token).open(`${server.origin}/approvals`)).text, /name="access_key"/);
      const page = await ann.person.desk();
      assert.equal((await ann.person.visit(`${server.origin}/approvals/api/proposals`)).status, 401);
      assert.equal((await ann.person.submit(page, 'class="column desk"', { approve: id, form_token: '' })).status, 403);
      assert.equal(await statusOf(ann, id), 'pending');
    });

    it("may be the application's own client, through the JSON API, and that is no assistant", async t => {
      const { deployment, server, ann, join, dump } = await open(t, { approvals: { review_url: 'https://app.example/desk/{id}' } });
      const tokenFor = firstParty(deployment, server);
      const [before, token] = [dump(), await tokenFor(ann.key)];
      const api = deskApi(server, token);
      const { proposal_id: id, review_url } = await ann.ask('update_item', { ...RENAME[1], reason: 'Vegan' });
      assert.deepEqual([review_url, (await rpc(server.url, token, 'ping')).status], [`https://app.example/desk/${id}`, 401]);

      const { hash, created_at, expires_at, ...shown } = (await api(`/${id}`)).json;
      const row = { id: 1, list_id: 1, name: 'Milk', amount: 2, price: '1.10' };
      assert.deepEqual(shown, {
        id, status: 'pending', direct: false, user: 'ann', user_name: 'ann', client: ann.client_id, client_name: 'Test client', entity: 'item', operation: 'update',
        records: 1, reason: 'Vegan', decided_at: null, decided_by: null, cannot_undo: null, undo_until: null,
        changes: [{ entity: 'item', operation: 'update', cascade: false, before: row, after: { ...row, name: 'Oat milk' } }],
      });
      assert.equal(Date.parse(expires_at) - Date.parse(created_at), 72 * 3600_000);
      const [reader, stranger] = [deskApi(server, await tokenFor(ann.key, { scope: 'data:read' })), deskApi(server, await tokenFor((await join('bo')).key))];
      const refusals = [reader(`/${id}/approve`, { hash }), stranger(`/${id}/approve`, { hash }), api(`/${id}/approve`, {}), api(`/${id}/approve`, { hash: '0' }), api(`/${id}/approve`)];
      assert.deepEqual((await Promise.all(refusals)).map(one => one.status), [403, 404, 400, 409, 404]);

      const { status, decided_at, undo_until } = (await api(`/${id}/approve`, { hash })).json;
      assert.deepEqual([status, Date.parse(undo_until) - Date.parse(decided_at)], ['applied', 7 * 86400_000]);
      assert.equal((await api(`/${id}/undo`, {})).json.status, 'undone');
      assert.equal((await api(`/${await ann.propose(...RENAME)}/reject`, {})).json.status, 'rejected');
      assert.deepEqual([dump(), (await api('')).json, (await api('?history')).json.proposals.length], [before, { proposals: [], more: false }, 2]);
    });
  });

  onPostgres(describe)('undo', () => {
    it('takes back direct writes, with the hidden fields and the rows that a cascade took', async t => {
      const { ann, dump } = await direct(t);
      const steps = [];
      for (const call of [ADD_TWO, RENAME, ['delete_list', { id: 1 }]]) steps.unshift([dump(), (await ann.ask(...call)).change_id]);
      for (const [before, id] of steps) {
        assert.match(await ann.person.undo(id), /^Undone/);
        assert.equal(dump(), before);
      }
    });

    it('does not set a field that the person may no longer set', async t => {
      const { deployment, ann } = await direct(t);
      const { change_id: id } = await ann.ask(...RENAME);
      const publish = name => deployment.publish({ entities: listEntities({ item: { fields: { '*': 'show', name } } }, { writes: DIRECT }) });
      for (const name of ['hide', 'mask', { update: false }, { update: { amount: 9 } }]) {
        publish(name);
        assert.match(deployment.refused('undo', id, '--as', 'ann'), /NOT_ALLOWED/);
      }
      publish({ update: { amount: 2 } });
      deployment.run('undo', id, '--as', 'ann');
      assert.equal(deployment.sql('SELECT name FROM item WHERE id = 1'), 'Milk');
    });

    it("refuses rather than overwrite or take along someone's later work", async t => {
      const { deployment, ann, dump } = await direct(t);
      for (const [call, edit] of [
        [RENAME, "UPDATE item SET name = 'Soy milk' WHERE id = 1"],
        [['create_list', { records: [{ id: 50, title: 'Trip' }] }], "INSERT INTO item VALUES (51, 50, 'Tent', 1, 1)"],
        [['create_item', { records: [{ id: 52, list_id: 1, name: 'Tea' }] }], "INSERT INTO pin VALUES (53, 'bo', 52)"],
        [['delete_item', { id: 2 }], 'UPDATE pin SET item_id = 1 WHERE id = 1'],
        [['delete_list', { id: 3 }], "UPDATE list SET code = 't' WHERE id = 2"],
      ]) {
        const { change_id } = await ann.ask(...call);
        deployment.sql(edit);
        const before = dump();
        assert.match(await ann.person.undo(change_id), /^STALE/, edit);
        assert.equal(dump(), before);
      }
    });

    it('brings back rows that refer to each other in a circle', async t => {
      const sql = 'ALTER TABLE list ADD favourite INTEGER REFERENCES item ON DELETE SET NULL; UPDATE list SET favourite = 2 WHERE id = 1;';
      const { ann, dump } = await open(t, { sql, entities: listEntities({}, { writes: DIRECT, rows: {} }) });
      const before = dump();
      assert.match(await ann.person.undo((await ann.ask('delete_list', { id: 1 })).change_id), /^Undone/);
      assert.equal(dump(), before);
    });

    it('needs the right to make the change, as it stands now', async t => {
      const checks = [{ code: 'LOCKED', message: 'Unlock it.', rule: { 'list.locked': 0 } }];
      const { deployment, ann, dump } = await direct(t, { entities: listEntities({ item: { checks } }, { writes: DIRECT }) });
      const ids = [];
      for (const call of [ADD_TWO, RENAME, ['delete_item', { id: 2 }]]) ids.push((await ann.ask(...call)).change_id);
      for (const [edit, refusal] of [['locked = 1', /^LOCKED/], ["locked = 0, owner = 'bo'", /^(NOT_ALLOWED|STALE)/]]) {
        deployment.sql(`UPDATE list SET ${edit}`);
        const before = dump();
        for (const id of ids) assert.match(await ann.person.undo(id), refusal);
        assert.equal(dump(), before);
      }
    });

    it('ends with its time, when the kept rows are deleted', async t => {
      const { deployment, ann, inner } = await direct(t);
      const { change_id } = await ann.ask('delete_list', { id: 1 });
      deployment.sql(`UPDATE ${inner('ai_change_details')} SET purge_at = purge_at - 604800000`);
      assert.match(await ann.person.undo(change_id), /^NOT_ALLOWED: The time to undo this has passed/);
      assert.equal(deployment.sql(`SELECT count(*) FROM ${inner('ai_change_details')}`), '0');
    });

    it('is said to be impossible before approval, where a trigger writes elsewhere or stands in its way', async t => {
      const sql = `CREATE TABLE outbox (name TEXT); ${trigger(Deployment, 'mails', 'AFTER UPDATE', 'item', { run: 'INSERT INTO outbox VALUES (NEW.name)' })}
        ${trigger(Deployment, 'stays', 'BEFORE DELETE', 'pin', { raise: 'never' })}`;
      const { deployment, ann } = await open(t, { sql });
      for (const call of [RENAME, ['create_pin', { records: [{ item_id: 1 }] }]]) {
        const id = await ann.propose(...call);
        assert.match((await ann.person.desk()).text, /This cannot be undone/);
        assert.match(await ann.person.approve(id), /^Approved/);
        assert.match(await ann.person.undo(id), /^NOT_ALLOWED: This cannot be undone/);
      }
      assert.equal(deployment.sql('SELECT * FROM outbox'), 'Oat milk');
    });

    it('is possible where a trigger only stamps the row itself', async t => {
      const sql = `CREATE TABLE page (id INTEGER PRIMARY KEY, body TEXT, edits INTEGER); INSERT INTO page VALUES (1, 'old', 0);
        ${trigger(Deployment, 'stamps', 'BEFORE UPDATE OF body', 'page', { run: 'NEW.edits := OLD.edits + 1' })}`;
      const { deployment, ann } = await open(t, { sql, entities: { page: { operations: ALL } } });
      const id = await ann.propose('update_page', { id: 1, set: { body: 'new' } });
      assert.match(`${await ann.person.approve(id)} ${await ann.person.undo(id)}`, /^Approved.* Undone/);
      assert.equal(deployment.sql('SELECT body FROM page'), 'old');
    });
  });
}
