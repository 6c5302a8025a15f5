// The official MCP clients, v1 and v2.
import * as v2Module from '@modelcontextprotocol/client';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { CALLBACK } from './oauth.mjs';

export const v1 = { Client, SSEClientTransport, StreamableHTTPClientTransport, UnauthorizedError };
export const v2 = v2Module;

/** Keeps a client's OAuth state in memory. `authorize(url)` resolves to the callback's parameters. */
export class MemoryProvider {
  saved = {};

  constructor(authorize, { name = 'Test client', redirectUrl = CALLBACK, clientMetadataUrl } = {}) {
    Object.assign(this, { authorize, redirectUrl, clientMetadataUrl });
    this.clientMetadata = {
      client_name: name,
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    };
    for (const item of ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState']) {
      this[item] = () => this.saved[item];
      this[`save${item[0].toUpperCase()}${item.slice(1)}`] = value => void (this.saved[item] = value);
    }
  }

  invalidateCredentials(scope) {
    if (scope === 'all') this.saved = {};
    if (scope === 'tokens') delete this.saved.tokens;
  }

  async redirectToAuthorization(url) {
    this.callback = await this.authorize(url);
  }
}

/** Connects, by way of discovery, registration and consent if the server asks. */
export async function connectClient(sdk, url, authProvider, { options, sse = false } = {}) {
  const Transport = sse ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
  for (let signedIn = false; ; signedIn = true) {
    const transport = new Transport(new URL(url), { authProvider });
    const client = new sdk.Client({ name: 'postern-tests', version: '1' }, options);
    try {
      await client.connect(transport);
      return client;
    } catch (error) {
      if (signedIn || !(error instanceof sdk.UnauthorizedError)) throw error;
      await transport.finishAuth(sdk === v1 ? authProvider.callback.get('code') : authProvider.callback);
    }
  }
}
