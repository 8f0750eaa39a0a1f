// The server of the network suite, in a process of its own. `/bytes/N` and `/json/N` answer with about N bytes.
import { createServer } from 'node:http';
import { Readable } from 'node:stream';

const BLOCK = Buffer.alloc(1e6, 0xfe);
const ROW = { id: 12345, name: 'Zoë Example', tags: ['a', 'b'], active: true };
const documents = new Map();

function json(size) {
  const rows = Math.ceil(size / JSON.stringify(ROW).length);
  if (!documents.has(size)) documents.set(size, Buffer.from(JSON.stringify(Array(rows).fill(ROW))));
  return documents.get(size);
}

const server = createServer((request, reply) => {
  const [, kind, size] = request.url.split('/');
  if (kind === 'json') return void reply.end(json(Number(size)));
  reply.setHeader('content-length', size);
  Readable.from(Array(size / BLOCK.length).fill(BLOCK)).pipe(reply);
});
server.listen({ host: '127.0.0.1', backlog: 4096, port: 0 }, () => process.send(server.address().port));
process.on('disconnect', () => process.exit());
