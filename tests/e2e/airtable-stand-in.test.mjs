// The stand-in for Airtable, against recordings of the real service and the official client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import OfficialClient from 'airtable';
import { Airtable, RATE_LIMITED, defineTables } from './support/airtable.mjs';
import { shared } from './support/deployment.mjs';
import { send } from './support/http.mjs';

const airtable = await new Airtable().start({ after });
const recordings = shared('data/airtable-recorded/recorded-exchanges.json');

describe('the stand-in for Airtable', () => {
  it('gives every recorded answer to a read', { skip: recordings.skip }, async t => {
    airtable.saysNotFound = true;
    t.after(() => (airtable.saysNotFound = false));
    const exchanges = JSON.parse(fs.readFileSync(recordings.file));
    const { tables } = exchanges.find(one => one.response.tables).response;
    const listed = exchanges.filter(one => one.response.bases).map(one => one.response.bases[0]);
    // The first base's schema was refused. Its two tables are those of the second, under other ids.
    const ids = { All: 'tblsdYOTFAzBLHXTr', Empty: 'tbln73pmkdKl4Khj1' };
    const first = airtable.add(tables.filter(table => ids[table.name]).map(table => ({ ...table, id: ids[table.name] })), listed[0]);
    const bases = [Object.assign(first, { hidesSchema: true }), airtable.add(tables, listed[1])];
    const store = (table, { id, fields, createdTime }) => {
      const blank = Object.fromEntries(table.definition.fields.map(field => [field.name, null]));
      table.put({ id, ...blank, ...fields }, createdTime);
    };
    for (const base of bases) {
      const all = exchanges.find(one => one.path.includes(base.id) && one.response.records?.length === 3);
      for (const record of all.response.records) store(base.table('All'), record);
    }

    // It takes no writes, so each one's recorded outcome is put in its tables.
    let base = first;
    let compared = 0;
    for (const { method, path, query = {}, status, response } of exchanges) {
      base = bases.find(one => path.includes(one.id) || response.bases?.[0].id === one.id) ?? base;
      if (method !== 'GET') {
        const table = base.table(path.split('/')[3]);
        for (const record of response.records ?? []) record.deleted ? table.remove(record.id) : store(table, record);
        continue;
      }
      const search = Object.entries(query).map(pair => pair.join('=')).join('&');
      const answer = await send(`${airtable.origin}${path}?${search}`, { headers: { authorization: `Bearer ${status === 401 ? 'wrong' : base.token}` } });
      // Airtable promises no order.
      const sorted = body => ({ ...body, records: body.records?.toSorted((a, b) => a.id.localeCompare(b.id)) });
      assert.deepEqual([answer.status, sorted(answer.json)], [status, sorted(response)], `${path}?${search}`);
      compared++;
    }
    assert.equal(compared, exchanges.filter(one => one.method === 'GET').length);
    t.diagnostic(`${compared} reads`);
  });

  it('is accepted by the official client', async () => {
    const base = airtable.add(defineTables({ 'Odd / name': { Name: 'singleLineText', Size: 'number', Done: 'checkbox' } }));
    const ids = base.table('Odd / name').fill(Array.from({ length: 250 }, (_, i) => ({ Name: `n${i}`, Size: i, Done: i > 0 })));
    const open = apiKey => new OfficialClient({ apiKey, endpointUrl: airtable.origin, noRetryIfRateLimited: true }).base(base.id);
    const table = open(base.token)('Odd / name');

    assert.deepEqual((await table.select().all()).map(record => record.id), ids);
    assert.equal(base.requests.length, 3);
    assert.deepEqual((await table.find(ids[0])).fields, { Name: 'n0', Size: 0 });
    const { id } = base.table('Odd / name').field('Size');
    const [found] = await table.select({ fields: [id], returnFieldsByFieldId: true, filterByFormula: '{Name}="n7"' }).all();
    assert.deepEqual(found.fields, { [id]: 7 });

    await assert.rejects(open('wrong')('Odd / name').select().all(), { error: 'AUTHENTICATION_REQUIRED', statusCode: 401 });
    await assert.rejects(open(base.token)('Other').select().all(), { statusCode: 403 });
    await assert.rejects(table.select({ fields: ['Nope'] }).all(), { error: 'UNKNOWN_FIELD_NAME', statusCode: 422 });
    base.intercept = () => RATE_LIMITED;
    await assert.rejects(table.select().all(), { error: 'TOO_MANY_REQUESTS', statusCode: 429 });
  });
});
