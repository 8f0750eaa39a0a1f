/** `console` and `print`. Each call is one entry of the run's logs, with the text that Node would write. */
import type { LogLine } from '../../protocol/types.js';
import { format } from './console/format.js';
import { port, show } from './console/show.js';
import { table } from './console/table.js';
import { invalidType } from './shared/errors.js';

let indent = '';
const counts = new Map<string, number>();
const timers = new Map<string, number>();

function write(level: LogLine['level'], text: string): void {
  libraryHost.log(level, indent ? indent + text.replace(/\n/g, `\n${indent}`) : text);
}

/** Node sends these to the process's warnings, which a run has not. */
const warn = (text: string): void => libraryHost.log('warn', `Warning: ${text}`);

function duration(ms: number): string {
  if (ms < 1000) return `${ms}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const clock = new Date(ms).toISOString().slice(11, -1);
  return ms < 3_600_000 ? `${clock.slice(3).replace(/^0/, '')} (m:ss.mmm)` : `${clock.replace(/^0/, '')} (h:mm:ss.mmm)`;
}

function logTime(method: string, label: string, data: unknown[]): void {
  const startedAt = timers.get(label);
  if (startedAt === undefined) warn(`No such label '${label}' for console.${method}()`);
  else write('log', format(['%s: %s', label, duration(Math.max(0, Date.now() - startedAt)), ...data]));
}

const log = (...args: unknown[]): void => write('log', format(args));

function group(...label: unknown[]): void {
  if (label.length > 0) log(...label);
  indent += '  ';
}

function nothing(): void {}

export const console = {
  log,
  info: (...args: unknown[]): void => write('info', format(args)),
  warn: (...args: unknown[]): void => write('warn', format(args)),
  error: (...args: unknown[]): void => write('error', format(args)),
  debug: (...args: unknown[]): void => write('debug', format(args)),
  dirxml: log,
  dir: (value?: unknown, options?: object): void =>
    write('log', port().inspect(value, { customInspect: false, ...options })),
  table(data?: unknown, columns?: unknown): void {
    if (columns !== undefined && !Array.isArray(columns))
      throw invalidType('properties', 'an instance of Array', columns);
    if (typeof data === 'object' && data !== null) write('log', table(data, columns));
    else log(data);
  },
  trace(...args: unknown[]): void {
    const message = format(args);
    const frames = `${new Error().stack}`.replace(/^.*/, '');
    write('error', `Trace${message && `: ${message}`}${frames}`);
  },
  assert(condition?: unknown, ...args: unknown[]): void {
    if (condition) return;
    const lead = typeof args[0] === 'string' ? `Assertion failed: ${args.shift()}` : 'Assertion failed';
    write('warn', format([lead, ...args]));
  },
  group,
  groupCollapsed: group,
  groupEnd(): void {
    indent = indent.slice(2);
  },
  count(label: unknown = 'default'): void {
    const count = (counts.get(`${label}`) ?? 0) + 1;
    counts.set(`${label}`, count);
    write('log', `${label}: ${count}`);
  },
  countReset(label: unknown = 'default'): void {
    if (!counts.delete(`${label}`)) warn(`Count for '${label}' does not exist`);
  },
  time(label: unknown = 'default'): void {
    if (timers.has(`${label}`)) warn(`Label '${label}' already exists for console.time()`);
    else timers.set(`${label}`, Date.now());
  },
  timeLog: (label: unknown = 'default', ...data: unknown[]): void => logTime('timeLog', `${label}`, data),
  timeEnd(label: unknown = 'default'): void {
    logTime('timeEnd', `${label}`, []);
    timers.delete(`${label}`);
  },
  // In Node these need a terminal or a debugger.
  clear: nothing,
  profile: nothing,
  profileEnd: nothing,
  timeStamp: nothing,
};

export const print = log;

/** For `util`, whose `format` and `inspect` give the same text. */
export { format, show };
