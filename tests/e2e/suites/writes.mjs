// What an assistant can write, and what stops it, on any source.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { column } from '../support/answers.mjs';
import { ask, rpc } from '../support/http.mjs';
import { ALL, DIRECT, listEntities, openLists, postgresOnly, serial, trigger } from '../support/lists.mjs';
import { authorization } from '../support/oauth.mjs';

const items = (count, list_id = 1) => ({ records: Array.from({ length: count }, (_, n) => ({ list_id, name: `Item ${n}` })) });

export function writeSuite(Deployment) {
  const onPostgres = postgresOnly(Deployment);
  const direct = (t, changes, config) => openLists(Deployment, t, { entities: listEntities(changes, { writes: DIRECT }), ...config });

  describe('direct writes', () => {
    it('create, update and delete, and answer with the rows as the caller may read them', async t => {
      const { deployment, ann } = await direct(t);
      const made = await ann.ask('create_list', { records: [{ title: "Bo's \"books\"; --" }] });
      const { id } = made.rows[0];
      assert.deepEqual([made.status, made.rows], ['applied', [{ id, owner: 'ann', title: "Bo's \"books\"; --", code: null, locked: 0, contact: null }]]);
      assert.deepEqual((await ann.ask('update_list', { id: 1, set: { title: 'Food', code: null } })).rows, [{ id: 1, owner: 'ann', title: 'Food', code: null, locked: 0, contact: '***' }]);
      assert.deepEqual(column(await ann.ask('update_item', { ids: [1, 2], set: { price: '0.30' } }), 'price'), ['0.30', '0.30']);
      assert.deepEqual(column(await ann.ask('update_item', { records: [{ id: 1, set: { amount: 3 } }, { id: 2, set: { amount: 4 } }] }), 'amount'), [3, 4]);
      const gone = await ann.ask('delete_list', { id: 1 });
      assert.deepEqual([column(gone), gone.count, gone.cascaded], [[1], 1, 3]);
      assert.equal(deployment.sql('SELECT id FROM list ORDER BY id; SELECT name FROM item ORDER BY id; SELECT * FROM pin;'), `2\n3\n${id}\nKite\nSaw\n1|ann|`);
    });

    it('work in the compact style, and from the command line', async t => {
      const { deployment, ann } = await direct(t, {}, { tool_style: 'compact' });
      const [id] = column(await ann.ask('create', { entity: 'item', ...items(1) }));
      assert.equal(deployment.call('ann', 'update', { entity: 'item', id, set: { name: 'Tea' } }).status, 'applied');
      assert.deepEqual(column(await ann.ask('delete', { entity: 'item', id }), 'name'), ['Tea']);
      assert.match(await ann.ask('create', { entity: 'ai_proposals', records: [{}] }), /^UNKNOWN_ENTITY/);
    });

    it('keep values exact, and refuse what would be rounded', async t => {
      const sql = `CREATE TABLE mix (a INTEGER, b TEXT, big BIGINT, cost NUMERIC(8,2), day DATE, done BOOLEAN, ratio DOUBLE PRECISION, PRIMARY KEY (a, b));`;
      const { ann } = await direct(t, { mix: { operations: ALL } }, { sql });
      const row = { a: 1, b: 'é😀\n\\', big: '9007199254740993', cost: '0.10', day: '2024-02-29', done: true, ratio: 0.1 + 0.2 };
      const id = { a: row.a, b: row.b };
      assert.deepEqual((await ann.ask('create_mix', { records: [row] })).rows, [row]);
      for (const set of [{ cost: '0.105' }, { big: 1.5 }, { day: '2023-02-29' }, { day: '2024-02-29T10:00:00' }, { done: 'perhaps' }]) {
        assert.match(await ann.ask('update_mix', { id, set }), /^INVALID_ARGUMENT/, JSON.stringify(set));
      }
      assert.deepEqual([(await ann.ask('query_mix', { id })).rows, (await ann.ask('delete_mix', { id })).rows], [[row], [row]]);
    });

    it('refuse a malformed call, and say what to send', async t => {
      const { ann, dump } = await direct(t);
      const before = dump();
      for (const [tool, args] of [
        ['create_item', {}], ['create_item', { records: [] }], ['create_item', { records: [7] }], ['update_item', { id: 1 }],
        ['update_item', { id: 1, set: {} }], ['update_item', { set: { name: 'x' } }], ['update_item', { ids: [1, 1], set: { name: 'x' } }],
        ['delete_item', {}], ['delete_item', { id: 1, ids: [2] }], ['delete_item', { where: { id: 1 } }], ['delete_item', { id: { $gt: 0 } }],
      ]) assert.match(await ann.ask(tool, args), /^INVALID_ARGUMENT/, JSON.stringify([tool, args]));
      assert.match(await ann.ask('create_item', items(501)), /^OVER_LIMIT.*500/);
      assert.equal(dump(), before);
    });

    it('need the write scope, which no API key has', async t => {
      const { deployment, server, ann, dump } = await direct(t, { pin: { rows: { read: true } } });
      const before = dump();
      const { url, exchange } = authorization(server, ann.client_id, { scope: 'data:read' });
      const reader = (await exchange((await ann.person.consent(url)).get('code'))).json.access_token;
      for (const bearer of [reader, deployment.run('key', 'add')]) {
        const { tools } = (await rpc(server.url, bearer, 'tools/list')).json.result;
        assert.deepEqual(tools.filter(tool => !tool.annotations.readOnlyHint || /proposal/.test(tool.name)), []);
        assert.match(await ask(server.url, bearer, 'delete_pin', { id: 1 }).catch(error => error.message), /^NOT_ALLOWED|gave 403.*insufficient_scope/);
      }
      assert.equal(dump(), before);
    });
  });

  describe('rules on writes', () => {
    onPostgres(it)("answer for another's row exactly as for an absent one", async t => {
      const { ann, dump } = await direct(t);
      const before = dump();
      const refusals = id => Promise.all([
        ann.ask('update_list', { id, set: { title: 'x' } }), ann.ask('delete_list', { id }),
        ann.ask('create_item', items(1, id)), ann.ask('update_item', { id: 1, set: { list_id: id } }),
      ]);
      const theirs = await refusals(2);
      assert.deepEqual(theirs, await refusals(77));
      for (const text of theirs) assert.match(text, /^NOT_FOUND/);
      assert.equal(dump(), before);
    });

    onPostgres(it)('hold a key to a parent that the caller can read, also where no rule looks at it', async t => {
      const { ann } = await direct(t);
      assert.match(await ann.ask('create_pin', { records: [{ item_id: 3 }] }), /^NOT_FOUND: item_id/);
      assert.match(await ann.ask('update_pin', { id: 1, set: { item_id: 3 } }), /^NOT_FOUND: item_id/);
      assert.deepEqual(column(await ann.ask('create_pin', { records: [{ item_id: 1 }, { item_id: null }] }), 'item_id'), [1, null]);
    });

    onPostgres(it)('are met before the change and after it', async t => {
      const rows = { read: { owner: '{{user.id}}' }, update: { locked: { $lt: 1 } }, delete: { locked: 0 }, create: { title: { $ne: 'No' } } };
      const { ann, dump } = await direct(t, { list: { rows } });
      const before = dump();
      for (const [tool, args] of [
        ['update_list', { id: 3, set: { locked: 0 } }], ['update_list', { id: 1, set: { locked: 1 } }], ['delete_list', { id: 3 }],
        ['update_list', { id: 1, set: { owner: 'bo' } }], ['create_list', { records: [{ title: 'Gift', owner: 'bo' }] }],
        ['create_list', { records: [{ title: 'No' }] }],
      ]) assert.match(await ann.ask(tool, args), /^NOT_ALLOWED/, JSON.stringify(args));
      assert.equal(dump(), before);
    });

    onPostgres(it)('reach no further than the read rule, and deny where a user value is missing', async t => {
      const { ann } = await direct(t, { list: { rows: { read: { owner: '{{user.id}}' }, update: {}, delete: { code: { $ne: '{{user.data.code}}' } } } } });
      assert.match(await ann.ask('update_list', { id: 2, set: { title: 'x' } }), /^NOT_FOUND/);
      assert.match(await ann.ask('delete_list', { id: 1 }), /^NOT_ALLOWED/);
    });

    onPostgres(it)('leave hidden and masked fields, and keys, unwritable', async t => {
      const { ann, dump } = await direct(t);
      const before = dump();
      const refusals = async name => (await Promise.all([ann.ask('update_list', { id: 1, set: { [name]: 'x' } }), ann.ask('create_list', { records: [{ title: 'a', [name]: 'x' }] })])).map(text => text.replace(name, 'X'));
      assert.deepEqual(await refusals('secret'), await refusals('secrat'));
      for (const text of await refusals('contact')) assert.match(text, /^NOT_ALLOWED.*masked/);
      assert.match(await ann.ask('update_item', { id: 1, set: { id: 50 } }), /^NOT_ALLOWED/);
      assert.equal(dump(), before);
    });

    it('give the codes that the config declares, from a rule or from a trigger', async t => {
      const checks = [
        { code: 'LOCKED', message: 'Unlock it first.', rule: { locked: 0 }, on: ['update'], when: 'before' },
        { code: 'RUDE', message: 'Be kind.' },
      ];
      const sql = trigger(Deployment, 'rude', 'BEFORE UPDATE', 'list', { when: "NEW.title = 'Bah'", raise: 'RUDE' })
        + trigger(Deployment, 'blab', 'BEFORE UPDATE', 'list', { when: "NEW.title = 'Tell'", raise: 'bo has swordfish' });
      const { deployment, ann } = await direct(t, { list: { checks } }, { sql });
      assert.equal(await ann.ask('update_list', { id: 3, set: { title: 'x' } }), 'LOCKED: Unlock it first.');
      assert.equal(deployment.list('audit').at(-1).code, 'LOCKED');
      assert.equal(await ann.ask('update_list', { id: 1, set: { title: 'Bah' } }), 'RUDE: Be kind.');
      assert.equal(await ann.ask('update_list', { id: 1, set: { title: 'Tell' } }), "CONSTRAINT: The application's own rules refuse this change.");
      assert.equal((await ann.ask('update_list', { id: 1, set: { locked: 1 } })).status, 'applied');
    });

    onPostgres(it)("stamp a new row with the caller's tenant, and keep out of another's", async t => {
      const sql = `CREATE TABLE note (id ${serial(Deployment)}, org TEXT, body TEXT); INSERT INTO note VALUES (1, 'default', 'ours');`;
      const note = { operations: ALL, writes: DIRECT, tenant: { org: '{{user.tenant}}' }, fields: { '*': 'show', org: 'hide' } };
      const { deployment, join } = await openLists(Deployment, t, { sql, entities: { note } });
      deployment.run('tenant', 'add', 'north', '--shared');
      const cy = await join('cy', '--tenant', 'north');
      assert.equal((await cy.ask('create_note', { records: [{ body: 'theirs' }] })).status, 'applied');
      assert.match(await cy.ask('delete_note', { id: 1 }), /^NOT_FOUND/);
      assert.equal(deployment.sql('SELECT org, body FROM note ORDER BY id'), 'default|ours\nnorth|theirs');
    });
  });

  onPostgres(describe)('cascades', () => {
    it('are refused if they reach a row that the caller could not change', async t => {
      const sql = `CREATE TABLE ledger (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list ON DELETE CASCADE);
        INSERT INTO ledger VALUES (1, 3); INSERT INTO pin VALUES (2, 'bo', 1);`;
      const { deployment, ann, dump } = await direct(t, { item: { rows: { read: { 'list.owner': '{{user.id}}' }, delete: { name: { $ne: 'Rice' } } } } }, { sql });
      const before = dump();
      const refused = async (tool, id) => assert.match(await ann.ask(tool, { id }), /^NOT_ALLOWED: That would also change records that this person may not change\. [^\d]*$/);
      await refused('delete_item', 1); // Another's pin.
      await refused('delete_list', 3); // A closed table.
      assert.deepEqual([dump(), deployment.sql('SELECT count(*) FROM ledger')], [before, '1']);
      deployment.sql('DELETE FROM pin');
      await refused('delete_list', 1); // An item that may not be deleted.
    });

    it('are refused if a key that is reset would carry into a closed table', async t => {
      const sql = `CREATE UNIQUE INDEX one_pin ON pin (item_id);
        CREATE TABLE label (id INTEGER PRIMARY KEY, item_id INTEGER REFERENCES pin (item_id) ON UPDATE CASCADE); INSERT INTO label VALUES (1, 2);`;
      const { deployment, ann } = await direct(t, {}, { sql });
      assert.match(await ann.ask('delete_item', { id: 2 }), /^NOT_ALLOWED: That would also change/);
      assert.equal(deployment.sql('SELECT item_id FROM label'), '2');
    });

    it('are refused if an update would carry into a closed table', async t => {
      const sql = "CREATE TABLE label (id INTEGER PRIMARY KEY, code TEXT REFERENCES list (code) ON UPDATE CASCADE); INSERT INTO label VALUES (1, 'g');";
      const { ann } = await direct(t, {}, { sql });
      assert.match(await ann.ask('update_list', { id: 1, set: { code: 'h' } }), /^NOT_ALLOWED/);
      assert.equal((await ann.ask('update_list', { id: 3, set: { code: 'h' } })).status, 'applied');
    });

    it('turn a direct delete into a proposal if they reach rows that need one', async t => {
      const { ann, dump } = await direct(t, { item: { writes: {} } });
      const before = dump();
      await ann.propose('delete_list', { id: 1 });
      assert.equal(dump(), before);
    });
  });

  onPostgres(describe)('constraints', () => {
    it('are put in words that name no hidden field and no value', async t => {
      const sql = `CREATE TABLE loan (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list); INSERT INTO loan VALUES (1, 3);
        CREATE TABLE badge (id ${serial(Deployment)}, name TEXT, token TEXT NOT NULL);`;
      const { ann } = await direct(t, { badge: { operations: ALL, fields: { '*': 'show', token: 'hide' } } }, { sql });
      for (const [tool, args, words] of [
        ['update_list', { id: 1, set: { code: 'p' } }, /Another list row already has the same code/],
        ['create_list', { records: [{}] }, /title needs a value/],
        ['update_item', { id: 1, set: { amount: 10 } }, /item requires amount < 10/],
        ['update_list', { id: 1, set: { title: 'hunter2' } }, /list does not accept that title/],
        ['create_badge', { records: [{ name: 'x' }] }, /A value that you cannot set is required/],
        ['delete_list', { id: 3 }, /Other records refer to it/],
      ]) {
        const text = await ann.ask(tool, args);
        assert.match(text, new RegExp(`^CONSTRAINT: ${words.source}`));
        assert.doesNotMatch(text, /secret|token|loan|hunter2|swordfish|Presents/);
      }
    });

    it("tell nothing of another owner's rows through a key that includes the owner", async t => {
      const sql = `CREATE TABLE page (id ${serial(Deployment)}, owner TEXT, title TEXT, UNIQUE (owner, title));
        INSERT INTO page VALUES (1, 'ann', 'Mine'), (2, 'bo', 'Secret');`;
      for (const owner of ['{{user.id}}', { $in: ['{{user.id}}', 'everyone'] }]) {
        const { ann } = await direct(t, { page: { operations: ALL, rows: { read: { owner } } } }, { sql });
        const refusals = title => Promise.all([ann.ask('create_page', { records: [{ owner: 'bo', title }] }), ann.ask('update_page', { id: 1, set: { owner: 'bo', title } })]);
        assert.deepEqual(await refusals('Secret'), await refusals('Absent'));
        assert.match(await ann.ask('create_page', { records: [{ owner: 'ann', title: 'Mine' }] }), /^CONSTRAINT: Another page row already has the same owner and title/);
        assert.equal((await ann.ask('create_page', { records: [{ owner: 'ann', title: 'Secret' }] })).status, 'applied');
      }
    });

    it('leave nothing of a call behind, and say which record failed', async t => {
      const { deployment, ann, dump } = await direct(t, { item: { daily_ceiling: 3 } });
      const before = dump();
      assert.match(await ann.ask('create_item', { records: [...items(2).records, { list_id: 1, name: 'x', amount: 99 }] }), /^CONSTRAINT.*record 3 of 3; none was written/);
      assert.match(await ann.ask('update_item', { ids: [1, 3], set: { amount: 5 } }), /^NOT_FOUND.*record 2 of 2/);
      assert.match(await ann.ask('delete_item', { ids: [1, 3] }), /^NOT_FOUND/);
      assert.deepEqual([dump(), deployment.list('proposals', 'list', '--history', '--as', 'ann')], [before, []]);
      assert.equal((await ann.ask('create_item', items(3))).count, 3);
    });

    it('are met by a trial even when they are deferred', async t => {
      const sql = `CREATE TABLE loan (id INTEGER PRIMARY KEY, list_id INTEGER REFERENCES list DEFERRABLE INITIALLY DEFERRED); INSERT INTO loan VALUES (1, 3);`;
      const { ann } = await openLists(Deployment, t, { sql });
      assert.match(await ann.ask('delete_list', { id: 3 }), /^CONSTRAINT: Other records refer to it/);
    });

    it('refuse a value for a generated column', async t => {
      const sql = `CREATE TABLE box (id ${serial(Deployment)}, side INTEGER, area INTEGER GENERATED ALWAYS AS (side * side) STORED);`;
      const { ann } = await direct(t, { box: { operations: ALL } }, { sql });
      assert.match(await ann.ask('create_box', { records: [{ side: 2, area: 5 }] }), /^CONSTRAINT: The database sets area itself/);
      assert.deepEqual(column(await ann.ask('create_box', { records: [{ side: 2 }] }), 'area'), [4]);
    });
  });

  describe('an idempotency key', () => {
    it('makes racing retries write once, and outlasts a restart', async t => {
      const { deployment, server, ann } = await direct(t, { item: { daily_ceiling: 2 } });
      const args = { ...items(2), idempotency_key: 'k' };
      const answers = await Promise.all(Array.from({ length: 6 }, () => ann.ask('create_item', args)));
      await server.stop('SIGKILL');
      await deployment.serve(['serve', '--listen', new URL(server.origin).host]);
      answers.push(await ann.ask('create_item', args));
      assert.equal(answers.filter(answer => !answer.repeated).length, 1);
      for (const answer of answers) assert.deepEqual([answer.status, answer.rows], ['applied', answers[0].rows]);
      assert.equal(deployment.sql('SELECT count(*) FROM item'), '6');
    });

    onPostgres(it)("is one connection's own, for one request, and covers proposals", async t => {
      const { ann, join } = await openLists(Deployment, t);
      const args = { records: [{ title: 'Trip' }], idempotency_key: 'k' };
      const id = await ann.propose('create_list', args);
      assert.equal(await ann.propose('create_list', args), id);
      assert.notEqual(await (await join('bo')).propose('create_list', args), id);
      assert.match(await ann.ask('create_list', { ...args, records: [{ title: 'Other' }] }), /^CONFLICT/);
      await ann.person.approve(id);
      assert.equal((await ann.ask('create_list', args)).status, 'applied');
    });
  });

  describe('ceilings', () => {
    it("hold across a person's clients under concurrency, and say when they reset", async t => {
      const { deployment, ann, join, anotherClient } = await direct(t, { item: { daily_ceiling: 7 } });
      const clients = [ann, await anotherClient(ann.key)];
      const answers = await Promise.all(Array.from({ length: 12 }, (_, n) => clients[n % 2].ask('create_item', items(2))));
      const refusals = answers.filter(answer => answer.status !== 'applied');
      assert.equal(refusals.length, 9);
      for (const text of refusals) assert.match(text, /^OVER_LIMIT.* 7 .* 1 left\. It resets at \d{4}-\d\d-\d\dT00:00:00/);
      assert.equal(deployment.sql('SELECT count(*) FROM item'), '10');
      assert.equal((await (await join('bo')).ask('create_item', items(7, 2))).count, 7);
    });

    onPostgres(it)("count nothing of the application's own, refund nothing, and start again the next day", async t => {
      const { deployment, ann } = await direct(t, { item: { daily_ceiling: 2 } });
      deployment.sql("INSERT INTO item VALUES (5, 1, 'a', 1, 1), (6, 1, 'b', 1, 1), (7, 1, 'c', 1, 1);");
      assert.equal((await ann.ask('delete_item', { ids: column(await ann.ask('create_item', items(2))) })).count, 2);
      assert.match(await ann.ask('create_item', items(1)), /^OVER_LIMIT/);
      deployment.sql('UPDATE ai_quota_usage SET day = day - 1');
      assert.equal((await ann.ask('create_item', items(2))).count, 2);
    });

    it('limit the proposals that wait, and those of a day', async t => {
      const { ann, anotherClient } = await openLists(Deployment, t, { limits: { proposals_waiting: 3, proposals_per_day: 4 } });
      const clients = [ann, await anotherClient(ann.key)];
      const propose = n => clients[n % 2].ask('create_item', items(1));
      const answers = await Promise.all(Array.from({ length: 8 }, (_, n) => propose(n)));
      const ids = answers.map(answer => answer.proposal_id).filter(Boolean);
      assert.deepEqual([ids.length, answers.filter(text => /^OVER_LIMIT.*3 proposals waiting/.test(text)).length], [3, 5]);
      for (const id of ids) await ann.person.reject(id);
      assert.equal((await propose(0)).status, 'proposed');
      assert.match(await propose(1), /^OVER_LIMIT.*4 proposals a day.*resets at/);
    });

    onPostgres(it)('charge proposed records when they are approved', async t => {
      const { ann } = await openLists(Deployment, t, { entities: listEntities({ item: { daily_ceiling: 3 } }) });
      assert.match(await ann.ask('create_item', items(4)), /^OVER_LIMIT/);
      const ids = [await ann.propose('create_item', items(2)), await ann.propose('create_item', items(2))];
      assert.match(await ann.person.approve(ids[0]), /^Approved/);
      assert.match(await ann.person.approve(ids[1]), /^OVER_LIMIT/);
      assert.equal((await ann.ask('list_proposals', { proposal_id: ids[1] })).proposals[0].status, 'pending');
    });
  });

  describe('a connection', () => {
    it('does what its mode allows, and no other connection is touched', async t => {
      const { ann, anotherClient } = await direct(t);
      const other = await anotherClient(ann.key);
      const outcome = async answer => (await answer).status ?? (await answer).rows?.length ?? (await answer).split(':')[0];
      for (const [mode, ...expected] of [['propose_only', 1, 'proposed'], ['read_only', 1, 'NOT_ALLOWED'], ['paused', 'PAUSED', 'PAUSED'], ['full', 1, 'applied']]) {
        assert.match((await ann.person.setMode(ann.client_id, mode)).text, new RegExp(`value="${mode}" selected`));
        const seen = [ann.ask('query_item', { id: 1 }), ann.ask('create_item', items(1)), other.ask('create_item', items(1))];
        assert.deepEqual(await Promise.all(seen.map(outcome)), [...expected, 'applied'], mode);
      }
      assert.equal((await ann.person.setMode(ann.client_id, 'root')).status, 400);
      assert.match((await ann.person.setMode(ann.client_id, 'paused')).text, /class="badge">Paused/);
      assert.match(await ann.ask('list_proposals'), /^PAUSED/);
    });

    it("shows its activity and today's usage to its person alone", async t => {
      const { server, ann, join } = await direct(t, { item: { daily_ceiling: 9 } });
      await ann.ask('create_item', items(4));
      await ann.ask('delete_list', { id: 2 });
      const { text } = await ann.person.open(`${server.origin}/connect`);
      for (const part of [/Created 4 records in item/, /Refused: delete 1 record in list.*NOT_FOUND/, /4 of 9/, /0 of 50/, /0 of 20/]) assert.match(text, part);
      assert.doesNotMatch((await (await join('bo')).person.open(`${server.origin}/connect`)).text, /4 records|4 of 9/);
    });

    it('can propose no more once it is disconnected, and what it left can still be decided', async t => {
      const { deployment, server, ann } = await openLists(Deployment, t);
      const id = await ann.propose('delete_item', { id: 1 });
      await ann.person.submit(await ann.person.open(`${server.origin}/connect`), 'Disconnect');
      await assert.rejects(ann.ask('delete_item', { id: 2 }), /401/);
      assert.equal((await ann.refresh()).status, 400);
      assert.match(await ann.person.approve(id), /^Approved/);
      if (!Deployment.postgres) return;
      // The database's own policies go by this.
      const marked = () => deployment.sql('SELECT disconnected FROM ai_connection_settings');
      assert.equal(marked(), '1');
      await ann.person.consent(authorization(server, ann.client_id).url);
      assert.equal(marked(), '0');
    });
  });

  describe('the trail of a write', () => {
    it('has its intent and then its outcome, and no value', async t => {
      const { deployment, ann } = await openLists(Deployment, t, { entities: listEntities({ item: { writes: DIRECT } }) });
      const { change_id } = await ann.ask('create_item', { ...items(2), reason: 'Hungry' });
      await ann.ask('delete_item', { id: 3 });
      const id = await ann.propose('update_list', { id: 1, set: { title: 'Hungry' } });
      deployment.run('approve', id, '--as', 'ann');
      const records = deployment.list('audit');
      assert.deepEqual(records.slice(-8).map(one => [one.event, one.tool ?? one.method ?? null, one.code, one.change, one.rows]), [
        ['intent', 'create_item', null, undefined, null], ['request', 'create_item', null, change_id, 2],
        ['intent', 'delete_item', null, undefined, null], ['request', 'delete_item', 'NOT_FOUND', undefined, 0],
        ['intent', 'update_list', null, undefined, null], ['request', 'update_list', null, id, 0],
        ['intent', 'approve', null, undefined, null], ['approve', null, null, id, 1],
      ]);
      assert.doesNotMatch(JSON.stringify(records), /Hungry|Item 0/);
      assert.match(deployment.run('audit', 'verify'), /intact/);
    });
  });
}
