// What `cmake --install` puts under a prefix, used as someone without the checkout would.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { Deployment, program } from './support/deployment.mjs';
import { ask } from './support/http.mjs';
import { connect } from './support/oauth.mjs';

const prefix = new Deployment({ after });
// As a component, so that the manifest of a real install stays as it is.
execFileSync('cmake', ['--install', path.dirname(program), '--prefix', prefix.folder, '--component', 'postern']);
const installed = prefix.path('bin/postern');
const output = (file, ...words) => execFileSync(file, words, { cwd: prefix.folder, encoding: 'utf8' });

describe('the installed program', () => {
  const FIRST_QUESTIONS = {
    supporters: ['maya', 'list_supporters'],
    celebrations: ['host', 'query_celebrations'],
    partners: ['priya', 'query_applicant'],
  };
  for (const [app, [person, tool]] of Object.entries(FIRST_QUESTIONS)) {
    it(`takes the ${app} demo to a first answer`, async t => {
      const deployment = Object.assign(new Deployment(t), { program: installed, cwd: prefix.folder });
      const server = await deployment.serve(['demo', app]);
      server.url = server.output.match(/is served at (\S+)/)[1];
      const { access_token } = await connect(server, server.output.match(new RegExp(`${person} +(pst_\\w+)`))[1]);
      const answer = await ask(server.url, access_token, tool, {});
      assert.ok(answer.rows?.length > 0, JSON.stringify(answer));
    });
  }

  it('tells its version', () => {
    assert.match(output(installed, '--version'), /^postern \d+\.\d+\.\d+\n$/);
  });

  it('is the one that the unit starts, beside the files that the unit names', () => {
    const unit = fs.readFileSync(prefix.path('lib/systemd/system/postern.service'), 'utf8');
    assert.equal(unit.match(/^ExecStart=(\S+)/m)[1], installed);
    assert.ok(fs.existsSync(unit.match(/ file:(\S+)/)[1]));
  });
});

describe('the man page', () => {
  const rendered = spawnSync('groff', ['-man', '-ww', '-Tascii', '-P-cbou', '-rLL=300n', prefix.path('share/man/man1/postern.1')], { encoding: 'utf8' });

  it('renders without a warning', () => {
    assert.deepEqual([rendered.status, rendered.stderr], [0, '']);
  });

  it('has each command and flag that --help has', () => {
    const entries = rendered.stdout.match(/^COMMANDS$(.*?)^EXIT STATUS$/ms)[1].split(/^ +(?=postern )/m);
    const visit = words => {
      const help = output(installed, ...words, '--help');
      if (words.length > 0) {
        const entry = entries.find(text => new RegExp(`^postern ${words.join(' ')}\\s`).test(text));
        assert.ok(entry, words.join(' '));
        for (const [, flag] of help.matchAll(/^ +(?:-\w, ?)?(--(?!help)[\w-]+)/gm)) assert.ok(entry.includes(flag), `${words.join(' ')} ${flag}`);
      }
      const commands = [...(help.split('Subcommands:')[1] ?? '').matchAll(/^ {2}([a-z]\S*)/gm)];
      return commands.reduce((count, [, name]) => count + visit([...words, name]), commands.length);
    };
    assert.equal(visit([]), entries.length - 1);
    assert.match(rendered.stdout, /--listen HOST:PORT\s+Where to listen \(default: 127\.0\.0\.1:8080\)/);
    assert.match(rendered.stdout, /--drain SECONDS\n/);
  });
});

describe('completion in bash', () => {
  /** What Tab offers at the end of the line, which is split into words as bash splits it. */
  function offers(line) {
    const words = `${installed} ${line}`.match(/[:=]|[^\s:=]+|(?<= )$/g);
    const script = 'source "$0"; COMP_LINE=$1 COMP_POINT=${#1}; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _postern "$1"; echo "${COMPREPLY[*]}"';
    return output('bash', '-c', script, prefix.path('share/bash-completion/completions/postern'), `${installed} ${line}`, ...words).trim();
  }

  it('offers commands, flags and choices', () => {
    for (const [line, expected] of [
      ['pub', 'publish'],
      ['-C user user ro', 'rotate'],
      ['key ', 'add list remove'],
      ['tenant add acme --s', '--source --shared'],
      ['demo ', 'celebrations partners shop supporters'],
      ['demo --listen 127.0.0.1:9000 su', 'supporters'],
      ['disable --reason tool to', 'tool'],
      ['import Donor a.csv --dates ', 'day-first month-first'],
      ['import Donor a.csv --dates=m', 'month-first'],
    ]) assert.equal(offers(line), expected, line);
  });

  it('leaves files and free text to the shell', () => {
    for (const line of ['-C ', 'import Donor ', 'demo shop ', 'nonsense ']) assert.equal(offers(line), '', line);
  });
});
