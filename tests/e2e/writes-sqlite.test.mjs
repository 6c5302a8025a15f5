// Writes and the desk on SQLite, with what is particular to it and what needs only one source.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { deskSuite } from './suites/desk.mjs';
import { undoSuite } from './suites/undo.mjs';
import { writeSuite } from './suites/writes.mjs';
import { column } from './support/answers.mjs';
import { Deployment } from './support/deployment.mjs';
import { ALL, DIRECT, listEntities, openLists } from './support/lists.mjs';

writeSuite(Deployment);
deskSuite(Deployment);
undoSuite(Deployment);

describe('writing to SQLite', () => {
  const direct = (t, sql, changes, config) => openLists(Deployment, t, { sql, entities: listEntities(changes, { writes: DIRECT }), ...config });
  const TEA = ['create_item', { records: [{ list_id: 1, name: 'Tea' }] }];

  it("does not let ON CONFLICT REPLACE delete another owner's row", async t => {
    const sql = `CREATE TABLE handle (id INTEGER PRIMARY KEY ON CONFLICT REPLACE, owner TEXT, name TEXT UNIQUE ON CONFLICT REPLACE);
      INSERT INTO handle VALUES (1, 'ann', 'a'), (2, 'bo', 'b');`;
    const { deployment, ann } = await direct(t, sql, { handle: { operations: ALL, rows: { read: { owner: '{{user.id}}' } } } });
    for (const call of [['create_handle', { records: [{ name: 'b' }] }], ['create_handle', { records: [{ id: 2 }] }], ['update_handle', { id: 1, set: { name: 'b' } }]]) {
      assert.match(await ann.ask(...call), /^CONSTRAINT/);
    }
    assert.equal(deployment.sql('SELECT * FROM handle'), '1|ann|a\n2|bo|b');
  });

  it("does not reset another owner's key that matches only by its parent's collation", async t => {
    const sql = `CREATE TABLE tag (name TEXT COLLATE NOCASE PRIMARY KEY);
      CREATE TABLE mark (id INTEGER PRIMARY KEY, owner TEXT, tag TEXT REFERENCES tag ON DELETE SET NULL);
      INSERT INTO tag VALUES ('red'); INSERT INTO mark VALUES (1, 'ann', 'red'), (2, 'bo', 'RED');`;
    const { deployment, ann } = await direct(t, sql, { tag: { operations: ALL }, mark: { operations: ALL, rows: { read: { owner: '{{user.id}}' } } } });
    assert.match(await ann.ask('delete_tag', { id: 'red' }), /^NOT_ALLOWED: That would also change/);
    deployment.sql('DELETE FROM mark WHERE id = 2');
    assert.equal((await ann.ask('delete_tag', { id: 'red' })).cascaded, 1);
  });

  it('refuses a key after which the table could take no more rows', async t => {
    const { ann } = await direct(t);
    assert.match(await ann.ask('create_list', { records: [{ id: '9223372036854775807', title: 'Last' }] }), /^INVALID_ARGUMENT/);
    assert.deepEqual(column(await ann.ask('create_list', { records: [{ title: 'Next' }] })), [4]);
  });

  it('gives the words of a trigger that rolls everything back', async t => {
    const { deployment, ann } = await openLists(Deployment, t, { entities: listEntities({ item: { checks: [{ code: 'SHUT', message: 'We are shut.' }] } }) });
    const id = await ann.propose(...TEA);
    deployment.sql("CREATE TRIGGER shut BEFORE INSERT ON item BEGIN SELECT RAISE(ROLLBACK, 'SHUT'); END;");
    assert.deepEqual([await ann.ask(...TEA), await ann.person.approve(id)], ['SHUT: We are shut.', 'SHUT: We are shut.']);
    assert.equal(deployment.sql('SELECT status FROM ai_proposals'), 'pending');
  });

  it('undoes a write to a table whose triggers keep a search index', async t => {
    const sql = `CREATE VIRTUAL TABLE found USING fts5(name);
      CREATE TRIGGER adds AFTER INSERT ON item BEGIN INSERT INTO found (rowid, name) VALUES (NEW.id, NEW.name); END;
      CREATE TRIGGER drops AFTER DELETE ON item BEGIN DELETE FROM found WHERE rowid = OLD.id; END;`;
    const { deployment, ann } = await direct(t, sql);
    assert.match(await ann.person.undo((await ann.ask(...TEA)).change_id), /^Undone/);
    assert.equal(deployment.sql('SELECT count(*) FROM found'), '0');
  });

  it("writes to each tenant's own file, and keeps its books there", async t => {
    const { deployment, join } = await direct(t);
    deployment.sql(deployment.sql('.dump list item pin'), 'north');
    deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
    await (await join('twin', '--tenant', 'north', '--id', 'ann')).ask(...TEA);
    assert.deepEqual([deployment.sql('SELECT count(*) FROM item'), deployment.sql('SELECT count(*) FROM item; SELECT tenant FROM ai_direct_writes', 'north')], ['4', '5\nnorth']);
  });

  it('never exposes the books, even where everything is open by default', async t => {
    const { deployment, ann } = await direct(t, '', {}, { default_operations: ALL });
    await ann.ask(...TEA);
    deployment.publish();
    assert.doesNotMatch(JSON.stringify(await ann.ask('describe')), /ai_/);
  });

  it('writes nothing without a record of intent, and never calls a committed write refused', async t => {
    const { deployment, ann } = await direct(t);
    const breakTrail = when => deployment.sql(`DROP TRIGGER IF EXISTS broken;
      CREATE TRIGGER broken BEFORE INSERT ON audit WHEN ${when} BEGIN SELECT RAISE(ABORT, 'full'); END;`, '.postern/state');
    breakTrail('true');
    await assert.rejects(ann.ask(...TEA), /503/);
    assert.equal(deployment.sql('SELECT count(*) FROM item'), '4');
    breakTrail("NEW.record NOT LIKE '%intent%'");
    assert.deepEqual([(await ann.ask(...TEA)).status, deployment.sql('SELECT count(*) FROM item')], ['applied', '5']);
  });
});
