import { once } from 'node:events';
import http from 'node:http';

/** A server on a free loopback port that closes with the test. Gives its origin. */
export async function listen(context, handler) {
  const server = http.createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  context.after(() => (server.close(), server.closeAllConnections()));
  return `http://127.0.0.1:${server.address().port}`;
}

/** A loopback port that was free just now, for a program that cannot choose its own. */
export async function freePort() {
  let close;
  const origin = await listen({ after: closer => (close = closer) });
  close();
  return Number(new URL(origin).port);
}
