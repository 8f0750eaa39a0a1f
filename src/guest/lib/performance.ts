/** `performance`, the global and the module `perf_hooks`. */
import { illegalConstructor } from './shared/errors.js';
import { platform } from './shared/platform.js';

interface Entry {
  name: string;
  entryType: 'mark' | 'measure';
  startTime: number;
  duration: number;
  detail: unknown;
}

/** A time, or the name of a mark. */
type Moment = number | string;
type Span = { start?: Moment; end?: Moment; duration?: number; detail?: unknown };

const timeOrigin = libraryHost.now() - libraryHost.elapsed();
let latest = 0;
let entries: Entry[] = [];

/** Whole milliseconds: a finer clock would help a guest to time its neighbours. */
function now(): number {
  latest = Math.max(latest, libraryHost.now() - timeOrigin);
  return latest;
}

function timeOf(moment: Moment | undefined): number | undefined {
  if (typeof moment !== 'string') return moment;
  const mark = entries.findLast(({ name, entryType }) => name === moment && entryType === 'mark');
  if (!mark) throw new platform.DOMException(`The "${moment}" performance mark has not been set`, 'SyntaxError');
  return mark.startTime;
}

function record(entry: Entry): Entry {
  entries.push(entry);
  return entry;
}

const isWanted = (entry: Entry, name?: string, type?: string): boolean =>
  entry.name === (name ?? entry.name) && entry.entryType === (type ?? entry.entryType);

const find = (name?: string, type?: string): Entry[] =>
  entries.filter((entry) => isWanted(entry, name, type)).sort((a, b) => a.startTime - b.startTime);

function clear(name: string | undefined, type: string): void {
  entries = entries.filter((entry) => !isWanted(entry, name, type));
}

const timeline = {
  mark: (name: string, { startTime = now(), detail = null as unknown } = {}): Entry =>
    record({ name: `${name}`, entryType: 'mark', startTime, duration: 0, detail }),
  measure(name: string, from?: Span | string, to?: string): Entry {
    const span: Span = typeof from === 'object' ? from : { start: from, end: to };
    const [start, end] = [timeOf(span.start), timeOf(span.end)];
    const duration = span.duration ?? (end ?? now()) - (start ?? 0);
    const startTime = start ?? (end === undefined ? 0 : end - duration);
    return record({ name: `${name}`, entryType: 'measure', startTime, duration, detail: span.detail ?? null });
  },
  getEntries: (): Entry[] => find(),
  getEntriesByName: find,
  getEntriesByType: (type: string): Entry[] => find(undefined, type),
  clearMarks: (name?: string): void => clear(name, 'mark'),
  clearMeasures: (name?: string): void => clear(name, 'measure'),
  toJSON: (): object => ({ timeOrigin }),
};

export class Performance {
  constructor() {
    throw illegalConstructor();
  }
}

// miniApps scripts have only the clock.
if (!libraryHost.miniapps) Object.assign(Performance.prototype, timeline);

export const performance = { __proto__: Performance.prototype, timeOrigin, now };

export default { performance, Performance };
