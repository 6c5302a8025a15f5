// Five people whose reads of PostgreSQL reach a server at the same moment.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import { column, eventually } from './answers.mjs';
import { mcpPost } from './http.mjs';
import { AUTH_SQL, uid } from './postgres.mjs';

export const PEOPLE = [1, 2, 3, 4, 5];
// The row that a policy shows only under a group's deadline.
export const IN_GROUP = 99;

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

export class Crowd {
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

export const ALONE = PEOPLE.map(n => [n]);
export const own = answers => answers.map(answer => (Array.isArray(answer) ? answer.filter(id => id !== IN_GROUP) : answer));
