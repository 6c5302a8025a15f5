// postern documents load, judged by what the search tools then find.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { after, describe, it } from 'node:test';
import { OnSqlite, ownedOn } from './support/loading.mjs';
import { startCluster } from './support/postgres.mjs';

const OnPostgres = ownedOn(await startCluster({ after }));

const NOTES = 'CREATE TABLE note (id TEXT PRIMARY KEY, org TEXT, heading TEXT, path TEXT, words TEXT);';
const CONFIG = {
  entities: { note: { operations: ['read'], tenant: { org: '{{user.tenant}}' } } },
  tools: { find: { description: 'Notes.', search: { entity: 'note', title: 'heading', source: 'path', body: 'words' } } },
};

const load = (deployment, name, ...flags) => deployment.run('documents', 'load', name, deployment.path('docs'), ...flags);
const refusal = (deployment, name, ...flags) => deployment.refused('documents', 'load', name, deployment.path('docs'), ...flags);
const found = (deployment, user, query, tool = 'find') => deployment.call(user, tool, { query }).rows.map(row => `${row.source}: ${row.title}`);

function documentsSuite(Kind) {
  it('loads before the first publish, updates, and prunes only its own', t => {
    const deployment = Kind.of(t, `${NOTES} INSERT INTO note VALUES ('web', 'default', 'Page', 'https://example.com/a.md', 'walrus')`, CONFIG);
    deployment.file('docs/a.md', '\ufeff---\r\ntitle: "Gift policy"\r\ntags: zebra\r\n---\r\n# Other\r\nWe accept otters.');
    deployment.file('docs/deep/b.MD', '```\n# code\n```\n## Thanks ##\nWrite to badgers.');
    deployment.file('docs/plain notes.txt', '# not a heading\nherons');
    assert.equal(load(deployment, 'find'), 'find: 3 files, in parts: 3 added, 0 updated, 0 unchanged, 0 removed.');
    deployment.publish();
    deployment.run('user', 'add', 'ann');
    assert.deepEqual(found(deployment, 'ann', 'otter badger heron zebra').sort(), ['a.md: Gift policy', 'deep/b.MD: Thanks', 'plain notes.txt: plain notes']);

    deployment.file('docs/a.md', 'Renamed\n===\nWe accept voles.');
    deployment.file('docs/plain notes.txt', 'voles');
    fs.rmSync(deployment.path('docs/deep'), { recursive: true });
    assert.equal(load(deployment, 'note'), 'note: 2 files, in parts: 1 added, 1 updated, 0 unchanged, 1 removed.');
    assert.deepEqual(found(deployment, 'ann', 'otter badger heron'), ['deep/b.MD: Thanks']);
    load(deployment, 'note', '--prune');
    assert.deepEqual(found(deployment, 'ann', 'badger vole walrus').sort(), ['a.md: Renamed', 'https://example.com/a.md: Page', 'plain notes.txt: plain notes']);
  });

  it('keeps the documents of tenants that share a source apart', t => {
    const deployment = Kind.of(t, NOTES, CONFIG);
    for (const tenant of ['north', 'south']) {
      deployment.run('tenant', 'add', tenant, '--shared');
      fs.rmSync(deployment.path('docs'), { recursive: true, force: true });
      deployment.file('docs/plan.md', `# Plan\n${tenant}`);
      deployment.file(`docs/${tenant}.md`, tenant);
      load(deployment, 'find', '--tenant', tenant, '--prune');
    }
    assert.deepEqual(deployment.rows("SELECT org, path FROM note WHERE words LIKE '%' || org ORDER BY 1, 2"), ['north|north.md', 'north|plan.md', 'south|plan.md', 'south|south.md']);
  });

  it('keeps a file whole where its path must be unique', t => {
    const deployment = Kind.of(t, 'CREATE TABLE note (path TEXT PRIMARY KEY, org TEXT, heading TEXT, words TEXT)', CONFIG);
    for (const title of ['Old', 'New']) {
      deployment.file('docs/a.md', `# ${title}\n${'word '.repeat(2000)}\n## More\nwords`);
      load(deployment, 'find');
    }
    assert.deepEqual(deployment.rows('SELECT path, heading, length(words) FROM note'), ['a.md|New|10020']);
  });

  it('makes a corpus, which publish needs and no tenant owns', t => {
    const deployment = Kind.of(t, NOTES);
    if (Kind !== OnSqlite) deployment.tables('', 'research');
    deployment.configure({ corpora: { research: deployment.source('research') }, tools: { study: { description: 'Research.', search: { corpus: 'research' } } } });
    const filler = 'Plain words go on. '.repeat(200);
    deployment.file('docs/long.md', `# Guide\n## Asking\n${filler}\n## Thanking\n${filler} otters\n## Thanking\n${filler}\n\n${filler} voles`);
    assert.match(deployment.refused('publish', '--yes'), /documents load research/);
    assert.match(refusal(deployment, 'research', '--tenant', 'default'), /Every tenant can search/);
    assert.match(load(deployment, 'research'), /4 added/);
    assert.match(load(deployment, 'study'), /0 added, 0 updated, 4 unchanged/);
    deployment.publish();
    deployment.run('user', 'add', 'ann');
    assert.deepEqual(found(deployment, 'ann', 'otter vole', 'study').sort(), ['long.md: Guide: Thanking', 'long.md: Guide: Thanking (3)']);
  });
}

describe('SQLite', () => {
  documentsSuite(OnSqlite);

  it('stays inside the folder, and loads nothing if a file is at fault', t => {
    const deployment = OnSqlite.of(t, NOTES, CONFIG);
    assert.match(refusal(deployment, 'find'), /Cannot read the folder/);
    deployment.file('docs/picture.png', 'x');
    deployment.file('docs/.hidden/a.md', 'x');
    fs.symlinkSync(deployment.file('outside/private.md', 'private'), deployment.path('docs/link.md'));
    fs.symlinkSync(deployment.path('outside'), deployment.path('docs/folder'));
    assert.match(refusal(deployment, 'find', '--prune'), /link.md, a link that leads out[^]*holds no .md or .txt file/);
    assert.match(refusal(deployment, 'fnd'), /Did you mean "find"/);
    deployment.file('docs/a.md', 'sound');
    deployment.file('docs/b.md', 'x'.repeat(5 << 20));
    assert.match(refusal(deployment, 'find'), /b.md is larger than 4 MiB/);
    deployment.file('docs/b.md', Buffer.from('one\ncafé', 'latin1'));
    assert.match(refusal(deployment, 'find'), /b.md, line 2: this is not UTF-8/);
    assert.equal(deployment.sql('SELECT count(*) FROM note'), '0');
    load(deployment, 'find', '--encoding', 'latin1');
    assert.deepEqual(deployment.rows('SELECT words FROM note ORDER BY path'), ['sound', 'one', 'café']);
  });
});

describe('PostgreSQL', () => documentsSuite(OnPostgres));
