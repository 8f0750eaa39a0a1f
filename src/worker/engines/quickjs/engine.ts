/**
 * The portable engine: QuickJS in WebAssembly. An isolate is one shared memory, which a thread of the pool attaches
 * to for each lot of turns. Every run starts from a copy of an image, so a recycled context needs no audit.
 */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Answer, Turn } from '../../../protocol/turns.js';
import type { Wire } from '../../../protocol/value/format.js';
import { BATCH, type Engine, type Heap, type Isolate, type IsolateEvents, NAP_MS, REVOKED } from '../../engine.js';
import { dropped } from '../../garbage.js';
import { Wasm } from './abi.js';
import { INITIAL_BYTES, newMemory, residentBytes, wipe } from './memory.js';
import {
  type Attachment,
  FromThread,
  type QueuedTurn,
  type Rejected,
  SharedWord,
  type ThreadMessage,
  ToThread,
} from './messages.js';
import { type Client, type Thread, Threads } from './threads.js';

/** A guest that has not stopped by now is inside a built-in that never checks for an interrupt. */
const STOP_MS = 10;

const MAX_SPARES = 8;

let lastId = 0;
/** Wiped memories of isolates that were disposed of while idle. A new one costs several times as much as a wipe. */
const spares: Attachment[] = [];

function attachmentFor(memoryLimitMib: number): Attachment {
  const index = spares.findLastIndex((spare) => spare.memoryLimitMib === memoryLimitMib);
  if (index >= 0) return spares.splice(index, 1)[0] as Attachment;
  const words = new Int32Array(new SharedArrayBuffer(4 * SharedWord.Count));
  return { id: ++lastId, memory: newMemory(memoryLimitMib), words, memoryLimitMib };
}

const copyOf = ([message, name, stack]: Rejected): unknown =>
  name === undefined ? message : Object.assign(new Error(message), { name, stack });

class QuickJsIsolate implements Isolate, Client {
  readonly #threads: Threads;
  readonly #events: IsolateEvents;
  #words: Int32Array;
  /** Undefined once it is dead, so that nothing that still holds the isolate holds its memory. */
  #attachment: Attachment | undefined;
  #contextFlags = 0;
  #turns: QueuedTurn[] = [];
  #thread: Thread | undefined;
  /** It has asked for a thread, or has one. */
  #isBusy = false;
  #heap: Heap = { usedBytes: 0, residentBytes: 0 };
  #drains: { resolve(heap: Heap): void; reject(error: Error): void }[] = [];
  #patience: NodeJS.Timeout | undefined;
  #threadMs = 0;
  /** When its turns began, plus the time since spent in services, which is not its thread's. */
  #beganAt = 0;
  /** When it called the service that it waits for. */
  #askedAt: number | undefined;

  constructor(threads: Threads, memoryLimitMib: number, events: IsolateEvents) {
    this.#threads = threads;
    this.#events = events;
    this.#attachment = attachmentFor(memoryLimitMib);
    this.#words = this.#attachment.words;
  }

  reset(contextFlags: number): void {
    this.#contextFlags = contextFlags;
    Atomics.store(this.#words, SharedWord.Live, 0);
  }

  turn(...turn: QueuedTurn): void {
    // There is no audit to do ahead of time.
    if (turn[0] === Turn.ScrubNow) return;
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
    Atomics.store(this.#words, SharedWord.Starts, 1);
  }

  revoke(): number {
    return Atomics.exchange(this.#words, SharedWord.Starts, REVOKED);
  }

  /** Not once it is dead: its thread is then on its way out, and cannot let go of its memory before that. */
  get isBlocked(): boolean {
    return this.#askedAt !== undefined && !this.isDead();
  }

  threadId(): number | undefined {
    return this.#thread?.id;
  }

  threadMs(): number {
    return this.#threadMs + (this.#thread ? (this.#askedAt ?? performance.now()) - this.#beganAt : 0);
  }

  isDead(): boolean {
    return !this.#attachment;
  }

  dispose(): void {
    if (!this.#attachment) return;
    if (!this.#isBusy && this.#attachment.memory.buffer.byteLength === INITIAL_BYTES) {
      this.#spare(this.#attachment);
      return;
    }
    this.#release();
    Atomics.store(this.#words, SharedWord.Stop, 1);
    this.wake();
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
    const { id } = this.#attachment as Attachment;
    const attachment = thread.attached.has(id) ? undefined : this.#attachment;
    thread.attached.add(id);
    const turns = this.#turns;
    this.#turns = [];
    Atomics.store(this.#words, SharedWord.Needed, 0);
    thread.send([ToThread.Work, id, this.#contextFlags, turns, attachment]);
    if (turns.filter(([turn]) => turn === Turn.Start).length >= BATCH)
      Atomics.wait(this.#words, SharedWord.Needed, 0, NAP_MS);
  }

  hear(message: ThreadMessage): void {
    switch (message[0]) {
      case FromThread.Post:
        this.#events.post(message[1], message[2], message[3], message[4].head, message[4].tail, message[5] ?? 0);
        break;
      case FromThread.Service:
        this.#serve(message[1], message[2]);
        break;
      case FromThread.Rejection:
        this.#events.rejection(copyOf(message[1]));
        break;
      case FromThread.Done:
        this.#heap = { usedBytes: message[1], residentBytes: message[2] };
        this.#leave(message[3]);
        break;
      case FromThread.Died:
        this.#release();
        this.#leave(this.threadMs() - this.#threadMs);
    }
  }

  #serve(name: string, untrustedArgs: Wire): void {
    if (!this.#attachment) return;
    this.#askedAt = performance.now();
    const reply = (answer: Answer): void => {
      this.#beganAt += performance.now() - (this.#askedAt as number);
      this.#askedAt = undefined;
      if (!this.#attachment) return;
      this.#thread?.send([ToThread.Answer, answer]);
      this.wake();
    };
    const answer = this.#events.service(name, untrustedArgs);
    if (answer instanceof Promise) answer.then(reply);
    else reply(answer);
  }

  /** WebAssembly stops at its next loop or call, so there is no need to wait while the thread is taken down. */
  #endThread(thread: Thread): void {
    this.#threads.end(thread);
    if (Atomics.load(this.#words, SharedWord.InIntl) === 1) return;
    thread.client = undefined;
    this.hear([FromThread.Died]);
  }

  wake(): void {
    Atomics.store(this.#words, SharedWord.Woken, 1);
    Atomics.notify(this.#words, SharedWord.Woken);
  }

  #leave(busyMs: number): void {
    clearTimeout(this.#patience);
    this.#thread = undefined;
    this.#isBusy = false;
    this.#threadMs += busyMs;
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
    const attachment = this.#attachment;
    if (!attachment) return;
    this.#attachment = undefined;
    this.#turns = [];
    this.#drop(attachment);
  }

  #spare(attachment: Attachment): void {
    wipe(attachment.memory);
    attachment.words.fill(0);
    if (spares.push(attachment) > MAX_SPARES) this.#drop(spares.shift() as Attachment);
    this.#attachment = undefined;
    this.#words = new Int32Array(SharedWord.Count);
  }

  #drop({ id, memory }: Attachment): void {
    this.#threads.forget(id);
    setImmediate(dropped, residentBytes(memory.buffer.byteLength));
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
