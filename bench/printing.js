// What Python's printing and reading cost in the jail, against bare Python with the same pipe and file.
import { spawn } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { Sandbox } from '../dist/index.js';
import { figure, median, table } from './measure.js';

const LINES = 1_000_000;
const PAIRS = Number(process.env.BENCH_ROUNDS ?? 5);
const PRINT = `for i in range(${LINES}): print(i)`;
const INPUT = Array.from({ length: LINES }, (_, n) => `${n}\n`).join('');

/** CPU milliseconds, as the kernel counts them for the whole process. */
async function bare(folder, code, stdin) {
  writeFileSync(`${folder}/main.py`, code);
  writeFileSync(`${folder}/stdin`, stdin);
  const input = openSync(`${folder}/stdin`);
  const timed = 'TIMEFORMAT="%3U %3S"; time /usr/bin/python3 main.py';
  const child = spawn('bash', ['-c', timed], { cwd: folder, env: { LANG: 'C.UTF-8' }, stdio: [input, 'pipe', 'pipe'] });
  closeSync(input);
  const [stdout, stderr] = await Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  const [user, system] = stderr.join('').split(' ').map(Number);
  return { stdout: stdout.join(''), cpuMs: (user + system) * 1000 };
}

export default async function printing() {
  const sandbox = new Sandbox();
  const folder = mkdtempSync(`${tmpdir()}/glovebox-bench-`);
  const rows = [];
  for (const [work, code, options] of [
    ['a million `print`s', PRINT, {}],
    ['the same, with `onStdout`', PRINT, { onStdout() {} }],
    ['a million `input()`s', `print(sum(int(input()) for _ in range(${LINES})))`, { stdin: INPUT }],
  ]) {
    const times = [[], []];
    for (let i = 0; i < PAIRS; i++) {
      const pair = [
        await sandbox.run({ lang: 'python3', code, ...options }),
        await bare(folder, code, options.stdin ?? ''),
      ];
      if (!pair[0].success || pair[0].stdout !== pair[1].stdout)
        throw new Error(`The outputs differ: ${pair[0].error}`);
      for (const [index, { cpuMs }] of pair.entries()) times[index].push(cpuMs);
    }
    const [ours, theirs] = times.map(median);
    rows.push([work, ours, theirs, `${figure(ours / theirs)}x`]);
  }
  await sandbox.close();
  rmSync(folder, { recursive: true });
  table("Python's CPU milliseconds", ['work', 'Glovebox', 'bare', 'cost'], rows);
}
