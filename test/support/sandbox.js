import { deepStrictEqual, ok } from 'node:assert/strict';
import { after } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { Sandbox } from 'glovebox';

const hasV8 = Number.parseInt(process.versions.node, 10) >= 24;

/** The engine under test. `npm test` runs the snippet suites once for each. */
export const engine = process.env.GLOVEBOX_TEST_ENGINE ?? (hasV8 ? 'v8' : 'quickjs');

/** A sandbox that is closed when the test, or else the file, is over. */
export function makeSandbox(options = {}, t = undefined) {
  const sandbox = new Sandbox({ engine, workers: 2, ...options });
  if (t) t.after(() => sandbox.close());
  else after(() => sandbox.close());
  return sandbox;
}

/** The value of a run that must succeed. */
export async function valueFrom(runner, code, options = {}) {
  const result = await runner.run({ code, ...options });
  deepStrictEqual(
    [result.status, result.error],
    ['ok', ''],
    `${code.slice(0, 200)}\n${result.exception?.stack ?? result.error}`,
  );
  return result.value;
}

/** Host functions for the tests' guests. */
export const host = {
  sleep: (ms) => sleep(ms),
  echo: (value) => value,
  args: (...args) => args,
};

/** A host function that the test holds back, and the promise that a guest has called it. */
export function gate() {
  let open;
  let arrive;
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const pass = () => {
    arrive();
    return opened;
  };
  return { pass, open, reached };
}

export async function eventually(condition, what) {
  for (let tries = 0; tries < 500 && !(await condition()); tries++) await sleep(10);
  ok(await condition(), what);
}
