// The manual against the program: its links, its references, and its first walk-through.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { after, describe, it } from 'node:test';
import { Deployment, root } from './support/deployment.mjs';
import { examplesIn, manualPage, typeIn } from './support/manual.mjs';

const deployment = new Deployment({ after });
const read = file => fs.readFileSync(path.join(root, file), 'utf8');
const filesIn = folder => fs.readdirSync(path.join(root, folder), { recursive: true }).map(name => path.join(folder, name));
const allOf = (text, pattern) => [...text.matchAll(pattern)].map(match => match.slice(1).find(Boolean));
const distinct = list => [...new Set(list)].sort();

const PAGES = filesIn('docs').filter(file => file.endsWith('.md'));
const SOURCES = filesIn('src').filter(file => /\.(cpp|h|ts)$/.test(file));
const proseOf = file => read(file).replace(/```.*?```/gs, '');

/** A page's relative links, each as [a path from the root, an anchor]. */
function linksIn(file) {
  const targets = allOf(proseOf(file).replace(/`[^`]*`/g, ''), /\]\(([^)]+)\)|^\[[^\]]+\]: (.+)$|<img src="([^"]+)"/gm);
  return targets.filter(target => !/^https?:/.test(target)).map(target => target.split('#')).map(([name, anchor]) => [name ? path.join(path.dirname(file), name) : file, anchor]);
}

describe('links', () => {
  const anchorsIn = file => allOf(proseOf(file), /^#+ (.*)$/gm).map(heading => heading.toLowerCase().replace(/[^\w\- ]/g, '').replaceAll(' ', '-'));
  const isBroken = ([file, anchor]) => !fs.existsSync(path.join(root, file)) || (anchor && !anchorsIn(file).includes(anchor));

  it('lead to a file and a heading that exist', () => {
    assert.deepEqual(['README.md', 'CHANGELOG.md', ...PAGES].flatMap(page => linksIn(page).filter(isBroken).map(link => `${page}: ${link.join('#')}`)), []);
    assert.deepEqual(SOURCES.flatMap(file => allOf(read(file), /(docs\/[\w-]+\.md)/g)).filter(page => !PAGES.includes(page)), []);
  });

  it('reach every page from the README', () => {
    const indexed = linksIn('README.md').map(([file]) => file);
    assert.deepEqual(PAGES.filter(page => !indexed.includes(page)), []);
  });
});

describe('errors.md', () => {
  /** What the first column of a section's tables names. */
  function listedUnder(heading) {
    const section = manualPage('errors.md').split(/^## /m).find(part => part.startsWith(`${heading}\n`));
    return distinct(allOf(allOf(section, /^\| (.*?) \|/gm).join(), /`([^`]+)`/g)).filter(name => name !== 'error');
  }

  it('lists the codes of the source, and no others', () => {
    assert.deepEqual(listedUnder('Codes'), distinct(allOf(read('src/base/result.cpp'), /return "([A-Z_]+)";/g)));
  });

  it('lists its JSON-RPC errors, and no others', () => {
    assert.deepEqual(listedUnder('JSON-RPC errors'), distinct(allOf(read('src/mcp/rpc.h'), /= (-32\d{3})/g)));
  });

  it('lists its HTTP errors, and no others', () => {
    const [source, listed] = [SOURCES.map(read).join(), listedUnder('HTTP errors')];
    const sent = [...allOf(source, /errorResponse\(\s*\d+,\s*"(\w+)"/g), ...allOf(read('src/identity/oauth/protocol.cpp'), /return "(\w+)";/g)];
    assert.deepEqual([sent.length > 0, distinct(sent).filter(name => !listed.includes(name))], [true, []]);
    assert.deepEqual(listed.filter(name => !source.includes(`"${name}"`)), []);
  });
});

it('commands.md has every command with its flags, and no other flag', () => {
  const flagsIn = text => allOf(text, /(--[a-z][a-z-]*)/g);
  const page = manualPage('commands.md');
  const rows = page.match(/^\| `.*/gm);
  const flagsOf = command => flagsIn(rows.filter(row => new RegExp(`\`${command}[ \`]`).test(row)).join());
  const shared = flagsIn(page.match(/^\| Shared flag.*?\n\n/ms)[0]);

  // The man page comes from the same grammar as --help.
  const man = deployment.run('man').replaceAll('\\-', '-');
  const commands = man.match(/^\.SH COMMANDS$.*?^\.SH/ms)[0].split(/^\\fBpostern /m).slice(1).filter(entry => !/^.*COMMAND/.test(entry));
  const unlisted = commands.flatMap(entry => {
    const command = entry.match(/^[a-z -]+/)[0].trim();
    if (!new RegExp(`\`${command}[ \`]`).test(page)) return [command];
    const known = [...shared, ...flagsOf(command), ...(command === 'demo' ? flagsOf('serve') : [])];
    return flagsIn(entry.match(/^\\fB-.*/gm)?.join() ?? '').filter(flag => !known.includes(flag)).map(flag => `${command} ${flag}`);
  });
  assert.deepEqual([commands.length > 50, unlisted], [true, []]);
  assert.deepEqual(flagsIn(page).filter(flag => !flagsIn(man).includes(flag)), []);
});

it('config.md has every key of the schema, or links to a page that has', () => {
  const schema = JSON.parse(deployment.run('schema'));
  const keysIn = node => Object.entries(node).flatMap(([name, child]) => [...(name === 'properties' ? Object.keys(child) : []), ...(child instanceof Object ? keysIn(child) : [])]);
  const namedIn = files => files.flatMap(file => allOf(read(file), /```(.*?)```|`([^`]+)`/gs)).join().match(/[\w$]+/g);
  const [own, linked] = [namedIn(['docs/config.md']), namedIn(distinct(linksIn('docs/config.md').map(([file]) => file)))];
  assert.deepEqual([...Object.keys(schema.properties), ...Object.keys(schema.definitions.entity.properties)].filter(key => !own.includes(key)), []);
  assert.deepEqual(distinct(keysIn(schema)).filter(key => !own.includes(key) && !linked.includes(key)), []);
});

it('database.md works as it is written', () => {
  const [sample, init, publish, tryIt] = examplesIn('database.md', 'sh');
  typeIn(deployment.folder, sample + init);
  const config = deployment.path('assistant/postern.jsonc');
  fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace(/"entities": \{.*/s, `${examplesIn('database.md', 'jsonc')[0]}}`));
  const [customers, sales] = typeIn(deployment.path('assistant'), publish + tryIt).trim().split('\n').slice(-2).map(line => JSON.parse(line).rows);

  assert.deepEqual(customers.map(({ StaffId, Email, Phone }) => [StaffId, /^.\*\*\*@/.test(Email), Phone]), [[2, true, undefined], [2, true, undefined]]);
  const total = deployment.sql("SELECT printf('%.2f', sum(Total)) FROM Sale JOIN Customer USING (CustomerId) WHERE StaffId = 2", 'sample/shop');
  assert.deepEqual(sales.flatMap(Object.values), [total]);
});
