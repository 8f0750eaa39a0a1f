// What the tests of sessions share.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { after } from 'node:test';
import { Sandbox } from 'glovebox';
import { descendants, python } from '../support/jail.js';

/** A sandbox for one file of tests, and a way to open a session that lasts for one test. */
export function sessionsOf(options = {}) {
  const sandbox = new Sandbox({ workers: 2, languages: { python3: python }, ...options });
  after(() => sandbox.close());
  async function open(t, more) {
    const session = await sandbox.session({ lang: 'python3', ...more });
    t.after(() => session.close());
    const run = (code, each) => session.run({ code, ...each });
    const ok = async (...args) => {
      const result = await run(...args);
      assert.equal(result.status, 'ok', `${result.error}\n${result.stderr}`);
      return result;
    };
    return { session, files: session.files, run, ok, value: async (...args) => (await ok(...args)).value };
  }
  return { sandbox, open };
}

/** Options that abort a run at its first output. */
export function abortedAtOutput() {
  const controller = new AbortController();
  return { signal: controller.signal, onStdout: () => controller.abort() };
}

/** The name, then the fields of /proc/PID/stat from the state on. Empty if the process has gone. */
function statOf(pid) {
  try {
    const [, name, rest] = /\((.*)\) (.*)/s.exec(readFileSync(`/proc/${pid}/stat`, 'utf8'));
    return [name, ...rest.split(' ')];
  } catch {
    return [];
  }
}

export const nameOf = (pid) => statOf(pid)[0];

/** The kernel's count for every process below this one, in clock ticks of 10 ms. */
export const ticksOfDescendants = () =>
  descendants(process.pid)
    .flatMap((pid) => statOf(pid).slice(12, 16))
    .reduce((sum, ticks) => sum + Number(ticks), 0);

export const isPng = (bytes) => bytes instanceof Uint8Array && Buffer.from(bytes).toString('latin1', 1, 4) === 'PNG';
