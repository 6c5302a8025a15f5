// An admin's side of /admin, and two shops in one database for them to look after.
import { Deployment } from './deployment.mjs';
import { Person, formPost } from './oauth.mjs';

export const PAGES = ['', '/tenants', '/people', '/connections', '/alerts', '/audit', '/surface', '/incidents'];

export class Admin extends Person {
  constructor(server, accessKey) {
    super(accessKey);
    this.origin = server.origin;
  }

  static async byLink(deployment, server, ...words) {
    const admin = new Admin(server);
    await admin.submit(await admin.visit(deployment.run('admin', 'link', '--url', server.origin, ...words)), 'Continue');
    return admin;
  }

  static async byKey(server, accessKey) {
    const admin = new Admin(server, accessKey);
    await admin.open(`${server.origin}/admin`);
    return admin;
  }

  page(route = '') {
    return this.visit(`${this.origin}/admin${route}`);
  }

  async token() {
    return (await this.page('/incidents')).text.match(/name="admin_token" value="([^"]+)"/)[1];
  }

  /** Sends a form. Gives the page, with any `secret` that it shows. */
  async act(fields, route = '') {
    const page = await this.visit(`${this.origin}/admin${route}`, formPost({ admin_token: await this.token(), ...fields }, { origin: this.origin }));
    return { ...page, secret: page.text.match(/class="secret">([^<]+)/)?.[1] };
  }

  async accountOf(name) {
    return (await this.page(`/people?q=${name}`)).text.match(/person\?account=([\w-]+)/)[1];
  }
}

const SHOPS_SQL = `
  CREATE TABLE "Customer" (id INTEGER PRIMARY KEY, org TEXT, name TEXT, email TEXT, password TEXT, rep INTEGER);
  CREATE TABLE "Sale" (id INTEGER PRIMARY KEY, org TEXT, total NUMERIC(10,2));
  CREATE TABLE "Payroll" (id INTEGER PRIMARY KEY, org TEXT);
  INSERT INTO "Customer" VALUES (1, 'north', 'Ada', 'ada.l@example.com', 'hunter2', 3), (2, 'north', 'Bo', NULL, NULL, 4),
    (3, 'north', 'Cy', NULL, NULL, 3), (4, 'south', 'Di', NULL, NULL, 3);
  INSERT INTO "Sale" VALUES (1, 'north', 10.10), (2, 'south', 20.20);
  INSERT INTO "Payroll" VALUES (1, 'north'), (2, 'south');`;

const tenant = { org: '{{user.tenant}}' };

/** North has the admin nora and nina, whose assistant an alert has paused. South has sue and sam. */
export async function openShops(context, config = {}) {
  const entities = {
    Customer: { class: 'pii', operations: ['read'], tenant, fields: { '*': 'show', email: 'mask', password: 'hide' }, rows: { read: { rep: '{{user.data.rep}}' } } },
    Sale: { operations: ['read', 'create'], tenant },
    Payroll: { operations: [], tenant, roles: { admin: { operations: ['read'] } } },
  };
  const settings = { name: 'Record shops', entities, admin: { roles: ['admin'], reserved_roles: ['owner'] }, alerts: { refusals_per_hour: 3, pause: true } };
  const deployment = Deployment.published(context, { ...settings, ...config }, SHOPS_SQL);
  for (const id of ['north', 'south']) deployment.run('tenant', 'add', id, '--shared');
  const server = await deployment.serve();
  const nina = await deployment.assistant(server, 'nina', '--tenant', 'north', '--data', 'rep=3');
  const sam = await deployment.assistant(server, 'sam', '--tenant', 'south', '--email', 'sam@example.com');
  await nina.ask('query_customer');
  for (let i = 0; i < 4; i++) await nina.ask('query_customer', { fields: ['password'] });
  deployment.run('key', 'add', '--tenant', 'north', '--name', 'Stock count');
  deployment.run('user', 'add', 'sue', '--tenant', 'south', '--role', 'admin');
  const north = await Admin.byKey(server, deployment.run('user', 'add', 'nora', '--tenant', 'north', '--role', 'admin'));
  const root = await Admin.byLink(deployment, server, '--by', 'dana');
  return { deployment, server, root, north, nina, sam, accounts: { nina: await root.accountOf('nina'), nora: await root.accountOf('nora') } };
}
