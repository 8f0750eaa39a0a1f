// What the tests of programs share.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Sandbox } from 'glovebox';

/** The row for the Python under test. `npm test` runs some suites again with other versions. */
export const python = { binary: process.env.GLOVEBOX_TEST_PYTHON };

/** Defines the same tests for each back end. They share a sandbox, and `open` makes one with other options. */
export function eachBackend(title, define) {
  // firejail starts no interpreter ahead, so one Python is enough for it.
  for (const backend of python.binary ? ['bwrap'] : ['bwrap', 'firejail']) {
    describe(`${title}, in ${backend}`, () => {
      const opened = [];
      const open = (options) => {
        const sandbox = new Sandbox({ backend, workers: 2, languages: { python3: python }, ...options });
        opened.push(sandbox);
        return { sandbox, ...runnersOf(sandbox) };
      };
      after(() => Promise.all(opened.map((sandbox) => sandbox.close())));
      define({ backend, open, ...open() });
    });
  }
}

/** Defines the same tests for interpreters that are started ahead, and for those that each run starts. */
export function warmAndCold(title, define) {
  for (const start of ['warm', 'cold']) {
    describe(`${title}, started ${start}`, () => {
      const cold = start === 'cold' ? { warm: false } : {};
      const sandbox = new Sandbox({ workers: 2, languages: { python3: { ...python, ...cold }, node: cold } });
      after(() => sandbox.close());
      before(async () => {
        // The first Node of a sandbox is always started cold.
        await sandbox.run({ lang: 'node', code: '' });
        const { stdout } = await sandbox.run({
          lang: 'python3',
          code: 'import sys; print("fractions" in sys.modules)',
        });
        assert.equal(stdout, start === 'warm' ? 'True\n' : 'False\n');
      });
      define({ sandbox, ...runnersOf(sandbox) });
    });
  }
}

/** A sandbox that is closed when the test is over. */
export function openFor(t, options) {
  const sandbox = new Sandbox({ workers: 2, languages: { python3: python }, ...options });
  t.after(() => sandbox.close());
  return { sandbox, ...runnersOf(sandbox) };
}

/** What a host of its own prints, in which `Sandbox` is imported. `prefix` is a command that starts it. */
export async function printedByHost(code, prefix = []) {
  const source = `import { Sandbox } from '${import.meta.resolve('glovebox')}';\n${code}`;
  const [program, ...args] = [...prefix, process.execPath, '--input-type=module', '-e', source];
  return JSON.parse((await promisify(execFile)(program, args, { timeout: 120_000 })).stdout);
}

export function runnersOf(sandbox) {
  const run = (lang, code, options) => sandbox.run({ lang, code, ...options });
  /** The stdout of a run that must succeed. */
  const out = async (...args) => {
    const result = await run(...args);
    assert.equal(result.status, 'ok', `${result.error}\n${result.stderr}`);
    return result.stdout;
  };
  return { run, out };
}

/** Asserts on the fields that `expected` has. */
export function has(result, expected) {
  const actual = Object.fromEntries(Object.keys(expected).map((name) => [name, result[name]]));
  assert.deepEqual(actual, expected, `${JSON.stringify(actual)}\n${result.error}\n${result.stderr?.slice(0, 2000)}`);
}

export function scratchFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), 'glovebox-test-'));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A time for `sleep` that no other process has on its command line. */
export const markedSeconds = () => `300.${randomInt(1e8, 1e9)}`;

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

export const processesWith = (mark) =>
  readdirSync('/proc').filter((pid) => /^\d+$/.test(pid) && readProc(pid, 'cmdline').includes(mark));

export function descendants(pid, depth = Number.POSITIVE_INFINITY) {
  if (depth === 0) return [];
  const children = readProc(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return children.flatMap((child) => [child, ...descendants(child, depth - 1)]);
}

export const isAlive = (pid) => /^State:\s[^ZX]/m.test(readProc(pid, 'status'));

export const hostUserOf = (pid) => Number(/^Uid:\s(\d+)/m.exec(readProc(pid, 'status'))?.[1]);

export async function eventually(holds, what) {
  for (let tries = 0; !holds(); tries++) {
    assert.ok(tries < 1000, `Never happened: ${what}`);
    await sleep(10);
  }
}

/** Starts a program, and resolves at its first output with the promise of its result and the way to abort it. */
export function started(run, lang, code, options) {
  const controller = new AbortController();
  return new Promise((resolve, reject) => {
    const onStdout = () => resolve({ result, abort: () => controller.abort() });
    const result = run(lang, code, { ...options, signal: controller.signal, onStdout });
    result.then((early) => reject(new Error(`It ended first: ${early.error} ${early.stderr}`)), reject);
  });
}
