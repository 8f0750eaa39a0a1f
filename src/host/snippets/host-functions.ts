/** The host's side of the functions in `globals`. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { NETWORK_FUNCTION } from '../../protocol/limits.js';
import type { RunContext } from '../../protocol/types.js';
import { encode } from '../../protocol/value/encode.js';
import type { Wire } from '../../protocol/value/format.js';

type HostFunction = (...args: unknown[]) => unknown;

const running = new AsyncLocalStorage<RunContext>();

/** Inside a host function, and in all that it starts: the run that called it. */
export const currentRun = (): RunContext | undefined => running.getStore();

/** Numbers the functions that a guest was given. It lasts for one run, or for a session. */
export class HostFunctions {
  readonly #functions: [fn: HostFunction, owner: unknown][] = [];

  get isEmpty(): boolean {
    return this.#functions.length === 0;
  }

  add(fn: HostFunction, owner: unknown): number {
    return NETWORK_FUNCTION + this.#functions.push([fn, owner]);
  }

  call(untrustedId: number, args: unknown[], context: RunContext): unknown {
    const entry = this.#functions[untrustedId - NETWORK_FUNCTION - 1];
    if (!entry) throw new Error('No such host function');
    return running.run(context, () => Reflect.apply(entry[0], entry[1], args));
  }
}

/** What a guest learns of a host function's error. Its stack and other fields may hold paths and secrets. */
export function errorWire(thrown: unknown): Wire {
  const wire = (name: unknown, message: unknown, code?: unknown): Wire =>
    encode(
      Object.fromEntries([
        ['name', name],
        ['message', message],
        ['code', code],
      ]),
      { name: 'error' },
    );
  try {
    const { name, message, code } = Object(thrown) as Record<string, unknown>;
    const fallback =
      typeof thrown === 'object' || typeof thrown === 'function' ? 'The host function failed' : String(thrown);
    return wire(
      typeof name === 'string' ? name : 'Error',
      typeof message === 'string' ? message : fallback,
      typeof code === 'string' || typeof code === 'number' ? code : undefined,
    );
  } catch {
    return wire('Error', 'The host function failed');
  }
}
