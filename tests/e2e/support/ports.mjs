import { once } from 'node:events';
import http from 'node:http';
import net from 'node:net';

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

/** A loopback port that refuses connections, and that nobody else can take until the test ends. */
export async function deadPort(context) {
  const { port } = new URL(await listen(context));
  const holder = net.connect({ host: '127.0.0.1', port, localAddress: '127.0.0.1', allowHalfOpen: true }).on('error', () => {});
  await once(holder, 'connect');
  context.after(() => holder.destroy());
  return holder.localPort;
}
