/** A thread that runs QuickJS isolates, one at a time. Between two lots of turns it holds nothing of their state. */
import { type MessagePort, parentPort, receiveMessageOnPort, workerData } from 'node:worker_threads';
import { MIB } from '../../../protocol/limits.js';
import { Op } from '../../../protocol/portable.js';
import { type Answer, ContextFlag, Post, Turn } from '../../../protocol/turns.js';
import { Form, lengthOf, NOTHING, type Wire } from '../../../protocol/value/format.js';
import { readGuestFile } from '../../engine.js';
import { dropped } from '../../garbage.js';
import { ownThreadId } from '../../limits/thread-id.js';
import type { Handle, Module } from './abi.js';
import { Evaluator } from './evaluator.js';
import { answerIntl, dateMethod, intlShape } from './locale.js';
import { type Hooks, Low, Machine, OutOfMemory } from './machine.js';
import { heapLimit, INITIAL_BYTES, residentBytes } from './memory.js';
import { FromThread, type Order, type QueuedTurn, SharedWord, type ThreadMessage, ToThread } from './messages.js';
import { SnapshotBuilder } from './snapshot-builder.js';

interface Guest {
  machine: Machine;
  words: Int32Array;
  memoryLimitMib: number;
}

const port = parentPort as MessagePort;
const tell = (message: ThreadMessage): void => port.postMessage(message);
const guests = new Map<number, Guest>();
/** The answers of the `library` service, which never change. */
const libraries = new Map<string, string>();
let intlSource: string | undefined;

// The work in hand.
let guest: Guest | undefined;
let contextFlags = 0;
let peakBytes = 0;
let waitedMs = 0;
/** The context cannot serve another run, and nor can the memory. */
let isSpent = false;
/** Promises that were rejected in this turn and have no handler: address → promise, reason. */
const unhandled = new Map<number, [Handle, Handle]>();

function stopIfAsked(): void {
  if (guest && Atomics.load(guest.words, SharedWord.Stop) === 1) throw new Error('Stopped');
}

function wakeWorker(words: Int32Array): void {
  Atomics.store(words, SharedWord.Needed, 1);
  Atomics.notify(words, SharedWord.Needed);
}

/** With no memory left even for an error, QuickJS throws `null`. */
const isOutOfMemory = (exception: Wire, memoryLimitMib: number): boolean =>
  peakBytes > 0.9 * heapLimit(memoryLimitMib) && `${exception.tail}`.includes('"message":"null"');

function post({ machine, words, memoryLimitMib }: Guest, kind: Post, number: number, note: string, wire: Wire): void {
  if (kind === Post.Throw && isOutOfMemory(wire, memoryLimitMib))
    tell([FromThread.Post, Post.Halt, peakBytes, 'memory', NOTHING]);
  else if (kind === Post.Value || kind === Post.Throw) {
    tell([FromThread.Post, kind, Math.max(peakBytes, machine.c.qjs_get_allocated_size()), note, wire, Date.now()]);
    peakBytes = 0;
  } else if (kind === Post.NotReusable) {
    // The guest runtime is not told that its context is recycled, so it posts this after every run. Copying the image
    // back makes the context new, and the worker needs to hear only if that cannot be done or is not wanted.
    words[SharedWord.Live] = 0;
    isSpent = machine.size > INITIAL_BYTES;
    if (isSpent || !(contextFlags & ContextFlag.Recycled)) tell([FromThread.Post, kind, isSpent ? 1 : 0, '', NOTHING]);
  } else tell([FromThread.Post, kind, number, note, wire]);
}

/** The word is cleared before the port is read, so an order that is sent after the reading ends the sleep. */
function waitForAnswer(words: Int32Array): Answer {
  for (;;) {
    Atomics.store(words, SharedWord.Woken, 0);
    const order = receiveMessageOnPort(port)?.message as Order | undefined;
    if (order?.[0] === ToThread.Forget) forget(order[1]);
    stopIfAsked();
    if (order?.[0] === ToThread.Answer) return order[1];
    if (!order) Atomics.wait(words, SharedWord.Woken, 0);
  }
}

function service({ words }: Guest, name: string, args: Wire): Answer {
  const library = name === 'library' && args.head === Form.Json && lengthOf(args) < 100 ? `${args.tail}` : '';
  const known = libraries.get(library);
  if (known) return known;
  const askedAt = performance.now();
  stopIfAsked();
  tell([FromThread.Service, name, args]);
  wakeWorker(words);
  const answer = waitForAnswer(words);
  waitedMs += performance.now() - askedAt;
  if (library && typeof answer === 'string') libraries.set(library, answer);
  return answer;
}

