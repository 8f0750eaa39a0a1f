/** Timers, as Node has them. The worker is told only when the next is due. */

type Callback = (...args: unknown[]) => void;

const { now } = libraryHost;
const promiseForms = () => libraryHost.library<{ default: Record<string, unknown> }>('timer-promises').default;
const MAX_DELAY_MS = 2 ** 31 - 1;

/** A place in the queue. It is stale once its timer is cleared or set again. */
interface Entry {
  due: number;
  order: number;
  timer: Timeout;
}

/** A binary heap, soonest first. */
let queue: Entry[] = [];
const active = new Map<number, Timeout>();
let holding = 0;
let lastId = 0;
let lastOrder = 0;

const before = (a: Entry, b: Entry): boolean => a.due < b.due || (a.due === b.due && a.order < b.order);

function push(entry: Entry): void {
  let at = queue.length;
  for (let parent = (at - 1) >> 1; at > 0 && before(entry, queue[parent] as Entry); parent = (at - 1) >> 1) {
    queue[at] = queue[parent] as Entry;
    at = parent;
  }
  queue[at] = entry;
}

function pop(): void {
  const last = queue[queue.length - 1] as Entry;
  if (--queue.length === 0) return;
  let at = 0;
  for (let child = 1; child < queue.length; child = 2 * at + 1) {
    if (child + 1 < queue.length && before(queue[child + 1] as Entry, queue[child] as Entry)) child++;
    if (!before(queue[child] as Entry, last)) break;
    queue[at] = queue[child] as Entry;
    at = child;
  }
  queue[at] = last;
}

class Timeout {
  readonly #id = ++lastId;
  readonly #run: () => void;
  readonly #delay: number;
  readonly #repeats: boolean;
  #entry: Entry | undefined;
  #holds = true;
  #closed = false;

  constructor(callback: Callback, delay: number, repeats: boolean, args: unknown[]) {
    this.#run = () => Reflect.apply(callback, this, args);
    this.#delay = delay;
    this.#repeats = repeats;
    this.refresh();
  }

  #set(entry: Entry | undefined, holds: boolean): this {
    holding += Number(!!entry && holds) - Number(!!this.#entry && this.#holds);
    this.#entry = entry;
    this.#holds = holds;
    if (entry) active.set(this.#id, this);
    else active.delete(this.#id);
    return this;
  }

  refresh(): this {
    if (this.#closed) return this;
    const entry = { due: now() + this.#delay, order: ++lastOrder, timer: this };
    push(entry);
    return this.#set(entry, this.#holds);
  }

  close(): this {
    this.#closed = true;
    return this.#set(undefined, this.#holds);
  }

  ref(): this {
    return this.#set(this.#entry, true);
  }

  unref(): this {
    return this.#set(this.#entry, false);
  }

  hasRef(): boolean {
    return this.#holds;
  }

  [Symbol.toPrimitive](): number {
    return this.#id;
  }

  static {
    const soonest = (): Entry | undefined => {
      while (queue[0] && queue[0].timer.#entry !== queue[0]) pop();
      return queue[0];
    };
    libraryHost.setClock({
      next() {
        const entry = soonest();
        return entry ? Math.max(0, entry.due - now()) : -1;
      },
      holdsRun: () => holding > 0,
      fire() {
        const entry = soonest();
        if (!entry || entry.due > now()) return;
        const { timer } = entry;
        if (timer.#repeats) timer.refresh();
        else timer.#set(undefined, timer.#holds);
        timer.#run();
      },
      clear() {
        for (const timer of active.values()) timer.close();
        queue = [];
      },
      isTimer: (value) => value instanceof Timeout,
    });
  }
}

function checked(callback: unknown): Callback {
  if (typeof callback === 'function') return callback as Callback;
  const message = `The "callback" argument must be of type function. Received type ${typeof callback}`;
  throw Object.assign(new TypeError(message), { code: 'ERR_INVALID_ARG_TYPE' });
}

function schedule(handler: unknown, delay: unknown, repeats: boolean, args: unknown[]): Timeout {
  // A string is code, as in a browser. Without allowEval, `Function` refuses it.
  const callback = checked(typeof handler === 'string' ? Function(handler) : handler);
  const ms = Math.trunc(Number(delay));
  return new Timeout(callback, ms >= 1 && ms <= MAX_DELAY_MS ? ms : 1, repeats, args);
}

/** `util.promisify` gives the form in `timers/promises`. */
function withPromiseForm(timer: object, name: string): void {
  Object.defineProperty(timer, Symbol.for('nodejs.util.promisify.custom'), { get: () => promiseForms()[name] });
}

export const setTimeout = (handler: unknown, delay?: unknown, ...args: unknown[]): Timeout =>
  schedule(handler, delay, false, args);

export const setInterval = (handler: unknown, delay?: unknown, ...args: unknown[]): Timeout =>
  schedule(handler, delay, true, args);

export const setImmediate = (callback: unknown, ...args: unknown[]): Timeout =>
  new Timeout(checked(callback), 0, false, args);

withPromiseForm(setTimeout, 'setTimeout');
withPromiseForm(setImmediate, 'setImmediate');

export function clearTimeout(timer: unknown): void {
  (timer instanceof Timeout ? timer : active.get(Number(timer)))?.close();
}

export { clearTimeout as clearInterval, clearTimeout as clearImmediate };

export function queueMicrotask(callback: unknown): void {
  const task = checked(callback);
  (async () => {
    await undefined;
    try {
      task();
    } catch (thrown) {
      libraryHost.fail(thrown);
    }
  })();
}

const ticks: (() => void)[] = [];
let areTicksQueued = false;

/**
 * Node's `process.nextTick`, for the libraries that are written against it. As in Node, a callback that is queued by
 * another runs before any promise's reaction does.
 */
export function nextTick(callback: unknown, ...args: unknown[]): void {
  const task = checked(callback);
  ticks.push(() => task(...args));
  if (areTicksQueued) return;
  areTicksQueued = true;
  queueMicrotask(() => {
    try {
      while (ticks.length > 0) for (const tick of ticks.splice(0)) tick();
    } finally {
      areTicksQueued = false;
    }
  });
}

export default {
  setTimeout,
  setInterval,
  setImmediate,
  clearTimeout,
  clearInterval: clearTimeout,
  clearImmediate: clearTimeout,
  get promises(): object {
    return promiseForms();
  },
};
