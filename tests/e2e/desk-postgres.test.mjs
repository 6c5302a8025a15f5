// The desk on PostgreSQL, under the migration.
import { after } from 'node:test';
import { deskSuite } from './suites/desk.mjs';
import { writableOn } from './support/lists.mjs';
import { startCluster } from './support/postgres.mjs';

deskSuite(writableOn(await startCluster({ after }), { migration: true, config: { postgres: { direct: true } } }));
