// Deployments for the owner's commands, which write with the source's own login.
import fs from 'node:fs';
import path from 'node:path';
import { Deployment } from './deployment.mjs';
import { deploymentsOn } from './postgres.mjs';

function withFiles(Base) {
  return class extends Base {
    /** One with these tables and this config, and nothing published. */
    static of(context, sql, config = {}) {
      const deployment = new this(context);
      deployment.tables(sql);
      deployment.configure(config);
      return deployment;
    }

    tables(sql, database) {
      this.sql(sql, database);
    }

    /** Writes a file in the deployment, and gives its path. */
    file(name, content) {
      fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
      fs.writeFileSync(this.path(name), content);
      return this.path(name);
    }

    /** The rows of a query, each as its values between bars. */
    rows(query, database) {
      return this.sql(query, database).split('\n').filter(Boolean);
    }
  };
}

export const OnSqlite = withFiles(Deployment);

/** Its login owns the tables, and may become the role that reads. */
export function ownedOn(cluster) {
  cluster.sql('GRANT authenticated TO owner');
  return class extends withFiles(deploymentsOn(cluster)) {
    source(database, login = 'owner') {
      return super.source(database, login);
    }

    tables(sql, database) {
      this.sql(`GRANT CREATE ON SCHEMA public TO owner; SET ROLE owner;
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO authenticated; ${sql}`, database);
    }
  };
}
