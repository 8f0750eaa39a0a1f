/**
 * The threads of a worker. An isolate belongs to none: it takes a free one for each lot of turns. So runs that wait
 * hold no thread, and a thread that has to be ended takes only one run with it.
 */
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Module } from './abi.js';
import { FromThread, type Order, type ThreadMessage, ToThread } from './messages.js';

/** Work that has held its thread this long may hold it for much longer. */
const SLOW_MS = 4;
/** One to work, and one that is ready if that work turns out to be slow: a thread takes tens of ms to start. */
const MIN_FREE = 2;
/** Threads that sleep in a synchronous call are not counted: they use no core, and may wait for a run that needs one. */
const MAX_THREADS = 64;
const IDLE_MS = 10_000;

/** What wants a thread. */
export interface Client {
  /** Its thread sleeps until the worker answers. */
  readonly isBlocked: boolean;
  begin(thread: Thread): void;
  hear(message: ThreadMessage): void;
  /** Has its sleeping thread read the orders that were sent. */
  wake(): void;
}

export class Thread {
  readonly worker: Worker;
  /** The isolates that it has attached to. */
  readonly attached = new Set<number>();
  /** Those that it should let go of, when it is next idle or blocked. */
  toForget: number[] = [];
  client: Client | undefined;
  /** The system's number for it, once it is ready. */
  id: number | undefined;
  /** When it last took or finished some work. */
  since = performance.now();

  constructor(module: Module) {
    this.worker = new Worker(join(__dirname, 'quickjs-thread.cjs'), {
      workerData: module,
      // QuickJS must reach its own stack limit first, which a guest can catch.
      resourceLimits: { stackSizeMb: 64, maxYoungGenerationSizeMb: 6 },
    });
  }

  send(message: Order): void {
    this.worker.postMessage(message);
  }
}

export class Threads {
  /** Resolves when the first is ready. */
  readonly ready: Promise<void>;
  readonly #module: Module;
  readonly #all = new Set<Thread>();
  /** The most recently used is last. */
  #idle: Thread[] = [];
  #queue: Client[] = [];
  #takesNewest = false;
  #check: NodeJS.Timeout | undefined;

  constructor(module: Module) {
    this.#module = module;
    const { worker } = this.#start();
    this.ready = new Promise((resolve, reject) => worker.once('message', () => resolve()).once('error', reject));
    setInterval(() => this.#retireIdle(), IDLE_MS / 2).unref();
  }

  request(client: Client): void {
    this.#queue.push(client);
    this.#dispatch();
  }

  withdraw(client: Client): void {
    const index = this.#queue.indexOf(client);
    if (index >= 0) this.#queue.splice(index, 1);
  }

  /** Lets every thread drop its hold on an isolate's memory. */
  forget(isolate: number): void {
    for (const thread of this.#all) {
      if (thread.attached.delete(isolate)) thread.toForget.push(isolate);
      this.#flushForgotten(thread);
    }
  }

  #start(): Thread {
    const thread = new Thread(this.#module);
    this.#all.add(thread);
    thread.worker
      .on('message', (message: ThreadMessage) => this.#onMessage(thread, message))
      .on('error', (error) => {
        // With a client, the exit that follows ends its run. Without one, no guest is to blame.
        if (!thread.client) throw error;
      })
      .on('exit', () => {
        this.#remove(thread);
        thread.client?.hear([FromThread.Died]);
        this.#replenish();
      });
    return thread;
  }

  /** Ends a thread, even in the middle of a built-in. Its client hears when it has gone. */
  end(thread: Thread): void {
    this.#remove(thread);
    thread.worker.terminate();
  }

  #remove(thread: Thread): void {
    this.#all.delete(thread);
    this.#idle = this.#idle.filter((other) => other !== thread);
  }

  #onMessage(thread: Thread, message: ThreadMessage): void {
    const { client } = thread;
    const [type] = message;
    if (type !== FromThread.Ready && type !== FromThread.Done && type !== FromThread.Died) {
      client?.hear(message);
      this.#flushForgotten(thread);
      return;
    }
    if (type === FromThread.Ready) thread.id = message[1];
    thread.client = undefined;
    thread.since = performance.now();
    if (this.#all.has(thread)) {
      // A new thread is cold, so it is the last to be chosen.
      if (type === FromThread.Ready) this.#idle.unshift(thread);
      else this.#idle.push(thread);
      this.#flushForgotten(thread);
    }
    client?.hear(message);
    this.#dispatch();
  }

  /** A blocked thread is told too: its wait may be long, or be for the very memory that it keeps. */
  #flushForgotten(thread: Thread): void {
    const { client, toForget } = thread;
    if (toForget.length === 0 || (client && !client.isBlocked)) return;
    thread.send([ToThread.Forget, toForget]);
    thread.toForget = [];
    client?.wake();
  }

  #dispatch(): void {
    while (this.#queue.length > 0 && this.#idle.length > 0) {
      const thread = this.#idle.pop() as Thread;
      // The queue is served from both ends in turn. Otherwise a quick run behind many slow ones would wait until a
      // thread had been started for each of them.
      this.#takesNewest = !this.#takesNewest;
      thread.client = (this.#takesNewest ? this.#queue.pop() : this.#queue.shift()) as Client;
      thread.since = performance.now();
      thread.client.begin(thread);
    }
    this.#check ??= setTimeout(() => {
      this.#check = undefined;
      this.#replenish();
    }, SLOW_MS);
  }

  /** Quick work shares a few threads, however much of it there is. Each piece of slow work is given one more. */
  #replenish(): void {
    const slowBefore = performance.now() - SLOW_MS;
    let free = 0;
    let awake = 0;
    let mayTurnSlow = false;
    for (const { client, since } of this.#all) {
      if (!client?.isBlocked) awake++;
      if (!client || since > slowBefore) free++;
      if (client && since > slowBefore) mayTurnSlow = true;
    }
    for (; free < MIN_FREE && awake < MAX_THREADS; free++, awake++) this.#start();
    if (mayTurnSlow) this.#dispatch();
  }

  #retireIdle(): void {
    const idleBefore = performance.now() - IDLE_MS;
    for (const thread of this.#idle.slice(0, -MIN_FREE)) if (thread.since < idleBefore) this.end(thread);
  }
}
