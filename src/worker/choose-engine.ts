/** Picks the engine: V8 wherever a safe isolated-vm loads, and otherwise the portable one. */
import { writeSync } from 'node:fs';
import { join } from 'node:path';
import { NO_ENGINE } from '../protocol/messages.js';
import type { Engine } from './engine.js';
import { createV8Engine } from './engines/v8/engine.js';

export interface EngineChoice {
  engine: Engine;
  /** Why `auto` did not give V8. */
  whyNotV8: string;
}

const MIN_NODE = 24;
const MIN_ISOLATED_VM = '7.0.2';

function isBefore(version: string, minimum: string): boolean {
  const parts = version.split('.').map((part) => Number.parseInt(part, 10));
  const differences = minimum.split('.').map((part, index) => (parts[index] || 0) - Number(part));
  return (differences.find(Boolean) ?? 0) < 0;
}

/** The engine, or why it cannot be had. */
function loadV8(isolatedVm: string): Engine | string {
  const { node } = process.versions;
  if (Number.parseInt(node, 10) < MIN_NODE) return `it needs Node ${MIN_NODE} or later, and this is ${node}`;
  if (!isolatedVm) return 'the optional package isolated-vm is not installed';
  let addon: Parameters<typeof createV8Engine>[0];
  try {
    const { version } = require(join(isolatedVm, 'package.json')) as { version: string };
    if (isBefore(version, MIN_ISOLATED_VM)) return `it needs isolated-vm ${MIN_ISOLATED_VM} or later, not ${version}`;
    addon = require(isolatedVm);
  } catch (error) {
    return `isolated-vm does not load: ${String((error as Error).message).split('\n')[0]}`;
  }
  return createV8Engine(addon);
}

/** `isolatedVm` is the package's folder, which the host has found, or empty. */
export async function chooseEngine(wanted: string, isolatedVm: string): Promise<EngineChoice> {
  const v8 = wanted === 'quickjs' ? '' : loadV8(isolatedVm);
  if (typeof v8 !== 'string') return { engine: v8, whyNotV8: '' };
  if (wanted === 'v8') {
    const fix = 'Use Node 24 or 26 and install with optional dependencies, or leave `engine` at "auto".';
    writeSync(2, `${NO_ENGINE}The V8 engine is not available: ${v8}. ${fix}`);
    process.exit(1);
  }
  // A bundle of its own, so that a worker on V8 never reads it.
  const { createQuickJsEngine } = require(
    join(__dirname, 'quickjs.cjs'),
  ) as typeof import('./engines/quickjs/engine.js');
  return { engine: await createQuickJsEngine(), whyNotV8: v8 };
}
