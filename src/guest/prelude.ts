/** Runs the operator's `prelude`, before the snippet. */
import { PRELUDE } from '../protocol/prelude.js';
import type { RunSetup } from '../protocol/turns.js';
import { library } from './libraries.js';
import { withPreludeFrames } from './stack.js';

export function runPrelude({ modules }: RunSetup): void {
  for (let i = 0; i < modules.length; i++) {
    if (modules[i]?.[0] !== PRELUDE) continue;
    withPreludeFrames(() => (library('require').evaluateAnew as (name: string) => void)(PRELUDE));
  }
}
