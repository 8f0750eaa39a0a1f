/** A spare worker loads what a session's first runs need while nobody is waiting for it. */
import { JAVASCRIPT } from './compile/bounded-parse.js';
import type { Engine } from './engine.js';
import { loadBundle } from './on-demand.js';
import { fetchSeeds } from './run-setup.js';

export function warmUp(engine: Engine): void {
  const { snippet } = loadBundle<typeof import('./compile/parsers/javascript.js')>(JAVASCRIPT.bundle);
  snippet('const total = [1, 2].map((n) => n + 1); total', {
    session: true,
    typescript: false,
    allowEval: false,
    hasModules: false,
    liveImports: false,
    mustParse: false,
  });
  fetchSeeds();
  engine.warmUp?.();
}
