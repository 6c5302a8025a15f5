// The manual against the program: its links, its references, and its tutorials.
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
    assert.deepEqual(['README.md', 'CHANGELOG.md', 'CONTRIBUTING.md', ...PAGES].flatMap(page => linksIn(page).filter(isBroken).map(link => `${page}: ${link.join('#')}`)), []);
  });

  it('in the source name pages that exist', () => {
    assert.deepEqual(SOURCES.flatMap(file => allOf(read(file), /(docs\/[\w/-]+\.md)/g)).filter(page => !PAGES.includes(page)), []);
  });

  it('reach every page from the index, and the index from the README', () => {
    const indexed = [...linksIn('docs/README.md'), ...linksIn('README.md').filter(([file]) => file === 'docs/README.md')].map(([file]) => file);
    assert.deepEqual(PAGES.filter(page => !indexed.includes(page)), []);
  });
});

describe('architecture.md', () => {
  const page = manualPage('architecture.md');

  it('names files that exist', () => {
    const exists = file => ['', 'src'].some(folder => fs.existsSync(path.join(root, folder, file)));
    assert.deepEqual(allOf(page, /`(\w+\/[\w/.-]+)`/g).filter(file => !exists(file)), []);
  });

  it('follows a call through functions that are in those files', () => {
    const steps = [...page.matchAll(/^\| \d+ \| `([^`]+)`[^|]*\| `([^`]+)` \|/gm)];
    assert.ok(steps.length > 15);
    assert.deepEqual(steps.filter(([, file, name]) => !read(`src/${file}`).includes(name)).map(([step]) => step), []);
  });
});

describe('errors.md', () => {
  /** What the first column of a section's tables names. */
  function listedUnder(heading) {
    const section = manualPage('reference/errors.md').split(/^## /m).find(part => part.startsWith(`${heading}\n`));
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
  const page = manualPage('reference/commands.md');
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
  const [own, linked] = [namedIn(['docs/reference/config.md']), namedIn(distinct(linksIn('docs/reference/config.md').map(([file]) => file)))];
  assert.deepEqual([...Object.keys(schema.properties), ...Object.keys(schema.definitions.entity.properties)].filter(key => !own.includes(key)), []);
  assert.deepEqual(distinct(keysIn(schema)).filter(key => !own.includes(key) && !linked.includes(key)), []);
});

describe('the tutorial', () => {
  const answersIn = output => output.trim().split('\n').filter(line => line.startsWith('{')).map(line => JSON.parse(line));

  /** Starts the demo of a page's first example on a free port, and returns the page's other examples. */
  async function startDemo(t, page) {
    const [demo, ...steps] = examplesIn(page, 'sh');
    const reader = new Deployment(t);
    const [, folder, command] = demo.match(/^postern -C (\w+) (.*)/);
    await reader.serve(command.split(' '));
    fs.symlinkSync('.', reader.path(folder)); // The later examples change into the demo's folder.
    return { reader, steps };
  }

  /** Runs a page's transcript of a refused command, and checks that the refusal is the one shown. */
  function checkRefusal(folder, page) {
    const [, command, shown] = examplesIn(page, 'console')[0].match(/^\$ (.*?)\n(.*)/s);
    assert.equal(typeIn(folder, `! ${command} 2>&1`), shown);
  }

  it('on the first answer works as it is written', async t => {
    const { reader, steps: [atRisk, asEach, , audit] } = await startDemo(t, 'tutorials/first-answer.md');
    const output = typeIn(reader.folder, atRisk + asEach + audit);
    const [first, ofMaya, ofTheo] = answersIn(output);

    assert.equal(first.rows.length, 1);
    assert.deepEqual([ofMaya.supporter.id, ofTheo.supporter.id], ['S0421', 'S0421']);
    assert.notEqual(ofMaya.supporter.name, ofTheo.supporter.name);
    assert.deepEqual(allOf(output, / maya +cli +(\w+) +ok$/gm), ['get_at_risk_supporters', 'get_supporter_by_id']);
  });

  it('on your own database works as it is written', () => {
    const page = 'tutorials/your-database.md';
    const [sample, init, publish, tryIt] = examplesIn(page, 'sh');
    typeIn(deployment.folder, sample + init);
    const [folder, config] = [deployment.path('assistant'), deployment.path('assistant/postern.jsonc')];
    fs.writeFileSync(config, fs.readFileSync(config, 'utf8').replace(/"entities": \{.*/s, `${examplesIn(page, 'jsonc')[0]}}`));
    const [customers, sales] = answersIn(typeIn(folder, publish + tryIt)).map(answer => answer.rows);

    assert.deepEqual(customers.map(({ StaffId, Email, Phone }) => [StaffId, /^.\*\*\*@/.test(Email), Phone]), [[2, true, undefined], [2, true, undefined]]);
    const total = deployment.sql("SELECT printf('%.2f', sum(Total)) FROM Sale JOIN Customer USING (CustomerId) WHERE StaffId = 2", 'sample/shop');
    assert.deepEqual(sales.flatMap(Object.values), [total]);
    checkRefusal(folder, page);
  });

  it('on the first write works as it is written', async t => {
    const page = 'tutorials/first-write.md';
    const { reader, steps: [propose, look, create] } = await startDemo(t, page);
    const [{ proposal_id: id }] = answersIn(typeIn(reader.folder, propose));
    const decide = verb => `postern ${verb} ${id} --as host\n`;
    const answers = answersIn(typeIn(reader.path('party'), look + decide('approve') + look + decide('undo') + look + create));

    assert.deepEqual(answers.map(answer => answer.status ?? answer.rows[0].table_number), [null, 4, null, 'applied']);
    checkRefusal(reader.path('party'), page);
  });
});
