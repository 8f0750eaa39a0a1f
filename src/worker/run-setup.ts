/** What the guest runtime needs to start a run. */
import { RunFlag } from '../protocol/messages.js';
import type { RunSetup } from '../protocol/turns.js';
import type { Part } from '../protocol/value/format.js';
import type { Compiled } from './compile/compiled.js';
import type { Run } from './run.js';

const SEED_WORDS = 4;
/** Random words are fetched for many runs at once. */
const words = new Int32Array(256 * SEED_WORDS);
// The first run's seed comes from `Math.random`, because loading node:crypto would delay the first result. That
// generator can be predicted only from its output, and no guest has seen any yet.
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

/** Code of this length is not sent with each run. The guest runtime asks for it once, and keeps it by a number. */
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
    cutOutput: run.cutOutput ?? 0,
    network,
    seed: nextSeed(),
    modules,
    packages,
    entry,
  };
  return [JSON.stringify(setup), longCode ? '' : code, ...run.inputs];
}
