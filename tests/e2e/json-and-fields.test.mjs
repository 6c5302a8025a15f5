import { after, describe } from 'node:test';
import { jsonAndFieldSuite } from './suites/json-and-fields.mjs';
import { OnSqlite, ownedOn } from './support/loading.mjs';
import { startCluster } from './support/postgres.mjs';

const cluster = await startCluster({ after });

describe('SQLite', () => jsonAndFieldSuite(OnSqlite, 'JSON'));

describe('PostgreSQL', () => {
  class AsOwner extends ownedOn(cluster) {
    config = { postgres: { role: 'none' } };

    tables(sql) {
      super.tables(`RESET ROLE; GRANT CREATE ON DATABASE "${this.database()}" TO owner; SET ROLE owner; ${sql}`);
    }
  }
  jsonAndFieldSuite(AsOwner, 'jsonb');
});
