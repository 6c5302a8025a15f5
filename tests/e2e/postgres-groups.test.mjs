// Reads that arrive together share a transaction, and nothing else.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { after, before, describe, it } from 'node:test';
import { column, eventually } from './support/answers.mjs';
import { mcpPost } from './support/http.mjs';
import { Decider } from './support/lists.mjs';
import { AUTH_SQL, deploymentsOn, startCluster, uid } from './support/postgres.mjs';
import { PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });
const PEOPLE = [1, 2, 3, 4, 5];
// The row that a policy shows only under a group's deadline.
const IN_GROUP = 99;

// The policy's helper remembers the first person that it sees, as some do to save time.
const SQL = `${AUTH_SQL}
  CREATE TABLE note (id int PRIMARY KEY, owner uuid, body text);
  INSERT INTO note SELECT n, ('${uid(0).slice(0, -1)}' || n)::uuid FROM generate_series(1, 6) n;
  INSERT INTO note VALUES (${IN_GROUP});
  CREATE TABLE trouble (who uuid, kind text);
  CREATE FUNCTION me() RETURNS uuid LANGUAGE plpgsql STABLE AS $$ BEGIN
    IF EXISTS (SELECT FROM trouble WHERE who = auth.uid() AND kind = 'fails') THEN PERFORM 1 / 0; END IF;
    IF EXISTS (SELECT FROM trouble WHERE who = auth.uid() AND kind = 'slow') THEN PERFORM pg_sleep(0.2); END IF;
    RETURN coalesce(nullif(current_setting('app.local', true), ''), nullif(current_setting('app.session', true), ''),
      set_config('app.local', set_config('app.session', auth.uid()::text, false), true))::uuid;
  END $$;
  ALTER TABLE note ENABLE ROW LEVEL SECURITY;
  CREATE POLICY own ON note USING (owner = (SELECT me()) OR (id = ${IN_GROUP} AND current_setting('statement_timeout') = '50ms'));`;

const MAY_WRITE = `DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO authenticator', current_database()); END $$;
  GRANT CREATE ON SCHEMA public TO authenticator; GRANT UPDATE ON note TO authenticated;`;

class Crowd {
  #limit = 10;

  async start(context, Deployment, { sql = '', note = {} } = {}) {
    context.after(() => this.agent.destroy());
    this.agent = new http.Agent({ keepAlive: true });
    this.deployment = Deployment.published(context, { entities: { note: { operations: ['read'], tenant: 'rls', ...note } } }, SQL + sql);
    this.server = await this.deployment.serve(['serve', '--loops', '1']);
    this.people = [];
    for (const n of PEOPLE) this.people.push(await this.deployment.assistant(this.server, `p${n}`, '--id', uid(n)));
    return this;
  }

