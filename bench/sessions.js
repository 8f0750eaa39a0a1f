// Sessions for programs, beside a Jupyter kernel (Debian's python3-ipykernel) that has no sandbox at all.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Sandbox } from '../dist/index.js';
import { descendants } from '../test/host/programs/support/jail.js';
import { serve } from '../test/service/helpers.js';
import { figure, latency, median, runValue, table } from './measure.js';

const MIB = 2 ** 20;
const OPENS = 5;
const FIRST_CELL = 'x = 1';
const SMALL_CELL = 'x += 1\nprint("x is", x)\nx * 2';
const PANDAS_CELL = 'import pandas as pd\nx = len(pd.DataFrame({"a": [1, 2]}))';

function startJupyter() {
  const script = fileURLToPath(new URL('sessions-jupyter.py', import.meta.url));
  const env = { ...process.env, PYDEVD_DISABLE_FILE_VALIDATION: '1' };
  const child = spawn('/usr/bin/python3', [script], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const answers = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(work, code = '', count = 1) {
    child.stdin.write(`${JSON.stringify([work, code, count])}\n`);
    return JSON.parse((await answers.next()).value);
  }
  return { ask, pid: child.pid, end: () => child.stdin.end() };
}

const sumOver = (pids, file, read) =>
  pids.reduce((sum, pid) => sum + read(readFileSync(`/proc/${pid}/${file}`, 'utf8')), 0);
const pssBytes = (pids) => sumOver(pids, 'smaps_rollup', (text) => /^Pss: +(\d+)/m.exec(text)[1] * 1024);
const cpuMs = (pids) => sumOver(pids, 'schedstat', (text) => text.split(' ')[0] / 1e6);

async function opened(sandbox, code, options) {
  const session = await sandbox.session({ lang: 'python3', ...options });
  await runValue(session, { code });
  return session;
}

/** Each side opens a session in turn. All stay open, and the first of each, which warms the caches, is not counted. */
async function opening(sandbox, jupyter, code) {
  const [ours, theirs, sessions] = [[], [], []];
  for (let round = 0; round <= OPENS; round++) {
    ours.push(await latency(async () => sessions.push(await opened(sandbox, code)), 1));
    theirs.push(await jupyter.ask('open', code));
  }
  return { times: [median(ours.slice(1)), median(theirs.slice(1))], first: ours[0], sessions };
}

async function besideJupyter() {
  const jupyter = startJupyter();
  const sandbox = new Sandbox();
  const plain = await opening(sandbox, jupyter, FIRST_CELL);
  const [ours, theirs] = [[], []];
  for (let round = 0; round < 5; round++) {
    const cells = async () => {
      for (let cell = 0; cell < 100; cell++) await runValue(plain.sessions[0], { code: SMALL_CELL });
    };
    ours.push((await latency(cells, 1)) / 100);
    theirs.push(await jupyter.ask('run', SMALL_CELL, 100));
  }
  // With the launcher and its spare jails, shared out over the same number of sessions as there are kernels.
  const kernels = [jupyter.pid, ...descendants(jupyter.pid)];
  const ourMemory = pssBytes(descendants(process.pid).filter((pid) => !kernels.includes(pid))) / plain.sessions.length;
  const memory = [ourMemory / MIB, (await jupyter.ask('memory')) / MIB];
  await Promise.all([sandbox.close(), jupyter.ask('close')]);

  const preloaded = new Sandbox({ languages: { python3: { preload: ['pandas', 'matplotlib.pyplot'] } } });
  const pandas = await opening(preloaded, jupyter, PANDAS_CELL);
  await Promise.all([preloaded.close(), jupyter.ask('close')]);
  jupyter.end();

  const rows = [
    ['open a session and run its first cell, ms', ...plain.times],
    ['a small cell, ms', median(ours), median(theirs)],
    [`memory of an idle session (PSS, of ${OPENS + 1}), MiB`, ...memory],
    ['open, and `import pandas`, with `preload`, ms', ...pandas.times],
  ];
  const withRatio = rows.map((row) => [...row, `${figure(row[2] / row[1])}x`]);
  table('Sessions beside a Jupyter kernel', ['work', 'Glovebox', 'Jupyter', 'ratio'], withRatio);
  return [
    ["a sandbox's first session, which starts the launcher, ms", plain.first],
    ['the same with pandas and matplotlib in `preload`, ms', pandas.first],
  ];
}

async function idleSessions(sandbox) {
  const spin = 'import threading\ndef spin():\n    while True: pass\nthreading.Thread(target=spin).start()';
  const sessions = [];
  const openMs = await latency(async (n) => sessions.push(await opened(sandbox, n % 10 ? FIRST_CELL : spin)), 200);
  await sleep(500);
  const pids = descendants(process.pid);
  const ticks = () =>
    sumOver(pids, 'stat', (text) =>
      text
        .split(') ')[1]
        .split(' ')
        .slice(11, 13)
        .reduce((a, b) => +a + +b),
    );
  const before = [cpuMs(pids), ticks()];
  await sleep(3000);
  // schedstat is exact, but is of the main thread alone. The ticks are of all threads.
  const usedMs = Math.max(cpuMs(pids) - before[0], (ticks() - before[1]) * 10);
  const memory = pssBytes(pids) / sessions.length / MIB;
  await Promise.all(sessions.map((session) => session.close()));
  return [
    ['open and first cell, 200 back to back, ms', openMs],
    ['CPU time of 200 idle sessions in 3 s, 20 of them with a spinning thread, ms', usedMs],
    ['memory of each of those (PSS), MiB', memory],
  ];
}

async function oneSession(sandbox) {
  const session = await opened(sandbox, FIRST_CELL, { globals: { next: (n) => n + 1, later: async (n) => n + 1 } });
  const time = (code, options, count = 3) => latency(() => runValue(session, { code, ...options }), count);
  const calls = async (name) => 5000 / ((await time(`for n in range(5000): ${name}(n)`)) / 1000);
  const params = Array.from({ length: 20_000 }, (_, id) => ({ id, name: `row ${id}`, price: id / 7 }));
  const bytes = randomBytes(100e6);
  const rows = [
    ['host calls a second, one by one', await calls('next')],
    ['the same, to an async function', await calls('later')],
    ['a 100 MB file in, MB/s', 100e3 / (await latency(() => session.files.write('large', bytes), 3))],
    ['a 100 MB file out, MB/s', 100e3 / (await latency(() => session.files.read('large'), 3))],
    ['1 MB of rows in as `params` and out as the value, ms', await time('params', { params })],
    ['a cell that prints 100,000 lines, ms', await time('for n in range(100000): print(n)')],
    ['`echo` in bash, ms', await time('echo 1', { lang: 'bash' }, 21)],
  ];
  await session.close();
  const cell = { lang: 'python3', notebook: true, code: 'params + 1', params: 1 };
  return [...rows, ['one cell with `notebook: true`, ms', await latency(() => runValue(sandbox, cell), 51)]];
}

async function overHttp() {
  const server = await serve({ logLevel: 'info' });
  const open = async () => `/v1/sessions/${(await server.send('/v1/sessions', { lang: 'python3' })).body.id}`;
  async function run(at, code) {
    const { body } = await server.send(`${at}/run`, { code });
    if (!body.success) throw new Error(body.error ?? body.message);
  }
  const at = await open();
  await run(at, FIRST_CELL);
  const bytes = randomBytes(100e6);
  // By node:http, since fetch copies a request's body more than once before it sends any.
  async function transfer({ method, body } = {}) {
    const [response] = await once(request(`${server.url}${at}/files/large`, { method }).end(body), 'response');
    if (response.statusCode >= 300) throw new Error(`A transfer got ${response.statusCode}`);
    await once(response.resume(), 'end');
  }
  const rows = [
    ['HTTP: open and first cell, ms', await latency(async () => run(await open(), FIRST_CELL), 21)],
    ['HTTP: a small cell, ms', await latency(() => run(at, SMALL_CELL), 501)],
    ['HTTP: a 100 MB file in, MB/s', 100e3 / (await latency(() => transfer({ method: 'PUT', body: bytes }), 3))],
    ['HTTP: a 100 MB file out, MB/s', 100e3 / (await latency(() => transfer(), 3))],
  ];
  await server.stop();
  return rows;
}

export default async function sessions() {
  const rows = await besideJupyter();
  const sandbox = new Sandbox();
  rows.push(...(await idleSessions(sandbox)), ...(await oneSession(sandbox)));
  await sandbox.close();
  table('Sessions alone', ['work', 'Glovebox'], [...rows, ...(await overHttp())]);
}
