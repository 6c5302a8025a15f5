// Random changes, applied and then undone, leave every table exactly as it was. SEED and ROUNDS vary it.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { ALL, DIRECT, deskApi, firstParty, openLists, serial } from '../support/lists.mjs';
import { Random } from '../support/random.mjs';

const ROUNDS = Number(process.env.ROUNDS ?? 8);
const TABLES = ['folder', 'file', 'mark'];

// A tree, keys that cascade and that reset, and hidden values that only an exact copy restores.
const treeSql = Deployment => {
  const [bytes, odd] = Deployment.postgres
    ? ["'\\x00ff'", `timestamptz DEFAULT clock_timestamp(), more jsonb DEFAULT '{"a": 1.50}', tags text[] DEFAULT '{"a b",NULL}', span interval DEFAULT '1 month -2 days'`]
    : ["x'00ff'", "DEFAULT (CAST(x'c328' AS TEXT)), more DEFAULT 1.0, tags DEFAULT '1'"];
  return `
    CREATE TABLE folder (id ${serial(Deployment)}, parent INTEGER REFERENCES folder ON DELETE CASCADE, name TEXT, odd ${odd});
    CREATE TABLE file (id ${serial(Deployment)}, folder_id INTEGER REFERENCES folder ON DELETE CASCADE, name TEXT, size BIGINT, cost NUMERIC(8,2),
      twin INTEGER REFERENCES file ON DELETE SET NULL, ratio DOUBLE PRECISION, raw ${Deployment.postgres ? 'bytea' : 'BLOB'} DEFAULT ${bytes},
      letters INTEGER GENERATED ALWAYS AS (length(name)) STORED);
    CREATE TABLE mark (file_id INTEGER NOT NULL REFERENCES file ON DELETE CASCADE, word TEXT NOT NULL, name TEXT,
      folder_id INTEGER REFERENCES folder ON DELETE SET NULL, PRIMARY KEY (file_id, word));
    INSERT INTO folder (id, parent) VALUES (1, NULL), (2, 1), (3, 2), (4, 1), (5, NULL), (6, 5);
    INSERT INTO file (id, folder_id, twin, ratio) VALUES (1, 3, NULL, 0.1), (2, 3, 1, 1e-300), (3, 4, 2, NULL), (4, 6, 1, 2), (5, NULL, 4, 3);
    UPDATE file SET twin = 3 WHERE id = 1;
    INSERT INTO mark VALUES (1, 'a', '', 5), (1, 'b', NULL, 3), (4, 'a', 'x', 2), (5, 'a', 'y', 1);`;
};

export function undoSuite(Deployment) {
  it(`apply and then undo restores the database exactly (seed ${Random.SEED})`, async t => {
    const random = new Random();
    const [pick, some] = [items => random.pick(items), items => random.few(items)];
    const entities = {
      folder: { operations: ALL, fields: { id: 'show', parent: 'show', name: 'show' } },
      file: { operations: ALL, writes: DIRECT, fields: { '*': 'show', raw: 'hide' } },
      mark: { operations: ALL, writes: { create: 'direct' } },
    };
    const { deployment, server, ann } = await openLists(Deployment, t, { sql: treeSql(Deployment), entities, limits: { proposals_per_day: 100000 } });
    const api = deskApi(server, await firstParty(deployment, server)(ann.key));
    // Quoted, so that types and bytes count.
    const dump = () => deployment.sql(Deployment.postgres
      ? TABLES.map(table => `SELECT t::text FROM ${table} t ORDER BY 1;`).join('')
      : `.mode quote\n${TABLES.map(table => `SELECT * FROM ${table} ORDER BY 1, 2;`).join('')} SELECT hex(odd) FROM folder ORDER BY id;`);

    const idsOf = async table => (await ann.ask(`query_${table}`, { limit: 500 })).rows.map(({ id, file_id, word }) => id ?? { file_id, word });
    const randomCall = async () => {
      const [table, ids] = [pick(TABLES), Object.fromEntries(await Promise.all(TABLES.map(async name => [name, await idsOf(name)])))];
      const [name, folder_id] = [pick([null, '', "it's", 'é😀', '007']), pick([null, ...ids.folder])];
      const values = {
        folder: { name, parent: folder_id },
        file: { name, folder_id, twin: pick([null, ...ids.file]), size: pick([null, 0, '-9007199254740993']), cost: pick([null, '0.10', '5']), ratio: pick([null, 0.1 + 0.2, 1e21]) },
        mark: { name, folder_id },
      }[table];
      const operation = ids[table].length > 0 ? pick(['create', 'update', 'delete', 'delete']) : 'create';
      if (operation === 'create') return [`create_${table}`, { records: some(['c', 'd', 'e']).map(word => ({ ...values, ...(table === 'mark' && { word, file_id: pick([1, ...ids.file]) }) })) }];
      return [`${operation}_${table}`, { ids: some(ids[table]), ...(operation === 'update' && { set: Object.fromEntries(some(Object.entries(values))) }) }];
    };

    let undone = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const steps = [];
      for (let step = 0; step < 4; step++) {
        const [before, call] = [dump(), await randomCall()];
        const about = `round ${round}: ${JSON.stringify(call)}`;
        const answer = await ann.ask(...call);
        if (answer.status !== 'applied') assert.equal(dump(), before, about);
        if (!answer.status) {
          assert.match(answer, /^(CONSTRAINT|NOT_FOUND)/, about);
          continue;
        }
        const id = answer.change_id ?? answer.proposal_id;
        const { hash, cannot_undo } = (await api(`/${id}`)).json;
        assert.equal(cannot_undo, null, about);
        if (hash) assert.equal((await api(`/${id}/approve`, { hash })).json.status, 'applied', about);
        steps.unshift({ before, id, about });
      }
      for (const { before, id, about } of steps) {
        const { status, text } = await api(`/${id}/undo`, {});
        assert.deepEqual([status, dump()], [200, before], `${about} gave ${text.slice(0, 300)}`);
        undone += 1;
      }
    }
    assert.ok(undone >= ROUNDS * 3, `only ${undone} changes were made`);
  });
}
