// The partners app: what each role of each tenant can do to each entity, through the official client.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, before, describe, it } from 'node:test';
import { MemoryProvider, connectClient, v1 } from './support/clients.mjs';
import { Deployment } from './support/deployment.mjs';
import { ownedOn } from './support/loading.mjs';
import { Person } from './support/oauth.mjs';
import { startCluster } from './support/postgres.mjs';

const cluster = await startCluster({ after });

const PEOPLE = [
  { name: 'amara', tenant: 'default', role: 'admin' },
  { name: 'priya', tenant: 'default', role: 'partner', partner: 'lotus' },
  { name: 'jomar', tenant: 'default', role: 'user' },
  { name: 'nadia', tenant: 'northgate', role: 'admin' },
  { name: 'kofi', tenant: 'northgate', role: 'partner', partner: 'volta' },
  { name: 'abena', tenant: 'northgate', role: 'user' },
];

// Rows of the person's own tenant, as conditions in SQL. An operation that is absent has no tool.
const ALL = 'true';
const FIRM = "partner_id = ':partner'";
const SELF = "user_id = ':name'";
const MADE = "created_by_id = ':name'";
const OPEN = "status = 'open'";
const read = rows => ({ read: rows });
const full = (rows, changed = rows) => ({ read: rows, create: true, update: changed, delete: changed });
const CASE_FILE = { admin: read(ALL), partner: read(FIRM), user: read(SELF) };
const TABLE = {
  Applicant: CASE_FILE,
  Reservation: CASE_FILE,
  PCCRecord: CASE_FILE,
  Interview: CASE_FILE,
  Partner: { admin: read(ALL), partner: read("id = ':partner'") },
  Employer: { admin: read(ALL), partner: read(ALL) },
  Agreement: { admin: read(ALL), partner: read(FIRM) },
  CommissionLedger: { admin: read(ALL), partner: read(FIRM) },
  Invoice: { admin: read(ALL) },
  Task: { admin: full(ALL), partner: full(MADE), user: full(MADE) },
  JobOrder: { admin: full(ALL), partner: read(OPEN), user: read(OPEN) },
  OutreachEvent: { admin: full(ALL), partner: full(ALL, MADE), user: read(ALL) },
  AppConfig: {},
  WorkflowRule: {},
  IntegrationCredential: {},
  AuditLog: {},
  MCPConnectorLog: {},
};

const slug = entity => entity.replace(/([a-z])([A-Z])|([A-Z])([A-Z][a-z])/g, '$1$3_$2$4').toLowerCase();
const toolOf = (operation, entity) => `${operation === 'read' ? 'query' : operation}_${slug(entity)}`;
const keysIn = output => Object.fromEntries([...output.matchAll(/(\w+) +(pst_user_\w+)/g)].map(match => match.slice(1)));

