// What an owner's functions keep in a database session for one caller does not reach the next.
import assert from 'node:assert/strict';
import { after, describe, it } from 'node:test';
import { column, eventually } from './support/answers.mjs';
import { NOTES_SQL, deploymentsOn, startCluster, uid } from './support/postgres.mjs';
import { PgBouncer } from './support/services.mjs';

const cluster = await startCluster({ after });
const pooler = await new PgBouncer({ after }).start(cluster, ['authenticator']);

const MAY_WRITE = `DO $$ BEGIN EXECUTE format('GRANT CREATE ON DATABASE %I TO authenticator', current_database()); END $$;
  GRANT CREATE ON SCHEMA public TO authenticator; GRANT UPDATE ON note TO authenticated;`;
const NOTE = { operations: ['read', 'update'], writes: { update: 'direct' } };

const ownerIs = body => `CREATE FUNCTION me() RETURNS uuid LANGUAGE plpgsql AS $$ DECLARE kept uuid; BEGIN ${body} END $$;
  ALTER POLICY own ON note USING (owner = (SELECT me()));`;
const afterUpdate = body => `CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ${body} RETURN NEW; END $$;
  CREATE TRIGGER noted AFTER UPDATE ON note FOR EACH ROW EXECUTE FUNCTION noted();`;
const opensAllIf = test => `CREATE POLICY wide ON note USING (${test});`;

/** Two people, and one place in the pool for both. */
async function open(t, sql, { Deployment = deploymentsOn(cluster), postgres = {} } = {}) {
  const deployment = Deployment.published(t, { postgres: { pool: 1, ...postgres }, entities: { note: NOTE } }, NOTES_SQL + MAY_WRITE + sql);
  const server = await deployment.serve();
  const people = [null, await deployment.assistant(server, 'p1', '--id', uid(1)), await deployment.assistant(server, 'p2', '--id', uid(2))];
  return {
    deployment,
    people,
    seenBy: async n => column(await people[n].ask('query_note')),
    write: (n, id, body) => people[n].ask('update_note', { id, set: { body } }),
    bodyOf: id => deployment.sql(`SELECT body FROM note WHERE id = ${id}`),
  };
}

for (const [route, port] of [['directly', cluster.port], ['through a pooler', pooler.port]]) {
  describe(`a write that commits ${route}`, () => {
    for (const [what, sql] of [
      ["a policy's setting", ownerIs("RETURN coalesce(nullif(current_setting('app.me', true), ''), set_config('app.me', auth.uid()::text, false));")],
      ["a trigger's setting", afterUpdate("SET app.system = 'on';") + opensAllIf("current_setting('app.system', true) = 'on'")],
      ['a temporary table', afterUpdate('CREATE TEMP TABLE IF NOT EXISTS busy ();') + opensAllIf("to_regclass('pg_temp.busy') IS NOT NULL")],
      ['a held cursor', afterUpdate("EXECUTE 'DECLARE held CURSOR WITH HOLD FOR SELECT 1';") + opensAllIf("EXISTS (SELECT FROM pg_cursors WHERE name = 'held')")],
    ]) {
      it(`leaves nothing of ${what} to the next caller`, async t => {
        const { seenBy, write, bodyOf } = await open(t, sql, { Deployment: deploymentsOn(cluster, { port }) });
        await write(1, 1, 'mine');
        assert.deepEqual([bodyOf(1), await seenBy(2)], ['mine', [2]]);
        assert.match(await write(2, 3, 'theirs'), /^NOT_FOUND/);
        assert.equal(bodyOf(3), 'third');
      });
    }
  });
}

it('a write leaves nothing that a deferred trigger sets', async t => {
  const { deployment, seenBy, write } = await open(t, `
    CREATE FUNCTION late() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET app.system = 'on'; RETURN NEW; END $$;
    CREATE CONSTRAINT TRIGGER late AFTER UPDATE ON note DEFERRABLE FOR EACH ROW EXECUTE FUNCTION late();
    CREATE FUNCTION defer() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN SET CONSTRAINTS late DEFERRED; RETURN NEW; END $$;
    CREATE TRIGGER defer BEFORE UPDATE ON note FOR EACH ROW EXECUTE FUNCTION defer();
    ${opensAllIf("current_setting('app.system', true) = 'on'")}`);
  await write(1, 1, 'mine');
  assert.deepEqual([deployment.sql('SELECT body FROM note WHERE id = 1'), await seenBy(2)], ['mine', [2]]);
});

it('text is still UTF-8 after a write through a pooler to a database in Latin-1', async t => {
  class Latin extends deploymentsOn(cluster, { port: pooler.port }) {
    database() {
      if (this.databases.size === 0) cluster.sql("CREATE DATABASE latin ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0");
      this.databases.add('latin');
      return 'latin';
    }
  }
  const grants = 'GRANT USAGE ON SCHEMA auth TO authenticated; GRANT SELECT ON note TO authenticated;';
  const { people, write } = await open(t, grants, { Deployment: Latin });
  await write(1, 1, 'café');
  await write(1, 3, 'naïve');
  assert.deepEqual(column(await people[1].ask('query_note'), 'body'), ['café', 'naïve']);
});

describe('fresh_connections', () => {
  const postgres = { fresh_connections: true };

  for (const [what, sql] of [
    ['a setting that is no longer null', ownerIs(`IF current_setting('app.first', true) IS NOT NULL THEN RETURN '${uid(1)}'; END IF;
      PERFORM set_config('app.first', 'yes', true); RETURN auth.uid();`)],
    ['a prepared statement', ownerIs(`IF NOT EXISTS (SELECT FROM pg_prepared_statements WHERE name = 'mine') THEN
      EXECUTE format('PREPARE mine AS SELECT %L::uuid', auth.uid()); END IF; EXECUTE 'EXECUTE mine' INTO kept; RETURN kept;`)],
  ]) {
    it(`keeps ${what} from the next caller`, async t => {
      const { seenBy } = await open(t, sql, { postgres });
      assert.deepEqual([await seenBy(1), await seenBy(2), await seenBy(1)], [[1, 3], [2], [1, 3]]);
    });
  }

  it('leaves no connection open after a read or a write', async t => {
    const { deployment, seenBy, write, bodyOf } = await open(t, '', { postgres });
    const sessions = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND usename = 'authenticator'";
    await write(1, 1, 'mine');
    await eventually(() => assert.deepEqual([bodyOf(1), deployment.sql(sessions)], ['mine', '0']));
    await seenBy(2);
    await eventually(() => assert.equal(deployment.sql(sessions), '0'));
  });

  it('is a fault to doctor behind a pooler', t => {
    const deployment = deploymentsOn(cluster, { port: pooler.port }).published(t, { postgres, entities: { note: { operations: ['read'] } } }, NOTES_SQL);
    const { status, stdout } = deployment.attempt('doctor');
    assert.deepEqual([status, /A pooler reuses its sessions/.test(stdout)], [1, true]);
  });
});
