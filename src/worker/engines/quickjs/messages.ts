/** What a worker and its QuickJS threads say to each other. */
import type { Answer, Post, Turn } from '../../../protocol/turns.js';
import type { Part, Wire } from '../../../protocol/value/format.js';
import type { Memory } from './abi.js';

export type QueuedTurn = [turn: Turn, number: number, ...parts: Part[]];

/** The words that a worker shares with whichever thread runs an isolate. */
export enum SharedWord {
  /** How many runs have started; negative once the rest are revoked. */
  Starts,
  /** 1 when the isolate is disposed of. */
  Stop,
  /** 1 when a thread that waits for a service has an order to read, or must stop. */
  Woken,
  /** 1 while the memory holds a context that is still wanted. Otherwise the next turn starts from the image. */
  Live,
  /** 1 once the thread needs the worker: its turns are over, or it calls a service. */
  Needed,
  /** 1 while the thread is in ICU, where even ending the thread does not stop it at once. */
  InIntl,
  Count,
}

/** What a thread needs, once, to attach to an isolate. */
export interface Attachment {
  id: number;
  memory: Memory;
  words: Int32Array;
  memoryLimitMib: number;
}

export enum ToThread {
  Work,
  Forget,
  Answer,
}

/** While a thread works it is sent only answers. */
export type Order =
  | [type: ToThread.Work, isolate: number, contextFlags: number, turns: QueuedTurn[], attachment?: Attachment]
  | [type: ToThread.Forget, isolates: number[]]
  | [type: ToThread.Answer, answer: Answer];

export enum FromThread {
  Ready,
  Post,
  Service,
  Rejection,
  Done,
  Died,
}

/** The guest's copy of a rejected value: an error's parts, or only a text. */
export type Rejected = [message: string, name?: string, stack?: string];

export type ThreadMessage =
  /** `thread` is the system's number for it, on Linux. */
  | [type: FromThread.Ready, thread: number | undefined]
  | [type: FromThread.Post, post: Post, number: number, note: string, wire: Wire, postedAt?: number]
  | [type: FromThread.Service, name: string, args: Wire]
  | [type: FromThread.Rejection, rejected: Rejected]
  | [type: FromThread.Done, usedBytes: number, residentBytes: number, busyMs: number]
  /** The isolate was stopped, or ran out of memory. The thread can go on with others. */
  | [type: FromThread.Died];
