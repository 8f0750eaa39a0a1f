// `glovebox mcp` through the official client, beside the same work through the library.
import { randomBytes } from 'node:crypto';
import { Sandbox } from '../dist/index.js';
import { connect } from '../test/service/mcp/client.js';
import { figure, latency, median, runValue, table } from './measure.js';

const ROUNDS = 5;
const CELL = 'x += 1\nprint("x is", x)\nx * 2';
const ROWS = 'Array.from({ length: 100_000 }, (_, id) => ({ id, name: "row " + id, price: id / 7 }))';
const LINES = 'print("a line of a long report\\n" * 250_000)';

/** A failure is an error, so that none is ever timed as a success. */
async function contentOf(pending) {
  const { isError, content } = await pending;
  if (isError) throw new Error(content[0].text);
  return content;
}

/** The two take turns, and the first round only warms them. */
async function row(name, count, ...sides) {
  const times = sides.map(() => []);
  for (let round = 0; round <= ROUNDS; round++) {
    for (const [index, work] of sides.entries()) times[index].push(await latency(work, count));
  }
  const [mcp, library] = times.map((each) => median(each.slice(1)));
  return [name, mcp, library, `${figure(mcp / library)}x`];
}

async function started() {
  const client = await connect();
  await client.listTools();
  return client;
}

export default async function mcp() {
  const clients = [];
  const startMs = await latency(async () => clients.push(await started()), 3);
  const client = clients.pop();
  await Promise.all(clients.map((each) => each.close()));
  const sandbox = new Sandbox();
  const python = await sandbox.session({ lang: 'python3' });
  const session = 'bench';
  const fresh = (lang, code, more) => [
    () => contentOf(client.run({ lang, code })),
    () => runValue(sandbox, { lang, code, ...more }),
  ];
  const cell = (code) => [
    () => contentOf(client.run({ session, lang: 'python3', code })),
    () => runValue(python, { code }),
  ];
  for (const side of cell('import os\nx = open("huge", "wb").write(os.urandom(100_000_000))')) await side();

  const path = 'large';
  const bytes = randomBytes(10e6);
  const write = () => contentOf(client.write({ session, path, content: bytes.toString('base64'), encoding: 'base64' }));
  async function read(path, size) {
    for (let offset = 0; offset < size; ) {
      const [, { resource }] = await contentOf(client.read({ session, path, offset }));
      offset += Buffer.from(resource.blob, 'base64').length;
    }
  }

  const rows = [
    await row('a tiny JavaScript call', 400, ...fresh('javascript', '6 * 7')),
    await row('a small Python cell in a session', 200, ...cell(CELL)),
    await row('a Python call with no session', 15, ...fresh('python3', '6 * 7', { notebook: true })),
    await row('a 10 MB file in', 3, write, () => python.files.write(path, bytes)),
    await row(
      'a 10 MB file out',
      3,
      () => read(path, bytes.length),
      () => python.files.read(path),
    ),
    await row(
      'a 100 MB file out',
      1,
      () => read('huge', 100e6),
      () => python.files.read('huge'),
    ),
    await row('a cell that prints 6 MB', 3, ...cell(LINES)),
    await row('a JavaScript value of 100,000 rows', 1, ...fresh('javascript', ROWS)),
  ];
  await Promise.all([client.close(), sandbox.close()]);
  table('MCP beside the library, ms', ['work', 'MCP', 'library', 'ratio'], rows);
  table('MCP alone', ['work', 'ms'], [['start the command and list its tools', startMs]]);
}
