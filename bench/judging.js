// Judging through HTTP, against the bare toolchain with one bubblewrap for each case and no service in front.
// BENCH_ONLY=cpp,python,pythonInARow,runCode,interactor picks rows.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import autocannon from 'autocannon';
import { inParallel, scratch, serve } from '../test/service/helpers.js';
import { inBubblewrap, SUBMISSIONS } from './compiling.js';
import { figure, latency, median, table } from './measure.js';

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);
/** The baseline runs its cases side by side too. */
const BARE_AT_ONCE = 2 * availableParallelism();
/** Glovebox builds jails between submissions. That must not fall in the baseline's time. */
const PAUSE_MS = 500;
const folder = mkdtempSync(`${scratch}/judging-`);

/** Each case is a list of numbers, and its answer their largest plus `n`, which makes each submission a new one. */
const casesFor = (count, n) =>
  Array.from({ length: count }, (_, index) => {
    const numbers = Array.from({ length: 100 }, (_, at) => (at * 7919 + index * 104_729) % 10_007);
    return { stdin: `${numbers.length}\n${numbers.join(' ')}\n`, expected: `${Math.max(...numbers) + n}\n` };
  });

const cppSource = SUBMISSIONS.cpp.source;
const pythonSource = (n) => `input()\nprint(sorted(map(int, input().split()))[-1] + ${n})`;

async function judged(server, request) {
  const { body } = await server.send('/v1/judge', { cpuTimeout: 10_000, ...request });
  assert.equal(body.verdict, 'accepted', body.message);
}

const judgedBare = (command, cases) =>
  inParallel(cases.length, BARE_AT_ONCE, async (index) => {
    assert.equal(await inBubblewrap(folder, command, cases[index].stdin), cases[index].expected);
  });

/** The median milliseconds of each. Both warm up, and then they take turns, each on a machine that has been idle. */
async function inTurns(ours, theirs, rounds = ROUNDS) {
  const times = [[], []];
  for (let n = 0; n <= rounds; n++) {
    for (const [index, work] of [ours, theirs].entries()) {
      await sleep(PAUSE_MS);
      times[index].push(await latency(() => work(n), 1));
    }
  }
  return times.map((each) => median(each.slice(1)));
}

async function cpp(server) {
  const times = await inTurns(
    (n) => judged(server, { lang: 'cpp', code: cppSource(n), cases: casesFor(20, n) }),
    async (n) => {
      writeFileSync(`${folder}/main.cpp`, cppSource(n));
      await inBubblewrap(folder, 'g++ -std=gnu++20 -O2 -pipe -pthread -o main main.cpp');
      await judgedBare('./main', casesFor(20, n));
    },
  );
  return ['a new C++ submission, 20 cases', ...times];
}

/** `inARow` submissions follow each other with no pause, and the time is that of one. */
async function python(server, inARow = 1) {
  const repeated = (work) => (n) => inParallel(inARow, 1, (index) => work(n * inARow + index));
  const times = await inTurns(
    repeated((n) => judged(server, { lang: 'python3', code: pythonSource(n), cases: casesFor(50, n) })),
    repeated((n) => {
      writeFileSync(`${folder}/main.py`, pythonSource(n));
      return judgedBare('/usr/bin/python3 main.py', casesFor(50, n));
    }),
    inARow > 1 ? 1 : 2 * ROUNDS,
  );
  const work = inARow > 1 ? `each of ${inARow} such submissions, with no pause` : 'a Python submission, 50 cases';
  return [work, ...times.map((ms) => ms / inARow)];
}

async function runCode(server) {
  const COUNT = 3000;
  const [{ stdin, expected }] = casesFor(1, 0);
  // The client shares the cores, so it is a light one.
  const ours = async (amount) => {
    let [sent, right, endedAt] = [0, 0, 0];
    const setupRequest = (request, context) => {
      context.n = sent++;
      const body = { language: 'python', code: pythonSource(context.n), stdin, memory_limit_MB: 1024 };
      return { ...request, body: JSON.stringify(body) };
    };
    const onResponse = (code, body, { n }) => {
      if (code === 200 && Number(JSON.parse(body).run_result?.stdout) === Number(expected) + n) right++;
      endedAt = performance.now();
    };
    const requests = [{ method: 'POST', path: '/run_code', setupRequest, onResponse }];
    const startedAt = performance.now();
    await autocannon({ url: server.url, connections: 256, amount, timeout: 30, requests });
    assert.equal(right, amount);
    return endedAt - startedAt;
  };
  const theirs = async (n) => {
    writeFileSync(`${folder}/${n}.py`, pythonSource(n));
    assert.equal(Number(await inBubblewrap(folder, `/usr/bin/python3 ${n}.py`, stdin)), Number(expected) + n);
  };
  await ours(1000);
  const times = [await ours(COUNT), await latency(() => inParallel(COUNT, BARE_AT_ONCE, theirs), 1)];
  return ['3,000 Python programs through /run_code, 256 at once', ...times];
}

async function interactor(server) {
  const EXCHANGES = 100_000;
  const program = (body) =>
    `#include <stdio.h>\nint main() { int got; for (int n = 0; n < ${EXCHANGES}; n++) { ${body} } }`;
  const asker = program('printf("%d\\n", n); fflush(stdout); if (scanf("%d", &got) != 1 || got != n + 1) return 1;');
  const answerer = program('if (scanf("%d", &got) != 1) return 1; printf("%d\\n", got + 1); fflush(stdout);');
  for (const [name, input] of Object.entries({ asker, answerer })) {
    execFileSync('gcc', ['-O2', '-xc', '-o', `${folder}/${name}`, '-'], { input });
  }
  execFileSync('mkfifo', [`${folder}/back`]);
  const times = await inTurns(
    () => judged(server, { lang: 'c', code: answerer, interactor: { lang: 'c', code: asker }, cases: [{}] }),
    async () => {
      const pair = spawn('sh', ['-c', './answerer < back | ./asker > back'], { cwd: folder, stdio: 'ignore' });
      assert.deepEqual(await once(pair, 'exit'), [0, null]);
    },
  );
  return ['100,000 exchanges with an interactor, against two processes with no jail', ...times];
}

export default async function judging() {
  const server = await serve({ logLevel: 'warn' });
  const parts = { cpp, python, pythonInARow: () => python(server, 10), runCode, interactor };
  const rows = [];
  for (const name of process.env.BENCH_ONLY?.split(',') ?? Object.keys(parts)) {
    const [work, ours, theirs] = await parts[name](server);
    rows.push([work, ours, theirs, `${figure(theirs / ours)}x`]);
  }
  await server.stop();
  table('Judging: milliseconds', ['work', 'Glovebox', 'bare', 'ratio'], rows);
}
