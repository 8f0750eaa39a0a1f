/**
 * The V8 engine, on isolated-vm. Guest code runs only on the isolate's own thread, so whatever it does the worker
 * can still keep time, stop it and serve its neighbours. Only plain functions and data cross into a context.
 */
import type Ivm from 'isolated-vm';
import { type Answer, ContextFlag, HOST_CALL, Turn, type TurnFunction } from '../../../protocol/turns.js';
import { Form, type Part } from '../../../protocol/value/format.js';
import {
  BATCH,
  type Engine,
  type Heap,
  type Isolate,
  type IsolateEvents,
  NAP_MS,
  REVOKED,
  readGuestFile,
} from '../../engine.js';
import { compileLater, keepLoopsFast } from './flags.js';

/** The V8 majors on which the test suite has shown that the audit knows every intrinsic. */
const AUDITED_V8 = [13, 14];

/** A turn of the engine's own. A new context brings many tasks, and the thread is held so that each need not wake it. */
const HOLD = -1;

/** The words of memory that the worker shares with an isolate. */
enum SharedWord {
  /** How many runs have started, counting the first of a batch from the outset; negative once the rest are revoked. */
  Starts,
  /** 1 when the answer of a slow service is ready. */
  Answered,
  /** 1 once the guest needs the worker: its turns are over, or it calls a service. */
  Needed,
  /** 1 once a batch is queued whole. */
  Queued,
  /** Of an answer that is in the mailbox: its first part, and the lengths of the other two. Negative if it is not. */
  AnswerKind,
  HeadLength,
  TailLength,
  Count,
}

/**
 * Evaluates to a function that boots the runtime. A service that answers with `undefined` is slow: the guest sleeps
 * until the worker has the answer. A short one is in the mailbox, which follows the words. For any other it asks again
 * with no name. A host call is known to be slow, so it is sent without waiting to hear that.
 */
const glue = (
  runtime: string,
): string => `(function (post, service, slowService, shared, contextFlags, plan, keepPlan) {
  'use strict';
  const words = new Int32Array(shared), mailbox = new Uint16Array(shared, ${4 * SharedWord.Count});
  const { fromCharCode } = String, { add, notify, store, wait } = Atomics, { now } = Date;
  const tell = (kind, number, note, head, tail) => post(kind, number, note, head, tail, now());
  const rouse = () => store(words, ${SharedWord.Needed}, 1) && notify(words, ${SharedWord.Needed});
  const read = (start, length) => {
    let text = '';
    for (let at = start; at < start + length; at++) text += fromCharCode(mailbox[at]);
    return text;
  };
  const ask = (name, head, tail) => {
    store(words, ${SharedWord.Answered}, 0);
    const isSlow = name[0] === '${HOST_CALL}';
    if (isSlow) slowService(name, head, tail);
    rouse();
    const answer = isSlow ? undefined : service(name, head, tail);
    if (answer !== undefined) return answer;
    wait(words, ${SharedWord.Answered}, 0);
    const kind = words[${SharedWord.AnswerKind}], headLength = words[${SharedWord.HeadLength}];
    return kind < 0 ? service() : [kind, read(0, headLength), read(headLength, words[${SharedWord.TailLength}])];
  };
  let starts = 0;
  const take = ${runtime}(tell, ask, () => starts++ === 0 || add(words, ${SharedWord.Starts}, 1) >= 0, contextFlags, (make) => plan ?? keepPlan(make()));
  return (turn, number, a, b, c, d, e, f, g, h) => {
    if (turn === ${HOLD}) return void wait(words, ${SharedWord.Queued}, 0);
    take(turn, number, a, b, c, d, e, f, g, h);
    if (turn === ${Turn.Settle} && starts === 0) rouse();
    if (turn === ${Turn.End}) starts = 0;
    if (turn === ${Turn.ScrubNow} || (turn === ${Turn.End} && number === 0)) rouse();
  };
})`;

const LINGER_MS = 0.1;
const MAILBOX_LENGTH = 496;
const SHARED_BYTES = 4 * SharedWord.Count + 2 * MAILBOX_LENGTH;
const ISOLATES_BEFORE_CACHE = 8;
const MANY_ISOLATES = 72;
const SAMPLE_SETUP = '{"seed":[],"outputLimit":99,"modules":[]}';
const SAMPLE_PARAMS = '{"rows":[{"id":1,"name":"a"}]}';
const REFERENCE = { reference: true } as const;
const RESULT_REFERENCE = { result: REFERENCE };

