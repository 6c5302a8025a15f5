// History and rollback, governed mode, review and the report.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { describe, it } from 'node:test';
import { lookAt, openBrowser } from './support/browser.mjs';
import { Deployment, SHOP_ENTITIES, SHOP_SQL } from './support/deployment.mjs';
import { rpc } from './support/http.mjs';
import { Person, findForm, formPost } from './support/oauth.mjs';
import { startCluster, stateDatabase } from './support/postgres.mjs';

const NO_SALES = { entities: { ...SHOP_ENTITIES, Sale: { operations: [] } } };
const entitiesOf = (deployment, name) => deployment.call(name, 'describe').entities.map(entity => entity.name);

/** Governed, with two admins and a clerk. */
function governed(t, config = {}) {
  const deployment = Deployment.published(t, { governance: { governed: true }, admin: { roles: ['admin'] }, ...NO_SALES, ...config });
  deployment.keys = Object.fromEntries([['ann', 'admin'], ['bo', 'admin'], ['cy', 'clerk']].map(([name, role]) => [name, deployment.run('user', 'add', name, '--role', role)]));
  deployment.request = (...words) => deployment.run('change', 'request', '--as', 'ann', '--reason', 'For <b>support</b>', ...words);
  return deployment;
}

describe('history', () => {
  it('numbers each publish, and rolls back to any without reviving its tokens', async t => {
    const deployment = Deployment.published(t);
    const server = await deployment.serve();
    const ann = await deployment.assistant(server, 'ann');
    deployment.configure(NO_SALES);
    deployment.run('publish', '--as', 'ann', '--reason', 'Close sales');
    deployment.publish({ name: 'Shop' });
    deployment.publish();
    fs.writeFileSync(deployment.path('postern.jsonc'), '{ broken');
    assert.match(deployment.run('rollback', '1', '--reason', 'Support needs them'), /\+ Sale operations: read {2}\[widening\]/);

    assert.deepEqual(entitiesOf(deployment, 'ann'), ['Customer', 'Sale']);
    assert.equal((await rpc(server.url, ann.access_token, 'ping')).status, 401);
    assert.deepEqual(deployment.list('history').map(one => [one.number, one.author.replace(/:.+/, ''), one.reason, one.restores, one.ended_tokens]), [
      [1, 'cli', null, null, false], [2, 'default/ann', 'Close sales', null, true], [3, 'cli', null, null, false], [4, 'cli', 'Support needs them', 1, true]]);
    assert.equal(deployment.run('history', '3'), '~ name: "Postern" -> "Shop"  [widening]');
    assert.equal(deployment.list('audit').find(record => record.event === 'rollback').reason, 'Support needs them');
    assert.match(deployment.refused('rollback', '9'), /no publish 9/);
    assert.equal(deployment.attempt('rollback', '2', '--reason', 'two\nlines').status, 2);
  });
});

