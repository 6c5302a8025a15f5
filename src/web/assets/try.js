// Hosts the view on the "/" page, as an assistant would. Without this script the page shows tables.
const stage = /** @type {HTMLElement} */ (document.getElementById('view'));
const dark = matchMedia('(prefers-color-scheme: dark)');
const frame = document.createElement('iframe');

const theme = () => (dark.matches ? 'dark' : 'light');

// The sandbox leaves the frame no origin to name.
const tell = (/** @type {object} */ message) => frame.contentWindow?.postMessage({ jsonrpc: '2.0', ...message }, '*');

window.addEventListener('message', ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  if (data.method === 'ui/initialize') {
    const hostInfo = { name: 'postern', version: '1' };
    tell({ id: data.id, result: { protocolVersion: '2026-01-26', hostInfo, hostCapabilities: {}, hostContext: { theme: theme() } } });
  } else if (data.method === 'ui/notifications/initialized') {
    const structuredContent = JSON.parse(document.getElementById('structured')?.textContent ?? '');
    tell({ method: 'ui/notifications/tool-input', params: { arguments: JSON.parse(stage.dataset.input ?? '') } });
    tell({ method: 'ui/notifications/tool-result', params: { content: [], structuredContent } });
  } else if (data.method === 'ui/notifications/size-changed') {
    frame.style.height = `${Number(data.params.height)}px`;
  }
});
dark.addEventListener('change', () => tell({ method: 'ui/notifications/host-context-changed', params: { theme: theme() } }));

frame.title = stage.dataset.title ?? '';
frame.sandbox.add('allow-scripts');
frame.src = '/assets/view.html';
stage.append(frame);
document.getElementById('tables')?.removeAttribute('open');