const hooks: Hooks = {
  call(machine, args) {
    const text = (index: number): string => machine.text(args[index] as Handle);
    const number = (index: number): number => machine.c.qjs_get_float64(args[index] as Handle);
    const wire = (index: number): Wire => ({ head: text(index), tail: machine.part(args[index + 1] as Handle) });
    const from = <T>(start: number, read: (index: number) => T): T[] =>
      args.slice(start).map((_, i) => read(start + i));
    const caller = guest as Guest;
    switch (number(0) as Op) {
      case Op.Post:
        post(caller, number(1), number(2), text(3), wire(4));
        return machine.toGuest(undefined);
      case Op.Service:
        return machine.toGuest(evaluator.holdCode(service(caller, text(1), wire(2))));
      case Op.Evaluate:
        return evaluator.evaluate(machine, args[1] as Handle, text(2), caller.memoryLimitMib);
      case Op.Parses:
        return machine.toGuest(Number(evaluator.parses(machine, args[1] as Handle)));
      case Op.ReadsLastMatch:
        return machine.toGuest(Number(evaluator.readsLastMatch(text(1))));
      case Op.LoadIntl:
        intlSource ??= readGuestFile('portable/intl.js');
        return machine.runBytecode(snapshots.bytecode(intlSource, 'glovebox') as Uint8Array);
      case Op.IntlShape:
        return machine.toGuest(intlShape());
      case Op.Intl: {
        Atomics.store(caller.words, SharedWord.InIntl, 1);
        const answer = answerIntl(text(1), text(2), text(3), from(4, text));
        Atomics.store(caller.words, SharedWord.InIntl, 0);
        return machine.toGuest(answer);
      }
      case Op.Date: {
        const method = text(1);
        return machine.toGuest(method === 'parse' ? Date.parse(text(2)) : dateMethod(method, from(2, number)));
      }
    }
  },

  poll({ c }) {
    stopIfAsked();
    const usedBytes = c.qjs_get_allocated_size();
    peakBytes = Math.max(peakBytes, usedBytes);
    // QuickJS next collects cycles when its heap has grown by half, which may be past the limit. So near the limit
    // the collection is brought forward, or a guest could run out of memory that is mostly garbage.
    const halfway = (usedBytes + heapLimit((guest as Guest).memoryLimitMib)) / 2;
    if (c.qjs_get_gc_threshold() >>> 0 > 2 * halfway - usedBytes - MIB) c.qjs_set_gc_threshold(halfway);
  },

  rejection({ c }, promise, reason, isHandled) {
    // Running out of memory cannot be caught, but inside a promise's executor it becomes a rejection.
    if (c.qjs_is_uncatchable_error(reason)) throw new OutOfMemory();
    const address = c.qjs_get_value_ptr(promise);
    const earlier = unhandled.get(address) ?? [];
    unhandled.delete(address);
    if (!isHandled) unhandled.set(address, [promise, reason]);
    for (const handle of isHandled ? [...earlier, promise, reason] : earlier) c.qjs_free_value(handle);
  },
};

const snapshots = new SnapshotBuilder(workerData as Module, hooks);
const evaluator = new Evaluator(snapshots);

/** Only what a guest cannot catch gets this far, and that is running out of memory. */
function takeTurn(machine: Machine, turn: QueuedTurn): void {
  const { c } = machine;
  const args = turn.map((part) => machine.toGuest(part));
  c.qjs_free_value(machine.must(machine.call(machine.word(Low.TakeTurn), args)));
  while (c.qjs_is_job_pending()) if (c.qjs_execute_pending_job() < 0) machine.must(0);
  if (unhandled.size > 0) reportRejection(machine);
}

function reportRejection(machine: Machine): void {
  const [promise, reason, ...others] = [...unhandled.values()].flat();
  unhandled.clear();
  const description = machine.must(machine.call(machine.word(Low.Describe), [reason as Handle]));
  tell([FromThread.Rejection, JSON.parse(machine.text(description))]);
  for (const handle of [description, promise as Handle, ...others]) machine.c.qjs_free_value(handle);
}

function work({ machine, words, memoryLimitMib }: Guest, turns: QueuedTurn[]): void {
  const startedAt = performance.now();
  peakBytes = waitedMs = 0;
  isSpent = false;
  for (const [index, turn] of turns.entries()) {
    stopIfAsked();
    if (turn[0] === Turn.Start && index > 0) {
      // Claimed first: once the worker has the result before it, it takes this run to have begun.
      const isRevoked = Atomics.add(words, SharedWord.Starts, 1) < 0;
      // The run before says how it stands in its next turn, which must still be in its own context.
      takeTurn(machine, [Turn.End, 0]);
      if (isRevoked || words[SharedWord.Live] || isSpent) break;
    }
    if (!words[SharedWord.Live]) {
      if (turn[0] !== Turn.Start) continue;
      snapshots.restore(machine, contextFlags & ~ContextFlag.Recycled, memoryLimitMib);
      unhandled.clear();
      words[SharedWord.Live] = 1;
    }
    takeTurn(machine, turn);
  }
  const usedBytes = words[SharedWord.Live] ? machine.c.qjs_get_allocated_size() : 0;
  tell([FromThread.Done, usedBytes, residentBytes(machine.size), performance.now() - startedAt - waitedMs]);
}

function detach(id: number): number {
  const size = guests.get(id)?.machine.size;
  guests.delete(id);
  return size ? residentBytes(size) : 0;
}

function forget(ids: number[]): void {
  dropped(ids.reduce((sum, id) => sum + detach(id), 0));
}

port.on('message', (order: Order) => {
  // The answer to a guest that was stopped while it waited.
  if (order[0] === ToThread.Answer) return;
  if (order[0] === ToThread.Forget) {
    forget(order[1]);
    return;
  }
  const [, id, , turns, attachment] = order;
  if (attachment) guests.set(id, { ...attachment, machine: new Machine(workerData, attachment.memory, hooks) });
  guest = guests.get(id) as Guest;
  contextFlags = order[2];
  try {
    work(guest, turns);
  } catch (thrown) {
    // A stopped guest's posts are not heard. Anything else but a lack of memory is a trap in QuickJS.
    const isFull = thrown instanceof OutOfMemory;
    tell([
      FromThread.Post,
      Post.Halt,
      isFull ? heapLimit(guest.memoryLimitMib) : 0,
      isFull ? 'memory' : 'crashed',
      NOTHING,
    ]);
    tell([FromThread.Died]);
  }
  wakeWorker(guest.words);
  guest = undefined;
  evaluator.forget();
  unhandled.clear();
});

snapshots.image(0);
tell([FromThread.Ready, ownThreadId()]);
