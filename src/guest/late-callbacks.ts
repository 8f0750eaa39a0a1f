/** Built-ins that make the engine call back later. Nothing of a run may live on, so their isolate ends with it. */
import { apply, isObject } from '../protocol/primordials.js';
import { ContextFlag } from '../protocol/turns.js';
import { contextFlags } from './port.js';
import { retireIsolate } from './recycle/suspicion.js';
import { type Run, state } from './state.js';
import { tripWire } from './trip-wire.js';

let held: object | undefined;

/** Gives what `promise` gives. While it is pending the run goes on waiting, though it has no call or timer left. */
async function waitFor(run: Run, promise: unknown): Promise<unknown> {
  run.externalWaits++;
  try {
    return await promise;
  } finally {
    run.externalWaits--;
  }
}

/** Wraps a built-in. `swap` gets the built-in's result, and must pass any promise in that through `wait`. */
function guard(
  owner: object | undefined,
  key: string,
  swap: (result: never, wait: (promise: unknown) => unknown) => unknown,
): void {
  tripWire(owner, key, (original, self, args) => {
    retireIsolate();
    const { run } = state;
    return swap(apply(original, self, args) as never, (promise) => (run ? waitFor(run, promise) : promise));
  });
}

export function guardLateCallbacks(): void {
  // The portable engine lacks some of them.
  const global = globalThis as unknown as Record<string, { prototype?: object } | undefined>;
  // A finalizer would run outside any run's budget. The language allows that it never runs, so each registered
  // target is kept alive for as long as the isolate is.
  tripWire(global.FinalizationRegistry?.prototype, 'register', (original, self, args) => {
    retireIsolate();
    held = { args, next: held };
    return apply(original, self, args);
  });
  guard(global.Atomics, 'waitAsync', (result: { value: unknown }, wait) => {
    if (isObject(result.value)) result.value = wait(result.value);
    return result;
  });
  if (!(contextFlags & ContextFlag.AllowEval)) return;
  guard(global.WebAssembly, 'compile', (promise, wait) => wait(promise));
  guard(global.WebAssembly, 'instantiate', (promise, wait) => wait(promise));
}
