// Each feature on small and large inputs, through the library and the command. Cost should follow the input.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { Sandbox } from '../dist/index.js';
import { isolatedVm } from './baseline.js';
import { figure, latency, median, rate, runValue, table } from './measure.js';
import { ROOMY, SHAPES } from './support/shapes.js';

const wanted = (name) => name.includes(process.env.BENCH_ONLY ?? '');

/** Many runs of a small job, so that it is timed warm, and few of a large one. */
const timed = async (work, bytes) => {
  if (bytes <= 1e5) await rate(work, { seconds: 0.3 });
  return latency(work, bytes <= 1e5 ? 51 : bytes <= 5e6 ? 11 : 3);
};

/** Results that are slow to read, each just within the default output limit. */
async function stalls() {
  const sandbox = new Sandbox({ timeout: 30_000 });
  const many = (count, item) => `Array.from({ length: ${count} }, (_, id) => (${item}))`;
  const lines = [];
  for (const [name, code] of [
    ['100,000 rows', many(1e5, '{ id, name: "Zoë number " + id, tags: ["red"], score: id / 8 }')],
    ['300,000 dates', many(3e5, 'new Date(id)')],
    ['100,000 byte arrays', many(1e5, 'new Uint8Array(1)')],
    ['a Set of 900,000 numbers', `new Set(${many(9e5, 'id')})`],
    ['an object with 300,000 keys', `Object.fromEntries(${many(3e5, '["key" + id, undefined]')})`],
  ]) {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    await runValue(sandbox, { code: '1' });
    delay.enable();
    await latency(() => runValue(sandbox, { code }), 3);
    await sleep(5);
    delay.disable();
    lines.push([name, delay.max / 1e6]);
  }
  await sandbox.close();
  table("The longest stall of the host's event loop: ms", ['result', 'worst of 3 runs'], lines);
}

let serial = 0;
const source = (bytes, type) =>
  Array.from({ length: bytes / 50 }, (_, n) => `function step${n}(x${type}) { return x + ${n} }`.padEnd(49)).join('\n');

async function sources(sandbox) {
  const baseline = isolatedVm();
  const kinds = {
    JavaScript: (text) => ({ code: `${text}\nstep1(1)` }),
    'with top-level await': (text) => ({ code: `${text}\nawait step1(1)` }),
    TypeScript: (_, typed) => ({ code: `${typed}\nstep1(1)`, lang: 'typescript' }),
    'as a CommonJS module': (text) => ({ code: 'require("m")', modules: { m: `${text}\nmodule.exports = step1(1)` } }),
    'as an ES module': (text) => ({ code: 'require("m").default', modules: { m: `${text}\nexport default step1(1)` } }),
  };
  const sizes = [1e3, 3e4, 1e6];
  const lines = [];
  for (const [name, make] of [...Object.entries(kinds), ['isolated-vm, JavaScript', kinds.JavaScript]]) {
    const run = name.startsWith('isolated')
      ? ({ code }) => baseline.sync(code)
      : (options) => runValue(sandbox, { ...options, tenant: 'a' });
    const cells = [];
    for (const bytes of sizes) {
      const [text, typed] = [source(bytes, ''), source(bytes, ': number')];
      const fresh = await timed(() => run(make(`${text}//${serial++}`, `${typed}//${serial}`)), bytes);
      const same = make(text, typed);
      await latency(() => run(same), 8);
      cells.push(`${figure(fresh)}, ${figure(await timed(() => run(same), bytes))}`);
    }
    lines.push([name, ...cells]);
  }
  baseline.close();
  table('Source: ms the first time, and again', ['source', '1 KB', '30 KB', '1 MB'], lines);
}

async function logs(sandbox) {
  const counts = [100, 10_000, 100_000];
  const line = async (name, argument) => {
    const code = `for (let i = 0; i < params; i++) console.log(${argument})`;
    const cells = [];
    for (const params of counts) cells.push(await latency(() => runValue(sandbox, { code, params }), 3));
    return [name, ...cells];
  };
  table(
    'Log lines: ms',
    ['each line', ...counts],
    [await line('text', '"line", i'), await line('an object', '{ i, ok: true }')],
  );
}

async function sessions(sandbox) {
  const open = await latency(async () => (await sandbox.session()).close(), 21);
  const session = await sandbox.session();
  await runValue(session, { code: 'let n = 0' });
  const step = (i) => runValue(session, { code: `const v${serial++} = n += ${i}` });
  const early = await latency(step, 1000);
  await latency(step, 8000);
  table(
    'Sessions: ms',
    ['open and close', 'a run, among the first 1,000', 'among the tenth 1,000'],
    [[open, early, await latency(step, 1000)]],
  );
}

async function deadlines(sandbox) {
  const lines = [];
  for (const [name, code] of [
    ['a spinner', 'for(;;);'],
    ['a spinner after an await', 'await new Promise((r) => setTimeout(r, 5)); for(;;);'],
    ['a wait', 'await new Promise((r) => setTimeout(r, 1e6))'],
    ['a built-in that cannot be stopped', 'new Array(6e8).fill(1.5)'],
  ]) {
    const late = [];
    for (let i = 0; i < 9; i++) {
      // So that the run which is timed finds a worker that has booted.
      await sandbox.run({ code: '1', tenant: `${name} ${i}` });
      late.push((await latency(() => sandbox.run({ code, timeout: 100, tenant: `${name} ${i}` }), 1)) - 100);
    }
    lines.push([name, median(late), Math.max(...late)]);
  }
  table('From a deadline to the result: ms', ['guest', 'median', 'worst of 9'], lines);
}

async function command() {
  const folder = mkdtempSync(join(tmpdir(), 'glovebox-'));
  const main = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
  const file = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const time = (args, input) => latency(() => execFileSync(process.execPath, args, { input, maxBuffer: 2 ** 28 }), 3);
  const run = (args, input) =>
    time([main, 'run', '-m', '2048', '--output-limit', `${2 ** 28}`, '-t', '120000', ...args], input);
  const params = (bytes) => ['-e', 'params', '--params', `@${file('params.json', JSON.stringify(SHAPES.rows(bytes)))}`];
  table(
    'The command: ms',
    ['work', 'ms'],
    [
      ['`node -e 0`, for scale', await time(['-e', '0'])],
      ['`-e 1+1`', await run(['-e', '1+1'])],
      ['5 MB of params, printed back', await run(params(5e6))],
      ['50 MB of params, printed back', await run(params(5e7))],
      ['1 MB of TypeScript', await run([file('large.ts', source(1e6, ': number'))])],
      ['100,000 log lines', await run(['-e', 'for (let i = 0; i < 1e5; i++) console.log("line", i)'])],
      ['Python, `print(1)`', await run([file('one.py', 'print(1)')])],
      ['100 MB piped to `wc -c`', await run(['-l', 'sh', '-e', 'wc -c'], Buffer.alloc(1e8))],
    ],
  );
  rmSync(folder, { recursive: true });
}

export default async function width() {
  // The last leaves this process large, and a large process is slow to start another.
  for (const part of [command, deadlines, sessions, logs, sources, stalls]) {
    if (!wanted(part.name)) continue;
    const sandbox = new Sandbox(ROOMY);
    await part(sandbox);
    await sandbox.close();
  }
}
