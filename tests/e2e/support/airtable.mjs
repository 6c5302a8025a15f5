// A stand-in for the reading half of Airtable's Web API on loopback, and deployments that use it.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { Deployment, program } from './deployment.mjs';
import { listen } from './ports.mjs';

const newId = prefix => prefix + randomBytes(7).toString('hex');
const error = (status, type, message) => [status, { error: { type, ...(message && { message }) } }];
const isEmpty = cell => cell === undefined || cell === null || cell === '' || cell === false || cell.length === 0;
const LONG_AGO = '2020-01-01T00:00:00.000Z';

export const RATE_LIMITED = [429, { errors: [{ error: 'RATE_LIMIT_REACHED', message: 'Rate limit exceeded. Please try again later' }] }];
export const BILLING_LIMITED = [429, { errors: [{ error: 'PUBLIC_API_BILLING_LIMIT_EXCEEDED', message: 'API billing plan limit exceeded.' }] }];
export const OFFSET_EXPIRED = error(422, 'LIST_RECORDS_ITERATOR_NOT_AVAILABLE');
export const BAD_GATEWAY = [502, '<html>Bad gateway</html>'];
export const HANG = [0];

export const select = (...names) => ({ type: 'singleSelect', options: { choices: names.map(name => ({ id: newId('sel'), name })) } });
export const selects = (...names) => ({ ...select(...names), type: 'multipleSelects' });
export const money = { type: 'currency', options: { precision: 2, symbol: '$' } };
/** A link to `table`, where it is seen as the field `inverse`. */
export const link = (table, inverse, one = true) => ({ type: 'multipleRecordLinks', table, inverse, one });

/** Whether a record passes a formula, of the kinds that Postern and the recordings use. */
function compileFormula(formula, table) {
  const parts = formula.match(/^OR\((IS_AFTER\(.*?'\)),(IS_AFTER\(.*'\))\)$/);
  if (parts) {
    const tests = parts.slice(1).map(part => compileFormula(part, table));
    return tests.every(Boolean) && (record => tests.some(test => test(record)));
  }
  const after = formula.match(/^IS_AFTER\((LAST_MODIFIED|CREATED)_TIME\(\),'([\d\-T:.]+Z)'\)$/);
  if (after) return record => new Date(after[1] === 'CREATED' ? record.createdTime : record.modified) > new Date(after[2]);
  const equal = formula.match(/^\{(.+)\}="(.*)"$/);
  const field = equal && table.field(equal[1]);
  return field && (record => record.cells[field.id] === equal[2]);
}

class Table {
  records = [];

  constructor(definition) {
    this.definition = definition;
  }

  field(name) {
    return this.definition.fields.find(field => field.name === name || field.id === name);
  }

  /** Makes a record or edits it, by the names of its fields. `at` is when. */
  put({ id = newId('rec'), ...fields }, at = new Date().toISOString()) {
    let record = this.records.find(one => one.id === id);
    if (!record) this.records.push((record = { id, createdTime: at, cells: {} }));
    for (const [name, cell] of Object.entries(fields)) record.cells[(this.field(name) ?? assert.fail(`no field ${name}`)).id] = cell;
    record.modified = at;
    return id;
  }

  /** Records that have been there for years. */
  fill(records) {
    return records.map(record => this.put(record, LONG_AGO));
  }

  remove(id) {
    this.records = this.records.filter(record => record.id !== id);
  }

  dropField(name) {
    this.definition.fields.splice(this.definition.fields.indexOf(this.field(name)), 1);
  }

  show(record, fields = this.definition.fields, byId = false) {
    const cells = fields.filter(field => !isEmpty(record.cells[field.id])).map(field => [byId ? field.id : field.name, record.cells[field.id]]);
    return { id: record.id, createdTime: record.createdTime, fields: Object.fromEntries(cells) };
  }

  list(query) {
    const names = query.getAll('fields[]');
    const unknown = names.find(name => !this.field(name));
    if (unknown) return error(422, 'UNKNOWN_FIELD_NAME', `Unknown field name: "${unknown}"`);
    const passes = query.get('filterByFormula') ? compileFormula(query.get('filterByFormula'), this) : () => true;
    if (!passes) return error(422, 'INVALID_FILTER_BY_FORMULA', 'The formula for filtering records is invalid');
    const size = Number(query.get('pageSize') ?? 100);
    if (!(size >= 1 && size <= 100)) return error(422, 'INVALID_REQUEST_UNKNOWN', 'Invalid request: parameter validation failed.');
    const found = this.records.filter(passes).slice(0, Number(query.get('maxRecords') ?? Infinity));
    const start = query.has('offset') ? found.findIndex(record => record.id === query.get('offset').split('/')[1]) + 1 : 0;
    if (query.has('offset') && start === 0) return error(422, 'INVALID_OFFSET_VALUE', 'The value of offset is invalid');
    const page = found.slice(start, start + size);
    const fields = names.length ? names.map(name => this.field(name)) : undefined;
    const records = page.map(record => this.show(record, fields, query.get('returnFieldsByFieldId') === 'true'));
    return [200, { records, ...(start + size < found.length && { offset: `${newId('itr')}/${page.at(-1).id}` }) }];
  }
}

