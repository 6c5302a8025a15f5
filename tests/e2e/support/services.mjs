// Real PostgreSQL, PgBouncer and proxies, each on a free loopback port and in a throwaway folder.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { eventually } from './answers.mjs';
import { freePort } from './ports.mjs';

// The database servers refuse to run as root.
const NOBODY = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
const DEBIAN = '/usr/lib/postgresql';
const versions = fs.existsSync(DEBIAN) ? fs.readdirSync(DEBIAN).sort((a, b) => b - a) : [];
const PATH = [...versions.map(version => `${DEBIAN}/${version}/bin`), process.env.PATH, '/usr/sbin'].join(':');
const env = { PATH, LC_ALL: 'C', PGCLIENTENCODING: 'UTF8' };

class Service {
  folder = fs.mkdtempSync(path.join(os.tmpdir(), 'postern-service-'));

  /** Stopped and removed when `context` (a test, or `{ after }`) ends. */
  constructor(context) {
    if (NOBODY.uid) fs.chownSync(this.folder, NOBODY.uid, NOBODY.gid);
    context.after(async () => (await this.stop(), fs.rmSync(this.folder, { recursive: true, force: true })));
  }

  get options() {
    return { cwd: this.folder, env, ...NOBODY };
  }

  write(name, text) {
    const file = path.join(this.folder, name);
    fs.writeFileSync(file, text, { mode: 0o600 });
    if (NOBODY.uid) fs.chownSync(file, NOBODY.uid, NOBODY.gid);
  }

  // To a file: nobody would drain a pipe while a test waits for a command.
  async launch(program, words, isReady = () => this.accepts()) {
    const log = fs.openSync(path.join(this.folder, 'log'), 'a');
    this.child = spawn(program, words, { ...this.options, stdio: ['ignore', log, log] });
    this.closed = once(this.child, 'close');
    fs.closeSync(log);
    await eventually(isReady).catch(() => Promise.reject(new Error(`${program} did not start: ${this.output}`)));
    return this;
  }

  get output() {
    return fs.readFileSync(path.join(this.folder, 'log'), 'utf8');
  }

  async accepts() {
    const socket = net.connect(this.port, '127.0.0.1');
    await once(socket, 'connect');
    socket.destroy();
  }

  async stop(signal = 'SIGKILL') {
    this.child?.kill(signal);
    await this.closed;
  }
}

/** A cluster whose superuser is `postgres`. Every login's password is PASSWORD. */
export class Postgres extends Service {
  static PASSWORD = 'pa55-w0rd';

  async start(...settings) {
    if (!this.port) {
      this.port = await freePort();
      this.write('password', Postgres.PASSWORD);
      execFileSync('initdb', ['-D', 'data', '-U', 'postgres', '-E', 'UTF8', '--no-sync', '--auth-local=trust', '--auth-host=scram-sha-256', '--pwfile=password'], this.options);
    }
    const all = ['listen_addresses=127.0.0.1', `unix_socket_directories=${this.folder}`, 'fsync=off', 'timezone=UTC', ...settings];
    return this.launch('postgres', ['-D', 'data', '-p', this.port, ...all.flatMap(setting => ['-c', setting])], () => this.sql('SELECT 1'));
  }

  /** As a hot standby. From then on a commit of `primary` waits until it shows here. */
  async follow(primary, ...settings) {
    this.port = await freePort();
    execFileSync('pg_basebackup', ['-d', primary.url('postgres'), '-D', 'data', '--write-recovery-conf', '--checkpoint=fast', '--no-sync'], this.options);
    await this.start(...settings);
    primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'; ALTER SYSTEM SET synchronous_commit = remote_apply; SELECT pg_reload_conf();");
    await eventually(() => assert.equal(primary.sql('SELECT sync_state FROM pg_stat_replication'), 'sync'));
    return this;
  }

  stop() {
    return super.stop('SIGINT');
  }

  /** As the superuser. Gives the rows, with "|" between cells. */
  sql(text, database = 'postgres') {
    const words = ['-XAtq', '-v', 'ON_ERROR_STOP=1', '-h', this.folder, '-p', this.port, '-U', 'postgres', database];
    return execFileSync('psql', words, { env, input: text, encoding: 'utf8', stdio: 'pipe', maxBuffer: 1 << 28 }).trim();
  }

  url(database, login = 'postgres', port = this.port) {
    return `postgres://${login}:${Postgres.PASSWORD}@127.0.0.1:${port}/${database}`;
  }
}

/** In transaction mode, with one server connection for each database and login. */
export class PgBouncer extends Service {
  async start(postgres, logins, size = 1) {
    this.port = await freePort();
    this.write('users', logins.map(login => `"${login}" "${Postgres.PASSWORD}"\n`).join(''));
    this.write('pgbouncer.ini', `[databases]\n* = host=127.0.0.1 port=${postgres.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${this.port}
unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = ${size}\n`);
    return this.launch('pgbouncer', ['pgbouncer.ini']);
  }
}

/** Runs `config`, which must bind `port`. */
export class HaProxy extends Service {
  start(port, config) {
    this.port = port;
    this.write('haproxy.cfg', config);
    return this.launch('haproxy', ['-f', 'haproxy.cfg']);
  }
}

/** Runs `site`, a part of the http block that must bind `port`, with chain.pem and key.pem at hand. */
export class Nginx extends Service {
  start(port, site, { chain, key }) {
    this.port = port;
    this.write('chain.pem', chain);
    this.write('key.pem', key);
    const folders = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(name => `${name}_temp_path ${name};`).join(' ');
    this.write('nginx.conf', `daemon off; master_process off; pid pid; events {} http { access_log access.log; ${folders}\n${site} }`);
    return this.launch('nginx', ['-p', this.folder, '-c', 'nginx.conf', '-e', 'stderr']);
  }
}

/** The same for a Caddyfile. It has no admin endpoint, asks no authority, and installs no root. */
export class Caddy extends Service {
  get options() {
    return { ...super.options, env: { ...env, HOME: this.folder } };
  }

  start(port, site, { chain, key }) {
    this.port = port;
    this.write('chain.pem', chain);
    this.write('key.pem', key);
    const settings = ['admin off', 'auto_https off', 'skip_install_trust', 'ocsp_stapling off', 'default_bind 127.0.0.1', 'servers {', 'protocols h1 h2', '}'];
    this.write('Caddyfile', `{\n${settings.join('\n')}\n}\n${site}`);
    return this.launch('caddy', ['run', '--config', 'Caddyfile', '--adapter', 'caddyfile']);
  }
}
