/**
 * The V8 engine, on isolated-vm. Guest code runs only on the isolate's own thread, so whatever it does the worker
 * can still keep time, stop it and serve its neighbours. Only plain functions and strings cross into a context.
 */
import type Ivm from 'isolated-vm';
import { Flavour, Turn, type TurnFunction } from '../../protocol/turns.js';
import {
  BATCH,
  type Engine,
  type Heap,
  type Isolate,
  type IsolateEvents,
  NAP_MS,
  REVOKED,
  readGuestFile,
} from '../engine.js';

/** The V8 majors on which the test suite has shown that the audit knows every intrinsic. */
const AUDITED_V8 = [13, 14];

/** The words of memory that the worker shares with an isolate. */
enum Cell {
  /** How many runs have started, counting the first of a batch from the outset; negative once the rest are revoked. */
  Starts,
  /** 1 when the answer of a slow service is ready. */
  Answered,
  /** 1 once the guest needs the worker: its turns are over, or it calls a service. */
  Needed,
}

/**
 * Evaluates to a function that boots the runtime. A service that answers with `undefined` is slow: the guest sleeps
 * until the worker has the answer, and then asks again with no name.
 */
const glue = (runtime: string): string => `(function (post, service, shared, flavour) {
  'use strict';
  const cells = new Int32Array(shared), { add, notify, store, wait } = Atomics;
  const rouse = () => store(cells, ${Cell.Needed}, 1) && notify(cells, ${Cell.Needed});
  const ask = (name, args) => {
    rouse();
    const answer = service(name, args);
    if (answer !== undefined) return answer;
    wait(cells, ${Cell.Answered}, 0);
    return service();
  };
  let starts = 0;
  const take = ${runtime}(post, ask, () => starts++ === 0 || add(cells, ${Cell.Starts}, 1) >= 0, flavour);
  return (turn, number, a, b, c, d, e) => {
    take(turn, number, a, b, c, d, e);
    if (turn !== ${Turn.End}) return;
    starts = 0;
    rouse();
  };
})`;

const CELL_BYTES = 12;
const ISOLATES_BEFORE_CACHE = 8;
const REFERENCE = { reference: true } as const;
const RESULT_REFERENCE = { result: REFERENCE };

let areLoopsKeptFast = false;

/**
 * After some 400 runs of a script, Maglev would inline a hot loop into its top level, where it never reaches the better
 * compiler and runs three times slower. Not at the start, since Node's own modules load slowly once a flag has changed.
 */
function keepLoopsFast(): void {
  if (!areLoopsKeptFast) process.getBuiltinModule('node:v8').setFlagsFromString('--no-maglev-inlining');
  areLoopsKeptFast = true;
}

export function createV8Engine(ivm: typeof Ivm): Engine {
  const runtime = glue(readGuestFile('runtime.js'));

  let isolates = 0;
  let cachedData: Ivm.ExternalCopy<ArrayBuffer> | undefined;

  /**
   * V8's code cache for the runtime, which halves the cost of an isolate. It holds only the functions that have run,
   * so it is made in an isolate of its own that has done an empty run. The first few isolates go without.
   */
  function compiledRuntime(): Ivm.ExternalCopy<ArrayBuffer> | undefined {
    if (++isolates !== ISOLATES_BEFORE_CACHE) return cachedData;
    const isolate = new ivm.Isolate();
    const boot = isolate
      .compileScriptSync(runtime, { filename: 'glovebox' })
      .runSync(isolate.createContextSync(), REFERENCE);
    const shared = new ivm.ExternalCopy(new SharedArrayBuffer(CELL_BYTES)).copyInto();
    const turn = boot.applySync(
      undefined,
      [() => {}, () => {}, shared, Flavour.Recycled],
      RESULT_REFERENCE,
    ) as Ivm.Reference<TurnFunction>;
    turn.applySync(undefined, [Turn.Start, 0, '{"seed":[],"outputLimit":9}', '({})', 'J{}']);
    for (const next of [Turn.Settle, Turn.End, Turn.Tidy]) turn.applySync(undefined, [next, 0]);
    const script = isolate.compileScriptSync(runtime, { filename: 'glovebox', produceCachedData: true });
    ({ cachedData } = script as Ivm.Script & Ivm.CachedDataResult);
    isolate.dispose();
    return cachedData;
  }

  function createIsolate(memoryLimit: number, events: IsolateEvents): Isolate {
    const isolate = new ivm.Isolate({
      memoryLimit,
      onCatastrophicError: () => events.fatal(),
      onUnhandledRejection: (thrown: unknown) => events.rejection(thrown),
    });
    const script = isolate.compileScriptSync(runtime, { filename: 'glovebox', cachedData: compiledRuntime() });
    const cells = new Int32Array(new SharedArrayBuffer(CELL_BYTES));
    const shared = new ivm.ExternalCopy(cells.buffer);
    let slowAnswer = '';

    const post = new ivm.Callback(events.post, { ignored: true });
    const service = new ivm.Callback((name?: string, args?: string): string | undefined => {
      if (name === undefined) {
        const answer = slowAnswer;
        slowAnswer = '';
        return answer;
      }
      const answer = events.service(name, args ?? '');
      if (typeof answer === 'string') return answer;
      Atomics.store(cells, Cell.Answered, 0);
      answer.then((text) => {
        slowAnswer = text;
        Atomics.store(cells, Cell.Answered, 1);
        Atomics.notify(cells, Cell.Answered);
      });
      return undefined;
    });

    let takeTurn: Ivm.Reference<TurnFunction> | undefined;
    let cpuMs = 0;
    let starts = 0;

    return {
      reset(flavour) {
        if (flavour & Flavour.Recycled) keepLoopsFast();
        takeTurn?.release();
        const context = isolate.createContextSync();
        const boot = script.runSync(context, REFERENCE);
        const args = [post, service, shared.copyInto(), flavour];
        takeTurn = boot.applySync(undefined, args, RESULT_REFERENCE) as Ivm.Reference<TurnFunction>;
        boot.release();
        context.release();
      },
      turn(...args) {
        if (args[0] === Turn.Start) starts++;
        try {
          takeTurn?.applyIgnored(undefined, args);
        } catch {
          // It has died on its own thread, and `drain` reports that.
        }
      },
      async drain(): Promise<Heap> {
        // isolated-vm takes a stack trace here, which is slow unless the stack is empty.
        await undefined;
        const measured = isolate.getHeapStatistics();
        if (starts >= BATCH) Atomics.wait(cells, Cell.Needed, 0, NAP_MS);
        starts = 0;
        const heap = await measured;
        return {
          usedBytes: heap.used_heap_size + heap.externally_allocated_size,
          residentBytes: heap.total_physical_size + heap.externally_allocated_size,
        };
      },
      admit() {
        Atomics.store(cells, Cell.Starts, 1);
        Atomics.store(cells, Cell.Needed, 0);
      },
      revoke: () => Atomics.exchange(cells, Cell.Starts, REVOKED),
      cpuMs() {
        try {
          cpuMs = Number(isolate.cpuTime) / 1e6;
        } catch {
          // It has died on its own thread; the last reading stands.
        }
        return cpuMs;
      },
      isDead: () => isolate.isDisposed,
      async dispose() {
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
  };
}