export function createV8Engine(ivm: typeof Ivm): Engine {
  const runtime = glue(readGuestFile('runtime.js'));

  /**
   * Bytes are handed over whole, since a failure to allocate them in the isolate would lose the turn. A run's inputs
   * are copied first: it may be declined, and start again.
   */
  const toIsolate = (part: Part | number, turn: Turn): unknown =>
    typeof part === 'object'
      ? new ivm.ExternalCopy(part, { transferOut: turn !== Turn.Start }).copyInto({ release: true, transferIn: true })
      : part;

  /** The audit's plan for each kind of context. It is made before any guest's code has run in the first such context. */
  const plans = new Map<number, Ivm.ExternalCopy<string>>();

  function planArguments(contextFlags: number): unknown[] {
    if (!(contextFlags & ContextFlag.Recycled)) return [];
    keepLoopsFast();
    const plan = plans.get(contextFlags);
    if (plan) return [plan.copyInto()];
    const keep = (text: string): string => {
      plans.set(contextFlags, new ivm.ExternalCopy(text));
      return text;
    };
    return [undefined, keep];
  }

  let isolates = 0;
  let cachedData: Ivm.ExternalCopy<ArrayBuffer> | undefined;

  /** The first few isolates go without a code cache, and a change of flags needs a new one. */
  function compiledRuntime(): Ivm.ExternalCopy<ArrayBuffer> | undefined {
    if (++isolates === MANY_ISOLATES) compileLater();
    if (isolates === MANY_ISOLATES || isolates === ISOLATES_BEFORE_CACHE) cacheRuntime(ContextFlag.Recycled);
    return cachedData;
  }

  /**
   * Makes V8's code cache for the runtime, which halves the cost of an isolate. It holds only the functions that have
   * run, so it is made in an isolate of its own that has done a small run.
   */
  function cacheRuntime(contextFlags: number): void {
    const plan = planArguments(contextFlags);
    const isolate = new ivm.Isolate();
    const boot = isolate
      .compileScriptSync(runtime, { filename: 'glovebox' })
      .runSync(isolate.createContextSync(), REFERENCE);
    const shared = new ivm.ExternalCopy(new SharedArrayBuffer(SHARED_BYTES)).copyInto();
    const turn = boot.applySync(
      undefined,
      [() => {}, () => {}, () => {}, shared, contextFlags, ...plan],
      RESULT_REFERENCE,
    ) as Ivm.Reference<TurnFunction>;
    turn.applySync(undefined, [Turn.Start, 0, SAMPLE_SETUP, 'params', Form.Json, SAMPLE_PARAMS, '', '', '', '']);
    for (const next of [Turn.Settle, Turn.End, Turn.ScrubNow]) turn.applySync(undefined, [next, 0]);
    const script = isolate.compileScriptSync(runtime, { filename: 'glovebox', produceCachedData: true });
    ({ cachedData } = script as Ivm.Script & Ivm.CachedDataResult);
    isolate.dispose();
  }

  function createIsolate(memoryLimit: number, events: IsolateEvents): Isolate {
    const isolate = new ivm.Isolate({
      memoryLimit,
      onCatastrophicError: () => events.fatal(),
      onUnhandledRejection: (thrown: unknown) => events.rejection(thrown),
    });
    const script = isolate.compileScriptSync(runtime, { filename: 'glovebox', cachedData: compiledRuntime() });
    const words = new Int32Array(new SharedArrayBuffer(SHARED_BYTES));
    const shared = new ivm.ExternalCopy(words.buffer);
    const mailbox = Buffer.from(words.buffer, 4 * SharedWord.Count);
    let slowAnswer: Answer = '';

    const serve = (name?: string, head = '', tail: Part = ''): Answer | undefined => {
      if (name === undefined) {
        const answer = slowAnswer;
        slowAnswer = '';
        return answer;
      }
      const answer = events.service(name, { head, tail });
      if (!(answer instanceof Promise)) return answer;
      answer.then(wake);
      return undefined;
    };
    const serveSlowly = (name: string, head: string, tail: Part): void =>
      void Promise.resolve(events.service(name, { head, tail })).then(wake);

    function wake(answer: Answer): void {
      const [kind, head, tail] = typeof answer === 'string' ? [-1, '', ''] : answer;
      const fits = kind >= 0 && typeof tail === 'string' && head.length + tail.length <= MAILBOX_LENGTH;
      words[SharedWord.AnswerKind] = fits ? kind : -1;
      if (fits) {
        words[SharedWord.HeadLength] = head.length;
        words[SharedWord.TailLength] = tail.length;
        mailbox.write(head + tail, 'utf16le');
      } else slowAnswer = answer;
      expectNextCall();
      Atomics.store(words, SharedWord.Answered, 1);
      Atomics.notify(words, SharedWord.Answered);
    }

    /** They hold `events` where the collector cannot see it, so they must be let go of for anything here to be freed. */
    const callbacks = [
      new ivm.Callback(events.post, { ignored: true }),
      new ivm.Callback(serve),
      new ivm.Callback(serveSlowly, { ignored: true }),
    ];
    let takeTurn: Ivm.Reference<TurnFunction> | undefined;
    /** Releasing a handle wakes the isolate's thread, so it waits until there is work for that. */
    const spent: { release(): void }[] = [];
    let threadMs = 0;
    let starts = 0;
    let isHeld = false;
    /** Other runs wait, so the cores have better things to do than to wake this thread for each post. */
    let isBehind = false;
    let lingersToSkip = 0;

    /**
     * Spins for up to LINGER_MS before this thread sleeps, since most lone runs finish sooner than a wake-up takes. After a
     * miss, the spin is skipped for the next 8 runs.
     */
    function linger(): void {
      if (lingersToSkip-- > 0) return;
      const end = performance.now() + LINGER_MS;
      while (Atomics.load(words, SharedWord.Needed) === 0) {
        if (performance.now() < end) continue;
        lingersToSkip = 8;
        return;
      }
    }

    /** A run that goes on after a wait will often just make its next call. */
    function expectNextCall(): void {
      Atomics.store(words, SharedWord.Needed, 0);
      if (!isBehind) queueMicrotask(linger);
    }

    return {
      reset(contextFlags) {
        if (takeTurn) spent.push(takeTurn);
        const context = isolate.createContextSync();
        const boot = script.runSync(context, REFERENCE);
        const args = [...callbacks, shared.copyInto(), contextFlags, ...planArguments(contextFlags)];
        takeTurn = boot.applySync(undefined, args, RESULT_REFERENCE) as Ivm.Reference<TurnFunction>;
        spent.push(boot, context);
      },
      turn(...args) {
        if (args[0] === Turn.Start) starts++;
        else if (args[0] === Turn.End) isBehind = args[1] === 1;
        else if (args[0] === Turn.Settle && starts === 0) expectNextCall();
        try {
          takeTurn?.applyIgnored(undefined, args.map((part) => toIsolate(part, args[0])) as never);
        } catch {
          // It has died on its own thread, and `drain` reports that.
        }
      },
      async drain(): Promise<Heap> {
        // isolated-vm takes a stack trace here, which is slow unless the stack is empty.
        await undefined;
        const measured = isolate.getHeapStatistics();
        Atomics.store(words, SharedWord.Queued, 1);
        if (isHeld) Atomics.notify(words, SharedWord.Queued);
        if (starts >= BATCH || ((isHeld || isBehind) && starts > 0)) Atomics.wait(words, SharedWord.Needed, 0, NAP_MS);
        else if (starts > 0) linger();
        starts = 0;
        const heap = await measured;
        return {
          usedBytes: heap.used_heap_size + heap.externally_allocated_size,
          residentBytes: heap.total_physical_size + heap.externally_allocated_size,
        };
      },
      admit() {
        isHeld = spent.length > 0;
        Atomics.store(words, SharedWord.Queued, 0);
        if (isHeld) this.turn(HOLD as Turn, 0);
        for (const handle of spent.splice(0)) handle.release();
        Atomics.store(words, SharedWord.Starts, 1);
        Atomics.store(words, SharedWord.Needed, 0);
      },
      revoke: () => Atomics.exchange(words, SharedWord.Starts, REVOKED),
      // Despite its name, isolated-vm's `cpuTime` is wall time.
      threadMs() {
        try {
          threadMs = Number(isolate.cpuTime) / 1e6;
        } catch {
          // It has died on its own thread; the last reading stands.
        }
        return threadMs;
      },
      isDead: () => isolate.isDisposed,
      async dispose() {
        callbacks.length = 0;
        // After a `drain` that was asked for first.
        await undefined;
        try {
          isolate.dispose();
        } catch {
          // It has died on its own thread already.
        }
      },
    };
  }

  return {
    name: 'v8',
    recycles: AUDITED_V8.includes(Number.parseInt(process.versions.v8, 10)),
    limitsAllMemory: false,
    createIsolate,
    warmUp: () => cacheRuntime(ContextFlag.Session),
  };
}
