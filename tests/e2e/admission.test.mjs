// Each way to stop someone, against an agent that is running on each channel.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import { after, it } from 'node:test';
import { calling, startModel } from './support/application.mjs';
import { Deployment, program } from './support/deployment.mjs';
import { rpc } from './support/http.mjs';
import { Issuer } from './support/issuer.mjs';
import { Person } from './support/oauth.mjs';

const NOTES = { note: { operations: ['read', 'create'], writes: { create: 'direct' }, rows: { read: { owner: '{{user.id}}' } } } };
const ADD_NOTE = calling(['create_note', { records: [{ title: 'Tea' }] }]);
const MESSAGE = JSON.stringify({ message: 'Add notes.' });

async function start(t, config) {
  const model = await startModel(t);
  const deployment = new Deployment(t);
  deployment.sql('CREATE TABLE note (id INTEGER PRIMARY KEY, owner TEXT, title TEXT)');
  fs.writeFileSync(deployment.path('helper.jsonc'), JSON.stringify({ instructions: 'Help.', tool_configs: [{ entity_name: 'note', allowed_operations: ['create'] }] }));
  deployment.publish({ entities: NOTES, agents: { helper: { file: 'helper.jsonc' } }, chat: { url: model.url, model: 'scripted' }, ...config });
  const command = name => new Promise(resolve => execFile(program, ['-C', deployment.folder, 'call', 'message_helper', MESSAGE, '--as', name], (_, output, errors) => resolve(output + errors)));
  return { model, deployment, server: await deployment.serve(), command };
}

const codeIn = text => text.match(/(DISABLED|AUTH_INVALID|CONFLICT):/)?.[1] ?? 'ok';
const shared = await start({ after });

// The event, what undoes it, and how the agent ends over MCP, on the page and in `postern call`.
const EVENTS = [
  ['nothing', '', 'ok ok ok'],
  ['disable user NAME', '', 'DISABLED DISABLED DISABLED'],
  ['disable tool message_helper', 'enable tool message_helper', 'DISABLED DISABLED DISABLED'],
  ['disable everything', 'enable everything', 'DISABLED DISABLED DISABLED'],
  ['disable client CLIENT', '', 'DISABLED ok ok'],
  ['tenant disable default', 'tenant enable default', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
  ['revoke user NAME', '', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
  ['revoke tenant default', '', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
  ['revoke all', '', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
  ['revoke client CLIENT', '', 'AUTH_INVALID ok ok'],
  ['user remove NAME', '', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
  ['user rotate NAME', '', 'AUTH_INVALID AUTH_INVALID AUTH_INVALID'],
];

for (const [i, [event, undo, expected]] of EVENTS.entries()) {
  it(`agents that are running on every channel meet: ${event}`, async () => {
    const { model, deployment, server, command } = shared;
    const name = `user${i}`;
    const { key, access_token, client_id } = await deployment.assistant(server, name);
    const person = new Person(key);
    const form = await person.open(`${server.origin}/?tool=message_helper`);

    // The model holds its first answers until all three agents wait, and the event has happened.
    let release;
    const released = new Promise(resolve => (release = resolve));
    const hold = () => released.then(() => ADD_NOTE);
    model.play(hold, hold, () => {
      if (event !== 'nothing') release(deployment.attempt(...event.replace('NAME', name).replace('CLIENT', client_id).split(' ')).status);
      else release(0);
      return hold();
    });
    const endings = await Promise.all([
      rpc(server.url, access_token, 'tools/call', { name: 'message_helper', arguments: JSON.parse(MESSAGE) }).then(reply => reply.text),
      person.submit(form, 'name="arguments"', { tool: 'message_helper', arguments: MESSAGE }).then(page => page.text),
      command(name),
    ]);
    if (undo) deployment.run(...undo.split(' '));

    const finished = expected.split(' ').filter(ending => ending === 'ok').length;
    assert.deepEqual([await released, endings.map(codeIn).join(' ')], [0, expected]);
    assert.equal(deployment.sql(`SELECT count(*) FROM note WHERE owner = '${name}'`), String(finished));
    assert.equal(model.requests.length, 3 + finished);
  });
}

it("revoking an outside issuer's person stops the agent that `postern call` runs for them", async t => {
  const issuer = await Issuer.start(t);
  issuer.people = { ann: {} };
  const { model, deployment, server, command } = await start(t, { auth: { issuer: issuer.config } });
  issuer.admit(server);
  assert.equal((await rpc(server.url, issuer.mint(server, { sub: 'ann' }), 'ping')).status, 200);
  model.play(ADD_NOTE, () => (deployment.run('revoke', 'user', 'ann'), ADD_NOTE));
  assert.match(await command('ann'), /I stopped early\. AUTH_INVALID/);
  assert.equal(deployment.sql('SELECT count(*) FROM note'), '1');
});
