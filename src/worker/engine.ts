/** What a worker needs of a JavaScript engine. Both engines run the same guest runtime behind this. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Answer, Post, Turn } from '../protocol/turns.js';
import type { Engine as EngineName } from '../protocol/types.js';
import type { Part, Wire } from '../protocol/value/format.js';

export interface Engine {
  name: EngineName;
  /** Whether a context with the `Recycled` flag may serve one run after another. */
  recycles: boolean;
  /** Whether its own limit covers every kind of memory, so that the worker need not watch its resident size. */
  limitsAllMemory: boolean;
  createIsolate(memoryLimitMib: number, events: IsolateEvents): Isolate;
  /** Does ahead of time what would make a session's isolate slow to start. */
  warmUp?(): void;
}

/** They arrive in the order in which they happened, and never from inside a call to the isolate. */
export interface IsolateEvents {
  /** `postedAt` is the guest thread's `Date.now()`. The worker may hear a post much later. */
  post(post: Post, number: number, note: string, head: string, tail: Part, postedAt: number): void;
  /** Never throws or rejects. The guest waits for the answer. */
  service(name: string, untrustedArgs: Wire): Answer | Promise<Answer>;
  /** A promise was rejected in the last turn and nothing handles it. */
  rejection(thrown: unknown): void;
  /** The engine ran out of memory, and the isolate will never stop. */
  fatal(): void;
}

export interface Heap {
  /** What the guest holds, garbage included. */
  usedBytes: number;
  /** What the engine holds for it. */
  residentBytes: number;
}

/** A heap with one context at a time. Guest code runs in the background: no method waits for it for more than NAP_MS. */
export interface Isolate {
  /** Set by its owner: other runs wait for the worker, so that throughput matters more than this run's latency. */
  isBehind?: boolean;
  /** Replaces the context with a new one, and starts the guest runtime in it. Only when drained. */
  reset(contextFlags: number): void;
  /** Queues a turn. */
  turn(turn: Turn, number: number, ...parts: Part[]): void;
  /** Resolves when the queued turns have run. Rejects once the isolate has stopped for good. */
  drain(): Promise<Heap>;
  /** Lets queued `Start` turns begin, and counts them from zero. Only when drained. */
  admit(): void;
  /** No further queued `Start` turn begins. Returns how many have. */
  revoke(): number;
  /** Wall time that it has spent on a thread so far, apart from the worker's work on its services. */
  threadMs(): number;
  /** The system's number for the thread that it is on, from an engine that knows. */
  threadId?(): number | undefined;
  /** It has passed its memory limit, or was disposed of. */
  isDead(): boolean;
  /** Stops the guest and frees the heap. */
  dispose(): void;
}

/**
 * Waking the worker for each result of a batch costs more than a run does. So for a batch of at least BATCH runs, the
 * worker's thread sleeps until the batch is done or needs it, for up to NAP_MS.
 */
export const BATCH = 3;
export const NAP_MS = 2;

/** What `revoke` leaves in the count of starts. */
export const REVOKED = -(2 ** 30);

/** A file of dist/guest/. */
export const readGuestFile = (name: string): string => readFileSync(join(__dirname, '../guest', name), 'utf8');
