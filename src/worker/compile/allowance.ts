/**
 * Loading a module into a context costs many times what its later runs there do: it is compiled, and its first
 * evaluation runs cold. Which run pays that is chance, so none is charged for it, up to an allowance that grows with
 * the module's length. The allowance begins when a guest fetches the module's code, and ends when the `require` or
 * `import` that wanted it returns.
 */
import type { Run } from '../run.js';

export interface Allowance {
  baseMs: number;
  msPerKib: number;
  /** For all of one run's modules together. */
  maxMs: number;
}

/** A package is always the operator's. */
export const LOADING_PACKAGE: Allowance = { baseMs: 50, msPerKib: 10, maxMs: 20_000 };
/** A module may come from a client of the service, who must not get much time for nothing by padding one. */
export const LOADING_MODULE: Allowance = { baseMs: 5, msPerKib: 1, maxMs: 1000 };

/** For the parsers alone, on a module or on a TypeScript snippet. The base covers a compiler whose own code is cold. */
export const COMPILING: Allowance = { baseMs: 100, msPerKib: 4, maxMs: 5000 };

interface Grants {
  /** How much of each allowance has been given out. */
  givenMs: Map<Allowance, number>;
  open: (() => void)[];
}

const grantsOfRuns = new WeakMap<Run, Grants>();

/** Returns the function that ends the grant early. */
export function grant(run: Run, allowance: Allowance, length: number): () => void {
  const grants: Grants = grantsOfRuns.get(run) ?? { givenMs: new Map(), open: [] };
  grantsOfRuns.set(run, grants);
  const givenMs = grants.givenMs.get(allowance) ?? 0;
  const ms = Math.min(allowance.baseMs + (allowance.msPerKib * length) / 1024, allowance.maxMs - givenMs);
  if (ms <= 0) return () => {};
  grants.givenMs.set(allowance, givenMs + ms);
  const end = run.excuse(ms);
  grants.open.push(end);
  return end;
}

export function endGrants(run: Run): void {
  for (const end of grantsOfRuns.get(run)?.open.splice(0) ?? []) end();
}
