/** Starts a run: its inputs, then its code. */
import { hasOwn, keys, setOwn } from '../protocol/primordials.js';
import { Flavour, type RunSetup } from '../protocol/turns.js';
import type { Wire } from '../protocol/value/format.js';
import { makeHostFunction } from './host-calls.js';
import { flavour } from './port.js';
import { seedRandom } from './random.js';
import { suspectDeletes } from './recycle/suspicion.js';
import { runSnippet } from './snippet.js';
import { state } from './state.js';
import { readValue } from './values.js';

const global = globalThis as Record<string, unknown>;

function setGlobals(wire: Wire): void {
  const given = readValue(wire, makeHostFunction) as Record<string, unknown>;
  const names = keys(given);
  for (let i = 0; i < names.length; i++) {
    const name = names[i] as string;
    if (hasOwn(global, name)) global[name] = given[name];
    else setOwn(global, name, given[name]);
  }
}

/** Throws what the snippet throws before it first waits. */
export function start(setup: RunSetup, code: string, paramsWire: Wire, globalsWire: Wire, ocpvarsWire: Wire): void {
  const params = readValue(paramsWire);
  setOwn(global, 'params', params, false);
  if (flavour & Flavour.Miniapps) state.world.globals.ocpvars = readValue(ocpvarsWire);
  if (globalsWire.head) setGlobals(globalsWire);
  seedRandom(setup.seed);
  if (setup.mayDelete || flavour & Flavour.AllowEval) suspectDeletes();
  runSnippet(setup, code, params);
}
