// The part of support/views.mjs that runs in the browser.
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { AppBridge, PostMessageTransport, RESOURCE_MIME_TYPE, getToolUiResourceUri } from '@modelcontextprotocol/ext-apps/app-bridge';

const info = { name: 'postern-tests', version: '1' };
const client = new Client(info, {
  capabilities: { extensions: { 'io.modelcontextprotocol/ui': { mimeTypes: [RESOURCE_MIME_TYPE] } } },
  versionNegotiation: { mode: 'auto' },
});

window.host = {
  connect: (url, bearer) => client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${bearer}` } } })),

  async show({ tool: name, args, hostContext, policy }) {
    await this.bridge?.close();
    const tool = (await client.listTools()).tools.find(one => one.name === name);
    const { contents: [resource] } = await client.readResource({ uri: getToolUiResourceUri(tool) });
    if (resource.mimeType !== RESOURCE_MIME_TYPE) throw new Error(`the view is ${resource.mimeType}`);

    const frame = Object.assign(document.createElement('iframe'), { sandbox: 'allow-scripts', style: 'display: block; width: 100%; height: 0; border: 0' });
    document.body.replaceChildren(frame);
    const bridge = new AppBridge(client, info, { serverTools: {} }, { hostContext: { toolInfo: { tool }, ...hostContext } });
    this.bridge = bridge;
    bridge.onsizechange = ({ height }) => void (frame.style.height = `${height}px`);
    const started = new Promise(resolve => (bridge.oninitialized = resolve));
    await bridge.connect(new PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = resource.text.replace('<head>', `<head><meta http-equiv="Content-Security-Policy" content="${policy}">`);
    await started;

    await bridge.sendToolInput({ arguments: args });
    const result = await client.callTool({ name, arguments: args });
    await bridge.sendToolResult(result);
    return result;
  },
};
