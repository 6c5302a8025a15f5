// Giving a person a role, and who may approve a change request.
import assert from 'node:assert/strict';
import { describe, it } from 'node:test';
import { Admin } from './support/admin.mjs';
import { Deployment, SHOP_ENTITIES, SHOP_SQL } from './support/deployment.mjs';
import { findForm, formPost } from './support/oauth.mjs';

const { Customer } = SHOP_ENTITIES;
const WITH_INTERN = { entities: { Customer: { ...Customer, roles: { intern: { fields: { id: 'show' } } } } } };
const ruled = read => ({ entities: { Customer: { ...Customer, rows: { read } } } });

describe('a role that the config does not know', () => {
  const accepted = (deployment, roles) => roles.filter((role, n) => deployment.attempt('user', 'add', `u${n}`, '--role', role).status === 0);

  it('is refused by user add, unless it is said to be new', t => {
    const deployment = Deployment.published(t, { ...WITH_INTERN, approvals: { roles: ['lead'] } });
    assert.match(deployment.refused('user', 'add', 'bo', '--role', 'intren'), /no role "intren".*Did you mean "intern"\?.*--new-role/);
    assert.deepEqual(deployment.list('user', 'list'), []);
    assert.deepEqual(accepted(deployment, ['Intern', 'intern ', 'clerk', 'intern', 'lead', 'user']), ['intern', 'lead', 'user']);
    deployment.run('user', 'add', 'bo', '--role', 'clerk', '--new-role');
  });

  it('is accepted where roles only add, unless it is a slip for one of them', t => {
    const deployment = Deployment.published(t, { entities: { Customer: { ...Customer, roles: { manager: { rows: { read: true } } } } } });
    assert.deepEqual(accepted(deployment, ['clerk', 'manger']), ['clerk']);
  });

  it('is judged by the config as edited too', t => {
    const deployment = new Deployment(t);
    deployment.sql(SHOP_SQL);
    deployment.configure(WITH_INTERN);
    assert.deepEqual(accepted(deployment, ['intren', 'intern']), ['intern']);
    deployment.publish({ entities: { Customer } });
    deployment.configure(WITH_INTERN);
    assert.match(deployment.attempt('user', 'add', 'bo', '--role', 'intern').stderr, /until the config is published/);
  });

  it('is told from those that only rules name', t => {
    const roles = ['boss', 'bos', 'clerk'];
    for (const [read, expected] of [
      [{ $user: { role: 'boss' } }, ['boss', 'clerk']],
      [{ $user: { role: { $nin: ['boss'] } } }, ['boss']],
      [{ $nor: [{ $user: { role: 'boss' } }] }, ['boss']],
      [{ name: '{{user.role}}' }, roles],
    ]) assert.deepEqual(accepted(Deployment.published(t, ruled(read)), roles), expected, JSON.stringify(read));
  });

  it('is refused on the admin pages, unless it is said to be new', async t => {
    const deployment = Deployment.published(t, WITH_INTERN);
    deployment.run('user', 'add', 'ann', '--role', 'intern');
    const admin = await Admin.byLink(deployment, await deployment.serve());
    const actions = [{ action: 'invite', name: 'bo' }, { action: 'role', account: await admin.accountOf('ann') }];
    const roles = () => deployment.list('user', 'list').map(user => user.role);
    for (const action of actions) assert.match((await admin.act({ ...action, role: 'intren' })).text, /The config has no role/);
    assert.deepEqual(roles(), ['intern']);
    for (const action of actions) await admin.act({ ...action, role: 'clerk', new_role: 'on' });
    assert.deepEqual(roles(), ['clerk', 'clerk']);
  });
});

describe('one admin does not count as two', () => {
  /** Ann has asked for a change, after `prepare`. Bo is an admin too. */
  function requested(t, prepare = () => {}) {
    const deployment = Deployment.published(t, { governance: { governed: true }, admin: { roles: ['admin'] }, entities: { Customer, Sale: { operations: [] } } });
    const appoint = (name, ...words) => (deployment.run('user', 'add', name, ...words), deployment.run('admin', 'add', name, '--all-tenants'));
    appoint('ann', '--email', 'ann@example.com');
    appoint('bo');
    prepare(deployment, appoint);
    deployment.configure({ name: 'Renamed' });
    deployment.run('change', 'request', '--as', 'ann', '--reason', 'x');
    return { deployment, appoint, refusal: name => deployment.refused('change', 'approve', '1', '--as', name) };
  }

  it('by being removed and added again, or by appointing an approver afterwards', t => {
    const { deployment, appoint, refusal } = requested(t, made => made.run('user', 'add', 'cy'));
    deployment.run('user', 'remove', 'ann');
    appoint('ann');
    assert.match(refusal('ann'), /made this request/);
    deployment.run('admin', 'add', 'cy', '--all-tenants');
    deployment.run('user', 'add', 'di', '--role', 'admin');
    for (const name of ['cy', 'di']) assert.match(refusal(name), /became an admin/);
    deployment.refused('publish', '--yes');
    deployment.run('change', 'approve', '1', '--as', 'bo');
    deployment.publish();
  });

  it('through another account with the same id or address', t => {
    const { refusal } = requested(t, (deployment, appoint) => {
      deployment.sql(SHOP_SQL, 'north');
      deployment.run('tenant', 'add', 'north', '--source', deployment.source('north'));
      appoint('twin', '--tenant', 'north', '--id', 'ANN');
      appoint('alias', '--email', 'Ann@example.com');
    });
    for (const name of ['twin', 'alias']) assert.match(refusal(name), /author's id or e-mail address/);
  });

  it("with another admin's new key, whether it was issued after the request or before", t => {
    const { deployment, refusal } = requested(t, (made, appoint) => appoint('cy'));
    deployment.run('user', 'rotate', 'bo', '--by', 'someone else');
    assert.match(refusal('bo'), /got a new key/);
    deployment.run('change', 'reject', '1', '--as', 'bo');
    const again = deployment.run('change', 'request', '--as', 'ann', '--reason', 'x');
    assert.match(deployment.refused('change', 'approve', again, '--as', 'bo'), /^The login ".+" could be behind both this request and an approval by default\/bo/);
    deployment.refused('publish', '--yes');
    deployment.run('change', 'approve', again, '--as', 'cy');
    deployment.publish();
  });

  it("by issuing another admin's key at /admin, and signing in with it", async t => {
    const deployment = Deployment.published(t, { governance: { governed: true }, admin: { roles: ['admin'] }, entities: { Customer, Sale: { operations: [] } } });
    const [annKey, , cyKey] = ['ann', 'bo', 'cy'].map(name => deployment.run('user', 'add', name, '--role', 'admin'));
    const server = await deployment.serve();
    const ann = await Admin.byKey(server, annKey);
    const issued = await ann.act({ action: 'new-key', account: await ann.accountOf('bo') }, '/people');
    assert.match(issued.text, /bo cannot approve a change request of yours/);
    deployment.configure({ name: 'Renamed' });
    deployment.run('change', 'request', '--as', 'ann', '--reason', 'x');
    const approveWith = async key => {
      const admin = await Admin.byKey(server, key);
      const { form_token } = findForm((await admin.visit(`${server.origin}/changes`)).text, 'form_token').fields;
      return admin.visit(`${server.origin}/changes`, formPost({ form_token, request: '1', decision: 'approve' }));
    };
    const refused = await approveWith(issued.secret);
    assert.deepEqual([refused.status, /could be behind both/.test(refused.text)], [403, true]);
    assert.match(deployment.refused('publish', '--yes'), /waits for a second admin/);
    await approveWith(cyKey);
    deployment.publish();
  });
});
