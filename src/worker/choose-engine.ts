import type { Engine } from './engine.js';
import { createV8Engine } from './v8/engine.js';

export interface EngineChoice {
  engine: Engine;
  /** Why `auto` did not give V8. */
  whyNotV8: string;
}

/** `isolatedVm` is the package's folder, which the host has found, or empty. */
export async function chooseEngine(_wanted: string, isolatedVm: string): Promise<EngineChoice> {
  return { engine: createV8Engine(require(isolatedVm)), whyNotV8: '' };
}
