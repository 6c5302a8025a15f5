// Writes and the desk on PostgreSQL, under the migration.
import { after } from 'node:test';
import { deskSuite } from './suites/desk.mjs';
import { undoSuite } from './suites/undo.mjs';
import { writeSuite } from './suites/writes.mjs';
import { writableOn } from './support/lists.mjs';
import { startCluster } from './support/postgres.mjs';

const cluster = await startCluster({ after });
const Deployment = writableOn(cluster, { migration: true, config: { postgres: { direct: true } } });
writeSuite(Deployment);
deskSuite(Deployment);
undoSuite(Deployment);
