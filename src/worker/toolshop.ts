/** The names under which the services still reach bounded-parse.ts and on-demand.ts. */
import { parseBounded } from './compile/bounded-parse.js';
import { loadBundle } from './on-demand.js';
import type { Run } from './run.js';

export const loadTool = <Exports>(name: string): Exports => loadBundle(`tools/${name}`);

export const useTool = <Result>(run: Run, name: string, task: string, text: string, options?: unknown) =>
  parseBounded<Result>(run, { bundle: `tools/${name}` }, task, text, options);
