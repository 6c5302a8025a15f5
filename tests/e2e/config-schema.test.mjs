// src/config/postern.schema.json against the code that reads the config. A new key goes in both.
// This file needs a change only if the reader gets to that key by way of another: see CONTEXTS.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { Airtable, AirtableDeployment, defineTables } from './support/airtable.mjs';
import { assertFitsItsSchema, checkerOf, parseConfig } from './support/config-schema.mjs';
import { Deployment, root } from './support/deployment.mjs';

const TABLE_SQL = 'CREATE TABLE x (id TEXT PRIMARY KEY, x TEXT);';
const deployment = new Deployment({ after });
deployment.sql(TABLE_SQL);
fs.writeFileSync(deployment.path('schema.sql'), TABLE_SQL);
const schema = JSON.parse(deployment.run('schema'));

const sqlTool = more => ({ tools: { x: { sql: 'x.sql', results: { x: { fields: { x: 'integer' } } }, ...more } } });

// What else a config must hold for the reader to get to a place. Every name of the owner's is "x".
// The longest start of the place counts, and the reader knows what it knows in any of its contexts.
const CONTEXTS = {
  '': [{}],
  airtable: [{ airtable: { schema: 'schema.sql', tables: {} } }],
  definitions: [sqlTool({ parameters: { x: { use: 'x' } } }), sqlTool({ results: { x: { use: 'x' } } })],
  'tools.x': [sqlTool(), { tools: { x: { search: {} } } }, { tools: { x: { built_in: 'query' } } }],
  'tools.x.panels': [sqlTool({ panels: [{ kind: 'chart', items: [{ field: 'x' }] }] })],
  'tools.x.parameters': [sqlTool()],
  'tools.x.results': [sqlTool()],
  'tools.x.search': [{}],
};

/** A part of the schema, and each that it refers to or offers as a choice. */
function formsOf(node) {
  const others = node.$ref ? [schema.definitions[path.basename(node.$ref)]] : [...(node.allOf ?? []), ...(node.anyOf ?? [])];
  return [node, ...others.flatMap(formsOf)];
}

/** Each object of fixed keys, as [the steps to it, its properties]. */
function* placesIn(node, steps = []) {
  for (const { properties, additionalProperties, items } of formsOf(node)) {
    if (properties) {
      assert.equal(additionalProperties, false, `${steps.join('.')} must be closed, as the reader's objects are`);
      yield [steps, properties];
    }
    for (const [key, child] of Object.entries(properties ?? {})) yield* placesIn(child, [...steps, key]);
    if (additionalProperties) yield* placesIn(additionalProperties, [...steps, 'x']);
    if (items) yield* placesIn(items, [...steps, 0]);
  }
}

/** The reader's complaints when these members stand at the place. */
function complaints(steps, members) {
  const start = Object.keys(CONTEXTS).filter(key => `${steps.join('.')}.`.startsWith(key && `${key}.`)).sort((a, b) => b.length - a.length)[0];
  return CONTEXTS[start].map(context => {
    const config = { source: deployment.source(), ...structuredClone(context) };
    Object.assign(steps.reduce((parent, step, i) => (parent[step] ??= steps[i + 1] === 0 ? [] : {}), config), members);
    fs.writeFileSync(deployment.path('postern.jsonc'), JSON.stringify(config));
    return deployment.refused('diff');
  }).join('\n');
}

/** How the reader answers a wrong value for this property, if it has the same range or choices. */
function complaintFor(key, { type, minimum, maximum, enum: choices }) {
  if (type === 'integer') return `"${key}" must be a whole number from ${minimum} to ${maximum},`;
  if (type === 'boolean') return `"${key}" must be true or false`;
  return choices && `"${key}" cannot be "?". Use one of: ${choices.join(', ')}.`;
}

describe('the schema and the config reader', () => {
  const places = [...placesIn(schema)];

  it('know the same keys', () => {
    const drift = places.flatMap(([steps, properties]) => {
      const lists = complaints(steps, { '?': 0 }).matchAll(/Unknown key "\?"\..* All are: (.*)\./g);
      const [read, described] = [[...lists].flatMap(match => match[1].split(', ')), Object.keys(properties)];
      const lacking = (who, keys, own) => keys.filter(key => !own.includes(key)).map(key => `the ${who} lacks ${[...steps, key].join('.')}`);
      return [...lacking('schema', read, described), ...lacking('reader', described, read)];
    });
    assert.deepEqual(drift, []);
  });

  it('know the same ranges and choices', () => {
    // A mistake in these hides others, or is hidden by them.
    const alone = ['built_in', 'kind', 'confirmed'];
    const unheard = places.flatMap(([steps, properties]) => {
      const keys = Object.keys(properties).filter(key => complaintFor(key, properties[key]));
      const batches = [keys.filter(key => !alone.includes(key)), ...keys.filter(key => alone.includes(key)).map(key => [key])];
      return batches.filter(batch => batch.length > 0).flatMap(batch => {
        const heard = complaints(steps, Object.fromEntries(batch.map(key => [key, '?'])));
        return batch.map(key => complaintFor(key, properties[key])).filter(words => !heard.includes(words)).map(words => `${steps.join('.')}: ${words}`);
      });
    });
    assert.deepEqual(unheard, []);
  });

  it('describe every key', () => {
    const bare = places.flatMap(([steps, properties]) => Object.keys(properties).filter(key => !formsOf(properties[key]).some(form => form.description)).map(key => [...steps, key].join('.')));
    assert.deepEqual(bare, []);
  });
});

describe('the schema', () => {
  const check = checkerOf(schema);

  it("fits the built-in apps' configs, and no config with a mistake", () => {
    for (const app of fs.readdirSync(path.join(root, 'apps'))) {
      assert.deepEqual(check(parseConfig(fs.readFileSync(path.join(root, 'apps', app, 'postern.jsonc'), 'utf8'))), [], app);
    }
    for (const mistake of [{ source: undefined }, { limit: {} }, { entities: { A: { operations: ['list'] } } }, { entities: { A: { fields: { b: 'hidden' } } } }]) {
      assert.notDeepEqual(check({ source: 'sqlite:a.db', ...mistake }), [], JSON.stringify(mistake));
    }
  });

  it('is named by each kind of config that init writes, and fits it', async t => {
    const [own, app, base44] = [1, 2, 3].map(() => new Deployment(t));
    own.sql(TABLE_SQL);
    own.run('init', '--source', own.source(), '--expose', 'read');
    app.run('init', '--app', 'shop');
    base44.run('init', '--source', `base44:${path.join(root, 'apps/partners/base44')}`);

    const airtable = await new Airtable().start(t);
    const tables = defineTables({ Donors: { Name: 'singleLineText', Email: 'email' } });
    const [mirror, mapping] = [1, 2].map(() => new AirtableDeployment(t, airtable.add(tables)));
    await mirror.run('init', '--source', mirror.source());
    await mapping.run('init', '--source', mapping.source(), '--app', 'supporters');

    for (const one of [own, app, base44, mirror, mapping]) assertFitsItsSchema(one);
    assert.deepEqual(JSON.parse(fs.readFileSync(own.path('postern.schema.json'))), schema);
    own.run('publish');
  });
});