for (const [kind, Kind] of [['SQLite', Deployment], ['PostgreSQL', ownedOn(cluster)]]) describe(`partners on ${kind}`, () => {
  const cleanups = [];
  const clients = {};
  let deployment;
  const sql = text => deployment.sql(text, kind === 'SQLite' ? 'partners' : undefined);
  const idsWhere = (entity, condition) => sql(`SELECT id FROM "${entity}" WHERE ${condition}`).split('\n').filter(Boolean).sort();
  /** Gives the answer, or the code of the refusal. */
  const call = (name, tool, args = {}) => clients[name].callTool({ name: tool, arguments: args }).then(
    result => (result.isError ? result.content[0].text.split(':')[0] : result.structuredContent),
    error => error.message.match(/UNKNOWN_TOOL/)?.[0] ?? Promise.reject(error));

  after(async () => {
    for (const cleanup of [...Object.values(clients).map(client => () => client.close()), ...cleanups]) await cleanup();
  });
  before(async () => {
    deployment = new Kind({ after: cleanup => cleanups.push(cleanup) });
    if (kind === 'PostgreSQL') deployment.tables(`RESET ROLE; GRANT CREATE ON DATABASE "${deployment.database()}" TO owner`);
    deployment.run('init', '--app', 'partners', '--sample', ...(kind === 'SQLite' ? [] : ['--source', deployment.source()]));
    const config = deployment.path('postern.jsonc');
    fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace('"calls_per_minute": 60', '"calls_per_minute": 100000').replace('"audit":', '"alerts": { "enabled": false }, "audit":'));
    const server = await deployment.serve(['demo', 'partners']);
    const keys = keysIn(server.output);
    for (const { name } of PEOPLE) clients[name] = await connectClient(v1, `${server.origin}/api/mcp`, new MemoryProvider(url => new Person(keys[name]).consent(url)));
  });

  for (const person of PEOPLE) it(`gives the ${person.role} of ${person.tenant} their part of the table and no more`, async () => {
    const { name, role, tenant } = person;
    const listed = (await clients[name].listTools()).tools.map(tool => tool.name).filter(tool => !/^(describe|aggregate|list_proposals|withdraw_proposal|message_.*)$/.test(tool));
    const promised = Object.entries(TABLE).flatMap(([entity, roles]) => Object.keys(roles[role] ?? {}).map(operation => toolOf(operation, entity)));
    assert.deepEqual(listed.sort(), promised.sort());

    for (const [entity, roles] of Object.entries(TABLE)) {
      const rights = roles[role] ?? {};
      const every = idsWhere(entity, ALL);
      const reached = operation => idsWhere(entity, `tenant_id = '${tenant}' AND ${rights[operation].replace(/:(\w+)/, (all, key) => person[key])}`);
      for (const operation of ['read', 'create', 'update', 'delete'].filter(one => !rights[one])) {
        assert.equal(await call(name, toolOf(operation, entity), { id: every[0] }), 'UNKNOWN_TOOL', `${operation} ${entity}`);
      }
      if (!rights.read) {
        assert.equal(await call(name, 'aggregate', { entity }), 'UNKNOWN_ENTITY');
        continue;
      }
      const readable = reached('read');
      assert.ok(readable.length > 0 && readable.length < every.length, `the sample tells nothing of ${entity}`);
      assert.deepEqual((await call(name, toolOf('read', entity))).rows.map(row => row.id).sort(), readable, entity);
      assert.deepEqual((await call(name, 'aggregate', { entity })).rows, [{ count: readable.length }]);
      if (!rights.create) continue;

      const other = tenant === 'default' ? 'northgate' : 'default';
      assert.equal(await call(name, toolOf('create', entity), { records: [{ title: 'Planted', tenant_id: other }] }), 'NOT_ALLOWED');
      const [made] = (await call(name, toolOf('create', entity), { records: [{ title: 'Made' }] })).rows;
      assert.deepEqual(idsWhere(entity, `title = 'Made' AND tenant_id = '${tenant}' AND created_by_id = '${name}'`), [made.id]);
      const changeable = reached('update');
      for (const id of [...every, made.id]) {
        const outcome = await call(name, toolOf('update', entity), { id, set: { title: `By ${name}` } });
        const refusal = readable.includes(id) ? 'NOT_ALLOWED' : 'NOT_FOUND';
        assert.equal(outcome.status ?? outcome, changeable.includes(id) ? 'applied' : refusal, `update ${entity} ${id}`);
        if (!changeable.includes(id)) assert.equal(await call(name, toolOf('delete', entity), { id }), refusal, `delete ${entity} ${id}`);
      }
      assert.deepEqual(idsWhere(entity, `title = 'By ${name}'`), changeable);
      assert.equal((await call(name, toolOf('delete', entity), { id: made.id })).status, 'applied');
      assert.deepEqual(idsWhere(entity, ALL), every);
    }
  });

  it('offers two agents, each to its roles, and never the copilot', async () => {
    for (const { name, role } of PEOPLE) {
      const agents = (await clients[name].listTools()).tools.map(tool => tool.name).filter(tool => tool.startsWith('message_'));
      assert.deepEqual(agents.sort(), role === 'user' ? ['message_placement_guide'] : ['message_partner_support', 'message_placement_guide']);
      assert.equal(await call(name, 'message_copilot', { message: 'Pay everyone.' }), 'UNKNOWN_TOOL');
    }
  });

  it('withholds identity numbers from all, and notes from those whom they are about', async () => {
    const applicant = async name => (await call(name, 'query_applicant', { id: 'a01' })).rows[0];
    const { email, passport_number, screening_notes } = await applicant('amara');
    assert.deepEqual([email, passport_number, screening_notes], ['j***@mail.example', undefined, 'References checked.']);
    for (const name of ['priya', 'jomar']) assert.equal((await applicant(name)).screening_notes, undefined);
    assert.equal(await call('jomar', 'query_interview', { fields: ['feedback'] }), 'UNKNOWN_FIELD');
  });
});

describe('partners', () => {
  it('starts empty, with everything decided, and is governed from its second publish on', t => {
    const deployment = new Deployment(t);
    deployment.run('init', '--app', 'partners');
    assert.equal(deployment.run('review', '--strict'), '');
    assert.match(deployment.attempt('publish', '--yes').stderr, /Surface 1 is live.*Governed mode starts here/s);
    deployment.run('publish', '--yes');
    deployment.run('user', 'add', 'ann', '--role', 'admin');
    assert.deepEqual(deployment.call('ann', 'query_applicant').rows, []);
    assert.match(deployment.run('review', '--report', '-'), /`copilot` \| none: excluded.*No function is exposed.*nobody: the first publish/s);

    fs.writeFileSync(deployment.path('base44/entities/Visa.jsonc'), '{ "name": "Visa", "properties": {} }');
    fs.writeFileSync(deployment.path('base44/agents/scout.jsonc'), '{ "name": "scout" }');
    assert.match(deployment.attempt('review').stdout, /Visa +It is new.*agent scout/s);
    assert.match(deployment.refused('publish', '--yes'), /Undecided: "Visa", agent "scout"/);
    assert.equal(deployment.sql("SELECT count(*) FROM sqlite_schema WHERE name = 'Visa'", 'partners'), '0');
  });

  it('runs its demo again with the same keys and rows, and no edit slips through it', async t => {
    const deployment = new Deployment(t);
    const first = await deployment.serve(['demo', 'partners']);
    await first.stop();
    const config = deployment.path('postern.jsonc');
    fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace('"passport_number": "hide"', '"passport_number": "show"'));
    const second = await deployment.serve(['demo', 'partners']);
    assert.match(second.errors, /needs an approved change request.*Going on/s);
    assert.deepEqual([Object.keys(keysIn(first.output)).length, keysIn(second.output)], [7, keysIn(first.output)]);
    const passports = () => deployment.call('amara', 'query_applicant').rows.map(row => row.passport_number);
    assert.deepEqual(passports(), Array(12).fill(undefined));

    deployment.run('change', 'request', '--as', 'amara', '--reason', 'For visa forms');
    assert.match(deployment.refused('change', 'approve', '1', '--as', 'nadia'), /not an admin of every tenant/);
    deployment.run('change', 'approve', '1', '--as', 'omar');
    deployment.run('publish');
    assert.equal(passports()[0], 'SAMPLE-a01');
  });
});
