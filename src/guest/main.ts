/** The guest runtime: it sets up a new context, then takes the worker's turns. */
import { now, parse } from '../protocol/primordials.js';
import { Flavour, Post, type RunSetup, Turn, type TurnFunction } from '../protocol/turns.js';
import { forbidCodeGeneration } from './evaluate.js';
import { installGlobals } from './globals.js';
import { dropCalls, receiveReply } from './host-calls.js';
import { guardLateCallbacks } from './late-callbacks.js';
import { fail, isDecided, outcome, resetOutcome } from './outcome.js';
import { claim, flavour, post } from './port.js';
import { installRandom } from './random.js';
import { prepareRecycling } from './recycle/recycle.js';
import { suspicion } from './recycle/suspicion.js';
import { type Report, report } from './report.js';
import { forgetOrigins, installStackFormat } from './stack.js';
import { start } from './start.js';
import { forgetWorld, type Run, state } from './state.js';

/** The function that wraps the bundle returns this. */
declare var TAKE_TURN: TurnFunction;

installStackFormat();
installRandom();
guardLateCallbacks();
installGlobals();
if (!(flavour & Flavour.AllowEval)) forbidCodeGeneration();
const scrubAndAudit = flavour & Flavour.Recycled ? prepareRecycling() : () => false;

/** Set by `Settle`, and posted in the next turn: the report, or the time to the next timer. */
let verdict: Report | number | undefined;
let usable = true;

function settle(run: Run): void {
  try {
    const ending = outcome(run);
    verdict = ending ? report(run, ending) : isDecided() ? -1 : +(state.world.clock?.next() ?? -1);
  } catch (thrown) {
    verdict = report(run, { threw: true, value: thrown });
  }
}

/** No guest code may run from here on: whatever it queued would outlive the audit. */
function finish(run: Run, { kind, wire, output }: Report): void {
  if (run.closed) {
    usable = false;
    return;
  }
  post(kind, 0, wire, output);
  state.run = undefined;
  dropCalls();
  resetOutcome();
  if (flavour & Flavour.Session) return;
  forgetWorld();
  forgetOrigins();
  usable = false; // It stays so if the audit throws.
  usable = !suspicion.isolate && scrubAndAudit();
  if (!usable) post(Post.Dirty, suspicion.isolate ? 1 : 0);
}

function postVerdict(): void {
  const { run } = state;
  const pending = verdict;
  verdict = undefined;
  if (!run || pending === undefined) return;
  if (typeof pending === 'number') post(Post.Wait, pending);
  else finish(run, pending);
}

function begin(id: number, setupJson: string, code: string, params: string, globals: string, ocpvars: string): void {
  postVerdict();
  if (state.run || !usable || !claim()) return;
  const setup = parse(setupJson) as RunSetup;
  state.run = { id, setup, startedAt: now(), room: setup.outputLimit, closed: false, externalWaits: 0 };
  // A session's earlier run may have left timers.
  state.world.clock?.clear();
  start(setup, code, params, globals, ocpvars);
}

TAKE_TURN = (turn, number, a = '', b = '', c = '', d = '', e = '') => {
  try {
    if (turn === Turn.Start) begin(number, a, b, c, d, e);
    else if (turn === Turn.End) postVerdict();
    else if (!state.run) return;
    else if (turn === Turn.Reply || turn === Turn.Reject) receiveReply(number, turn === Turn.Reply, a, !isDecided());
    else if (turn === Turn.Timer && !isDecided()) state.world.clock?.fire();
    else if (turn === Turn.Abandon) verdict = report(state.run, { threw: true, value: undefined });
    else if (turn === Turn.Settle && number === state.run.id) settle(state.run);
  } catch (thrown) {
    // With no run, the audit itself failed.
    if (state.run) fail(thrown);
    else post(Post.Dirty, 1);
  }
};