describe('governed mode', () => {
  for (const state of ['SQLite', 'PostgreSQL']) it(`publishes only what a second admin approved, with state in ${state}`, async t => {
    const cluster = state === 'PostgreSQL' && await startCluster(t);
    const deployment = governed(t, cluster ? { state: stateDatabase(cluster).url } : {});
    deployment.configure({ entities: SHOP_ENTITIES });
    assert.match(deployment.refused('publish', '--yes'), /needs an approved change request/);
    assert.match(deployment.refused('change', 'request', '--as', 'cy', '--reason', 'Please'), /not an admin/);
    assert.equal(deployment.request(), '1');
    assert.match(deployment.run('change', 'show', '1'), /\+ tools: query_sale {2}\[widening\]/);
    assert.match(deployment.refused('publish', '--yes'), /waits for a second admin/);
    assert.match(deployment.refused('change', 'approve', '1', '--as', 'ann'), /second admin/);
    assert.match(deployment.refused('change', 'approve', '1', '--as', 'cy'), /not an admin/);
    deployment.run('change', 'approve', '1', '--as', 'bo');
    assert.deepEqual(entitiesOf(deployment, 'cy'), ['Customer']);

    deployment.run('publish');
    assert.deepEqual(entitiesOf(deployment, 'cy'), ['Customer', 'Sale']);
    const { author, approver, request, reason } = deployment.list('history').at(-1);
    assert.deepEqual([author, approver, request, reason], ['default/ann', 'default/bo', 1, 'For <b>support</b>']);
    assert.deepEqual(deployment.list('audit').filter(record => /^(change|publish)/.test(record.event)).map(record => record.code ?? record.event),
      ['publish', 'NOT_ALLOWED', 'change-request', 'NOT_ALLOWED', 'change-approve', 'publish']);
    assert.equal(deployment.attempt('review', '--sign-off').status, 2);
    deployment.refused('review', '--sign-off', '--as', 'cy');
    assert.match(deployment.run('review', '--sign-off', '--as', 'bo', '--report', '-'), /`default\/bo`, request 1.*\| 2 \| `default\/bo` \|/s);
  });

  it('binds an approval to the exact settings, surface and starting point', t => {
    const deployment = governed(t);
    deployment.configure({ entities: SHOP_ENTITIES });
    deployment.run('change', 'approve', deployment.request(), '--as', 'bo');
    deployment.sql('ALTER TABLE Sale ADD COLUMN margin INTEGER');
    assert.match(deployment.refused('publish', '--yes'), /request 1 is for something else/);
    deployment.sql('ALTER TABLE Sale DROP COLUMN margin');
    deployment.configure({ governance: {} });
    assert.match(deployment.refused('publish', '--yes'), /request 1 is for something else/);

    deployment.configure({ governance: { governed: true }, name: 'Shop', ...NO_SALES });
    deployment.run('change', 'approve', deployment.request(), '--as', 'bo');
    deployment.run('publish');
    deployment.configure({ name: undefined, entities: SHOP_ENTITIES });
    deployment.refused('publish', '--yes');
    assert.deepEqual(deployment.list('change', 'list').map(one => one.status), ['stale', 'published']);
    assert.match(deployment.refused('change', 'approve', '1', '--as', 'bo'), /stale/);
  });

  it('cannot be left by an edit, a rollback, or an admin whom the change itself appoints', t => {
    const deployment = Deployment.published(t, { admin: { roles: ['admin'] } });
    for (const name of ['ann', 'bo']) deployment.run('user', 'add', name, '--role', 'admin');
    deployment.run('user', 'add', 'cy', '--role', 'clerk');
    deployment.publish({ governance: { governed: true } });
    deployment.configure({ governance: { governed: false }, admin: { roles: ['admin', 'clerk'] } });
    assert.match(deployment.refused('publish', '--yes'), /governed/);
    deployment.run('change', 'request', '--as', 'ann', '--reason', 'Less paperwork');
    deployment.refused('change', 'approve', '1', '--as', 'cy');
    assert.match(deployment.refused('rollback', '1', '--yes'), /change request --rollback 1/);

    deployment.run('change', 'request', '--rollback', '1', '--as', 'ann', '--reason', 'Back');
    deployment.run('change', 'approve', '2', '--as', 'bo');
    deployment.run('rollback', '1');
    assert.deepEqual(deployment.list('history').map(one => [one.restores, one.approver]), [[null, null], [null, null], [1, 'default/bo']]);
  });

  it('lets an approval lapse with its giver, or be taken back', t => {
    const deployment = governed(t);
    deployment.run('user', 'add', 'di', '--role', 'admin');
    deployment.configure({ entities: SHOP_ENTITIES });
    deployment.run('change', 'approve', deployment.request(), '--as', 'bo');
    deployment.run('user', 'remove', 'bo');
    deployment.run('user', 'add', 'bo', '--role', 'admin');
    assert.match(deployment.refused('publish'), /no longer an admin/);
    deployment.run('change', 'approve', '1', '--as', 'di');
    deployment.run('change', 'reject', '1', '--as', 'ann');
    assert.match(deployment.refused('publish'), /needs an approved change request/);
    deployment.run('tenant', 'add', 'north', '--source', (deployment.sql(SHOP_SQL, 'north'), 'sqlite:north.db'));
    assert.match(deployment.refused('change', 'request', '--as', 'ann', '--reason', 'Again'), /not an admin of every tenant/);
  });

  it('lets the second admin decide at /changes, and nobody else look', async t => {
    const deployment = governed(t);
    deployment.configure({ entities: SHOP_ENTITIES });
    deployment.request();
    const address = `${(await deployment.serve()).origin}/changes`;
    for (const name of ['ann', 'cy']) {
      const person = new Person(deployment.keys[name]);
      const seen = await person.open(address);
      assert.deepEqual([seen.status, seen.text.includes('query_sale'), seen.text.includes('"approve"')], name === 'ann' ? [200, true, false] : [403, false, false]);
      const { form_token } = findForm(seen.text, 'form_token').fields;
      assert.equal((await person.visit(address, formPost({ form_token, request: '1', decision: 'approve' }))).status, 403);
    }

    const { page, problems } = await openBrowser(t, { viewport: { width: 900, height: 700 } });
    await page.goto(address);
    await page.fill('[name=access_key]', deployment.keys.bo);
    await page.press('[name=access_key]', 'Enter');
    assert.equal(await page.textContent('blockquote'), 'For <b>support</b>');
    await lookAt(page, 'changes');
    await page.click('text="Approve"');
    await page.waitForSelector('text=decided by');
    deployment.run('publish');
    await page.goto(new URL('/connect', address).href);
    assert.match(await page.textContent('#changed'), /Tools: query_sale/);
    await lookAt(page, 'connect-changed');
    assert.deepEqual(problems, []);
  });
});

describe('review', () => {
  it('fails while a decision is lacking, or with --strict on advice, and then signs off and reports', t => {
    const deployment = Deployment.published(t, { default_operations: ['read'], entities: { Customer: { operations: ['read'] } } });
    const { status, stdout, stderr } = deployment.attempt('review', '--json');
    assert.deepEqual([status, stdout.trim().split('\n').map(line => JSON.parse(line)).map(one => `${one.level} ${one.finding} ${one.subject}`)],
      [1, ['decide default Sale', 'advice personal Customer.email', 'advice secret Customer.password']]);
    assert.match(stderr, /1 thing needs a decision/);
    assert.match(deployment.attempt('review').stdout, /Sale +Only a default gives it read\./);

    deployment.configure({ entities: { Customer: { operations: ['read'] }, Sale: { operations: [] } } });
    deployment.run('review');
    deployment.refused('review', '--strict');
    deployment.publish(NO_SALES);
    assert.equal(deployment.run('review', '--strict'), '');
    deployment.run('user', 'add', 'ann');
    assert.match(deployment.attempt('review', '--sign-off', '--as', 'ann', '--reason', 'Q4').stderr, /default\/ann signed off publish 2/);
    deployment.run('review', '--report', deployment.path('report.md'));
    assert.match(fs.readFileSync(deployment.path('report.md'), 'utf8'), /\| 2 \| `default\/ann` \| `Q4` \|/);
  });
});
