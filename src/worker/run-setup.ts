/** What the guest runtime needs to start a run. */
import { RunFlag } from '../protocol/messages.js';
import type { RunSetup } from '../protocol/turns.js';
import type { Part } from '../protocol/value/format.js';
import type { Compiled } from './compile/compiled.js';
import type { Run } from './run.js';

const SEED_WORDS = 4;
/** Random words are fetched for many runs at once. */
const words = new Int32Array(256 * SEED_WORDS);
// Loading node:crypto would delay the first result. Until a guest has seen some of it, `Math.random` is as secret.
let used = words.length - SEED_WORDS;
for (let i = used; i < words.length; i++) words[i] = Math.random() * 2 ** 32;

export function fetchSeeds(): void {
  process.getBuiltinModule('node:crypto').randomFillSync(words);
  used = 0;
}

function nextSeed(): number[] {
  if (used === words.length) fetchSeeds();
  used += SEED_WORDS;
  return [words[used - 4], words[used - 3], words[used - 2], words[used - 1]] as number[];
}

const LONG_CODE = 32 * 1024;
const longCodes = new WeakMap<Compiled, number>();
let lastLongCode = 0;

function numberOf(compiled: Compiled): number {
  if (!longCodes.has(compiled)) longCodes.set(compiled, ++lastLongCode);
  return longCodes.get(compiled) as number;
}

/** The parts of its `Start` turn. */
export function startParts(run: Run): Part[] {
  const { code, positions, isFunction, mayDelete } = run.compiled as Compiled;
  const { name, lineOffset, columnOffset, outputLimit, modules, packages, entry } = run;
  const network = run.has(RunFlag.Network);
  const longCode = code.length >= LONG_CODE && !run.session ? numberOf(run.compiled as Compiled) : 0;
  const setup: RunSetup = {
    name,
    lineOffset,
    columnOffset,
    positions,
    isFunction,
    longCode,
    mayDelete,
    outputLimit,
    network,
    seed: nextSeed(),
    modules,
    packages,
    entry,
  };
  return [JSON.stringify(setup), longCode ? '' : code, ...run.inputs];
}
