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

  it('refuses a key after which the table could take no more rows', async t => {
    const { ann } = await direct(t);
    assert.match(await ann.ask('create_list', { records: [{ id: '9223372036854775807', title: 'Last' }] }), /^INVALID_ARGUMENT/);
    assert.deepEqual(column(await ann.ask('create_list', { records: [{ title: 'Next' }] })), [4]);
  });

  it("writes to each tenant's own file, and keeps its proposal tables there", async t => {
    const { deployment, join } = await direct(t);
    deployment.sql(deployment.sql('.dump list item pin'), 'north');
    deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
    await (await join('twin', '--tenant', 'north', '--id', 'ann')).ask(...TEA);
    assert.deepEqual([deployment.sql('SELECT count(*) FROM item'), deployment.sql('SELECT count(*) FROM item; SELECT tenant FROM ai_direct_writes', 'north')], ['4', '5\nnorth']);
  });

  it('never exposes the proposal tables, even where everything is open by default', async t => {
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
