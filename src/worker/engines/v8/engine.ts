/**
 * The V8 engine, on isolated-vm. Guest code runs only on the isolate's own thread, so whatever it does the worker
 * can still keep time, stop it and serve its neighbours. Only plain functions and data cross into a context.
 */
import type Ivm from 'isolated-vm';
import { type Answer, ContextFlag, Turn, type TurnFunction } from '../../../protocol/turns.js';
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
import { compileLater, tuneForRecycling } from './flags.js';
import { glue, MAILBOX_LENGTH, MAILBOX_OFFSET, Need, SHARED_BYTES, SharedWord } from './glue.js';

/** The V8 majors on which the test suite has shown that the audit knows every intrinsic. */
const AUDITED_V8 = [13, 14];

const LINGER_MS = 0.1;
const ISOLATES_BEFORE_CACHE = 8;
const MANY_ISOLATES = 72;
const SAMPLE_SETUP = '{"seed":[],"outputLimit":99,"modules":[]}';
const SAMPLE_PARAMS = '{"rows":[{"id":1,"name":"a"}]}';
const REFERENCE = { reference: true } as const;
const RESULT_REFERENCE = { result: REFERENCE };
const RESOLVED = Promise.resolve();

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
    tuneForRecycling();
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
    const words = new Int32Array(new SharedArrayBuffer(SHARED_BYTES));
    words[SharedWord.Released] = -1;
    const shared = new ivm.ExternalCopy(words.buffer).copyInto();
    const turn = boot.applySync(
      undefined,
      [() => {}, () => {}, () => {}, shared, contextFlags, ...plan],
      RESULT_REFERENCE,
    ) as Ivm.Reference<TurnFunction>;
    turn.applySync(undefined, [Turn.Start, 0, SAMPLE_SETUP, 'params', Form.Json, SAMPLE_PARAMS, '', '', '', '']);
    for (const next of [Turn.Settle, Turn.End]) turn.applySync(undefined, [next, next === Turn.End ? 1 : 0]);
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
    const mailbox = Buffer.from(words.buffer, MAILBOX_OFFSET);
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
      Atomics.store(words, SharedWord.Needed, Need.None);
      // A run that goes on after a wait will often just make its next call. For a long answer it needs this thread at once.
      if (fits) RESOLVED.then(awaitGuest);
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
    let queuedTurns = 0;
    /** Of the turns that have not been released: whether there are any, whether any has a result, and the runs that start. */
    let unreleased: 'none' | 'scrub' | 'work' = 'none';
    let starts = 0;
    let lingersToSkip = 0;

    /**
     * Spins for up to LINGER_MS before this thread sleeps, since most lone runs finish sooner than a wake-up takes. After a
     * miss, the spin is skipped for the next 8 runs.
     */
    function linger(): void {
      if (lingersToSkip-- > 0) return;
      const end = performance.now() + LINGER_MS;
      while (Atomics.load(words, SharedWord.Needed) === Need.None) {
        if (performance.now() < end) continue;
        lingersToSkip = 8;
        return;
      }
    }

    /** While other runs wait, the cores have better things to do than to wake this thread for each post. */
    function awaitGuest(): void {
      if (starts >= BATCH || self.isBehind) Atomics.wait(words, SharedWord.Needed, Need.None, NAP_MS);
      else linger();
    }

    function release(): void {
      if (unreleased === 'none') return;
      Atomics.store(words, SharedWord.Released, queuedTurns);
      Atomics.notify(words, SharedWord.Released);
      if (unreleased === 'work') awaitGuest();
      unreleased = 'none';
      starts = 0;
    }

    // isolated-vm takes a stack trace in this call, which is slow unless the stack is empty.
    const measure = isolate.getHeapStatistics.bind(isolate);

    const self: Isolate = {
      isBehind: false,
      reset(contextFlags) {
        // A turn that waits holds the isolate's lock.
        release();
        if (takeTurn) spent.push(takeTurn);
        const context = isolate.createContextSync();
        const boot = script.runSync(context, REFERENCE);
        const args = [...callbacks, shared.copyInto(), contextFlags, ...planArguments(contextFlags)];
        takeTurn = boot.applySync(undefined, args, RESULT_REFERENCE) as Ivm.Reference<TurnFunction>;
        spent.push(boot, context);
      },
      turn(...args) {
        const [turn] = args;
        if (unreleased === 'none') {
          Atomics.store(words, SharedWord.Needed, Need.None);
          // Two microtasks from now, which is after a `drain` has queued its measurement.
          RESOLVED.then().then(release);
        }
        if (unreleased !== 'work') unreleased = turn === Turn.ScrubNow ? 'scrub' : 'work';
        if (turn === Turn.Start) starts++;
        try {
          const parts = args.map((part) => toIsolate(part, turn));
          queuedTurns = (queuedTurns + 1) | 0;
          // With a core to spare, the thread may as well begin.
          if (!self.isBehind) Atomics.store(words, SharedWord.Released, queuedTurns);
          Atomics.compareExchange(words, SharedWord.Needed, Need.Idle, Need.None);
          takeTurn?.applyIgnored(undefined, parts as never);
          while (spent.length > 0) spent.pop()?.release();
        } catch {
          // It has died on its own thread, and `drain` reports that.
        }
      },
      drain: (): Promise<Heap> =>
        RESOLVED.then(measure).then((heap) => ({
          usedBytes: heap.used_heap_size + heap.externally_allocated_size,
          residentBytes: heap.total_physical_size + heap.externally_allocated_size,
        })),
      admit: () => void Atomics.store(words, SharedWord.Starts, 1),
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
    return self;
  }

  return {
    name: 'v8',
    recycles: AUDITED_V8.includes(Number.parseInt(process.versions.v8, 10)),
    limitsAllMemory: false,
    createIsolate,
    warmUp: () => cacheRuntime(ContextFlag.Session),
  };
}
