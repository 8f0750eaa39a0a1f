/** Takes the worker's turns, which lead a run from its start to its result. src/protocol/turns.ts has their order. */
import { Reply } from '../protocol/host-calls.js';
import { now, parse } from '../protocol/primordials.js';
import { ContextFlag, Post, type RunSetup, Turn, type TurnFunction } from '../protocol/turns.js';
import { NOTHING, type Part, type Wire } from '../protocol/value/format.js';
import { dropCalls, receiveReply } from './host-calls.js';
import { fail, finalSettlement, hasFailed, provisionalSettlement, resetOutcome, type Settlement } from './outcome.js';
import { claim, contextFlags, post } from './port.js';
import { suspicion } from './recycle/suspicion.js';
import { type Report, report } from './report.js';
import { withdrawRunGlobals } from './run-globals.js';
import { forgetOrigins } from './stack.js';
import { start } from './start.js';
import { forgetWorld, log, type Run, state } from './state.js';

/** The engine runs the guest's code when it settles a promise itself. Polling keeps that under the worker's eye. */
const POLL_MS = 2;
/** The worker knows why it gave the run up, so this says nothing. */
const ABANDONED: Report = { kind: Post.Throw, wire: NOTHING, output: '', warning: '' };

/** True if the context is fit for another run. Undefined in a context that is not recycled. */
let scrubAndAudit: (() => boolean) | undefined;
let context: 'clean' | 'used' | 'must-discard' = 'clean';
/**
 * The run's report, or the milliseconds for which it waits. `Settle` finds this, but may run guest code to do so, such
 * as a getter. So it is posted in the next turn, once the microtasks which that code queued have run.
 */
let deferred: Report | number | undefined;
let hasWaited = false;
let hasPostedProvisional = false;

function defer(next: Report | number): void {
  deferred = next;
  // Until a run first waits, the next turn is queued already.
  if (hasWaited) post(Post.Settled);
}

function wait(ms: number): void {
  hasWaited = true;
  post(Post.Wait, ms);
}

/** Sends a copy of a value that has settled while host calls are pending. It stands if the deadline comes first. */
function postProvisional(run: Run, provisional: Settlement): void {
  hasPostedProvisional = true;
  const { room } = run;
  const { kind, output, wire } = report(run, provisional);
  // The final copy takes its place, so only one of them counts as output.
  run.room = room;
  if (kind === Post.Value && run.state === 'running') post(Post.Provisional, 0, output, wire);
}

/** Finds how the run stands, now that the microtask queue is empty. */
function settle(run: Run): void {
  if (run.state === 'abandoned') {
    defer(ABANDONED);
    return;
  }
  const { clock } = state.world;
  let final: Settlement | undefined;
  let provisional: Settlement | undefined;
  let waitMs = -1;
  try {
    final = finalSettlement(run);
    if (!final && !hasPostedProvisional) provisional = provisionalSettlement();
    if (provisional) postProvisional(run, provisional);
    if (clock && !final && !hasFailed()) waitMs = +clock.next();
  } catch (thrown) {
    final = { kind: 'thrown', value: thrown };
  }
  if (run.externalWaits > 0 && !(waitMs >= 0 && waitMs < POLL_MS)) waitMs = POLL_MS;
  if (final) defer(report(run, final));
  else if (clock || provisional) defer(waitMs);
  else wait(waitMs);
}

function discardContext(): void {
  context = 'must-discard';
  post(Post.NotReusable, suspicion.isolate ? 1 : 0);
}

/** No guest code may run from here on: whatever it queued would outlive the audit. */
function finish(run: Run, { kind, wire, output, warning }: Report): void {
  if (warning && warning.length <= run.room) log('warn', warning);
  post(kind, 0, output, wire);
  state.run = undefined;
  hasWaited = hasPostedProvisional = false;
  dropCalls();
  resetOutcome();
  if (contextFlags & ContextFlag.Session && run.externalWaits === 0) {
    withdrawRunGlobals();
    return;
  }
  forgetWorld();
  forgetOrigins();
  if (scrubAndAudit && !suspicion.isolate) context = 'used';
  else discardContext();
}

function postDeferred(): void {
  const next = deferred;
  const { run } = state;
  deferred = undefined;
  if (typeof next === 'number') wait(next);
  else if (run?.state === 'abandoned' && next) finish(run, ABANDONED);
  else if (run?.state === 'running' && next) finish(run, next);
}

function scrub(): void {
  if (context !== 'used') return;
  if (scrubAndAudit?.()) context = 'clean';
  else discardContext();
}

function end(scrubs: boolean): void {
  postDeferred();
  if (scrubs) scrub();
}

const wireAt = (parts: Part[], index: number): Wire => ({
  head: parts[index] as string,
  tail: parts[index + 1] as Part,
});

function begin(id: number, parts: Part[]): void {
  // The run is claimed before the previous run's result is posted, since on hearing that result the worker takes this
  // run as started.
  const isClaimed = claim();
  postDeferred();
  scrub();
  if (state.run || context !== 'clean' || !isClaimed) return;
  const setup = parse(parts[0] as string) as RunSetup;
  state.run = { id, setup, state: 'running', startedAt: now(), room: setup.outputLimit, externalWaits: 0 };
  // A session's earlier run may have left timers.
  state.world.clock?.clear();
  start(setup, parts[1] as string, wireAt(parts, 2), wireAt(parts, 4), wireAt(parts, 6));
}

function continueRun(run: Run, turn: Turn, number: number, parts: Part[]): void {
  const goesOn = run.state !== 'abandoned' && !hasFailed();
  if (turn === Turn.Reply || turn === Turn.Reject)
    receiveReply(number, turn === Turn.Reply ? Reply.Value : Reply.Throw, wireAt(parts, 0), goesOn);
  else if (turn === Turn.Timer && goesOn) state.world.clock?.fire();
  else if (turn === Turn.Settle && number === run.id) settle(run);
  else if (turn === Turn.Abandon) {
    run.state = 'abandoned';
    defer(ABANDONED);
  }
}

export function makeTurnFunction(recycle: (() => boolean) | undefined): TurnFunction {
  scrubAndAudit = recycle;
  return (turn, number, ...parts) => {
    try {
      if (turn === Turn.Start) begin(number, parts);
      else if (turn === Turn.End) end(number === 1);
      else if (turn === Turn.ScrubNow) scrub();
      else if (state.run) continueRun(state.run, turn, number, parts);
    } catch (thrown) {
      // With no run, the audit itself failed.
      if (state.run) fail(thrown);
      else discardContext();
    }
  };
}
