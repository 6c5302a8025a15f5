// HTTP, with no header added or forbidden.
import http from 'node:http';
import https from 'node:https';

export const META = 'io.modelcontextprotocol/';
export const MODERN = '2026-07-28';

/** For HTTPS: the certificates that tests have made, and every name on loopback. */
export const overTls = {
  ca: [],
  lookup: (name, { all }, done) => (all ? done(null, [{ address: '127.0.0.1', family: 4 }]) : done(null, '127.0.0.1', 4)),
};

function open(url, { method = 'GET', headers = {}, body, localAddress } = {}) {
  const [transport, more] = String(url).startsWith('https:') ? [https, overTls] : [http, {}];
  return new Promise((resolve, reject) => {
    transport.request(url, { method, headers, localAddress, agent: false, ...more }, resolve).on('error', reject).end(body);
  });
}

/** Gives { status, headers, text, json }. Follows no redirect. */
export async function send(url, options) {
  const response = await open(url, options);
  let text = '';
  for await (const chunk of response.setEncoding('utf8')) text += chunk;
  const isJson = text && response.headers['content-type']?.startsWith('application/json');
  return { status: response.statusCode, headers: response.headers, text, json: isJson ? JSON.parse(text) : undefined };
}

/** Options for posting `message` (an object, or the body as it is) to an MCP endpoint. */
export function mcpPost(bearer, message, headers = {}) {
  return {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...(bearer && { authorization: `Bearer ${bearer}` }),
      ...headers,
    },
    body: typeof message === 'string' ? message : JSON.stringify(message),
  };
}

export function rpc(url, bearer, method, params, headers) {
  return send(url, mcpPost(bearer, { jsonrpc: '2.0', id: 1, method, params }, headers));
}

/** Options for a request in the 2026-07-28 revision. */
export function modernPost(bearer, method, params = {}, headers = {}) {
  const _meta = { [`${META}protocolVersion`]: MODERN, [`${META}clientCapabilities`]: {} };
  return mcpPost(bearer, { jsonrpc: '2.0', id: 1, method, params: { _meta, ...params } }, {
    'mcp-protocol-version': MODERN,
    'mcp-method': method,
    ...(params.name && { 'mcp-name': params.name }),
    ...headers,
  });
}

/** The result of a tool call. */
export async function callTool(url, bearer, name, args = {}, headers = {}) {
  const { status, json, text } = await rpc(url, bearer, 'tools/call', { name, arguments: args }, headers);
  if (status !== 200 || !json.result) throw new Error(`${name} gave ${status}: ${text}`);
  return json.result;
}

/** A tool's structured answer, or the text of its refusal. */
export async function ask(url, bearer, name, args) {
  const result = await callTool(url, bearer, name, args);
  return result.isError ? result.content[0].text : result.structuredContent;
}

/** Opens an event stream. `next()` gives { event, data }, or undefined once it has ended. */
export async function openStream(url, options) {
  const response = await open(url, options);
  async function* events() {
    let buffer = '';
    for await (const chunk of response.setEncoding('utf8')) {
      const blocks = (buffer + chunk).split('\n\n');
      buffer = blocks.pop();
      for (const block of blocks) {
        const found = block.match(/^event: (.*)\ndata: (.*)$/s);
        if (found) yield { event: found[1], data: found[2] };
      }
    }
  }
  const iterator = events();
  return { status: response.statusCode, next: async () => (await iterator.next()).value, close: () => response.destroy() };
}
