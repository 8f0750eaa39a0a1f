/** The guest runtime: it sets up a new context, then takes the worker's turns. */
import { now, parse } from '../protocol/primordials.js';
import { Flavour, Post, type RunSetup, Turn, type TurnFunction } from '../protocol/turns.js';
import type { Part, Wire } from '../protocol/value/format.js';
import { forbidCodeGeneration } from './evaluate.js';
import { installGlobals } from './globals.js';
import { dropCalls, receiveReply } from './host-calls.js';
import { installExactJsonParse } from './json-parse.js';
import { guardLateCallbacks } from './late-callbacks.js';
import { fail, isDecided, type Outcome, outcome, resetOutcome } from './outcome.js';
import { claim, flavour, isQuickJs, post } from './port.js';
import { installPrefixHiding } from './prefixed-functions.js';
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
if (!isQuickJs) installExactJsonParse();
if (flavour & Flavour.Session) installPrefixHiding();
if (!(flavour & Flavour.AllowEval)) forbidCodeGeneration();
const scrubAndAudit = flavour & Flavour.Recycled ? prepareRecycling() : undefined;

/** The engine runs the guest's code when it settles a promise itself. Polling keeps that under the worker's eye. */
const POLL_MS = 2;

/** Made by `Settle` and posted in the next turn: the result, or the milliseconds to wait. */
let verdict: Report | number | undefined;
let hasWaited = false;
let context: 'clean' | 'used' | 'spoilt' = 'clean';

function defer(next: Report | number): void {
  verdict = next;
  if (hasWaited) post(Post.Settled);
}

function wait(ms: number): void {
  hasWaited = true;
  post(Post.Wait, ms);
}

function settle(run: Run): void {
  const { clock } = state.world;
  let ending: Outcome | undefined;
  let waitMs = -1;
  try {
    ending = outcome(run);
    if (clock && !ending && !isDecided()) waitMs = +clock.next();
  } catch (thrown) {
    ending = { kind: 'thrown', value: thrown };
  }
  if (run.externalWaits > 0 && !(waitMs >= 0 && waitMs < POLL_MS)) waitMs = POLL_MS;
  if (ending) defer(report(run, ending));
  else if (clock) defer(waitMs);
  else wait(waitMs);
}

function spoil(): void {
  context = 'spoilt';
  post(Post.Dirty, suspicion.isolate ? 1 : 0);
}

/** No guest code may run from here on: whatever it queued would outlive the audit. */
function finish(run: Run, { kind, wire, output }: Report): void {
  post(kind, 0, output, wire);
  state.run = undefined;
  hasWaited = false;
  dropCalls();
  resetOutcome();
  if (flavour & Flavour.Session && run.externalWaits === 0) return;
  forgetWorld();
  forgetOrigins();
  if (scrubAndAudit && !suspicion.isolate) context = 'used';
  else spoil();
}

function postVerdict(): void {
  const pending = verdict;
  verdict = undefined;
  if (typeof pending === 'number') wait(pending);
  else if (pending && state.run?.closed === false) finish(state.run, pending);
}

function tidy(): void {
  if (context !== 'used') return;
  if (scrubAndAudit?.()) context = 'clean';
  else spoil();
}

const wireAt = (parts: Part[], index: number): Wire => ({
  head: parts[index] as string,
  tail: parts[index + 1] as Part,
});

function begin(id: number, parts: Part[]): void {
  // First, since the worker takes this run as started once it hears the result of the one before.
  const isClaimed = claim();
  postVerdict();
  tidy();
  if (state.run || context !== 'clean' || !isClaimed) return;
  const setup = parse(parts[0] as string) as RunSetup;
  state.run = { id, setup, startedAt: now(), room: setup.outputLimit, closed: false, externalWaits: 0 };
  // A session's earlier run may have left timers.
  state.world.clock?.clear();
  start(setup, parts[1] as string, wireAt(parts, 2), wireAt(parts, 4), wireAt(parts, 6));
}

TAKE_TURN = (turn, number, ...parts) => {
  try {
    if (turn === Turn.Start) begin(number, parts);
    else if (turn === Turn.End) postVerdict();
    else if (turn === Turn.Tidy) tidy();
    else if (!state.run) return;
    else if (turn === Turn.Reply || turn === Turn.Reject)
      receiveReply(number, turn === Turn.Reply, wireAt(parts, 0), !isDecided());
    else if (turn === Turn.Timer && !isDecided()) state.world.clock?.fire();
    else if (turn === Turn.Abandon) defer(report(state.run, { kind: 'thrown', value: undefined }));
    else if (turn === Turn.Settle && number === state.run.id) settle(state.run);
  } catch (thrown) {
    // With no run, the audit itself failed.
    if (state.run) fail(thrown);
    else spoil();
  }
};
