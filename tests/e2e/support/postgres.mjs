// Deployments over PostgreSQL, with the roles and functions that a Supabase project has.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { Deployment } from './deployment.mjs';
import { Postgres } from './services.mjs';

const ROLES = `
  CREATE ROLE authenticated;
  CREATE ROLE service_role BYPASSRLS;
  CREATE ROLE authenticator LOGIN NOINHERIT PASSWORD '${Postgres.PASSWORD}' IN ROLE authenticated, service_role;
  CREATE ROLE owner LOGIN PASSWORD '${Postgres.PASSWORD}';`;

const TEMPLATE = `
  ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO authenticated, service_role;
  ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO authenticated, service_role;`;

export const AUTH_SQL = `
  CREATE SCHEMA auth;
  CREATE TABLE auth.users (id uuid PRIMARY KEY, encrypted_password text);
  CREATE FUNCTION auth.jwt() RETURNS jsonb LANGUAGE sql STABLE RETURN
    coalesce(nullif(current_setting('request.jwt.claim', true), ''), nullif(current_setting('request.jwt.claims', true), ''))::jsonb;
  CREATE FUNCTION auth.uid() RETURNS uuid LANGUAGE sql STABLE RETURN
    coalesce(nullif(current_setting('request.jwt.claim.sub', true), ''), nullif(current_setting('request.jwt.claims', true), '')::jsonb ->> 'sub')::uuid;`;

/** The nth person's id in the application. */
export const uid = n => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`;

/** Notes that row-level security gives each to its owner: 1 and 3 to person 1, and 2 to person 2. */
export const NOTES_SQL = `${AUTH_SQL}
  CREATE TABLE note (id int PRIMARY KEY, owner uuid, body text);
  INSERT INTO note VALUES (1, '${uid(1)}', 'first'), (2, '${uid(2)}', 'second'), (3, '${uid(1)}', 'third');
  ALTER TABLE note ENABLE ROW LEVEL SECURITY;
  CREATE POLICY own ON note TO authenticated USING (owner = auth.uid());`;

export async function startCluster(context, ...settings) {
  const cluster = await new Postgres(context).start(...settings);
  cluster.sql(ROLES);
  cluster.sql(TEMPLATE, 'template1');
  return cluster;
}

let stateDatabases = 0;

/** A new database for state, whose owner is no superuser. Gives { url, sql }. */
export function stateDatabase(cluster, port = cluster.port) {
  const name = `state${++stateDatabases}`;
  cluster.sql(`CREATE DATABASE ${name} OWNER owner TEMPLATE template0`);
  return { url: cluster.url(name, 'owner', port), sql: text => cluster.sql(`SET search_path = postern_state; ${text}`, name) };
}

/** A kind of Deployment whose databases are in `cluster`, reached at `port`. */
export function deploymentsOn(cluster, { port = cluster.port, config = {} } = {}) {
  return class extends Deployment {
    databases = new Set();
    config = config;

    /** Its name in the cluster. It is made on first use. */
    database(database = 'data') {
      const name = `${path.basename(this.folder).slice(-6)}_${database}`;
      if (!this.databases.has(name)) cluster.sql(`CREATE DATABASE "${name}"`);
      this.databases.add(name);
      return name;
    }

    source(database, login = 'authenticator') {
      return cluster.url(this.database(database), login, port);
    }

    sql(text, database) {
      return cluster.sql(text, this.database(database));
    }
  };
}

/** A key and a certificate for 127.0.0.1, as PEM. */
export function selfSigned() {
  const words = ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', '-', '-subj', '/CN=127.0.0.1'];
  return execFileSync('openssl', words, { encoding: 'utf8', stdio: 'pipe' });
}
