/** The HTTP proxy that a program talks to: CONNECT, and plain requests that name an absolute URL. */
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import { HOP_BY_HOP, lengthHeader, type RawHeaders, SET_BY_GATEWAY, without } from './header-rules.js';
import { targetOf } from './hosts.js';
import { destinationOf, type HttpClient, mayRepeat } from './http-client.js';
import type { Ledger } from './ledger.js';
import { failed, INVALID, invalidRequest, type NetworkError, OVER_LIMIT, REFUSED } from './network-error.js';
import { http } from './node-http.js';
import { SlicedSocket } from './sliced-socket.js';
import { dismiss, type Tunnel } from './tunnel.js';

/**
 * How much of a program's input is parsed at once. The parser cannot pause in a slice, and this can be 200 requests.
 */
const SLICE_BYTES = 4096;
/** The host holds each request until its turn. A client that pipelines must expect a close (RFC 9112 section 9.3.2). */
const MAX_UNANSWERED = 16;

const STATUS_FOR_CODE = new Map([
  [INVALID, 400],
  [REFUSED, 403],
  [OVER_LIMIT, 403],
]);

/** The message is the reason phrase as well as the body, since most clients show only that of a failed CONNECT. */
function explain({ code, message }: NetworkError): { status: number; reason: string; headers: RawHeaders } {
  const reason = message.replace(/[^ -~]/g, '?');
  const headers = ['Content-Type', 'text/plain', 'Content-Length', `${reason.length + 1}`, 'Connection', 'close'];
  return { status: STATUS_FOR_CODE.get(code) ?? 502, reason, headers: [...headers, 'Glovebox-Error', code] };
}

async function connect(
  request: IncomingMessage,
  program: Socket,
  early: Buffer,
  tunnel: Tunnel,
  { slicer }: Ledger,
): Promise<void> {
  try {
    const [, untrustedHost = '', port] = /^(.+):(\d{1,5})$/.exec(request.url as string) ?? [];
    const target = targetOf(untrustedHost, Number(port));
    if (!target) throw invalidRequest('CONNECT needs a host and a port');
    if (early.length > 0) program.unshift(early);
    await tunnel(program, target, 'HTTP/1.1 200 Connection established\r\n\r\n');
  } catch (error) {
    const { status, reason, headers } = explain(error as NetworkError);
    const lines = headers.map((text, at) => text + (at % 2 ? '\r\n' : ': ')).join('');
    dismiss(program, slicer, `HTTP/1.1 ${status} ${reason}\r\n${lines}\r\n${reason}\n`);
  }
}

/** How the body is framed, from what the parser went by. */
function framing({ headers, method }: IncomingMessage): RawHeaders {
  if (headers['transfer-encoding']) return ['Transfer-Encoding', 'chunked'];
  return headers['content-length'] ? ['Content-Length', headers['content-length']] : lengthHeader(method as string, 0);
}

/** Follows no redirect and unpacks no body: the program does, and its next request is checked like this one. */
async function forward(request: IncomingMessage, reply: ServerResponse, client: HttpClient, ledger: Ledger) {
  ledger.countRequest();
  const destination = destinationOf(request.url as string);
  const bodyFraming = framing(request);
  const headers = [...without(request.rawHeaders, SET_BY_GATEWAY), ...bodyFraming];

  function send(): Promise<IncomingMessage> {
    const { outgoing, response } = client.start(destination, request.method as string, headers);
    const hangUp = (): unknown => reply.writableFinished || outgoing.destroy();
    reply.once('close', hangUp);
    if (bodyFraming.length === 0) outgoing.end();
    else request.on('data', (chunk: Buffer) => ledger.countBytes(chunk.length)).pipe(outgoing);
    return response.catch((error) => {
      reply.off('close', hangUp);
      // A body is not kept, so it cannot be sent again.
      if (reply.destroyed || bodyFraming.length > 0 || !mayRepeat(outgoing, error)) throw error;
      return send();
    });
  }

  try {
    const incoming = await send();
    reply.sendDate = false;
    reply.writeHead(incoming.statusCode as number, incoming.statusMessage, without(incoming.rawHeaders, HOP_BY_HOP));
    // A body that is slow to start must not hold back the head.
    if (incoming.readableLength === 0) reply.flushHeaders();
    pipeline(incoming, reply, () => {});
  } catch (error) {
    throw failed(destination.target, error);
  }
}

/** Returns the function that serves one of a program's connections. Node's server parses; it listens on no port. */
export function httpProxy(client: HttpClient, tunnel: Tunnel, ledger: Ledger): (program: Socket) => void {
  const server = http.createServer({ insecureHTTPParser: false, requireHostHeader: false, keepAliveTimeout: 0 });
  server.on('connect', (request, program, early) =>
    connect(request, (program as SlicedSocket).release(), early, tunnel, ledger),
  );
  const unanswered = new WeakMap<Socket, number>();
  server.on('request', (request, reply) => {
    const { socket } = request;
    const count = (change: number) => unanswered.set(socket, (unanswered.get(socket) ?? 0) + change);
    if (unanswered.get(socket) === MAX_UNANSWERED) return void socket.destroy();
    count(1);
    reply.once('close', () => count(-1));
    forward(request, reply, client, ledger)
      .catch((error: NetworkError) => {
        const { status, reason, headers } = explain(error);
        reply.writeHead(status, reason, headers).end(`${reason}\n`);
      })
      .catch(() => reply.destroy());
  });
  return (program) => server.emit('connection', new SlicedSocket(program, ledger.slicer, SLICE_BYTES));
}
