// Programs, against one bare bubblewrap process for each run, with the same namespaces and no limits.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { dirname } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { Sandbox } from '../dist/index.js';
import { entryArgs, isSystemPath, readonly, systemEntries } from '../dist/jail/bwrap.js';
import { compare, figure, latency, median, table } from './measure.js';

const MIB = 2 ** 20;
const IMPORTS = 'import collections, datetime, json, re\nprint(json.dumps(collections.Counter(re.findall("a", "aa"))))';
const NUMPY = 'import numpy\nprint(numpy.dot([1, 2], [3, 4]))';
const COMMANDS = { python3: ['/usr/bin/python3', '-c'], sh: ['/bin/sh', '-c'], node: [process.execPath, '-e'] };

/** Runs code in a bubblewrap of its own, with as few mounts as its language needs. */
export async function bare(lang, code) {
  const needs = { python3: ['/etc/alternatives'], node: [dirname(dirname(process.execPath))] }[lang] ?? [];
  const entries = [...systemEntries(), ...needs.filter((path) => !isSystemPath(path)).map(readonly)];
  const args = ['--unshare-all', '--unshare-user', '--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'];
  const child = spawn('bwrap', [...args, ...entries.flatMap(entryArgs), ...COMMANDS[lang], code], {
    env: { PATH: '/usr/bin:/bin' },
  });
  const [[status], , stderr] = await Promise.all([
    once(child, 'close'),
    child.stdout.toArray(),
    child.stderr.toArray(),
  ]);
  if (status !== 0) throw new Error(`The baseline failed: ${stderr.join('')}`);
}

async function expecting(status, sandbox, options) {
  const result = await sandbox.run(options);
  if (result.status !== status) throw new Error(`${result.status}: ${result.error} ${result.stderr}`);
  return result;
}

async function sustained(sandbox) {
  const preloaded = new Sandbox({ languages: { python3: { preload: ['numpy'] } } });
  const rows = [];
  for (const [work, lang, code, from = sandbox] of [
    ['Python with common imports', 'python3', IMPORTS],
    ['print(1)', 'python3', 'print(1)'],
    ['Python with numpy preloaded', 'python3', NUMPY, preloaded],
    ['sh', 'sh', 'echo 1'],
    ['node', 'node', 'console.log(1)'],
  ]) {
    const { ours, theirs } = await compare(
      { ours: () => expecting('ok', from, { lang, code }), theirs: () => bare(lang, code) },
      { inFlight: 8 },
    );
    rows.push([work, ours, theirs, `${figure(ours / theirs)}x`]);
  }
  await preloaded.close();
  table('Programs a second, 8 in flight', ['work', 'Glovebox', 'bwrap', 'ratio'], rows);
}

async function idle(sandbox) {
  const rows = [];
  const firejail = new Sandbox({ backend: 'firejail' });
  for (const [lang, code, restMs, count, from = sandbox] of [
    ['sh', 'echo 1', 20, 41],
    ['python3', 'print(1)', 20, 21],
    ['node', 'console.log(1)', 200, 9],
    ['sh', 'echo 1', 200, 9, firejail],
  ]) {
    const times = [[], []];
    for (let i = 0; i < count; i++) {
      for (const [index, work] of [() => expecting('ok', from, { lang, code }), () => bare(lang, code)].entries()) {
        await sleep(restMs);
        times[index].push(await latency(work, 1));
      }
    }
    const [ours, theirs] = times.map(median);
    rows.push([from === firejail ? `${lang}, in firejail` : lang, ours, theirs, ours / theirs]);
  }
  await firejail.close();
  table('Milliseconds for one program, warm and idle', ['language', 'Glovebox', 'bwrap', 'share'], rows);
}

async function overshoot(sandbox) {
  const hog = (processes) => `#include <stdlib.h>
#include <unistd.h>
int main() {
  for (int i = 1; i < ${processes} && fork(); i++);
  // Bounded, in case the limit is not.
  volatile char *p = malloc((2L << 30) / ${processes});
  for (long i = 0; i < (2L << 30) / ${processes}; i += 4096) p[i] = 1;
  pause();
}`;
  const spinner = { lang: 'sh', code: 'while :; do :; done' };
  const crowd = { lang: 'sh', code: `for n in $(seq 100); do ${spinner.code} & done; wait` };
  const rows = [];
  for (const [limit, status, options, past] of [
    ['timeout 200, ms', 'timeout', { ...spinner, timeout: 200 }, (result) => result.durationMs - 200],
    [
      'timeout 200, 100 spinners, ms',
      'timeout',
      { ...crowd, timeout: 200, cpuTimeout: 1e5 },
      (result) => result.durationMs - 200,
    ],
    ['cpuTimeout 200, ms', 'timeout', { ...spinner, cpuTimeout: 200 }, (result) => result.cpuMs - 200],
    ...[1, 16, 100].map((processes) => [
      `memoryLimit 128, filled by ${processes}, MiB`,
      'memory',
      { lang: 'c', code: hog(processes), memoryLimit: 128 },
      (result) => result.memoryBytes / MIB - 128,
    ]),
  ]) {
    const seen = [];
    for (let i = 0; i < 7; i++) seen.push(past(await expecting(status, sandbox, options)));
    rows.push([limit, median(seen), Math.max(...seen)]);
  }
  table('How far past a watched limit a program gets', ['limit', 'median', 'worst of 7'], rows);
}

async function width(sandbox) {
  const bytes = Buffer.alloc(100e6, 'a');
  const text = Buffer.from('é'.repeat(50e6)).toString();
  const many = Object.fromEntries(Array.from({ length: 10_000 }, (_, n) => [`d${n % 100}/f${n}`, 'x']));
  const rows = [];
  for (const [work, options, runs = 1] of [
    ['100 MB of bytes through stdin', { code: 'wc -c', stdin: bytes }],
    ['100 MB of text through stdin', { code: 'wc -c', stdin: text }],
    ['100 MB of stdout', { code: 'yes | head -c 100000000' }],
    ['100 MB of stdout, not ASCII', { code: 'yes é€ | head -c 100000000' }],
    ['32 runs at once, 4 MB through each', { code: 'sleep 0.5; cat', stdin: text.slice(0, 2e6) }, 32],
    ['a 100 MB file in', { code: 'wc -c a', files: { a: bytes } }],
    ['a 100 MB file out', { code: 'head -c 100000000 /dev/zero >a', collect: ['a'] }],
    ['10,000 files in and out', { code: '', files: many, collect: ['**'] }],
    ['100,000 lines printed by Python', { lang: 'python3', code: 'for n in range(100_000): print(n)' }],
    ['1 MB of Python source', { lang: 'python3', code: 'x = 1 + 2\n'.repeat(100_000) }],
  ]) {
    // The collector's work on the benchmark's own data is not the run's.
    await sleep(300);
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(5);
    const run = () => expecting('ok', sandbox, { lang: 'sh', outputLimit: 128 * MIB, ...options });
    const ms = await latency(() => Promise.all(Array.from({ length: runs }, run)), 3);
    delay.disable();
    rows.push([work, ms, delay.max / 1e6]);
  }
  table('Large inputs and outputs', ['work', 'ms', "longest stall of the host's event loop, ms"], rows);
}

export default async function programs() {
  const sandbox = new Sandbox();
  const wanted = process.env.BENCH_PARTS?.split(',');
  // The large inputs come last: a host that has grown forks more slowly, which would handicap the baseline.
  for (const part of [sustained, idle, overshoot, width]) if (wanted?.includes(part.name) ?? true) await part(sandbox);
  await sandbox.close();
}
