// The newcomer's path over the public Chinook sample, against its known answers.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { it } from 'node:test';
import { allRows } from './support/answers.mjs';
import { MemoryProvider, connectClient, v2 } from './support/clients.mjs';
import { Deployment, shared } from './support/deployment.mjs';
import { Person } from './support/oauth.mjs';

const { file, skip } = shared('data/chinook/Chinook_Sqlite.sqlite');

function chinook(t) {
  const deployment = new Deployment(t);
  fs.writeFileSync(deployment.path('data.db'), fs.readFileSync(file));
  return deployment;
}

it('gives the known answers after init, publish, user add and serve', { skip }, async t => {
  const deployment = chinook(t);
  deployment.run('init', '--source', 'sqlite:data.db', '--expose', 'read');
  deployment.run('publish');
  const key = deployment.run('user', 'add', 'ann');
  const server = await deployment.serve();
  const client = await connectClient(v2, server.url, new MemoryProvider(url => new Person(key).consent(url)));
  t.after(() => client.close());
  const ask = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;

  assert.equal((await ask('describe', {})).entities.length, 11);
  const measures = [{ op: 'count' }, { op: 'sum', field: 'Total', as: 'total' }];
  assert.deepEqual((await ask('aggregate', { entity: 'Invoice', measures })).rows, [{ count: 412, total: '2328.60' }]);
  const [top] = (await ask('aggregate', { entity: 'Invoice', measures, group_by: ['Customer.Country'], sort: ['-total'] })).rows;
  assert.deepEqual([top['Customer.Country'], top.total], ['USA', '523.06']);
  const tracks = await allRows(ask, 'query_track', { fields: ['TrackId'], sort: ['-Composer'], limit: 500 });
  assert.deepEqual([tracks.length, new Set(tracks.map(track => track.TrackId)).size], [3503, 3503]);
  assert.match((await ask('query_customer', { id: 1 })).rows[0].Email, /^.\*\*\*@/);
});

it('gives each support representative their own customers and invoices', { skip }, t => {
  const deployment = chinook(t);
  const mine = { SupportRepId: '{{user.data.employee_id}}' };
  deployment.publish({ entities: { Customer: { operations: ['read'], rows: { read: mine } }, Invoice: { operations: ['read'], rows: { read: { Customer: mine } } } } });
  const reps = ['3', '4', '5'];
  for (const id of reps) deployment.run('user', 'add', id, '--data', `employee_id=${id}`);
  const counts = entity => reps.map(id => deployment.call(id, 'aggregate', { entity }).rows[0].count);
  assert.deepEqual(counts('Customer'), [21, 20, 18]);
  assert.equal(counts('Invoice').reduce((a, b) => a + b), 412);
});
