// Servers on loopback for the gateway's tests.
import { once } from 'node:events';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { connect, createServer } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import zlib from 'node:zlib';

const PACK = {
  gzip: zlib.gzipSync,
  deflate: zlib.deflateSync,
  br: zlib.brotliCompressSync,
  zstd: zlib.zstdCompressSync,
};

/** Listens until the test or suite `t` ends. `accepted` counts connections, and `open` holds the live ones. */
export async function listen(t, server) {
  const served = { server, accepted: 0, open: new Set() };
  server.on('connection', (socket) => {
    served.accepted++;
    served.open.add(socket);
    socket.on('error', () => {}).on('close', () => served.open.delete(socket));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  served.port = server.address().port;
  served.host = `127.0.0.1:${served.port}`;
  served.close = () => {
    server.close();
    for (const socket of served.open) socket.destroy();
  };
  t.after(served.close);
  return served;
}

/** Bytes in which a lost, repeated or moved chunk shows. */
export const pattern = (size) => Buffer.alloc(size, Buffer.from(Array.from({ length: 251 }, (_, index) => index)));

const ROUTES = {
  '/': (reply) => reply.end('hello'),
  '/echo': (reply, _query, seen) => reply.setHeader('content-type', 'application/json').end(JSON.stringify(seen)),
  '/mirror': (reply, _query, _seen, body) => reply.end(body),
  '/bytes': (reply, { size }) => reply.end(pattern(Number(size))),
  '/status': (reply, { code }) => reply.writeHead(Number(code)).end(),
  '/cookies': (reply) => reply.writeHead(200, ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'X-A', '1', 'x-a', '2']).end(),
  '/redirect': (reply, { to, code = 302 }) => reply.writeHead(Number(code), { location: to }).end('moved'),
  '/loop': (reply) => reply.writeHead(302, { location: '/loop' }).end(),
  '/packed': (reply, { codings, size }) => {
    const packed = codings.split(',').reduce((bytes, coding) => PACK[coding](bytes), pattern(Number(size)));
    reply.setHeader('content-encoding', codings).end(packed);
  },
  '/silent': () => {},
  '/unfinished': (reply) => reply.write('first'),
  '/cut': (reply) => reply.writeHead(200, { 'content-length': 100 }).write('first', () => reply.destroy()),
};

/** A web site, over TLS if given an identity. `requests` lists what it has been asked. */
export async function site(t, identity) {
  const requests = [];
  async function answer(request, reply) {
    const body = await buffer(request);
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: body.toString('utf8', 0, 1000) };
    requests.push(seen);
    const { pathname, searchParams } = new URL(url, 'http://site.test');
    const route = ROUTES[pathname] ?? (() => reply.writeHead(404).end('missing'));
    route(reply, Object.fromEntries(searchParams), seen, body);
  }
  const server = identity ? createHttpsServer(identity) : createHttpServer();
  server.on('request', (request, reply) => answer(request, reply).catch(() => reply.destroy()));
  const served = await listen(t, server);
  return Object.assign(served, { requests, url: `${identity ? 'https' : 'http'}://${served.host}` });
}

/** Answers whatever it is first sent with exactly these bytes. */
export const scripted = (t, bytes) =>
  listen(
    t,
    createServer((socket) => socket.once('data', () => socket.end(bytes))),
  );

/** Answers one request on each connection and keeps it open, then drops it just as the next request comes. */
export const dropsWhenIdle = (t) =>
  listen(
    t,
    createServer((socket) =>
      socket.once('data', () => {
        socket.once('data', () => socket.destroy()).write('HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello');
      }),
    ),
  );

/**
 * Stands in for Tor. It lists what it is asked for in `requests`, and joins every one to `port` on loopback;
 * with no port it answers with the code `failure`. `early` is sent in one packet with the reply.
 */
export async function fakeTor(t, port, early = '', failure = 4) {
  const requests = [];
  async function serve(socket) {
    const next = async () => (await once(socket, 'data'))[0];
    await next();
    socket.write(Uint8Array.of(5, 2));
    const credentials = await next();
    socket.write(Uint8Array.of(1, 0));
    const request = await next();
    const host = request[3] === 3 ? request.toString('latin1', 5, 5 + request[4]) : request.subarray(4, -2).join('.');
    const user = credentials.toString('latin1', 2, 2 + credentials[1]);
    requests.push({ user, host, port: request.readUint16BE(request.length - 2) });
    socket.write(Buffer.concat([Uint8Array.of(5, port ? 0 : failure, 0, 1, 0, 0, 0, 0, 0, 0), Buffer.from(early)]));
    if (!port) return socket.end();
    const remote = connect(port, '127.0.0.1').on('error', () => socket.destroy());
    socket.on('close', () => remote.destroy());
    socket.pipe(remote).pipe(socket);
  }
  const server = createServer((socket) => serve(socket).catch(() => socket.destroy()));
  return Object.assign(await listen(t, server), { requests });
}

/** Waits for something that the other end of a connection will bring about. */
export async function eventually(holds) {
  for (let waitedMs = 0; !holds(); waitedMs += 10) {
    if (waitedMs > 10_000) throw new Error(`Still false: ${holds}`);
    await sleep(10);
  }
}
