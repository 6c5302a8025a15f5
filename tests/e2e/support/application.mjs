// An application's own endpoints, and a scripted chat endpoint, on loopback.
import { createHash } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { send } from './http.mjs';
import { listen } from './ports.mjs';

/** An answer other than 200 with JSON. */
export class Raw {
  constructor(status, body = '', headers = {}) {
    Object.assign(this, { status, body: typeof body === 'string' ? body : JSON.stringify(body), headers });
  }
}

export const hang = () => new Promise(() => {});

function respond(response, answer) {
  const { status, body, headers } = answer instanceof Raw ? answer : new Raw(200, JSON.stringify(answer ?? null));
  response.writeHead(status, headers).end(body);
}

/** Verifies each statement as docs/reference/functions.md says, by the keys of `app.postern`, and keeps the calls. */
export async function startApplication(context, handlers = {}) {
  const app = { handlers, calls: [] };
  app.url = await listen(context, async (request, response) => {
    const body = await text(request);
    const statement = request.headers.authorization.replace('Bearer ', '');
    const keys = createLocalJWKSet((await send(`${app.postern.origin}/.well-known/postern-keys.json`)).json);
    const options = { typ: 'postern-call+jwt', issuer: 'postern', audience: app.url + request.url, algorithms: ['RS256'] };
    const verified = await jwtVerify(statement, keys, options).catch(() => undefined);
    if (verified?.payload.body_sha256 !== createHash('sha256').update(body).digest('hex')) return respond(response, new Raw(401));
    const call = { name: request.url.slice(1), body: JSON.parse(body), claims: verified.payload, statement, headers: request.headers };
    app.calls.push(call);
    respond(response, await app.handlers[call.name]?.(call.body, call.claims));
  });
  return app;
}

/** A step of a script in which the model calls tools, each given as [name, arguments]. */
export const calling = (...calls) => ({
  content: null,
  tool_calls: calls.map(([name, args = {}], i) => ({ id: `call_${i}`, type: 'function', function: { name, arguments: typeof args === 'string' ? args : JSON.stringify(args) } })),
});

/** An error in the form that OpenAI gives it. */
export const modelError = (status, error, headers) => new Raw(status, { error: { message: 'Refused.', type: 'invalid_request_error', param: null, code: null, ...error } }, headers);

/** What OpenAI refuses before a model sees the request. The model "reasoner" does as gpt-5.6 does. */
function refusalOf(request) {
  const needsTools = ['tool_choice', 'parallel_tool_calls'].find(name => name in request);
  if (needsTools && !request.tools) return modelError(400, { param: needsTools });
  if (request.model === 'reasoner' && request.tools && request.reasoning_effort !== 'none') return modelError(400, { param: 'reasoning_effort' });
}

/** `play(...steps)` sets the next answers: text, `calling(...)`, a Raw, or a function that gives one. */
export async function startModel(context) {
  let script = [];
  const model = {
    requests: [],
    play(...steps) {
      script = steps;
      model.requests = [];
    },
    offered: () => model.requests[0].tools?.map(tool => tool.function.name) ?? [],
    results: () => model.requests.at(-1).messages.filter(message => message.role === 'tool').map(message => message.content),
  };
  const origin = await listen(context, async (request, response) => {
    model.requests.push({ ...JSON.parse(await text(request)), path: request.url, authorization: request.headers.authorization });
    const next = refusalOf(model.requests.at(-1)) ?? script.shift() ?? 'Done.';
    const step = typeof next === 'function' ? await next(request) : next;
    if (request.socket.destroyed) return;
    respond(response, step instanceof Raw ? step : { choices: [{ message: { role: 'assistant', ...(typeof step === 'string' ? { content: step } : step) } }] });
  });
  model.url = `${origin}/v1`;
  return model;
}

/** A function's entry in the config. */
export function appFunction(kind, more = {}) {
  return {
    description: 'Does something.',
    input_schema: { type: 'object', properties: { to: { type: 'string', maxLength: 40 } }, required: ['to'], additionalProperties: false },
    annotations: { read_only_hint: kind === 'read', destructive_hint: kind === 'destroy', idempotent_hint: kind === 'read' },
    ...more,
  };
}