  #post(person) {
    const params = { name: 'query_note', arguments: { limit: this.#limit } };
    const { body, ...options } = mcpPost(person.access_token, { jsonrpc: '2.0', id: 1, method: 'tools/call', params });
    const request = http.request(this.server.url, { ...options, agent: this.agent }).end(body);
    const answer = once(request, 'response').then(async ([response]) => {
      const { result } = JSON.parse((await response.toArray()).join(''));
      return result.isError ? result.content[0].text.split(':')[0] : column(result.structuredContent);
    });
    return { sent: once(request, 'finish'), answer };
  }

  /** Each one's row ids or refusal, from requests that the server finds waiting side by side. */
  async askTogether(people = this.people) {
    await Promise.all(people.map(() => new Promise(resolve => http.get(`${this.server.origin}/health`, { agent: this.agent }, reply => reply.resume().on('end', resolve)))));
    process.kill(this.server.pid, 'SIGSTOP');
    const posts = people.map(person => this.#post(person));
    await Promise.all(posts.map(post => post.sent)).finally(() => process.kill(this.server.pid, 'SIGCONT'));
    return Promise.all(posts.map(post => post.answer));
  }

  /** Takes a new statement, and asks until it is being shared. */
  async share() {
    ++this.#limit;
    await eventually(async () => {
      await this.#post(this.people[0]).answer;
      assert.deepEqual(await this.askTogether(), PEOPLE.map(n => [n, IN_GROUP]));
    });
  }
}

const ALONE = PEOPLE.map(n => [n]);
const own = answers => answers.map(answer => (Array.isArray(answer) ? answer.filter(id => id !== IN_GROUP) : answer));

describe('reads in a group', () => {
  const crowd = new Crowd();
  const ends = [];
  before(() => crowd.start({ after: end => ends.push(end) }, deploymentsOn(cluster), { sql: MAY_WRITE, note: { operations: ['read', 'update'] } }));
  after(() => Promise.all(ends.map(end => end())));

  async function afterChange(t, change, undo) {
    await crowd.share();
    crowd.deployment.sql(change);
    t.after(() => crowd.deployment.sql(undo));
    return crowd.askTogether();
  }

  it("each get their own rows, whatever a policy's function set for the one before", async () => {
    await crowd.share();
    assert.deepEqual(own(await crowd.askTogether([...crowd.people].reverse())), [...ALONE].reverse());
  });

  it('are all of one tenant', async () => {
    crowd.deployment.run('tenant', 'add', 'other', '--shared');
    const stranger = await crowd.deployment.assistant(crowd.server, 'p6', '--tenant', 'other', '--id', uid(6));
    await crowd.share();
    await eventually(async () => assert.deepEqual(await crowd.askTogether([...crowd.people, stranger]), [...PEOPLE.map(n => [n, IN_GROUP]), [6]]));
  });

  it('are read again alone if one fails, and only that one is refused', async t => {
    const answers = await afterChange(t, `INSERT INTO trouble VALUES ('${uid(3)}', 'fails')`, 'TRUNCATE trouble');
    assert.deepEqual(own(answers), [[1], [2], 'INVALID_ARGUMENT', [4], [5]]);
  });

  it('are read again alone if one is slow, and that one gets its own deadline', async t => {
    const answers = await afterChange(t, `INSERT INTO trouble VALUES ('${uid(2)}', 'slow')`, 'TRUNCATE trouble');
    assert.deepEqual([own(answers), answers[1]], [ALONE, [2]]);
  });

  it('are all refused once row-level security is off', async t => {
    const answers = await afterChange(t, 'ALTER TABLE note DISABLE ROW LEVEL SECURITY', 'ALTER TABLE note ENABLE ROW LEVEL SECURITY');
    assert.deepEqual(answers, PEOPLE.map(() => 'SOURCE_CHANGED'));
  });

  it('leave out a connection that its person has paused', async t => {
    await crowd.share();
    const { key, client_id } = crowd.people[3];
    const person = new Decider(crowd.server, key);
    await person.setMode(client_id, 'paused');
    t.after(() => person.setMode(client_id, 'full'));
    assert.deepEqual(own(await crowd.askTogether()), [[1], [2], [3], 'PAUSED', [5]]);
  });

  it("still get their claims where a function of the owner's has the name of one that sets them", async () => {
    crowd.deployment.sql(`CREATE FUNCTION num_nulls(text, text, text) RETURNS int LANGUAGE sql AS 'SELECT 0'`);
    await crowd.share();
  });

  it('do not share a plan into which an immutable function froze the first caller', async () => {
    await crowd.share();
    crowd.deployment.sql(`CREATE FUNCTION frozen() RETURNS uuid LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN auth.uid(); END';
      ALTER POLICY own ON note USING (owner = frozen())`);
    assert.deepEqual(await crowd.askTogether(), ALONE);
  });
});

describe('reads stay alone', () => {
  async function assertAlone(crowd) {
    for (let round = 0; round < 5; ++round) assert.deepEqual(await crowd.askTogether(), ALONE);
  }

  it('behind a pooler', async t => {
    const pooler = await new PgBouncer(t).start(cluster, ['authenticator']);
    await assertAlone(await new Crowd().start(t, deploymentsOn(cluster, { port: pooler.port })));
  });

  it('where the role may read only some columns, and so cannot lock the table', async t => {
    const sql = 'REVOKE SELECT ON note FROM authenticated; GRANT SELECT (id, owner) ON note TO authenticated;';
    await assertAlone(await new Crowd().start(t, deploymentsOn(cluster), { sql }));
  });
});
