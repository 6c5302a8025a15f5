// The view's side of the MCP Apps protocol: JSON-RPC with the parent frame, and with nobody else.
import { drawAnswer } from './answer.js';
import { html } from './dom.js';
import { useLocale } from './values.js';

const main = /** @type {HTMLElement} */ (document.querySelector('main'));

/** @type {Map<unknown, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
const pending = new Map();
let lastId = 0;

/** The tool to call for another page, if the host has named it and will pass calls on. */
let toolName = '';
let hostCallsTools = false;
/** @type {Row} */
let toolArguments = {};
/** @type {Answer | undefined} */
let shown;
/** @type {Set<number>} */
const unfolded = new Set();

// A sandboxed frame cannot know its parent's origin.
const post = (/** @type {object} */ message) => window.parent.postMessage({ jsonrpc: '2.0', ...message }, '*');

/** @type {(method: string, params: object) => Promise<any>} */
function request(method, params) {
  return new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

/** @param {HTMLElement[]} nodes */
function display(...nodes) {
  main.replaceChildren(...nodes);
  main.removeAttribute('aria-busy');
}

/** @type {(text: string, isFault: boolean) => void} */
function displayText(text, isFault) {
  shown = undefined;
  display(html('p', isFault ? { class: 'notice bad', role: 'alert' } : { class: 'plain', role: 'status' }, text));
}

/** @param {Answer} answer */
function displayAnswer(answer) {
  shown = answer;
  const loadMore = hostCallsTools && toolName ? () => appendPage(answer) : undefined;
  display(...drawAnswer(answer, { unfolded, isLaterPage: Boolean(toolArguments.cursor), loadMore }));
}

/** @param {ToolResult} result */
const textOf = result => result.content?.map(block => block.text ?? '').join('\n') || 'The tool gave no answer.';

/** @param {Answer} answer */
async function appendPage(answer) {
  /** @type {ToolResult} */
  const result = await request('tools/call', { name: toolName, arguments: { ...toolArguments, cursor: answer.next_cursor } });
  const page = result.structuredContent;
  const name = answer.panels.find(panel => panel.paged)?.result ?? '';
  if (!page || !(name in page)) throw new Error(textOf(result));
  if (shown !== answer) return;
  const truncated = [...(answer.truncated ?? []), ...(page.truncated ?? [])];
  displayAnswer({ ...answer, [name]: [answer[name], page[name]].flat(), next_cursor: page.next_cursor, truncated });
}

/** @param {ToolResult} result */
function takeResult(result) {
  unfolded.clear();
  if (result.isError || !result.structuredContent?.panels) return displayText(textOf(result), Boolean(result.isError));
  displayAnswer(result.structuredContent);
}

/** The host sends only the members that changed. @param {HostContext} context */
function takeContext({ theme, locale: tag, styles, toolInfo }) {
  const root = document.documentElement;
  if (theme) root.dataset.theme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    if (name.startsWith('--')) root.style.setProperty(name, value ?? null);
  }
  toolName = toolInfo?.tool.name ?? toolName;
  if (!tag) return;
  useLocale(tag);
  if (shown) displayAnswer(shown);
}

function reportSize() {
  const { width, height } = document.body.getBoundingClientRect();
  post({ method: 'ui/notifications/size-changed', params: { width: Math.ceil(width), height: Math.ceil(height) } });
}

const sizeWatcher = new ResizeObserver(reportSize);

/** @type {Map<string, (params: any) => void>} */
const HANDLERS = new Map(Object.entries({
  'ui/notifications/tool-input': (/** @type {{arguments?: Row}} */ input) => void (toolArguments = input.arguments ?? {}),
  'ui/notifications/tool-result': takeResult,
  'ui/notifications/tool-cancelled': () => displayText('The call was cancelled.', false),
  'ui/notifications/host-context-changed': takeContext,
  'ui/resource-teardown': () => sizeWatcher.disconnect(),
  ping: () => {},
}));

window.addEventListener('message', ({ source, data }) => {
  if (source !== window.parent || data?.jsonrpc !== '2.0') return;
  const { id, method, params, result, error } = data;
  if (method === undefined) {
    if (error) pending.get(id)?.reject(new Error(error.message));
    else pending.get(id)?.resolve(result);
    pending.delete(id);
    return;
  }
  const handler = HANDLERS.get(method);
  handler?.(params ?? {});
  if (id !== undefined) post(handler ? { id, result: {} } : { id, error: { code: -32601, message: 'There is no such method.' } });
});

request('ui/initialize', {
  appInfo: { name: 'postern-panels', version: '1' },
  appCapabilities: { availableDisplayModes: ['inline', 'fullscreen'] },
  protocolVersion: '2026-01-26',
}).then(({ hostContext, hostCapabilities }) => {
  hostCallsTools = Boolean(hostCapabilities?.serverTools);
  takeContext(hostContext ?? {});
  post({ method: 'ui/notifications/initialized', params: {} });
  // Observers may sleep in a frame that has no height yet.
  reportSize();
  sizeWatcher.observe(document.body);
}).catch(error => displayText(`This view could not start: ${error.message}`, true));