class Base {
  token = `${newId('pat')}.${randomBytes(32).toString('hex')}`;
  /** Each is { at, table, query }; `table` is undefined for the schema. */
  requests = [];
  /** May give a reply, such as RATE_LIMITED or HANG, or a promise of one, in place of the right one. */
  intercept = () => undefined;

  constructor(tables, { id = newId('app'), name = 'A base' } = {}) {
    Object.assign(this, { id, name, tables: tables.map(table => new Table(table)) });
  }

  table(name) {
    return this.tables.find(({ definition }) => definition.name === name || definition.id === name);
  }
}

/** Table definitions from { Table: { Field: type, or a part of a definition } }, with new ids. */
export function defineTables(outline) {
  const tables = Object.entries(outline).map(([name, fields]) => ({
    id: newId('tbl'),
    name,
    fields: Object.entries(fields).map(([name, kind]) => ({ id: newId('fld'), name, ...(typeof kind === 'string' ? { type: kind } : structuredClone(kind)) })),
  }));
  for (const table of tables) {
    table.primaryFieldId = table.fields[0].id;
    for (const field of table.fields.filter(one => one.table)) {
      const target = tables.find(one => one.name === field.table);
      field.options = { linkedTableId: target.id, isReversed: false, prefersSingleRecordLink: field.one };
      if (field.inverse) {
        // Its id sorts last, so that tests know which side of a link between many is mirrored.
        const options = { linkedTableId: table.id, isReversed: false, prefersSingleRecordLink: false, inverseLinkFieldId: field.id };
        field.options.inverseLinkFieldId = newId('fldz');
        target.fields.push({ id: field.options.inverseLinkFieldId, name: field.inverse, type: field.type, options });
      }
      for (const key of ['table', 'inverse', 'one']) delete field[key];
    }
  }
  return tables;
}

export class Airtable {
  bases = [];
  /** Whether what is missing gives 404, as was recorded in 2022, and not the 403 reported since. */
  saysNotFound = false;

  /** Every program started from here on is pointed at it, so none can reach the real service. */
  async start(context) {
    this.origin = await listen(context, async (request, response) => {
      const [status, body] = await this.answer(request);
      if (status === 0) return;
      response.writeHead(status, { 'content-type': typeof body === 'string' ? 'text/html' : 'application/json; charset=utf-8' });
      response.end(typeof body === 'string' ? body : JSON.stringify(body));
    });
    process.env.AIRTABLE_ENDPOINT_URL = this.origin;
    return this;
  }

  add(tables, options) {
    this.bases.push(new Base(tables, options));
    return this.bases.at(-1);
  }

  async answer(request) {
    const url = new URL(request.url, this.origin);
    const [version, ...parts] = url.pathname.split('/').filter(Boolean).map(decodeURIComponent);
    const allowed = this.bases.filter(base => request.headers.authorization === `Bearer ${base.token}`);
    if (allowed.length === 0) return error(401, 'AUTHENTICATION_REQUIRED', 'Authentication required');
    if (request.method !== 'GET') return error(403, 'INVALID_PERMISSIONS', 'The token may only read.');
    if (request.url.length > 16000) return [414, 'URI too long'];
    if (parts.join('/') === 'meta/bases') return [200, { bases: allowed.map(({ id, name }) => ({ id, name, permissionLevel: 'create' })) }];

    const isSchema = parts[0] === 'meta';
    const id = isSchema ? parts[2] : parts[0];
    if (version !== 'v0' || !id?.startsWith('app')) return [404, { error: 'NOT_FOUND' }];
    const missing = (...words) => (this.saysNotFound ? error(404, ...words) : error(403, 'INVALID_PERMISSIONS_OR_MODEL_NOT_FOUND', 'Invalid permissions, or the requested model was not found.'));
    const base = allowed.find(one => one.id === id);
    if (!base) return missing('NOT_FOUND');
    const table = isSchema ? undefined : base.table(parts[1]);
    const seen = { at: performance.now(), table: table?.definition.name, query: url.searchParams };
    base.requests.push(seen);
    const reply = await base.intercept(seen);
    if (reply) return reply;
    if (isSchema) return base.hidesSchema ? missing('NOT_FOUND') : [200, { tables: base.tables.map(one => one.definition) }];
    if (!table) return missing('TABLE_NOT_FOUND', `Could not find table ${parts[1]} in application ${id}`);
    if (!parts[2]) return table.list(url.searchParams);
    const record = table.records.find(one => one.id === parts[2]);
    return record ? [200, table.show(record)] : missing('MODEL_ID_NOT_FOUND', 'Record not found');
  }
}

/** A deployment on a base. Its commands are asynchronous, since the stand-in must answer meanwhile. */
export class AirtableDeployment extends Deployment {
  /** Everything that its commands have printed. */
  printed = '';

