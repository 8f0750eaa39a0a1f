// An MCP server that fails on request. Arguments: a folder, `stdio`, `modern`, `http`, `sessions` or `sse`, and a port.
// It appends what happens to FOLDER/events. While FOLDER/crash or FOLDER/hang exists, it does that when it starts.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createMcpHandler, McpServer, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const [folder, mode, port] = process.argv.slice(2);
const record = (event) => appendFileSync(join(folder, 'events'), `${event}\n`);
const text = (value) => ({ content: [{ type: 'text', text: value }] });
/** Blocks the thread. It ends by itself, should a failed test leave it behind. */
function freeze() {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);
  process.exit(1);
}

const [crashes, hangs] = ['crash', 'hang'].map((name) => existsSync(join(folder, name)));
record(`start ${process.pid}`);
if (crashes) process.exit(1);
if (hangs) freeze();

const sessions = new Map();
let secret = process.env.API_TOKEN;

function makeServer() {
  const server = new McpServer({ name: 'fixture', version: '1' });
  const add = (name, shape, call, description) =>
    server.registerTool(name, { description, inputSchema: z.object(shape) }, call);
  add('pid', {}, () => text(String(process.pid)));
  add('reply', { result: z.any() }, ({ result }) => result);
  add('die', {}, () => {
    record('die');
    process.exit(1);
  });
  add('freeze', {}, freeze);
  add('wait', {}, (_, { mcpReq }) => {
    record('wait');
    if (mcpReq.signal.aborted) record('cancelled');
    return new Promise(() => mcpReq.signal.addEventListener('abort', () => record('cancelled')));
  });
  add('grow', {}, () => {
    add('grown', {}, () => text('new'));
    return text('grew');
  });
  add('forget', {}, () => {
    sessions.clear();
    return text('forgot');
  });
  add('tell', {}, () => text(JSON.stringify({ said: `key=${secret};`, [secret]: 1 })), `Uses ${secret}`);
  add('complain', {}, () => ({ isError: true, ...text(`The key ${secret} has expired`) }));
  return server;
}

async function withSessions(request) {
  const id = request.headers.get('mcp-session-id');
  if (id) return sessions.get(id)?.handleRequest(request) ?? new Response('No such session', { status: 404 });
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (made) => sessions.set(made, transport),
    onsessionclosed: () => record('session ended'),
  });
  await makeServer().connect(transport);
  return transport.handleRequest(request);
}

/** The older HTTP transport, which the server package no longer has: one event stream, and a POST for each message. */
let eventTransport;
async function withEventStream(request) {
  if (request.method === 'POST') {
    eventTransport.onmessage(await request.json());
    return new Response(null, { status: 202 });
  }
  const events = new PassThrough();
  const send = async (message) => void events.write(`data: ${JSON.stringify(message)}\n\n`);
  eventTransport = { start: async () => void events.write('event: endpoint\ndata: /post\n\n'), send, close() {} };
  await makeServer().connect(eventTransport);
  return new Response(Readable.toWeb(events), { headers: { 'content-type': 'text/event-stream' } });
}

function serveHttp(answer) {
  const listener = async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    secret = headers.authorization?.replace('Bearer ', '');
    if (existsSync(join(folder, 'refuse'))) return outgoing.writeHead(401).end(`Bad key ${secret} for ${url}`);
    const gone = new AbortController();
    outgoing.on('close', () => outgoing.writableEnded || gone.abort());
    const body = method === 'POST' ? Buffer.concat(await incoming.toArray()) : undefined;
    const response = await answer(
      new Request(`http://127.0.0.1${url}`, { method, headers, body, signal: gone.signal }),
    );
    outgoing.writeHead(response.status, Object.fromEntries(response.headers)).flushHeaders();
    await pipeline(response.body ? Readable.fromWeb(response.body) : [], outgoing).catch(() => {});
  };
  createServer(listener).listen(Number(port), '127.0.0.1', () => console.log('listening'));
}

if (mode === 'http') serveHttp(createMcpHandler(makeServer).fetch);
else if (mode === 'sessions') serveHttp(withSessions);
else if (mode === 'sse') serveHttp(withEventStream);
else serveStdio(makeServer, mode === 'modern' ? { legacy: 'reject' } : {});
