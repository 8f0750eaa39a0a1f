/** The functions that a guest is given in `globals`. ../host-calls.ts answers its calls to them. */
import { AsyncLocalStorage } from 'node:async_hooks';
import { NETWORK_FUNCTION } from '../../protocol/limits.js';
import type { RunContext } from '../../protocol/types.js';

type AnyFunction = (...args: never[]) => unknown;

/** In the global registry, so that the mark also holds between two copies of this package. */
const BLOCKING = Symbol.for('glovebox.blocking');

/** Makes a function that gives a promise look synchronous: the guest waits, and gets what the promise gives. */
export function blocking<F extends AnyFunction>(fn: F): F {
  if (typeof fn !== 'function') throw new TypeError('blocking() takes a function');
  function call(this: unknown, ...args: unknown[]): unknown {
    return Reflect.apply(fn, this, args);
  }
  // It keeps the function's own properties, such as the `description` that the MCP server shows.
  return Object.defineProperty(Object.assign(call, fn), BLOCKING, { value: true }) as unknown as F;
}

export const isBlocking = (fn: AnyFunction): boolean => BLOCKING in fn;

export interface HostFunction {
  fn: AnyFunction;
  /** The object that held it in `globals`, which is its `this`. */
  owner: unknown;
  name: string;
}

const running = new AsyncLocalStorage<RunContext>();

/** Inside a host function, and in all that it starts: the run that called it. */
export const currentRun = (): RunContext | undefined => running.getStore();

export const invoke = ({ fn, owner }: HostFunction, args: unknown[], context: RunContext): unknown =>
  running.run(context, () => Reflect.apply(fn, owner, args));

/** Numbers the functions of one run, or of a session. */
export class HostFunctions {
  readonly #session: HostFunctions | undefined;
  #byId: Map<number, HostFunction> | undefined;
  #lastId = NETWORK_FUNCTION;

  /** A run in a session may call the session's functions too. Its own end with it: no later run reuses their numbers. */
  constructor(session?: HostFunctions) {
    this.#session = session;
  }

  get isEmpty(): boolean {
    return !this.#byId && (this.#session?.isEmpty ?? true);
  }

  add(fn: AnyFunction, owner: unknown, name: string): number {
    const id = ++(this.#session ?? this).#lastId;
    this.#byId ??= new Map();
    this.#byId.set(id, { fn, owner, name });
    return id;
  }

  find(untrustedId: number): HostFunction | undefined {
    return this.#byId?.get(untrustedId) ?? this.#session?.find(untrustedId);
  }
}
