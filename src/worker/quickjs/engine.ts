/**
 * The portable engine: QuickJS in WebAssembly. An isolate is one shared memory, which a thread of the pool attaches
 * to for each lot of turns. Every run starts from a copy of an image, so a recycled context needs no audit.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Turn } from '../../protocol/turns.js';
import { BATCH, type Engine, type Heap, type Isolate, type IsolateEvents, NAP_MS, REVOKED } from '../engine.js';
import { Wasm } from './abi.js';
import { dropped, newMemory, residentBytes } from './memory.js';
import {
  type Attachment,
  Cell,
  FromThread,
  type QueuedTurn,
  type Rejected,
  type Report,
  ToThread,
} from './messages.js';
import { type Client, type Thread, Threads } from './threads.js';

/** A guest that has not stopped by now is inside a built-in that never looks up. */
const STOP_MS = 10;

let lastId = 0;

const copyOf = ([message, name, stack]: Rejected): unknown =>
  name === undefined ? message : Object.assign(new Error(message), { name, stack });

class QuickJsIsolate implements Isolate, Client {
  readonly #id = ++lastId;
  readonly #threads: Threads;
  readonly #events: IsolateEvents;
  readonly #cells = new Int32Array(new SharedArrayBuffer(4 * Cell.Count));
  /** Undefined once it is dead, so that nothing that still holds the isolate holds its memory. */
  #attachment: Attachment | undefined;
  #flavour = 0;
  #turns: QueuedTurn[] = [];
  #thread: Thread | undefined;
  /** It has asked for a thread, or has one. */
  #isBusy = false;
  #heap: Heap = { usedBytes: 0, residentBytes: 0 };
  #drains: { resolve(heap: Heap): void; reject(error: Error): void }[] = [];
  #patience: NodeJS.Timeout | undefined;
  #cpuMs = 0;
  /** When its turns began, put later by the time that services have taken since. */
  #beganAt = 0;

  constructor(threads: Threads, memoryLimitMib: number, events: IsolateEvents) {
    this.#threads = threads;
    this.#events = events;
    this.#attachment = { memory: newMemory(memoryLimitMib), cells: this.#cells, memoryLimitMib };
  }

  reset(flavour: number): void {
    this.#flavour = flavour;
    Atomics.store(this.#cells, Cell.Live, 0);
  }

  turn(...turn: QueuedTurn): void {
    // There is no audit to do ahead of time.
    if (turn[0] === Turn.Tidy) return;
    if (this.#turns.push(turn) === 1) queueMicrotask(() => this.#proceed());
  }

  drain(): Promise<Heap> {
    return new Promise((resolve, reject) => {
      this.#drains.push({ resolve, reject });
      this.#proceed();
    });
  }

  admit(): void {
    // The first run always begins, however long it waits for a thread.
    Atomics.store(this.#cells, Cell.Starts, 1);
  }

  revoke(): number {
    return Atomics.exchange(this.#cells, Cell.Starts, REVOKED);
  }

  /** The time for which it has had a thread. */
  cpuMs(): number {
    return this.#cpuMs + (this.#thread ? performance.now() - this.#beganAt : 0);
  }

  isDead(): boolean {
    return !this.#attachment;
  }

  dispose(): void {
    if (!this.#attachment) return;
    this.#release();
    Atomics.store(this.#cells, Cell.Stop, 1);
    this.#wake();
    const thread = this.#thread;
    if (thread) this.#patience = setTimeout(() => this.#endThread(thread), STOP_MS);
    else {
      this.#threads.withdraw(this);
      this.#leave(0);
    }
  }

  begin(thread: Thread): void {
    this.#thread = thread;
    this.#beganAt = performance.now();
    const attachment = thread.attached.has(this.#id) ? undefined : this.#attachment;
    thread.attached.add(this.#id);
    const turns = this.#turns;
    this.#turns = [];
    Atomics.store(this.#cells, Cell.Needed, 0);
    thread.send([ToThread.Work, this.#id, this.#flavour, turns, attachment]);
    if (turns.filter(([turn]) => turn === Turn.Start).length >= BATCH)
      Atomics.wait(this.#cells, Cell.Needed, 0, NAP_MS);
  }

  hear(report: Report): void {
    switch (report[0]) {
      case FromThread.Post:
        this.#events.post(report[1], report[2], report[3], report[4]);
        break;
      case FromThread.Service:
        this.#serve(report[1], report[2]);
        break;
      case FromThread.Rejection:
        this.#events.rejection(copyOf(report[1]));
        break;
      case FromThread.Done:
        this.#heap = { usedBytes: report[1], residentBytes: report[2] };
        this.#leave(report[3]);
        break;
      case FromThread.Died:
        this.#release();
        this.#leave(this.cpuMs() - this.#cpuMs);
    }
  }

  #serve(name: string, untrustedArgs: string): void {
    if (!this.#attachment) return;
    const reply = (answer: string): void => {
      if (!this.#attachment) return;
      this.#thread?.send(answer);
      this.#wake();
    };
    const askedAt = performance.now();
    const answer = this.#events.service(name, untrustedArgs);
    this.#beganAt += performance.now() - askedAt;
    if (typeof answer === 'string') reply(answer);
    else answer.then(reply);
  }

  /** WebAssembly stops at its next loop or call, so there is no need to wait while the thread is taken down. */
  #endThread(thread: Thread): void {
    this.#threads.end(thread);
    if (Atomics.load(this.#cells, Cell.InIntl) === 1) return;
    thread.client = undefined;
    this.hear([FromThread.Died]);
  }

  #wake(): void {
    Atomics.store(this.#cells, Cell.Answered, 1);
    Atomics.notify(this.#cells, Cell.Answered);
  }

  #leave(busyMs: number): void {
    clearTimeout(this.#patience);
    this.#thread = undefined;
    this.#isBusy = false;
    this.#cpuMs += busyMs;
    this.#proceed();
  }

  #proceed(): void {
    if (this.#isBusy) return;
    if (!this.#attachment)
      for (const { reject } of this.#drains.splice(0)) reject(new Error('The isolate has stopped'));
    else if (this.#turns.length === 0) for (const { resolve } of this.#drains.splice(0)) resolve(this.#heap);
    else {
      this.#isBusy = true;
      this.#threads.request(this);
    }
  }

  #release(): void {
    if (!this.#attachment) return;
    const bytes = residentBytes(this.#attachment.memory.buffer.byteLength);
    this.#attachment = undefined;
    this.#turns = [];
    this.#threads.forget(this.#id);
    setImmediate(() => setImmediate(dropped, bytes));
  }
}

export async function createQuickJsEngine(): Promise<Engine> {
  const threads = new Threads(new Wasm.Module(readFileSync(join(__dirname, 'quickjs.wasm'))));
  await threads.ready;
  return {
    name: 'quickjs',
    recycles: true,
    limitsAllMemory: true,
    createIsolate: (memoryLimitMib, events) => new QuickJsIsolate(threads, memoryLimitMib, events),
  };
}
