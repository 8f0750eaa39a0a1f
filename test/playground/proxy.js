import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream';

const PREFIX = '/tools/glovebox';

/**
 * A reverse proxy on loopback that serves `service` below a path, as nginx would. A test can set `service` to another,
 * set `intercept` to answer a request itself by returning true, and `inPieces` to pass events on a few bytes at a time.
 */
export async function startProxy(t, service) {
  const proxy = { service, intercept: () => false, inPieces: false, requests: [] };
  const listener = createServer((incoming, outgoing) => {
    const { method, headers } = incoming;
    const path = incoming.url.slice(PREFIX.length);
    proxy.requests.push(`${method} ${path}`);
    if (proxy.intercept(path, outgoing)) return;
    const upstream = request(proxy.service.url + path, { method, headers, agent: false }, (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers);
      const isSplit = proxy.inPieces && answer.headers['content-type'] === 'text/event-stream';
      pipeline(isSplit ? [answer, inPieces, outgoing] : [answer, outgoing], () => {});
    });
    upstream.on('error', () => (outgoing.headersSent ? outgoing.destroy() : errorPage(outgoing, 502)));
    outgoing.on('close', () => upstream.destroy());
    incoming.pipe(upstream);
  });
  await once(listener.listen(0, '127.0.0.1'), 'listening');
  t.after(() => listener.close().closeAllConnections());
  proxy.url = `http://127.0.0.1:${listener.address().port}${PREFIX}/`;
  return proxy;
}

async function* inPieces(chunks) {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += 2) {
      yield chunk.subarray(at, at + 2);
      await new Promise(setImmediate);
    }
  }
}

export function errorPage(outgoing, status) {
  outgoing.writeHead(status, { 'content-type': 'text/html' }).end(`<html><h1>${status}</h1></html>`);
  return true;
}
