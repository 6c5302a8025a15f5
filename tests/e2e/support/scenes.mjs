// A small ledger whose tools have panels of every kind, and awkward values for each.
import fs from 'node:fs';
import { Deployment } from './deployment.mjs';

export const HOSTILE = '<img src=x onerror=alert(1)> | *b* `c`\n# [d](e) \\';

const SQL = `
  CREATE TABLE Sale (id INTEGER PRIMARY KEY, day DATE, client TEXT, total NUMERIC(10,2), cost NUMERIC(10,2), remark TEXT);
  INSERT INTO Sale VALUES
    (1, '2024-01-01', 'Harbour Lights Community Theatre and Youth Orchestra of the Northern Isles', 1200.50, 700, 'Paid at once'),
    (2, '2024-02-10', 'Ada', 3400, 1900, NULL), (3, '2024-03-05', 'Bo', NULL, 800, 'Not yet priced'),
    (4, '2024-04-20', 'Cy', -900.25, 100, 'Refund'), (5, '2024-05-02', 'Ada', 0, NULL, NULL),
    (6, '2024-06-30', 'Di', 2750, 1200, '${HOSTILE}');
  CREATE TABLE Visit (id INTEGER PRIMARY KEY, day DATE);`;

const usd = (field, label) => ({ field, label, format: 'money' });
const SALE = { id: 'integer', day: 'date', client: 'text', total: 'decimal(2)', remark: 'text' };

export const SCENES = {
  overview: {
    title: 'Sales overview',
    parameters: { as_of: { type: 'date', default: 'today' } },
    example: { as_of: '2024-12-31' },
    method: 'Refunds count as negative sales.',
    query: `WITH s AS (SELECT * FROM {{Sale}} AS s WHERE day <= :as_of)
-- result: totals
SELECT count(*) * 1000 AS items, sum(total) AS total, 200.0 / 3 AS margin, NULL AS forecast, max(day) AS last_sale FROM s
-- result: months
SELECT substr(day, 1, 7) AS month, sum(total) AS total, sum(cost) AS cost FROM s GROUP BY 1
-- result: clients
SELECT client, sum(total) AS total FROM s GROUP BY 1
-- result: latest
SELECT * FROM s`,
    results: {
      totals: { one: true, fields: { items: 'integer', total: 'decimal(2)', margin: 'real', forecast: 'decimal(2)', last_sale: 'date' } },
      months: { fields: { month: 'text', total: 'decimal(2)', cost: 'decimal(2)' }, order: ['month'] },
      clients: { fields: { client: 'text', total: 'decimal(2)' }, order: ['client'] },
      latest: { fields: SALE, order: ['-day', 'id'], limit: 3 },
    },
    panels: [
      { kind: 'figures', result: 'totals', items: ['items', usd('total', 'Takings'), { field: 'margin', format: 'percent' }, { field: 'forecast', currency: 'EUR' }, 'last_sale'] },
      { kind: 'chart', title: 'By month', result: 'months', items: [usd('total'), usd('cost')] },
      { kind: 'chart', title: 'Trend', result: 'months', style: 'line', items: [usd('total')] },
      { kind: 'chart', result: 'clients', items: [usd('total')] },
      { kind: 'timeline', title: 'Lately', result: 'latest', items: ['client', usd('total'), { field: 'remark', optional: true }] },
      { kind: 'table', result: 'latest' },
    ],
  },
  ledger: {
    query: 'SELECT a.id * 10 + b.id AS id FROM {{Sale}} AS a, {{Sale}} AS b',
    results: { rows: { fields: { id: 'integer' }, order: ['id'], paged: true, limit: 20 } },
    panels: [{ kind: 'table' }],
  },
  edges: {
    title: 'Edge cases',
    query: `-- result: exact
SELECT '12345678901234567890.10' AS wide, 9007199254740993 AS big, 0 AS zero, 2024 AS year, '2024-03-31T23:30:00+09:00' AS moment
-- result: single
SELECT 'Only' AS name, 7 AS n, 12.5 AS share
-- result: none
SELECT id FROM {{Sale}} AS s WHERE id < 0
-- result: visits
SELECT count(*) AS n FROM {{Visit}} AS v`,
    results: {
      exact: { one: true, fields: { wide: 'decimal(2)', big: 'integer', zero: 'integer', year: 'integer', moment: 'datetime' } },
      single: { fields: { name: 'text', n: 'integer', share: 'real' }, order: ['name'] },
      none: { fields: { id: 'integer' }, order: ['id'] },
      visits: { one: true, fields: { n: 'integer' }, needs: { Visit: ['day'] } },
    },
    panels: [
      { kind: 'figures', result: 'exact' },
      { kind: 'chart', result: 'single', style: 'line', items: ['n', { field: 'share', format: 'percent' }] },
      { kind: 'table', result: 'none' },
      { kind: 'table', result: 'none', optional: true },
      { kind: 'figures', result: 'visits', optional: true },
    ],
  },
};

/** Writes the tools' SQL, and gives the "tools" of a config. */
export function toolsOf(deployment, scenes) {
  return Object.fromEntries(Object.entries(scenes).map(([name, { query, ...tool }]) => {
    fs.writeFileSync(deployment.path(`${name}.sql`), query);
    return [name, { description: `Shows the ${name}.`, sql: `${name}.sql`, ...tool }];
  }));
}

export function publishScenes(context, scenes = SCENES) {
  const deployment = new Deployment(context);
  deployment.sql(SQL);
  const entities = { Sale: { operations: ['read'] }, Visit: { operations: ['read'] } };
  deployment.publish({ limits: { calls_per_minute: 100000 }, constants: { currency: 'USD' }, entities, tools: toolsOf(deployment, scenes) });
  return deployment;
}
