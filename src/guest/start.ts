/** Starts a run: its inputs, the prelude, and then its code. */
import { setOwn } from '../protocol/primordials.js';
import { ContextFlag, type RunSetup } from '../protocol/turns.js';
import type { Wire } from '../protocol/value/format.js';
import { makeHostFunction } from './host-calls.js';
import { contextFlags } from './port.js';
import { runPrelude } from './prelude.js';
import { seedRandom } from './random.js';
import { suspectDeletes } from './recycle/suspicion.js';
import { setGlobals } from './run-globals.js';
import { runSnippet } from './snippet.js';
import { state } from './state.js';
import { readValue } from './values.js';

let hasServed = false;

/** Throws what the snippet throws before it first waits. */
export function start(setup: RunSetup, code: string, paramsWire: Wire, globalsWire: Wire, ocpvarsWire: Wire): void {
  const params = readValue(paramsWire);
  setOwn(globalThis, 'params', params, false);
  if (contextFlags & ContextFlag.Miniapps) state.world.globals.ocpvars = readValue(ocpvarsWire);
  // A session is opened by a run with no code, which sets the globals that last.
  const isSession = (contextFlags & ContextFlag.Session) !== 0;
  const opensSession = isSession && !hasServed;
  const lasts = isSession && !opensSession ? 'run' : 'context';
  hasServed = true;
  if (globalsWire.head) setGlobals(readValue(globalsWire, makeHostFunction) as Record<string, unknown>, lasts);
  seedRandom(setup.seed);
  if (setup.mayDelete || contextFlags & ContextFlag.AllowEval) suspectDeletes();
  if (!opensSession) runPrelude(setup);
  runSnippet(setup, code, params);
}