  constructor(context, base) {
    super(context);
    assert.match(process.env.AIRTABLE_ENDPOINT_URL, /^http:\/\/127\.0\.0\.1:/);
    this.base = base;
    this.variables = { AIRTABLE_TOKEN: base.token };
  }

  source() {
    return `airtable:${this.base.id}`;
  }

  /** The URL of another base, whose token is put in a variable of its own. */
  sourceOf(base) {
    this.variables[`TOKEN_${base.id}`] = base.token;
    return `airtable:${base.id}?token=\${TOKEN_${base.id}}`;
  }

  /** `airtable` is laid over what was last given, and over limits that tests do not meet by accident. */
  configure({ airtable, ...changes }) {
    const generous = { monthly_calls: 1000000, calls_per_second: 1000 };
    super.configure({ limits: { calls_per_minute: 100000 }, ...this.config, ...changes, airtable: { ...generous, ...this.config?.airtable, ...airtable } });
  }

  attempt(...words) {
    return new Promise(resolve => {
      execFile(program, ['-C', this.folder, ...words], { env: { ...process.env, ...this.variables }, maxBuffer: 1 << 28 }, (failure, stdout, stderr) => {
        this.printed += stdout + stderr;
        resolve({ status: failure ? failure.code : 0, stdout, stderr });
      }).stdin.end();
    });
  }

  async run(...words) {
    const { status, stdout, stderr } = await this.attempt(...words);
    assert.equal(status, 0, `postern ${words.join(' ')}: ${stderr}`);
    return stdout.trim();
  }

  async refused(...words) {
    const { status, stdout, stderr } = await this.attempt(...words);
    assert.equal(status, 1, `postern ${words.join(' ')}: ${stdout}${stderr}`);
    return stderr.trim();
  }

  async list(...words) {
    return (await this.run(...words, '--json')).split('\n').filter(Boolean).map(line => JSON.parse(line));
  }

  async call(user, tool, args = {}) {
    return JSON.parse(await this.run('call', tool, JSON.stringify(args), '--as', user));
  }

  serve(words, variables) {
    return super.serve(words, { ...this.variables, ...variables });
  }

  /** Replaces a part of the config's text, which must be there. */
  edit(before, after) {
    const text = fs.readFileSync(this.path('postern.jsonc'), 'utf8');
    assert.notEqual(text.replace(before, after), text, `the config lacks ${before}`);
    fs.writeFileSync(this.path('postern.jsonc'), text.replace(before, after));
  }

  /** The paths of this node's mirrors and drafts: one tenant's, or all. */
  mirrors(tenant = '') {
    const folder = this.path('.postern/mirrors');
    const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
    return names.filter(name => name.startsWith(tenant)).map(name => path.join(folder, name));
  }

  sqlAt(file, text) {
    return execFileSync('sqlite3', ['-bail', '-cmd', '.timeout 5000', file], { input: text, encoding: 'utf8' }).trim();
  }

  state(text) {
    return this.sqlAt(this.path('.postern/state.db'), text);
  }

  /** As if so many hours had passed since a tenant's mirror was made. */
  age(hours, tenant = 'default') {
    const millis = Math.round(hours * 3600000);
    this.sqlAt(this.mirrors(tenant).find(file => file.endsWith('.db')), `UPDATE postern_mirror SET as_of = as_of - ${millis}, full_as_of = full_as_of - ${millis}`);
  }

  /** The files under the deployment that hold this text. */
  filesHolding(text) {
    const files = fs.readdirSync(this.folder, { recursive: true }).map(name => this.path(name));
    return files.filter(file => fs.statSync(file).isFile() && fs.readFileSync(file).includes(text));
  }
}

/** A base of clients and their jobs, with a published deployment on it and the user ann. */
export async function studio(context, airtable, config = {}) {
  const base = studioBase(airtable);
  const deployment = new AirtableDeployment(context, base);
  await deployment.publish({
    entities: { Clients: { operations: ['read'], fields: { '*': 'show', Diary: 'hide' } }, Jobs: { operations: ['read'] } },
    ...config,
  });
  const key = await deployment.run('user', 'add', 'ann', '--email', 'ann@example.com');
  base.requests.length = 0;
  return { base, deployment, key };
}

export function studioBase(airtable, names = ['Ada', 'Bo']) {
  const base = airtable.add(defineTables({
    Clients: { Name: 'singleLineText', Town: 'singleLineText', Diary: 'multilineText' },
    Jobs: { Title: 'singleLineText', Client: link('Clients', 'Jobs'), Fee: money, Stage: select('Open', 'Done') },
  }));
  base.table('Clients').fill(names.map((Name, i) => ({ id: `rec${i + 1}`, Name, Town: `Zennor ${i}`, Diary: 'private words' })));
  base.table('Jobs').fill([{ id: 'recA', Title: 'Logo', Client: ['rec1'], Fee: 10.1, Stage: 'Open' }, { id: 'recB', Title: 'Site', Client: ['rec1'], Fee: 20.2 }]);
  return base;
}
