/** The source texts that the host has sent, with what this worker has learnt of each. */
import type { Fault } from '../protocol/compiled-code.js';
import { Backoff } from './backoff.js';
import type { Compiled } from './compile/compiled.js';

/** What a module's name says of its language. */
export type ModuleLanguage = 'javascript' | 'typescript' | 'either';

export class Source {
  readonly id: number;
  readonly text: string;
  /** By the run flags that change how it is compiled. */
  readonly snippets = new Map<number, Compiled>();
  /** What it compiled to as a module. */
  readonly modules = new Map<ModuleLanguage, string | Fault>();
  /** Keeps a script that spoils contexts away from recycled ones. */
  readonly recycling = new Backoff(0);

  #mayRebind: boolean | undefined;

  constructor(id: number, text: string) {
    this.id = id;
    this.text = text;
  }

  /** Whether, as a module, it could give one of its exports a new value. */
  get mayRebind(): boolean {
    this.#mayRebind ??= /\bexport\s*(?:let\b|var\b|[{*])/.test(this.text);
    return this.#mayRebind;
  }
}

const sources = new Map<number, Source>();

export function addSource(id: number, text: string): void {
  sources.set(id, new Source(id, text));
}

/** Runs that have it already keep it. */
export function forgetSource(id: number): void {
  sources.delete(id);
}

export function sourceById(id: number): Source {
  const source = sources.get(id);
  if (!source) throw new Error(`The host named source ${id}, which it has not sent`);
  return source;
}
